package job

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// lineWidth is the length past which a list or map gets a line for each entry.
const lineWidth = 80

// Format writes jobs as a job file in HCL's standard layout, without their defaults.
// Parse reads valid jobs back Equal.
//
// It does without hclwrite, which would compose accents in strings, and is far slower.
func Format(specs ...Spec) []byte {
	var w writer
	for i := range specs {
		if i > 0 {
			w.text = append(w.text, '\n')
		}
		w.block("", "job", &specs[i])
	}
	return w.text
}

type writer struct{ text []byte }

// line writes its parts and a newline.
func (w *writer) line(parts ...string) {
	for _, part := range parts {
		w.text = append(w.text, part...)
	}
	w.text = append(w.text, '\n')
}

func (w *writer) block(indent, name string, b block) {
	if field := label(b); field != nil {
		name += " " + quote(*field)
	}
	w.line(indent, name, " {")
	opened, inside := len(w.text), indent+"  "
	if d, ok := b.(*Dataflow); ok {
		b = d.withoutDefaultMethod()
	}
	keys := b.keys()
	var attributes []assignment
	for _, k := range keys {
		if value := formatValue(inside, k); value != "" {
			attributes = append(attributes, assignment{k.name, value})
		}
	}
	w.assignments(inside, attributes)
	for _, k := range keys {
		if field, ok := k.value.(nested); ok {
			for _, inner := range field.blocks() {
				if len(w.text) > opened {
					w.line()
				}
				w.block(inside, k.name, inner)
			}
		}
	}
	w.line(indent, "}")
}

// withoutDefaultMethod drops the one default that depends on the block around its key.
func (d Dataflow) withoutDefaultMethod() *Dataflow {
	if h := d.Process.HTTP; h != nil && h.Method == defaultProcessMethod {
		d.Process.HTTP = new(*h)
		d.Process.HTTP.Method = ""
	}
	return &d
}

type assignment struct{ name, value string }

// opens reports whether the value is a list or map over several lines.
func (a assignment) opens() bool {
	return strings.HasPrefix(a.value, "[\n") || strings.HasPrefix(a.value, "{\n")
}

// assignments aligns the = of neighbours, as far as one that opens.
func (w *writer) assignments(indent string, all []assignment) {
	for len(all) > 0 {
		n := slices.IndexFunc(all, assignment.opens)
		if n < 0 {
			n = len(all)
		}
		group := all[:max(n, 1)]
		width := 0
		for _, a := range group {
			width = max(width, utf8.RuneCountInString(a.name))
		}
		for _, a := range group {
			w.line(indent, a.name, strings.Repeat(" ", width-utf8.RuneCountInString(a.name)), " = ", a.value)
		}
		all = all[len(group):]
	}
}

// formatValue returns "" for a block, and for a value that goes without saying.
func formatValue(indent string, k key) string {
	field := reflect.ValueOf(k.value)
	if field.Kind() != reflect.Pointer || field.Elem().IsZero() || reflect.DeepEqual(field.Elem().Interface(), k.fallback) {
		return ""
	}
	switch v := field.Elem().Interface().(type) {
	case string:
		return formatText(indent, v)
	case time.Duration:
		return quote(formatDuration(v))
	case negated:
		return "false"
	case oneOrMore:
		if len(v) == 1 {
			return quote(v[0])
		}
		return formatList(indent, v, quote)
	case []string:
		return formatList(indent, v, quote)
	case []int:
		return formatList(indent, v, strconv.Itoa)
	case map[string]string:
		return formatMap(indent, v, quote)
	case *Secret:
		return formatSecret(*v)
	case map[string]Secret:
		return formatMap(indent, v, formatSecret)
	default:
		return fmt.Sprint(v)
	}
}

func formatList[T any](indent string, list []T, format func(T) string) string {
	if len(list) == 0 {
		return ""
	}
	entries := allChanged(list, format)
	if line := strings.Join(entries, ", "); len(line) <= lineWidth {
		return "[" + line + "]"
	}
	return "[\n" + indent + "  " + strings.Join(entries, ",\n"+indent+"  ") + ",\n" + indent + "]"
}

var bareKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

func formatMap[T any](indent string, m map[string]T, format func(T) string) string {
	entries := allChanged(sortedKeys(m), func(name string) assignment {
		// A map that starts with a bare "for" is a loop.
		if name == "for" || !bareKey.MatchString(name) {
			return assignment{quote(name), format(m[name])}
		}
		return assignment{name, format(m[name])}
	})
	switch {
	case len(entries) == 0:
		return ""
	case len(entries) == 1 && len(entries[0].name+entries[0].value) <= lineWidth:
		return "{ " + entries[0].name + " = " + entries[0].value + " }"
	}
	var w writer
	w.assignments(indent+"  ", entries)
	return "{\n" + string(w.text) + indent + "}"
}

func formatSecret(s Secret) string {
	if s.Env != "" {
		return "{ env = " + quote(s.Env) + " }"
	}
	return "{ file = " + quote(s.File) + " }"
}

// formatDuration drops the zeros of "1h0m0s", and counts whole days from two on.
func formatDuration(d time.Duration) string {
	if d > day && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}

var escapeTemplates = strings.NewReplacer("${", "$${", "%{", "%%{")

// formatText writes a script as a heredoc, where one can hold it exactly.
func formatText(indent, text string) string {
	if !fitsHeredoc(text) {
		return quote(text)
	}
	var heredoc strings.Builder
	for line := range strings.Lines(escapeTemplates.Replace(text)) {
		if line != "\n" {
			heredoc.WriteString(indent + "  ")
		}
		heredoc.WriteString(line)
	}
	return "<<-EOT\n" + heredoc.String() + indent + "EOT"
}

// unfitForHeredoc matches a first line that does not start with plain ASCII, which would
// upset the indent; a line of blanks; the end marker; and what cannot be escaped.
var unfitForHeredoc = regexp.MustCompile(`^[^!-~]|\n[ \t]+\n|EOT|[$%][$%]\{|\n\pM`)

func fitsHeredoc(text string) bool {
	return strings.HasSuffix(text, "\n") && strings.Count(text, "\n") > 1 && !tooManyBreaks(text) && !unfitForHeredoc.MatchString(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' })
}

func tooManyBreaks(text string) bool {
	return len(text) > maxBreaks && strings.Count(text, "\n")+strings.Count(text, "$")+strings.Count(text, "%") > maxBreaks
}

func quote(text string) string {
	hideOpeners := tooManyBreaks(text)
	quoted := append(make([]byte, 0, len(text)+2), '"')
	for i, r := range text {
		rest := text[i+1:]
		switch opener := r == '$' || r == '%'; {
		case strings.ContainsRune("\"\\\n\r\t", r):
			quoted = append(quoted, '\\', `"\nrt`[strings.IndexRune("\"\\\n\r\t", r)])
		case opener && !hideOpeners && strings.HasPrefix(rest, "{"):
			quoted = append(quoted, byte(r), byte(r))
		case r > 0xffff && !unicode.IsPrint(r):
			quoted = fmt.Appendf(quoted, `\U%08x`, r)
		// HCL misreads a $ or % just before an escaped template.
		case !unicode.IsPrint(r), opener && (hideOpeners || strings.HasPrefix(rest, "${") || strings.HasPrefix(rest, "%{")):
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		default:
			quoted = utf8.AppendRune(quoted, r)
		}
	}
	return string(append(quoted, '"'))
}
