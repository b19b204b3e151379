package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/text/encoding/unicode"
)

// checkRefused wants one problem, on the given line and with the given words.
func checkRefused(t *testing.T, src []byte, line int, words string) {
	t.Helper()
	specs, err := Parse("jobs.hcl", src)
	var diags hcl.Diagnostics
	if !errors.As(err, &diags) || specs != nil || len(diags) != 1 ||
		!strings.HasPrefix(err.Error(), fmt.Sprintf("jobs.hcl:%d,", line)) || !strings.Contains(err.Error(), words) {
		t.Errorf("%.200s\ngot:  %v\nwant: line %d, %s", src, err, line, words)
	}
}

func TestBadSchedules(t *testing.T) {
	for settings, words := range map[string]string{
		`cron = ""`:                        "is empty",
		`cron = []`:                        "at least one",
		`cron = "TZ="`:                     "timezone =",
		`cron = "CRON_TZ=UTC"`:             "timezone =",
		`cron = "0 0 31 2 *"`:              "never fires",
		`cron = "0 0 2 ? * 2-3"`:           "Tuesday, Wednesday in cron, but Monday, Tuesday in Quartz",
		`cron = "0 0 2 ? * 0"`:             "Sunday in cron, but invalid in Quartz",
		`cron = "0 0 2 * * ? 2030"`:        "use quartz",
		`cron = "0 0 L * *"`:               "use quartz",
		`cron = "* * * *"`:                 "not 4",
		`cron = "*/90 * * * *"`:            "use every",
		`cron = "*/0 * * * *"`:             "minute step",
		`cron = ", * * * * *"`:             `second ""`,
		`cron = "0 24 * * *"`:              `hour "24" is not a number from 0 to 23`,
		`cron = "0 0 * * fry"`:             "nor a name such as MON",
		`cron = "@every 5s"`:               "every =",
		`cron = "@reboot"`:                 "@daily",
		`quartz = "0 2 * * *"`:             "use cron",
		`quartz = "0 0 2 * * MON"`:         "must be ?",
		`quartz = "0 0 2 1,L * ?"`:         "in a list",
		`quartz = "0 0 2 ? * 2#1,3#1"`:     "in a list",
		`quartz = "0 0 2 ? * 2#6"`:         "after #",
		`quartz = "0/60 0 2 * * ?"`:        "second step",
		`quartz = "0 0 2 29 2 ? 2027"`:     "never fires",
		`quartz = "0 0 2 * * ? 2031-2030"`: "backwards",
		`every = "0s"`:                     "more than zero",
		`every = 5`:                        "with a unit",
		`every = "-5s"`:                    "from 1ms",
		`every = "1500us"`:                 "whole milliseconds",
		`every = "1.5d"`:                   "with a unit",
		`at = "01/02/2030"`:                "2030-12-25",
		`at = "tomorrow"`:                  "2030-12-25 09:00",
		`at = "2300-01-01"`:                "outside the years",
		`timezone = "America/Los_Angelos"`: `did you mean "America/Los_Angeles"?`,
		`timezone = "Shanghai"`:            `did you mean "Asia/Shanghai"?`,
		`timezone = "GMT+8"`:               `"+08:00"`,

		`delay = "1s"; cron = "@daily"`:                                                       "cannot be combined with cron",
		`depends_on = ["a"]; every = "1s"`:                                                    "cannot be combined with every",
		`end = "2030-01-01"; start = "2030-01-02"; every = "1s"`:                              "before start",
		`exclude = ["2030-01-01 10:00"]; every = "1s"`:                                        "not a date",
		`at = "2030-01-01 10:00"; exclude = ["2030-01-01"]`:                                   "never fires",
		`every = "1ms"; blackout {; from = "00:00"; to = "24:00"; }`:                          "never fires",
		`quartz = "* * 2 * * ?"; blackout {; from = "1:00"; to = "3:00"; }`:                   "never fires",
		`blackout {; from = "1:00"; to = "1:00"; }; every = "1s"`:                             "window is empty",
		`blackout {; from = "1:00"; to = "2030-01-01"; }; every = "1s"`:                       "both times of day",
		`blackout {; from = "2030-01-02"; to = "2030-01-01"; }; every = "1s"`:                 "after from",
		`blackout {; from = "25:00"; to = "26:00"; }; every = "1s"`:                           "is not a time",
		`blackout {; from = "1:00"; to = "2:00"; days = [1]; }; every = "1s"`:                 "takes names",
		`blackout {; from = "2030-01-01"; to = "2030-01-02"; days = ["sat"]; }; every = "1s"`: "not with dates",
	} {
		checkRefused(t, jobWith(settings), 2, words)
	}
	checkRefused(t, jobWith(`jitter = "1s"`), 1, "need a schedule")
	checkRefused(t, jobWith(`cron = [; "@daily",; "@dialy",; ]`), 4, "@dialy")
	checkRefused(t, jobWith(`cron = "`+strings.Repeat("1,", 1000)+`"`), 2, "at most 1024 bytes")
	checkRefused(t, jobWith(`cron = [`+strings.Repeat(`"@daily",`, 101)+`]`), 2, "the limit is 100")
}

