package job

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"
)

func (d *decoder) expect(name string, expr hclsyntax.Expression, form string) {
	d.fail(expr.Range(), "Invalid value", "%s must be %s", name, form)
}

// scalar returns the text of a string, or of a number or flag as it is written.
func (d *decoder) scalar(name string, expr hclsyntax.Expression, form string) (string, bool) {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if !expr.Val.IsNull() {
			return string(d.source(expr.Range())), true
		}
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr:
		return d.template(expr)
	}
	d.expect(name, expr, form)
	return "", false
}

func (d *decoder) text(name string, expr hclsyntax.Expression) string {
	text, _ := d.scalar(name, expr, "a string in quotes")
	return text
}

func (d *decoder) flag(name string, expr hclsyntax.Expression) bool {
	return d.convert(name, expr, "true or false", strconv.ParseBool)
}

func (d *decoder) number(name string, expr hclsyntax.Expression) int {
	return d.convert(name, expr, "a whole number, and not negative", strconv.Atoi)
}

func (d *decoder) duration(name string, expr hclsyntax.Expression) time.Duration {
	return d.convert(name, expr, `a duration with a unit, such as "500ms", "90s", "1h30m" or "7d"`, parseDuration)
}

func (d *decoder) convert[T any](name string, expr hclsyntax.Expression, form string, parse func(string) (T, error)) (value T) {
	if text, ok := d.scalar(name, expr, form); ok {
		var err error
		if value, err = parse(text); err != nil {
			d.expect(name, expr, form)
		}
	}
	return value
}

// parseDuration adds whole days of 24 hours to Go's form.
func parseDuration(text string) (time.Duration, error) {
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseUint(count, 10, 16)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strconv.FormatUint(days*24, 10) + "h" + rest)
}

// template returns the text of a string or heredoc that has no ${…} or %{…} in it.
func (d *decoder) template(expr hclsyntax.Expression) (string, bool) {
	at := expr.Range()
	raw := d.source(at)
	if bytes.ContainsRune(raw, '{') {
		// The final newline ends a heredoc.
		inner := decoder{section: section{d.filename, append(raw[:len(raw):len(raw)], '\n'), at.Start}}
		if !inner.screenTokens() {
			d.diags = append(d.diags, inner.diags...)
			return "", false
		}
	}
	value, _ := expr.Value(nil)
	if norm.NFC.IsNormal(raw) && !bytes.ContainsRune(raw, '\\') {
		return value.AsString(), true
	}
	return verbatim(raw, value), true
}

// verbatim reads a string again from its source, since HCL composes accents (Unicode NFC),
// and a file name or argument must arrive byte for byte.
func verbatim(raw []byte, composed cty.Value) string {
	if raw[0] == '"' {
		text, _ := hclsyntax.ParseStringLiteralToken(hclsyntax.Token{Type: hclsyntax.TokenQuotedLit, Bytes: raw[1 : len(raw)-1]})
		return text
	}
	var text strings.Builder
	rawLines := bytes.SplitAfter(raw, []byte("\n"))[1:]
	for line := range strings.Lines(composed.AsString()) {
		// Only HCL knows how much of a heredoc's indent to keep.
		indent := line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
		rest, _ := hclsyntax.ParseStringLiteralToken(hclsyntax.Token{Type: hclsyntax.TokenStringLit, Bytes: bytes.TrimLeftFunc(rawLines[0], unicode.IsSpace)})
		text.WriteString(indent + rest)
		rawLines = rawLines[1:]
	}
	return text.String()
}
