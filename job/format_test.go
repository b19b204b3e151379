package job

import (
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

func parseOne(t testing.TB, src []byte) Spec {
	t.Helper()
	specs, err := Parse("jobs.hcl", src)
	if err != nil || len(specs) != 1 {
		t.Fatalf("%d jobs, %v, in:\n%s", len(specs), err, src)
	}
	return specs[0]
}

func checkRoundTrip(t testing.TB, spec Spec) {
	t.Helper()
	src := Format(spec)
	if back := parseOne(t, src); !back.Equal(&spec) {
		t.Fatalf("wrote:\n%s\nread back:\n%s", src, Format(back))
	}
}

func everyKey(t testing.TB) ([]byte, []Spec) {
	t.Helper()
	src, err := os.ReadFile("testdata/every-key.hcl")
	if err != nil {
		t.Fatal(err)
	}
	specs, err := Parse("every-key.hcl", src)
	if err != nil {
		t.Fatal(err)
	}
	return src, specs
}

func TestFormatWritesTheStandardLayoutWithoutDefaults(t *testing.T) {
	src, specs := everyKey(t)
	for _, specs := range [][]Spec{specs, allChanged(specs, Spec.WithDefaults)} {
		if got := Format(specs...); string(got) != string(src) {
			t.Errorf("got:\n%s", got)
		}
	}
	if standard := hclwrite.Format(src); string(standard) != string(src) {
		t.Errorf("the standard layout is:\n%s", standard)
	}
}

// A field that the schema lacks would be lost by an export.
func TestEveryFieldIsInTheSample(t *testing.T) {
	_, specs := everyKey(t)
	used := map[string]bool{}
	var visit func(reflect.Value)
	visit = func(v reflect.Value) {
		switch v = reflect.Indirect(v); v.Kind() {
		case reflect.Slice:
			for i := range v.Len() {
				visit(v.Index(i))
			}
		case reflect.Struct:
			for field, value := range v.Fields() {
				name := v.Type().Name() + "." + field.Name
				used[name] = used[name] || !value.IsZero()
				visit(value)
			}
		}
	}
	visit(reflect.ValueOf(specs))
	for name, ok := range used {
		if !ok {
			t.Errorf("no job sets %s", name)
		}
	}
}

func checkTextSurvives(t *testing.T, text string) {
	t.Helper()
	checkRoundTrip(t, Spec{
		Name: "j", Description: text, Require: map[string]string{"k" + text: text, "for": text},
		Every: time.Duration(len(text)+1) * 30 * time.Minute,
		Exec:  &Exec{Command: []string{"echo", strings.ReplaceAll(text, "\x00", "")}, Stdin: text},
	})
}

func TestAnyTextSurvivesFormat(t *testing.T) {
	pieces := []string{
		"$", "%", "{", "}", "${", "%{", "~", `"`, `\`, "\n", "\n", "\r", "\t", " ", "  ", "a", "n", "u", "EOT", "#", "\x00",
		"e\u0301", "\u0301", "\u212b", "\u2000", "\u00a0", "\ufeff", "\ufffd", "\U000e0001", "结算", "😀",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		var text strings.Builder
		for range random.IntN(7) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkTextSurvives(t, text.String())
		checkTextSurvives(t, "script\n"+text.String()+"\n")
	}
}

func TestLongScriptsSurviveFormat(t *testing.T) {
	for _, lines := range []int{maxBreaks / 4, maxBreaks} {
		checkRoundTrip(t, Spec{Name: "j", Exec: &Exec{Shell: strings.Repeat("a $b ${c} %d\n", lines)}})
	}
}

func FuzzJobFile(f *testing.F) {
	src, _ := everyKey(f)
	for job := range strings.SplitSeq(string(src), "\n}\n") {
		f.Add(job + "\n}\n")
	}
	f.Add("a $${b} %%{c}\n  e\u0301\n")
	f.Add(string(jobWith("param = <<-X\n  e\u0301 \\ $${a}\n\n X\ndescription = \"${a}\"")))
	f.Fuzz(func(t *testing.T, text string) {
		specs, err := Parse("jobs.hcl", []byte(text))
		if err != nil && !strings.HasPrefix(err.Error(), "jobs.hcl:") {
			t.Fatalf("no place in: %v", err)
		}
		for _, spec := range specs {
			checkRoundTrip(t, spec)
		}
		if utf8.ValidString(text) && len(text) < maxTextBytes/10 {
			checkTextSurvives(t, text)
		}
	})
}