func TestBadSettings(t *testing.T) {
	for settings, words := range map[string]string{
		`shard = 3`:                           `did you mean "shards"?`,
		`Cron = "@daily"`:                     `did you mean "cron"?`,
		`schedule = "@daily"`:                 "use cron",
		`shards = 0`:                          "more than zero",
		`shards = -1`:                         "not negative",
		`shards = 1.5`:                        "whole number",
		`shards = 100001`:                     "from 1 to 100000",
		`shards {}`:                           "write shards =",
		`retry = 3`:                           "is a block",
		`retry "x" { attempts = 1 }`:          "takes no label",
		`retry {}`:                            "attempts",
		`max_recoveries = 0`:                  "more than zero",
		`shard_params = ["a", "b"]`:           "shards is 1",
		`shard_params = ["a"]; shards = 2`:    "shards is 2",
		`shard_params = "a"`:                  "a list",
		`param = full`:                        "in quotes",
		`param = null`:                        "in quotes",
		`param = "\u0000"`:                    "NUL",
		`param = "cd ${HOME}/x"`:              "write $${HOME}",
		`param = "${HOME}"`:                   "write $${HOME}",
		`param = "${1:-a b}"`:                 "write $${1:-a b}",
		`param = "curl -w %{http_code}"`:      "write %%{http_code}",
		`param = "%{ if true }x%{ endif }"`:   "write %%{ if true }",
		`require = ["a"]`:                     "a map",
		`require = { a = "1", "a" = "2" }`:    "twice",
		`require = { "" = "1" }`:              "needs a name",
		`strategy = "a b"`:                    "not a name",
		`misfire = "onse"`:                    `did you mean "once"?`,
		`on_crash = "ignore"`:                 "rerun, skip",
		`exclusive = "no"`:                    "true or false",
		`exclusive = false; max_parallel = 1`: "cannot be combined",
		`depends_on = ["j"]`:                  "itself",
		`depends_on = ["a", "a"]`:             "twice",
		`http { url = "http://localhost" }`:   "cannot be combined with exec",
		`before {}`:                           "needs something to run",
		`notify { url = "http://localhost" }`: "one label",
		`notify "slack" {}`:                   "url or secret_url",
		`notify "slack" { url = "hooks" }`:    "http or https",
		`notify "slack" { to = ["a@b.c"] }`:   "only email",
		`notify "slack" { secret_url = "x" }`: "never the secret itself",
		`notify "slack" { secret_url = {} }`:  "file or env",
		`notify "email" {}`:                   "needs to",
		`notify "email" { to = ["ops"] }`:     "not an e-mail address",

		`notify "slak" { url = "http://localhost" }`:                   `did you mean "slack"?`,
		`notify "slack" {; url = "http://localhost"; keyword = "k"; }`: "only dingtalk",
	} {
		checkRefused(t, jobWith(settings), 2, words)
	}
	for settings, words := range map[string]string{
		`retry {; max_backoff = "1s"; backoff = "2s"; attempts = 2; }`:       "less than backoff",
		`before {; always = true; handler { name = "h" }; }`:                 "only to after",
		`setup {; dataflow {}; }`:                                            "main action",
		`notify "email" {; on = ["overlong"]; to = ["a@b.c"]; }`:             "go together",
		`notify "email" { to = ["a@b.c"] }; notify "email" { to = ["ops"] }`: "notify.1.to",
		`shards = 2; shards = 3`:                                             "redefined",
		"param = <<EOT\necho ${#list}\nEOT":                                  "write $${#list}",
	} {
		checkRefused(t, jobWith(settings), 3, words)
	}
	checkRefused(t, jobWith(`exec { shell = "a" }`), 3, "only one exec")
}

