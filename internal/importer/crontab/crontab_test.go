package crontab

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/importer"
	"github.com/shoaljob/shoal/internal/importer/importtest"
	"github.com/shoaljob/shoal/job"
)

func one(t *testing.T, text string) job.Spec {
	t.Helper()
	return importtest.One(t, ReadUser, text, importtest.Host())
}

func TestFiles(t *testing.T) {
	opts := importtest.Host()
	opts.Node = "web-1"
	importtest.Golden(t, ReadUser, "testdata/user", opts,
		"* * ", "*\t*\t", "jan-mar mon-fri ", "JAN-Mar  Mon-FRI\t", "@daily ", "\t@DAILY\t", " = ", "\t=\t", "# Dump ", "#\tDump\t")
	importtest.Golden(t, ReadSystem, "testdata/system", opts, " root ", "\troot\t", "sun", "SUN", "\n", " \t\n")
}

// The expected values are what Debian's cron 3.0pl1-162 handed to its shell.
func TestPercentAndBackslash(t *testing.T) {
	for _, c := range []struct{ text, shell, stdin string }{
		{`date +\%F`, `date +%F`, ""},
		{`date +%F`, `date +`, "F\n"},
		{`x 'a\%b' # c`, `x 'a%b' # c`, ""},
		{`x a%one%%two \% three\\%four \x`, `x a`, "one\n\ntwo % three\\%four \\x\n"},
		{`x a\\b a\\\\b a\b a\\\%b`, `x a\b a\\b a\b a\%b`, ""},
		{`x \\%in`, `x \`, "in\n"},
		{`x%in%`, `x`, "in\n"},
		{`x%`, `x`, ""},
		{`x%in\`, `x`, "in\\\n"},
		{`x%in%\`, `x`, "in\n\\"},
		{`x%a\\b \\\%c`, `x`, `a\\b \\%c` + "\n"},
		{"x 上海\té%ü  ", "x 上海\té", "ü  \n"},
	} {
		if got := one(t, "* * * * * "+c.text).Exec; got.Shell != c.shell || got.Stdin != c.stdin {
			t.Errorf("%s: got %q with input %q, want %q with %q", c.text, got.Shell, got.Stdin, c.shell, c.stdin)
		}
	}
}

func TestBackgroundProcessesAreAwaited(t *testing.T) {
	for text, want := range map[string]bool{
		"@daily a &": true, "@daily a & b": true, "@daily a &>log": true, "SHELL=/bin/bash\n@daily a &>log": false,
		"@daily a && b >log 2>&1": false, `@daily a 'b&c' "d&e" f\&g`: false, "SHELL=/usr/bin/python3\n@daily print(1 & 2)": false,
	} {
		if got := string(job.Format(one(t, text))); strings.Contains(got, "trap wait") != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
	dir := t.TempDir()
	shell := exec.Command("/bin/sh", "-c", one(t, "@daily (sleep 0.1; touch done) & exit 3").Exec.Shell)
	shell.Dir = dir
	_ = shell.Run()
	if _, err := os.Stat(dir + "/done"); err != nil || shell.ProcessState.ExitCode() != 3 {
		t.Errorf("the shell ended with %v and %v, want its own exit code once its child is done", shell.ProcessState, err)
	}
}

func TestVariables(t *testing.T) {
	for line, want := range map[string]string{
		`A = two  words  `: "two  words", `A="  b "`: "  b ", `A='b'`: "b", `A=$B ~ # c`: "$B ~ # c",
		`A=""`: "", `A=`: "", `A=a"b"`: `a"b"`, `A=b=c`: "b=c", `"A"=b`: "b", "A=a\nA=b": "b",
	} {
		if got, ok := one(t, line+"\n@daily x\nA=later").Exec.Env["A"]; !ok || got != want {
			t.Errorf("%s: A is %q, want %q", line, got, want)
		}
	}
}

func TestCredentialsAreNotCopied(t *testing.T) {
	const text = "PGPASSWORD=hush\nTOKEN_FILE=/etc/token\n@daily a-b\n@daily c\nPGPASSWORD=hush2\n@daily a_b\n"
	r := importer.Import(ReadUser, text, importtest.Host())
	var variables []string
	for _, spec := range importtest.Specs(t, r) {
		variables = append(variables, spec.Exec.SecretEnv["PGPASSWORD"].Env)
	}
	got := string(r.HCL("file"))
	if len(variables) != 3 || variables[0] == "" || variables[0] != variables[1] || variables[0] == variables[2] ||
		strings.Contains(got, "hush") || !strings.Contains(got, "/etc/token") {
		t.Errorf("got the variables %q in\n%s", variables, got)
	}
}

func TestCronieExtensions(t *testing.T) {
	if got := one(t, "-5 * * * * -n backup"); got.Cron[0] != "5 * * * *" || got.Exec.Shell != "backup" {
		t.Errorf("got %s", job.Format(got))
	}
}

func TestNotes(t *testing.T) {
	importtest.Notes(t, ReadUser, map[string]string{
		"# nothing\n":                       "file: error: found no jobs",
		"\n* * * * * date +%F":              ":2: warning: as in cron, the command ends at the first %",
		`@daily echo \\`:                    `:1: warning: \\ becomes \`,
		"*/90 * * * * x":                    "fires as */60 does",
		"0 0 * * fri-sun x":                 ":1: warning: fri-sun runs up to Sunday",
		"0 22-2 * * * x":                    ":1: error: the hour range 22-2 runs backwards",
		"0 0 * nov-feb * x":                 "error: the month range nov-feb runs backwards",
		"5/10 * * * * x":                    `error: the minute is "5/10"`,
		"0 0 ? * 1 x":                       `error: the day is "?"`,
		"0 0 * * 1#2 x":                     `error: the weekday is "1#2"`,
		"0 0 * *":                           `error: the weekday is ""`,
		"export A=b":                        `error: the minute is "export"`,
		"0 0 31 2 * x":                      "never fires",
		"0 0 * * * * x":                     "error: a crontab has five time fields",
		"0 0 * * *":                         "error: the entry has no command",
		"@every 5m x":                       `error: "@every" is not one of`,
		"0 0 * * * root x":                  "use -from system-crontab",
		`A="b" # c`:                         ":1: error: the value of A starts with a quote",
		`A="b "`:                            "warning: A keeps its final blanks",
		"LOGNAME=b":                         "warning: LOGNAME is left out",
		"TZ=UTC":                            "does not move their schedules",
		"MAILFROM=a@example.com":            "warning: MAILFROM has no effect",
		"RANDOM_DELAY=5":                    "set jitter",
		"CRON_TZ=Europe/Berlim\n@daily x":   `:2: error: timezone: unknown time zone "Europe/Berlim"`,
		strings.Repeat("@daily\n", 100_001): "more than 100000 entries",
		"A=" + strings.Repeat("a", 1<<19) + strings.Repeat("\n@daily x", 200): "more than 64 MiB",
	})
	importtest.Notes(t, ReadSystem, map[string]string{
		"@daily /bin/backup now": "use -from crontab",
		"@daily root":            "expected a user and then a command",
	})
}

func TestLabels(t *testing.T) {
	for command, want := range map[string]string{
		"/usr/local/bin/Backup_DB.sh --full > /var/log/x":  "backup-db",
		"cd /app && bundle exec rake db:vacuum":            "rake-db-vacuum",
		"[ ! -f /x ] && A=1 timeout 60 php8.2 -q sync.php": "sync",
		"test -x /a || { cd / && run-parts /etc/daily; }":  "run-parts-daily",
		"sleep 5":               "cron",
		strings.Repeat("长", 99): strings.Repeat("长", maxLabelRunes),
	} {
		if got := label(command); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestNamesAreStableAndDistinct(t *testing.T) {
	names := func(text, node string) (names []string) {
		opts := importtest.Host()
		opts.Node = node
		for _, spec := range importtest.Specs(t, importer.Import(ReadUser, text, opts)) {
			names = append(names, spec.Name)
		}
		return names
	}
	alone := names("@daily backup -a", "a")[0]
	if got := names("@daily backup -b\n5 4 * * * backup\t-a", "a"); got[1] != alone || got[0] == alone {
		t.Errorf("a new line and schedule turned %s into %v", alone, got)
	}
	if names("@daily backup -a", "b")[0] == alone {
		t.Errorf("two hosts share the name %s", alone)
	}
	repeated, swapped := names("@daily x\n@hourly x\n@hourly x", "a"), names("@hourly x\n@daily x", "a")
	if !slices.Equal(repeated, []string{swapped[1], swapped[0], swapped[0] + "-2"}) {
		t.Errorf("repeated commands are named %v, and in another order %v", repeated, swapped)
	}
}

// randomField writes a field, and lists the values that it stands for.
func randomField(random *rand.Rand, least, most int) (text string, values []int) {
	var terms []string
	for range 1 + random.IntN(2) {
		first := least + random.IntN(most-least+1)
		last, step := first+random.IntN(most-first+1), 1+random.IntN(most+3)
		switch random.IntN(4) {
		case 0:
			first, last, step, text = least, most, 1, "*"
		case 1:
			first, last, text = least, most, fmt.Sprintf("*/%d", step)
		case 2:
			last, text = first, fmt.Sprint(first)
		default:
			text = fmt.Sprintf("%d-%d/%d", first, last, step)
		}
		for terms = append(terms, text); first <= last; first += step {
			values = append(values, first)
		}
	}
	return strings.Join(terms, ","), values
}

// TestFiresAsCron asks of each minute what cron asks of it.
func TestFiresAsCron(t *testing.T) {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2028, 2, 20, 0, 0, 0, 0, time.UTC)
	for range 300 {
		var fields [5]string
		var values [5][]int
		for i, bounds := range [][2]int{{0, 59}, {0, 23}, {1, 31}, {1, 12}, {0, 7}} {
			fields[i], values[i] = randomField(random, bounds[0], bounds[1])
		}
		onDay := func(day time.Time) bool {
			date := slices.Contains(values[2], day.Day())
			weekday := slices.ContainsFunc(values[4], func(n int) bool { return n%7 == int(day.Weekday()) })
			if fields[2][0] == '*' || fields[4][0] == '*' {
				return date && weekday
			}
			return date || weekday
		}
		var want []time.Time
		for day := start; len(want) < 20 && day.Year() < 2090; day = day.AddDate(0, 0, 1) {
			if !slices.Contains(values[3], int(day.Month())) || !onDay(day) {
				continue
			}
			for minute := range 24 * 60 {
				if slices.Contains(values[1], minute/60) && slices.Contains(values[0], minute%60) {
					want = append(want, day.Add(time.Duration(minute)*time.Minute))
				}
			}
		}
		if len(want) == 0 {
			continue // a date such as 30 February, which is refused
		}
		spec := one(t, "CRON_TZ=UTC\n"+strings.Join(fields[:], " ")+" x")
		if got := importtest.Fires(spec, start.Add(-time.Second), len(want)); !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("%v fires at %v, want %v", fields, got, want)
		}
	}
}

// FuzzRead checks that any text gives a valid job file or an error, and that no entry vanishes.
func FuzzRead(f *testing.F) {
	for _, path := range []string{"testdata/user", "testdata/system"} {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			f.Add(line+"@daily x", path == "testdata/system")
		}
	}
	f.Fuzz(func(t *testing.T, data string, system bool) {
		text, err := importer.ReadText(strings.NewReader(data))
		if err != nil {
			return
		}
		source := ReadUser
		if system {
			source = ReadSystem
		}
		r := importer.Import(source, text, importtest.Host())
		importtest.Specs(t, r)
		for i, line := range strings.Split(text, "\n") {
			line = strings.TrimSpace(line)
			isEntry := line != "" && line[0] != '#' && !strings.Contains(line, "=")
			if isEntry && !slices.ContainsFunc(r.Jobs, func(j *importer.Job) bool { return j.Line == i+1 }) {
				t.Errorf("line %d vanished", i+1)
			}
		}
	})
}

func BenchmarkImport10000(b *testing.B) {
	var text strings.Builder
	text.WriteString("PATH=/usr/bin:/bin\nMAILTO=ops@example.com\n")
	for i := range 10_000 {
		fmt.Fprintf(&text, "# Report %d\n%d %d %d * * cd /srv && ./report.sh %[1]d $(date +\\%%F) >> log 2>&1\n", i, i%60, i/60%24, 1+i/1440)
	}
	for b.Loop() {
		r := importer.Import(ReadUser, text.String(), importtest.Host())
		if len(r.HCL("crontab")) == 0 || len(r.Jobs) != 10_000 || r.AllNotes().Failed() {
			b.Fatal("the import failed")
		}
	}
}
