package dkron

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/importer"
	"github.com/shoaljob/shoal/internal/importer/importtest"
	"github.com/shoaljob/shoal/job"
)

func TestExport(t *testing.T) {
	importtest.Golden(t, Read, "testdata/export.json", importtest.Host(),
		"  ", "\t", "mon-fri", "MON-Fri", `"executor"`, `"Executor"`, "POST", "post", "@every", "@Every", "forbid", "FORBID")
}

// with writes a valid job, and lets members override its own.
func with(members string) string {
	return `{"name": "ab", "schedule": "@manually", "executor": "shell", "executor_config": {"command": "true"},` + "\n" + members + "}"
}

func withHTTP(config string) string {
	return with(`"executor": "http", "executor_config": {"method": "GET", "url": "http://example.com", ` + config + "}")
}

func TestCredentialsAreNotCopied(t *testing.T) {
	got := importtest.One(t, Read, withHTTP(`"headers": "[\"authorization: Bearer hush\", \"Idempotency-Key: k\"]"`), importtest.Host()).HTTP
	if got.SecretHeaders["Authorization"].Env != "AUTHORIZATION_AB" || len(got.Headers) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestSchedules(t *testing.T) {
	const berlin, tokyo = "Europe/Berlin", "Asia/Tokyo"
	for schedule, want := range map[string]job.Timing{
		"@manually":                 {},
		"@minutely":                 {Cron: []string{"* * * * *"}, Timezone: berlin},
		"@daily":                    {Cron: []string{"@daily"}, Timezone: berlin},
		"TZ=Asia/Seoul @daily":      {Cron: []string{"@daily"}, Timezone: "Asia/Seoul"},
		"CRON_TZ=Local 0 0 1 * * *": {Cron: []string{"0 0 1 * * *"}, Timezone: berlin},
		"@every 1500ms":             {Every: time.Second},
		"@at 2030-01-02T15:04:05Z":  {At: []string{"2030-01-02T15:04:05Z"}},
		"0 0 2 ? * 1":               {Cron: []string{"0 0 2 * * 1"}, Timezone: tokyo},
		"0 0 0 */2 * 1":             {Cron: []string{"0 0 0 1-31/2 * 1"}, Timezone: tokyo},
		"~ ~ ~ ~ ~ ~":               {Cron: []string{"15 15 3 28 4 6"}, Timezone: tokyo},
	} {
		got := importtest.One(t, Read, with(fmt.Sprintf(`"schedule": %q, "timezone": %q`, schedule, tokyo)), importtest.Host())
		if !got.Timing.Equal(&want) {
			t.Errorf("%s: got %+v, want %+v", schedule, got.Timing, want)
		}
	}
}

// TestFiresAsDkron compares with the library that Dkron schedules by.
func TestFiresAsDkron(t *testing.T) {
	choices := []string{"0 * */7 5/20 */90", "0 ? 10-40/15 1,2", "3 * */5 20/2", "* ? */1 */2 1,15 5,* */9,4 10/10 */40",
		"* * 1-6 feb,NOV */5", "* ? */2 1 0 1/2 MON-fri 3,* */3,1 */8"}
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2028, 2, 20, 0, 0, 0, 0, time.UTC)
	for range 500 {
		schedule := "CRON_TZ=Asia/Kolkata"
		for _, choice := range choices {
			fields := strings.Fields(choice)
			schedule += " " + fields[random.IntN(len(fields))]
		}
		dkron, err := parser.Parse(schedule)
		if err != nil {
			t.Fatal(err)
		}
		spec := importtest.One(t, Read, with(fmt.Sprintf(`"schedule": %q`, schedule)), importtest.Host())
		for range 20 {
			from := start.Add(time.Duration(random.IntN(365*24*3600)) * time.Second)
			if got, want := importtest.Fires(spec, from, 1)[0], dkron.Next(from); !got.Equal(want) {
				t.Fatalf("after %v, %s fires at %v, want %v", from, schedule, got, want)
			}
		}
	}
}