func TestBadActions(t *testing.T) {
	const process = `process {; exec { shell = "p" }; }`
	const steps = `fetch {; exec { shell = "f" }; }; ` + process
	for _, test := range []struct {
		action string
		line   int
		words  string
	}{
		{``, 1, "needs something to run"},
		{`handler { name = "a b" }`, 2, "not a name"},
		{`exec {}`, 2, "command or shell"},
		{`exec { command = "ls -l" }`, 2, "a list"},
		{`exec { command = [""] }`, 2, "program"},
		{`exec {; shell = "a"; env = { "A=B" = "" }; }`, 4, "environment variable"},
		{`exec {; shell = "a"; env = { A = "" }; secret_env = {; A = { env = "B" }; }; }`, 6, "in env too"},
		{`exec {; shell = "a"; secret_env = { A = { fil = "B" } }; }`, 4, `did you mean "file"?`},
		{`exec {; shell = "a"; success_codes = [256]; }`, 4, "0 to 255"},
		{`http { url = "example.com" }`, 2, "http or https"},
		{`http {; url = "http://a"; method = "G T"; }`, 4, "HTTP method"},
		{`http {; url = "http://a"; headers = { A = "a\nb" }; }`, 4, "line break"},
		{`http {; url = "http://a"; headers = { "A:" = "a" }; }`, 4, "cannot name a header"},
		{`http {; url = "http://a"; headers = { a = "a" }; secret_headers = { A = { env = "A" } }; }`, 5, "twice"},
		{`http {; url = "http://a"; expect_status = [2]; }`, 4, "100 to 599"},
		{`http {; url = "http://a"; tls { key_file = "k" }; }`, 4, "go together"},
		{`dataflow {; ` + process + `; }`, 2, "fetch: needs an exec or http block"},
		{`dataflow {; process {; exec {; shell = "p"; stdin = "x"; }; }; fetch {; exec { shell = "f" }; }; }`, 3, "takes no stdin"},
		{`dataflow {; process {; http {; url = "http://a"; method = "get"; }; }; fetch {; exec { shell = "f" }; }; }`, 6, "GET cannot carry"},
		{`dataflow {; workers = 2; ordered = true; ` + steps + `; }`, 3, "must be 1"},
	} {
		checkRefused(t, []byte("job \"j\" {\n"+strings.ReplaceAll(test.action, "; ", "\n")+"\n}"), test.line, test.words)
	}
}

func TestBadFiles(t *testing.T) {
	checkRefused(t, []byte(`jobs "a" {}`), 1, `did you mean "job"?`)
	checkRefused(t, []byte(`cron = "@daily"`), 1, "inside a block")
	checkRefused(t, jobWith("param = <<-EOT \n  a\nEOT"), 2, "not even a space")
	checkRefused(t, []byte("job \"a\" {\n"), 1, "Unclosed")
	checkRefused(t, slices.Concat(jobWith(""), jobWith("")), 5, "already defined at jobs.hcl:1")
	checkRefused(t, jobWith(`param = "`+strings.Repeat("x", maxTextBytes)+`"`), 1, "the limit is")
	checkRefused(t, jobWith(`param = "`+strings.Repeat("$a ", 3*maxBreaks)+`"`), 2, "at most 10000 lines")
	checkRefused(t, make([]byte, maxFileBytes+1), 1, "at most 64 MB")
	checkRefused(t, jobWith("at = ["+strings.Repeat("1,", 4<<20)+"]"), 1, "at most 8 MB")
	for _, opener := range []string{"[", "!", "a?b:"} {
		checkRefused(t, jobWith("param = "+strings.Repeat(opener, 10_000)), 2, "nested")
	}
}

func TestAllProblemsAreListedInOrder(t *testing.T) {
	_, err := Parse("jobs.hcl", jobWith(`a = 1; b = 2; c = 3`))
	for i, line := range strings.SplitN(fmt.Sprint(err, "\n\n"), "\n", 4)[:3] {
		if !strings.HasPrefix(line, fmt.Sprintf("jobs.hcl:%d,", i+2)) {
			t.Errorf("problem %d is %q", i, line)
		}
	}
}

func TestAJobWithVeryManyProblemsListsTheFirst(t *testing.T) {
	_, err := Parse("jobs.hcl", jobWith(`every = "1s"; exclude = [`+strings.Repeat(`"x",`, 500)+`]`))
	if text := fmt.Sprint(err); strings.Count(text, "\n") != 20 || !strings.HasSuffix(text, "and 480 more problems") {
		t.Errorf("got %.5000s", text)
	}
}

func TestValuesArriveAsWritten(t *testing.T) {
	for written, want := range map[string]string{
		`"$HOME $${HOME} 100% %%{a}"`: "$HOME ${HOME} 100% %{a}",
		`007.50`:                      "007.50",
		"\"e\u0301\"":                 "e\u0301",
		`"e\u0301"`:                   "e\u0301",
		"<<-X\n  e\u0301 $${a}\n\n    \\n \u212b\n X": "e\u0301 ${a}\n\n  \\n \u212b\n",
	} {
		if got := parseOne(t, jobWith("param = "+written)).Param; got != want {
			t.Errorf("%s: got %+q, want %+q", written, got, want)
		}
	}
}

