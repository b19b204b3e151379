package elasticjob

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/importer"
	"github.com/shoaljob/shoal/internal/importer/importtest"
)

func TestFiles(t *testing.T) {
	opts := importtest.Host()
	opts.Vars = map[string]string{"cleanup.cron": "0 0 4 * * ?"}
	for file, respellings := range map[string][]string{
		"boot.yml":        {"shardingTotalCount", "sharding-total-count", "timeZone: GMT", "TIME_ZONE:\tgmt", "SCRIPT", "script", "true", "Yes"},
		"boot.properties": {" = ", "\t=\t", "elastic-job-class", "elasticJobClass", "MON-FRI", "mon-fri", "WECHAT", "wechat"},
		"spring2.xml":     {"  ", "\t", "xmlns:job", "xmlns:j", "<job:", "<j:", "</job:", "</j:", "12 L", "12 l", "true", "TRUE"},
		"spring3.xml":     {"  ", "\t", "AVG_ALLOCATION", "avg_allocation"},
		"registry.yml":    {"GET", "get", "jobName", "job-name"},
		"registry.json":   {`,"`, ",\n\t\"", "SCRIPT", "Script"},
	} {
		importtest.Golden(t, Read, "testdata/"+file, opts, respellings...)
	}
}

// with writes a valid job as properties, and lets the settings from line 3 on override its own.
func with(settings ...string) string {
	var text strings.Builder
	for _, setting := range append([]string{"elasticJobClass=Job", "shardingTotalCount=2"}, settings...) {
		text.WriteString("elasticjob.jobs.a." + setting + "\n")
	}
	return text.String()
}

func script(line string) string {
	return with("elasticJobType=SCRIPT", "props.script.command.line="+line)
}

func TestWeekdayOneIsSunday(t *testing.T) {
	spec := importtest.One(t, Read, with("cron=0 0 2 ? * 1", "timeZone=GMT+8"), importtest.Host())
	got := importtest.Fires(spec, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), 1)[0]
	if want := "Sun 2030-01-06 02:00 +08:00"; got.Format("Mon 2006-01-02 15:04 Z07:00") != want {
		t.Errorf("fires at %v, want %s", got, want)
	}
}

func TestZones(t *testing.T) {
	for zone, want := range map[string]string{
		"GMT+8": "+08:00", "GMT+10": "+10:00", "GMT+0800": "+08:00", "GMT+530": "+05:30", "GMT-5:30": "-05:30", "GMT": "GMT", "": "Europe/Berlin",
	} {
		if got := importtest.One(t, Read, with("cron=0 0 2 * * ?", "timeZone="+zone), importtest.Host()).Timezone; got != want {
			t.Errorf("%s: got %s, want %s", zone, got, want)
		}
	}
}

