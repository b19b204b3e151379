package job

import (
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// decoder fills specs from a section's syntax tree. It reads literals and evaluates
// nothing, so a file costs time in proportion to its size.
type decoder struct {
	section
	parsed
}

func (d *decoder) block(b *hclsyntax.Block, into block) {
	switch field := label(into); {
	case field != nil && len(b.Labels) == 1:
		*field = b.Labels[0]
	case field != nil:
		d.fail(b.DefRange(), "Wrong labels", `%s takes one label, as in job "backup" { … } or notify "slack" { … }`, b.Type)
	case len(b.Labels) > 0:
		d.fail(b.DefRange(), "Wrong labels", "%s takes no label", b.Type)
	}
	keys := into.keys()
	for name, attribute := range b.Body.Attributes {
		d.attribute(keys, name, attribute.NameRange, attribute.Expr)
	}
	for _, inner := range b.Body.Blocks {
		k, known := d.lookUp(keys, inner.Type, inner.TypeRange)
		switch field, isBlock := k.value.(nested); {
		case !known:
		case !isBlock:
			d.fail(inner.TypeRange, "Unsupported block", "%s is an argument; write %[1]s = …", k.name)
		case !field.repeats() && len(field.blocks()) > 0:
			d.fail(inner.TypeRange, "Duplicate block", "%s can have only one %s block", b.Type, k.name)
		default:
			d.block(inner, field.add())
		}
	}
}

func (d *decoder) lookUp(keys []key, name string, at hcl.Range) (key, bool) {
	if i := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); i >= 0 {
		return keys[i], true
	}
	advice := didYouMean(name, allChanged(keys, func(k key) string { return k.name }))
	if advice == "" {
		advice = otherNames[name]
	}
	d.fail(at, "Unknown key", "%.64q is not expected here%s", name, advice)
	return key{}, false
}

// otherNames advises those who write a key as other schedulers have it.
var otherNames = map[string]string{
	"schedule": "; use cron, quartz, every, delay or at",
	"command":  "; it belongs in an exec block",
	"shell":    "; it belongs in an exec block",
	"env":      "; it belongs in an exec block",
	"url":      "; it belongs in an http block",
	"retries":  "; use a retry block",
	"tags":     "; use require",
	"disabled": "; use start_paused",
}

func (d *decoder) attribute(keys []key, name string, at hcl.Range, expr hclsyntax.Expression) {
	k, known := d.lookUp(keys, name, at)
	if !known {
		return
	}
	switch field := k.value.(type) {
	case *string:
		*field = d.text(name, expr)
	case *bool:
		*field = d.flag(name, expr)
	case *negated:
		*field = negated(!d.flag(name, expr))
	case *int:
		*field = d.nonZero(k, expr, d.number)
	case *time.Duration:
		*field = d.nonZero(k, expr, d.duration)
	case *[]string:
		*field = d.listOf(name, expr, d.text)
	case *oneOrMore:
		*field = d.oneOrMore(name, expr)
	case *[]int:
		*field = d.listOf(name, expr, d.number)
	case *map[string]string:
		*field = d.mapOf(name, expr, d.text)
	case **Secret:
		*field = new(d.secret(name, expr))
	case *map[string]Secret:
		*field = d.mapOf(name, expr, d.secret)
	default:
		d.fail(at, "Unsupported argument", "%s is a block; write %[1]s { … } without =", name)
	}
}

// reader reads one value of the named key. It reports a wrong one, and then returns zero.
type reader[T any] func(name string, expr hclsyntax.Expression) T

// nonZero refuses a zero that would silently stand for something else.
func (d *decoder) nonZero[T int | time.Duration](k key, expr hclsyntax.Expression, read reader[T]) T {
	before := len(d.diags)
	n := read(k.name, expr)
	if n == 0 && k.fallback != nil && len(d.diags) == before {
		d.expect(k.name, expr, "more than zero")
	}
	return n
}

func (d *decoder) listOf[T any](name string, expr hclsyntax.Expression, read reader[T]) []T {
	tuple, ok := expr.(*hclsyntax.TupleConsExpr)
	if !ok {
		d.expect(name, expr, "a list in brackets")
		return nil
	}
	return allChanged(tuple.Exprs, func(element hclsyntax.Expression) T { return read(name, element) })
}

func (d *decoder) oneOrMore(name string, expr hclsyntax.Expression) []string {
	tuple, ok := expr.(*hclsyntax.TupleConsExpr)
	if !ok {
		return []string{d.text(name, expr)}
	}
	if len(tuple.Exprs) == 0 {
		d.expect(name, expr, "a string or a list of at least one; leave it out for a job that runs on demand")
	}
	return d.listOf(name, expr, d.text)
}

func (d *decoder) mapOf[T any](name string, expr hclsyntax.Expression, read reader[T]) map[string]T {
	entries := map[string]T{}
	d.eachEntry(name, expr, `a map such as { name = "value" }`, func(entry string, item hclsyntax.ObjectConsItem) {
		entries[entry] = read(name+"."+entry, item.ValueExpr)
	})
	return mapOrNil(entries)
}

func (d *decoder) secret(name string, expr hclsyntax.Expression) (secret Secret) {
	d.eachEntry(name, expr, `{ file = "PATH" } or { env = "NAME" }, never the secret itself`, func(entry string, item hclsyntax.ObjectConsItem) {
		d.attribute(secret.keys(), entry, item.KeyExpr.Range(), item.ValueExpr)
	})
	return secret
}

func (d *decoder) eachEntry(name string, expr hclsyntax.Expression, form string, visit func(string, hclsyntax.ObjectConsItem)) {
	object, ok := expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		d.expect(name, expr, form)
		return
	}
	seen := map[string]bool{}
	for _, item := range object.Items {
		entry := hcl.ExprAsKeyword(item.KeyExpr)
		if entry == "" {
			entry = d.text("a key of "+name, item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr).Wrapped)
		}
		if seen[entry] {
			d.fail(item.KeyExpr.Range(), "Duplicate key", "%s has %.64q twice", name, entry)
		}
		seen[entry] = true
		visit(entry, item)
	}
}
