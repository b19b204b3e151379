package job

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	// HCL's parser recurses without bound. Text up to shallowBytes cannot exhaust the stack;
	// longer text is first checked against maxDepth.
	shallowBytes = 8 << 10
	maxDepth     = 100
	// maxBreaks bounds the lines, $ and % signs of one string. HCL cuts it into as many as
	// two tokens for each, and joins those in quadratic time.
	maxBreaks = 10_000
)

// syntax returns the section's tree, or nil if it has none.
func (d *decoder) syntax() *hclsyntax.Body {
	if len(d.src) > shallowBytes && !d.screenTokens() {
		return nil
	}
	file, diags := hclsyntax.ParseConfig(d.src, d.filename, d.start)
	if !diags.HasErrors() {
		return file.Body.(*hclsyntax.Body)
	}
	// What HCL makes of a shell's ${X:-y} hides the cause.
	if d.screenTokens() {
		d.diags = append(d.diags, diags...)
	}
	return nil
}

// screenTokens refuses what HCL would explain badly or parse too slowly, and reports whether all is well.
func (d *decoder) screenTokens() bool {
	tokens, _ := hclsyntax.LexConfig(d.src, d.filename, d.start)
	depth, operators, literals := 0, 0, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			d.refuseTemplate(token.Range)
			return false
		case hclsyntax.TokenLessThan:
			d.fail(token.Range, "Invalid heredoc", "a heredoc starts with <<-EOT, and nothing may follow on that line, not even a space")
			return false
		case hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc:
			literals = 0
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
			if literals++; literals > 2*maxBreaks+1 {
				d.fail(token.Range, "String too long", "a string has at most %d lines, $ and %% signs; keep so long a script in a file of its own", maxBreaks)
				return false
			}
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
			depth = max(depth-1, 0)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar:
			operators++
		}
		if depth > maxDepth || operators > maxDepth {
			d.fail(token.Range, "Too deeply nested", "a job file holds plain values, and nests at most %d levels", maxDepth)
			return false
		}
	}
	return true
}

// refuseTemplate shows how to escape the template that starts at a range.
func (d *decoder) refuseTemplate(at hcl.Range) {
	text, _, _ := bytes.Cut(d.src[at.Start.Byte-d.start.Byte:], []byte("\n"))
	if end := bytes.IndexByte(text, '}'); end >= 0 {
		text = text[:end+1]
	}
	d.fail(at, "Unescaped template", "job files have no variables; to pass %.64s on as it stands, write %c%.64s", text, text[0], text)
}