// The expected values are from Apache Commons Exec 1.3, with which ElasticJob runs scripts.
func TestCommandLines(t *testing.T) {
	for line, want := range map[string][]string{
		`a 'x y' "b" '' c'd e'f`:         {"a", `"x y"`, "b", "", `"cd ef"`},
		`a 'say "hi"' "it's" ' pad '`:    {"a", `'say "hi'`, `"it's"`, "pad"},
		`a b\tc d\\ e "'q'" $HOME > out`: {"a", "b\tc", `d\`, "e", "q", "$HOME", ">", "out"},
		`'/my dir/run'   x`:              {"/my dir/run", "x"},
	} {
		if got := importtest.One(t, Read, script(line), importtest.Host()).Exec.Command; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestPlaceholders(t *testing.T) {
	opts := importtest.Host()
	opts.Vars = map[string]string{"given": "1", "both": "given"}
	for text, want := range map[string]string{
		"${given}-${own-key}": "1-1x", "${both}": "given", "${${both}}": "1", "${no:${nor:a:b}}": "a:b",
		"${no:}": "", `${no:{"a":1}}`: `{"a":1}`, "${open": "${open", "#{1}": "#{1}",
	} {
		if got := importtest.One(t, Read, with("jobParameter="+text)+"ownKey=${given}x\nboth=own", opts).Param; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestVarsFollowTheProfile(t *testing.T) {
	const text = "my-key: a\n---\nspring.profiles: [prod, stage]\nmy-key: b\n"
	for profile, want := range map[string]string{"": "a", "prod": "b"} {
		vars, notes := Vars(text, map[string]string{"spring.profiles.active": profile})
		if vars["mykey"] != want || notes.Failed() {
			t.Errorf("under %q: got %v and %v, want mykey=%s", profile, vars, notes, want)
		}
	}
}

func TestWebhooksAndSecretsAreNotCopied(t *testing.T) {
	text := with("jobErrorHandlerType=DINGTALK", "props.dingtalk.webhook=https://example.com/send?token=hush", "props.dingtalk.secret=hush")
	got := string(importer.Import(Read, text, importtest.Host()).HCL("file"))
	if strings.Contains(got, "hush") || !strings.Contains(got, `{ env = "DINGTALK_WEBHOOK_A" }`) || !strings.Contains(got, `{ env = "DINGTALK_SECRET_A" }`) {
		t.Errorf("got %s", got)
	}
}

// FuzzRead checks that any text gives a valid job file or an error.
func FuzzRead(f *testing.F) {
	f.Add(script(`a "${b:c}"`))
	f.Add("jobName: a\nshardingTotalCount: 1\nprops: &p {a: [b]}")
	f.Add(`<e:job xmlns:e="http://shardingsphere.apache.org/schema/elasticjob" id='a' sharding-total-count="1"/>`)
	f.Add(`{"jobName": "a", "shardingTotalCount": 1}`)
	f.Fuzz(func(t *testing.T, data string) {
		if text, err := importer.ReadText(strings.NewReader(data)); err == nil {
			importtest.Specs(t, importer.Import(Read, text, importtest.Host()))
		}
	})
}

func TestNotes(t *testing.T) {
	const beans = `<beans xmlns:e="http://shardingsphere.apache.org/schema/elasticjob">` + "\n%s</beans>"
	laughs := "a0: &a0 [x]\n"
	for i := range 30 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	importtest.Notes(t, Read, map[string]string{
		"server:\n  port: 80":      "found no jobs",
		"elasticjob:\n\tjobs: 1":   ":2: error: bad YAML: found character that cannot start any token; YAML is indented with spaces",
		"a: &a {<<: *a}":           "with its aliases",
		laughs:                     "with its aliases",
		"a=b\nc=\\u12":             ":2: error: bad property",
		"spring.profiles: a & b":   "profile expression",
		"<beans>\n<bean></beans>":  ":2: error: bad XML",
		strings.Repeat("<a>", 200): "nest more than 100 deep",
		fmt.Sprintf(beans, "<e:job id='a=\"b\"'\n\ncron = '${c}'\n/>"): ":4: error: cron is unresolved",
		with("cron=${a} ${b}"):                      ":3: error: cron is unresolved: no value for ${a}, ${b}",
		with("cron=${a}") + "a=${a}${a}":            "refer to themselves",
		with("cron=0 2 * * *"):                      "error: quartz:",
		with("cron=0 0 2 * * ?", "timeZone=GMT +8"): "unknown time zone",
		with("shardingTotalCount=0"):                "must be from 1",
		with("shardingItemParameters=0=a=b"):        ":3: error: shardingItemParameters holds",
		with("shardingItemParameters=2=c"):          "the parameter of shard 2 is left out",
		with("jobShardingStrategyType=MINE"):        `the strategy "MINE" is not built into Shoal`,
		with("failover=true"):                       "with monitorExecution off",
		with("maxTimeDiffSeconds=5"):                "not carried over: maxTimeDiffSeconds",
		with("staticSharding=true"):                 "not carried over: staticSharding",
		with("corn=0 0 2 * * ?"):                    ":3: warning: not carried over: corn",
		with("jobErrorHandlerType=MINE"):            `the error handler "MINE"`,
		with("jobErrorHandlerType=DINGTALK"):        "warning: the notification is left out",
		with("jobExecutorServiceHandlerType=ONE"):   `the thread pool "ONE"`,
		with("elasticJobType=HTTP"):                 "needs the prop http.method",
		script(`a 'b`):                              "whose quotes are all closed",
		script(`a "b'"'"c'`):                        "both kinds of quote",
		script(`./a`):                               "relative to the Java process's directory",
		"jobName: a b\nshardingTotalCount: 1":       `the name "a b" becomes "a_b"`,
		fmt.Sprintf(beans, `<e:job-scanner/>`):      ":2: warning: job-scanner finds jobs in Java annotations",
		fmt.Sprintf(beans, `<beans profile="p"/>`):  `the profile "p"`,
		fmt.Sprintf(beans, `<e:job cron="#{a}"/>`):  "only Spring can evaluate",
	})
}