func TestParseFillsInNoDefaults(t *testing.T) {
	want := Spec{Name: "j", Exec: &Exec{Shell: "true"}}
	if got := parseOne(t, jobWith("depends_on = []; require = {}; exclusive = true")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestLineEndsAndEncodings(t *testing.T) {
	src, want := everyKey(t)
	crlf := strings.ReplaceAll(string(src), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"CR": strings.ReplaceAll(crlf, "\n", ""), "CRLF": crlf, "BOM": "\ufeff" + crlf, "UTF-16": utf16} {
		if got, err := Parse("jobs.hcl", []byte(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads differently: %v", name, err)
		}
	}
}

func TestLongFilesReadAsAWhole(t *testing.T) {
	specs := smallJobs(200)
	src := string(Format(specs...))
	if got, err := Parse("jobs.hcl", []byte(src)); !reflect.DeepEqual(got, specs) {
		t.Errorf("got %d jobs: %v", len(got), err)
	}
	lines := strings.Count(src, "\n")
	checkRefused(t, append([]byte(src), jobWith(`param = "${a}"`)...), lines+2, "write $${a}")
	checkRefused(t, append(jobWith(`param = ]`), src...), 2, "Invalid expression")
	if got := parseOne(t, jobWith("param = <<EOT\n"+src+"EOT")).Param; got != src {
		t.Error("jobs inside a heredoc were cut out of it")
	}
	parseOne(t, jobWith("/*\n"+src+"*/"))
}

func TestLongFilesAreParsedInSmallPieces(t *testing.T) {
	plain := string(Format(smallJobs(300)...))
	few := string(Format(smallJobs(20)...))
	for name, text := range map[string]string{
		"indented":    strings.ReplaceAll(plain, "\n", "\n\t"),
		"bare labels": strings.NewReplacer(`job "`, "job ", `" {`, " {").Replace(plain),
		"a comment":   "/*\n" + few + "*/\n" + plain,
		"a heredoc":   string(jobWith("param = <<EOT\n"+few+"EOT")) + plain,
		"a mistake":   string(jobWith("param = <<EOT\na\nEOT; shards = ]")) + plain,
	} {
		parts := parseFile("jobs.hcl", []byte(text))
		if len(parts) < 10 {
			t.Errorf("%s: only %d pieces", name, len(parts))
		}
		if specs, err := collect(parts); (len(specs) < 300) != (name == "a mistake") {
			t.Errorf("%s: %d jobs, %v", name, len(specs), err)
		}
	}
	checkRefused(t, []byte("/*\n"+plain), 1, "")
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func namedJob(name string) string {
	return string(Format(Spec{Name: name, Handler: "h"}))
}

func TestLoadWalksDirectories(t *testing.T) {
	writeFiles(t, map[string]string{
		"jobs/a.hcl": namedJob("a"), "jobs/team/b.HCL": namedJob("b"), "jobs/empty.hcl": "", "c.job": namedJob("c"),
		"jobs/README.md": "not HCL", "jobs/.#a.hcl": "not HCL", "jobs/..data/d.hcl": namedJob("d"),
	})
	// This is how Kubernetes mounts a ConfigMap.
	if err := os.Symlink("..data/d.hcl", "jobs/d.hcl"); err != nil {
		t.Fatal(err)
	}
	specs, err := Load("jobs", "c.job", "./jobs/a.hcl")
	if names := allChanged(specs, func(s Spec) string { return s.Name }); !slices.Equal(names, []string{"a", "d", "b", "c"}) {
		t.Errorf("got %v, %v", names, err)
	}
}

func TestLoadFollowsLinksToDirectoriesOnce(t *testing.T) {
	writeFiles(t, map[string]string{"jobs/..data/team/a.hcl": namedJob("a"), "jobs/v2/b.hcl": namedJob("b")})
	if err := errors.Join(os.Symlink("..data/team", "jobs/team"), os.Symlink("v2", "jobs/current"), os.Symlink("..", "jobs/v2/up")); err != nil {
		t.Fatal(err)
	}
	specs, err := Load("jobs")
	if names := allChanged(specs, func(s Spec) string { return s.Name }); !slices.Equal(names, []string{"b", "a"}) {
		t.Errorf("got %v, %v", names, err)
	}
}

func TestLoadReportsAllFilesTogether(t *testing.T) {
	writeFiles(t, map[string]string{"a.hcl": namedJob("x"), "b.hcl": "\n" + namedJob("x"), "c.hcl": string(jobWith("shards = 0"))})
	if err := os.Symlink("gone", "d.hcl"); err != nil {
		t.Fatal(err)
	}
	specs, err := Load(".", "missing")
	for _, want := range []string{"b.hcl:2,", "already defined at a.hcl:1", "c.hcl:2,", "d.hcl: no such file", "missing: no such file"} {
		if specs != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}