func TestCommandWithoutShellEndsAtAnOperator(t *testing.T) {
	got := importtest.One(t, Read, with(`"executor_config": {"command": "run -p:'a b' >> log 2>&1"}`), importtest.Host())
	if want := []string{"run", "-p:a b"}; !slices.Equal(got.Exec.Command, want) {
		t.Errorf("got %q, want %q", got.Exec.Command, want)
	}
}

func TestChainedJobsStayExclusiveUnderOverlap(t *testing.T) {
	opts := importtest.Host()
	opts.Overlap = true
	text := with(`"name": "parent"`) + with(`"name": "child", "parent_job": "parent"`) + with(`"concurrency": "forbid"`)
	specs := importtest.Specs(t, importer.Import(Read, text, opts))
	if len(specs) != 3 || specs[0].Overlap || specs[1].Overlap || !specs[2].Overlap {
		t.Errorf("got %s", job.Format(specs...))
	}
}

func TestNotes(t *testing.T) {
	importtest.Notes(t, Read, map[string]string{
		`[]`:                                "found no jobs",
		"{\n\"name\": ,}":                   ":2: error: bad JSON",
		`[{"name": "a"`:                     "bad JSON: unexpected",
		`["a"]`:                             "expected a job's object",
		`{"schedule": "@daily"}`:            "the job has no name",
		`{"a":` + strings.Repeat("[", 9999): "nest to more than",
		with(`"retries": 1`) + "\n" + with(`"retries": 1`): ":3: error: the job on line 1 has the same name",
		with(`"schedule": ""`):                             ":2: error: the job has neither a schedule",
		with(`"schedule": "0 2 * * *"`):                    "have six fields",
		with(`"schedule": "TZ=UTC"`):                       "have six fields",
		with(`"schedule": "0 0 2 * * 7"`):                  "not one that Dkron takes",
		with(`"schedule": "@at noon"`):                     "@at needs a time",
		with(`"schedule": "@daily", "timezone": "UTC"`):    "fires in Europe/Berlin rather than UTC",
		with(`"schedule": "@daily", "parent_job": "p"`):    "Dkron ignores that of a job with a parent",
		with(`"parent_job": "p"`):                          `chained to "p", which is not imported`,
		with(`"expires_at": "2030-01-01T00:00:00Z"`):       "not carried over: expires_at",
		with(`"ephemeral": true`):                          "ephemeral is not carried over",
		with(`"disabled": "maybe"`):                        "not true or false",
		with(`"retries": 1.5`):                             "not a whole number",
		with(`"concurrency": "queue"`):                     "not allow or forbid",
		with(`"owner_email": "nobody"`):                    "warning: the notification is left out",
		with(`"tags": {"role": "web:0"}`):                  "a count of nodes, from 1",
		with(`"shell": true`):                              "before Dkron had executors",
		with(`"executor_config": {"command": "a | b"}`):    ":2: warning: without \"shell\": \"true\", Dkron drops",
		with(`"executor_config": {"command": "a 'b"}`):     "cannot split this command",
		with(`"executor_config": {"env": "A=1,2"}`):        "a part of env has no =",
		with(`"executor_config": {"su": "a:b"}`):           `the group "b"`,
		with(`"executor_config": {"payload": "!"}`):        "not base64",
		with(`"executor_config": {"timeout": "30"}`):       "not a duration",
		with(`"executor_config": {"mem_limit": "1GB"}`):    "not carried over: executor_config.mem_limit",
		withHTTP(`"method": ""`):                           "needs a method",
		withHTTP(`"body": ""`):                             "takes any reply for a success",
		withHTTP(`"expectCode": "2xx"`):                    "not a status",
		withHTTP(`"headers": "A: b"`):                      "must hold a JSON array",
		withHTTP(`"headers": "[\"A\"]"`):                   "has no colon",
		withHTTP(`"headers": "[\"A: b:c\"]"`):              "at its second colon",
		withHTTP(`"tlsNoVerifyPeer": "true"`):              "always checks certificates",
	})
}
