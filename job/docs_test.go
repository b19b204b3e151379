package job

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func manual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../docs/jobs.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func findAll(t *testing.T, pattern, text string) [][]string {
	t.Helper()
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return matches
}

func TestManualShowsTrueFires(t *testing.T) {
	for _, table := range findAll(t, `(?s)\| (cron|quartz) \| first fires.*?\n\n`, manual(t)) {
		for _, row := range findAll(t, "(?m)^\\| `(.*?)` \\| (.*?) \\|", table[0]) {
			s := compiled(t, parseOne(t, jobWith(table[1]+" = "+quote(row[1]))).Timing)
			if got := strings.Join(fires(s, instant(t, "2027-01-01T00:00:00Z"), 2, "Jan 2 15:04:05"), ", "); got != row[2] {
				t.Errorf("%s fires %s, not %s", row[1], got, row[2])
			}
		}
	}
}

func TestManualNamesEveryKey(t *testing.T) {
	text := manual(t)
	for _, b := range []block{&Spec{}, &Blackout{}, &Retry{}, &Hook{}, new(handlerName), &Exec{}, &HTTP{}, &TLS{}, &Dataflow{}, &Notify{}} {
		for _, k := range b.keys() {
			if !strings.Contains(text, "`"+k.name+"`") {
				t.Errorf("%s is missing", k.name)
			}
		}
	}
}
