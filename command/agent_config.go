package command

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

const maxConfigBytes = 1 << 20

func readConfig(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if len(text) > maxConfigBytes {
		return nil, fmt.Errorf("%s is over the limit of 1 MiB", path)
	}
	return text, err
}

// readFile sets the flags that a config file has keys for.
func (s *agentSettings) readFile(path string) error {
	text, err := readConfig(path)
	if err != nil {
		return fmt.Errorf("cannot read the config: %w", err)
	}
	file, diags := hclsyntax.ParseConfig(text, path, hcl.InitialPos)
	if diags.HasErrors() {
		return diags[0]
	}
	schema := &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "tags"}}}
	s.flags.VisitAll(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "config-") {
			schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: strings.ReplaceAll(f.Name, "-", "_")})
		}
	})
	content, diags := file.Body.Content(schema)
	for _, key := range slices.Sorted(maps.Keys(content.Attributes)) {
		attribute := content.Attributes[key]
		value, problems := attribute.Expr.Value(nil)
		if diags = diags.Extend(problems); problems.HasErrors() {
			continue
		}
		if err := s.setKey(key, value); err != nil {
			diags = diags.Append(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Invalid " + key, Detail: err.Error(), Subject: attribute.Expr.Range().Ptr()})
		}
	}
	slices.SortFunc(diags, func(a, b *hcl.Diagnostic) int { return a.Subject.Start.Byte - b.Subject.Start.Byte })
	return errors.Join(diags.Errs()...)
}

// setKey gives a flag a config file's value: each entry of a list, or each pair of a map.
func (s *agentSettings) setKey(key string, value cty.Value) error {
	name := strings.ReplaceAll(key, "_", "-")
	if name == "tags" {
		name = "tag"
	}
	repeatable, kind := s.clearList(name) || name == "tag", value.Type()
	if !kind.IsTupleType() && !kind.IsObjectType() {
		value = cty.TupleVal([]cty.Value{value})
	} else if !repeatable || (kind.IsObjectType() && name != "tag") {
		return errors.New("it takes one value")
	}
	var given []givenFlag
	for index, entry := range value.Elements() {
		text, err := convert.Convert(entry, cty.String)
		if err != nil || text.IsNull() {
			return errors.New("a value must be a string, a number, true or false")
		}
		g := givenFlag{name, text.AsString()}
		if kind.IsObjectType() {
			g.value = index.AsString() + "=" + g.value
		}
		given = append(given, g)
	}
	return s.set(given)
}
