package job

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 64 << 20
	// maxLocated bounds the problems listed for one job, since finding each one's line is a search.
	maxLocated = 20
)

// Parse reads and validates the jobs of one HCL file, and fills in no defaults.
// Its error lists the problems, one a line, and wraps an hcl.Diagnostics.
func Parse(filename string, src []byte) ([]Spec, error) {
	return collect(parseFile(filename, src))
}

// parsed is what some job-file text held.
type parsed struct {
	jobs  []*placedSpec
	diags hcl.Diagnostics
}

type placedSpec struct {
	Spec
	place hcl.Range
}

func (p *parsed) fail(at hcl.Range, summary, format string, args ...any) {
	p.diags = append(p.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Subject: &at, Summary: summary, Detail: fmt.Sprintf(format, args...)})
}

func failure(filename string, at hcl.Pos, summary string, cause any) []parsed {
	var p parsed
	p.fail(hcl.Range{Filename: filename, Start: at, End: at}, summary, "%v", cause)
	return []parsed{p}
}

// collect joins parts, and refuses a name that comes twice.
func collect(parts []parsed) ([]Spec, error) {
	count := 0
	for _, part := range parts {
		count += len(part.jobs)
	}
	var all parsed
	specs, places := make([]Spec, 0, count), make(map[string]*hcl.Range, count)
	for _, part := range parts {
		all.diags = append(all.diags, part.diags...)
		for _, job := range part.jobs {
			if first, twice := places[job.Name]; twice {
				all.fail(job.place, "Duplicate job", "%.140q is already defined at %s:%d", job.Name, first.Filename, first.Start.Line)
			} else {
				specs, places[job.Name] = append(specs, job.Spec), &job.place
			}
		}
	}
	if len(all.diags) > 0 {
		return nil, fileError{all.diags}
	}
	return specs, nil
}

// fileError shows all diagnostics, where hcl.Diagnostics shows the first.
type fileError struct{ diags hcl.Diagnostics }

func (e fileError) Unwrap() error { return e.diags }

func (e fileError) Error() string {
	lines := make([]string, len(e.diags))
	for i, diag := range e.diags {
		lines[i] = strings.ReplaceAll(diag.Error(), "\n\n", " ")
	}
	return strings.Join(lines, "\n")
}

func parseFile(filename string, src []byte) []parsed {
	if len(src) > maxFileBytes {
		return failure(filename, hcl.InitialPos, "File too large", fmt.Sprintf("a job file has at most %d MB", maxFileBytes>>20))
	}
	src, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), src)
	if err != nil {
		return failure(filename, hcl.InitialPos, "Invalid character encoding", err)
	}
	// A script in a heredoc must not depend on how its file was saved, and with CR alone
	// a first comment would swallow the file.
	if bytes.ContainsRune(src, '\r') {
		src = bytes.ReplaceAll(bytes.ReplaceAll(src, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return section{filename, src, hcl.InitialPos}.parseInPieces()
}

func (s section) parse() parsed {
	d := decoder{section: s}
	body := d.syntax()
	if body == nil {
		return d.parsed
	}
	for _, attribute := range body.Attributes {
		d.fail(attribute.NameRange, "Unsupported argument", `%q must be inside a block such as job "name" { … }`, attribute.Name)
	}
	for _, b := range body.Blocks {
		if b.Type == "job" {
			d.job(b)
		} else {
			d.fail(b.TypeRange, "Unsupported block", "a job file holds job blocks, not %q%s", b.Type, didYouMean(b.Type, []string{"job"}))
		}
	}
	slices.SortStableFunc(d.diags, func(a, b *hcl.Diagnostic) int { return cmp.Compare(a.Subject.Start.Byte, b.Subject.Start.Byte) })
	return d.parsed
}

func (d *decoder) job(b *hclsyntax.Block) {
	before := len(d.diags)
	job := &placedSpec{Spec{Calendar: &Calendar{}}, b.DefRange()}
	d.block(b, &job.Spec)
	if job.Calendar.empty() {
		job.Calendar = nil
	}
	// Rules about a half-read job would only mislead.
	if len(d.diags) == before {
		d.validate(b, &job.Spec)
	}
	if len(b.Labels) == 1 {
		d.jobs = append(d.jobs, job)
	}
}

func (d *decoder) validate(b *hclsyntax.Block, spec *Spec) {
	var c checker
	c.spec(spec)
	for i, p := range c.problems {
		at, summary := locate(b, strings.Split(p.path, ".")), fmt.Sprintf("Invalid job %.140q", spec.Name)
		if i == maxLocated {
			d.fail(at, summary, "and %d more problems", len(c.problems)-i)
			return
		}
		d.fail(at, summary, "%v", p)
	}
}

// locate follows a problem's path as far as the file has it.
func locate(b *hclsyntax.Block, path []string) hcl.Range {
	if len(path) == 0 {
		return b.DefRange()
	}
	name, rest := path[0], path[1:]
	if attribute, ok := b.Body.Attributes[name]; ok {
		return locateInside(attribute.Expr, strings.Join(rest, "."))
	}
	position := 0
	if len(rest) > 0 {
		if n, err := strconv.Atoi(rest[0]); err == nil {
			position, rest = n, rest[1:]
		}
	}
	for _, inner := range b.Body.Blocks {
		if inner.Type != name {
			continue
		}
		if position--; position < 0 {
			return locate(inner, rest)
		}
	}
	return b.DefRange()
}

// locateInside finds an entry of a list or map, or else the whole value.
func locateInside(expr hclsyntax.Expression, entry string) hcl.Range {
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		if i, err := strconv.Atoi(entry); err == nil && i < len(expr.Exprs) {
			return expr.Exprs[i].Range()
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range expr.Items {
			if name, _ := item.KeyExpr.Value(nil); name.RawEquals(cty.StringVal(entry)) {
				return item.KeyExpr.Range()
			}
		}
	}
	return expr.Range()
}
