package job

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func compiled(t testing.TB, timing Timing) *Schedule {
	t.Helper()
	s, err := timing.Schedule()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func instant(t testing.TB, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// fires lists up to n fires, and "never" if they run out.
func fires(s *Schedule, after time.Time, n int, layout string) (list []string) {
	for range n {
		if after = s.Next(after); after.IsZero() {
			return append(list, "never")
		}
		list = append(list, after.Format(layout))
	}
	return list
}

// jobWith wraps settings in a job that is otherwise valid. They start on line 2.
func jobWith(settings string) []byte {
	return []byte("job \"j\" {\n" + strings.ReplaceAll(settings, "; ", "\n") + "\nexec { shell = \"true\" }\n}\n")
}

func TestNext(t *testing.T) {
	const newYork, berlin = `; timezone = "America/New_York"`, `; timezone = "Europe/Berlin"`
	// 2027-01-01 is a Friday. Fires are on the job's clock, and show as much as the first does.
	for _, test := range []struct{ settings, after, want string }{
		{`cron = "0 2 * * *"`, "2027-01-01T02:00:00Z", "2027-01-02 02:00, 2027-01-03 02:00"},
		{`cron = "*/20 * * * * *"`, "2027-01-01T00:00:19.999Z", "2027-01-01 00:00:20, 2027-01-01 00:00:40, 2027-01-01 00:01:00"},
		{`cron = " @Weekly "`, "", "2027-01-03 00:00, 2027-01-10 00:00"},
		{`cron = "0 0 * * 7"`, "", "2027-01-03, 2027-01-10"},
		{`cron = "0 0 * * 0-7"`, "", "2027-01-02, 2027-01-03, 2027-01-04"},
		{`cron = "0 0 * * 7-7"`, "", "2027-01-03, 2027-01-10"},
		{`cron = "0 0 30-2/2 * *"`, "", "2027-01-30, 2027-02-01, 2027-03-01"},
		{`cron = "0 0 * * 6-7"`, "", "2027-01-02, 2027-01-03, 2027-01-09"},
		{`cron = "0 0 * * Saturday-mon"`, "", "2027-01-02, 2027-01-03, 2027-01-04, 2027-01-09"},
		{`cron = "0 0 0 ? * MON"`, "", "2027-01-04"},
		{`cron = "0 0 5 * mon"`, "", "2027-01-04, 2027-01-05, 2027-01-11"},
		{`cron = "0 0 */2 * mon"`, "", "2027-01-11, 2027-01-25"},
		{`cron = "0 22-2/2 * * *"`, "", "2027-01-01 02:00, 2027-01-01 22:00, 2027-01-02 00:00"},
		{`cron = "*/60 * * * *"`, "", "2027-01-01 01:00"},
		{`cron = "0 0 29 2 *"`, "2096-03-01T00:00:00Z", "2104-02-29"},
		{`cron = "0 0 1 1 *"`, "2198-06-01T00:00:00Z", "2199-01-01, never"},
		{`cron = "* * * * *"`, "9999-01-01T00:00:00Z", "never"},
		{`cron = ["0 9 * * *", "0 9,17 * * *"]; at = "2027-01-01 12:00"`, "", "2027-01-01 09:00, 2027-01-01 12:00, 2027-01-01 17:00, 2027-01-02 09:00"},

		{`quartz = "0 0 0 ? * 1"`, "", "2027-01-03"},
		{`quartz = "0 0 0 ? * L"`, "", "2027-01-02, 2027-01-09"},
		{`quartz = "0 0 0 L * ?"`, "", "2027-01-31, 2027-02-28"},
		{`quartz = "0 0 0 L-29 * ?"`, "", "2027-01-02, 2027-03-02"},
		{`quartz = "0 0 0 LW * ?"`, "", "2027-01-29, 2027-02-26, 2027-03-31"},
		{`quartz = "0 0 0 1W 5,8 ?"`, "", "2027-05-03, 2027-08-02"},
		{`quartz = "0 0 0 31W * ?"`, "", "2027-01-29, 2027-03-31, 2027-05-31, 2027-07-30"},
		{`quartz = "0 0 0 ? * 6L"`, "", "2027-01-29, 2027-02-26"},
		{`quartz = "0 0 0 ? * FRI#5"`, "", "2027-01-29, 2027-04-30"},
		{`quartz = "0 0 0 1 DEC-JAN ? 2030,2040"`, "", "2030-01-01, 2030-12-01, 2040-01-01, 2040-12-01, never"},
		{`quartz = "0 0 0 1 1 ? 2030/80,*/100"`, "", "2030-01-01, 2070-01-01, 2110-01-01, 2170-01-01, 2190-01-01, never"},
		{`quartz = "0 0 0 * * ? 2020"`, "", "never"},

		{`cron = "0 2 * * *"` + newYork, "2019-03-09T12:00:00Z", "2019-03-10 03:00:00 -04, 2019-03-11 02:00:00 -04"},
		{`cron = "30 2 * * *"` + berlin, "2027-03-27T12:00:00Z", "2027-03-28 03:00:00 +02, 2027-03-29 02:30:00 +02"},
		{`cron = "30 2 * * *"` + berlin, "2027-10-30T12:00:00Z", "2027-10-31 02:30:00 +02, 2027-11-01 02:30:00 +01"},
		{`cron = "*/15 * * * *"` + berlin, "2027-03-28T00:30:00Z", "2027-03-28 01:45:00 +01, 2027-03-28 03:00:00 +02"},
		{`cron = "*/15 * * * *"` + berlin, "2027-10-31T00:30:00Z", "2027-10-31 02:45:00 +02, 2027-10-31 02:00:00 +01"},
		{`cron = "0 * 4 7 *"` + newYork, "", "2027-07-04 00:00:00 -04"},
		{`quartz = "0 * * * * ? 2020"` + newYork, "", "never"},
		{`cron = "0 12 * * sat"; timezone = "America/Sao_Paulo"`, "2018-11-03T16:00:00Z", "2018-11-10 12:00"},
		{`cron = "@daily"; timezone = "asia/tokyo"`, "", "2027-01-02 00:00:00 +09"},
		{`cron = "@daily"; timezone = "-03:30"`, "2027-01-01T03:29:59Z", "2027-01-01 00:00, 2027-01-02 00:00"},
		{`at = ["2027-03-14 02:30", "2027-11-07T01:30:00"]` + newYork, "", "2027-03-14 03:00:00 -04, 2027-11-07 01:30:00 -04, never"},
		{`at = "2027-06-01T08:00:00+08:00"`, "", "2027-06-01 00:00, never"},

		{`every = "7h"`, "1970-01-01T01:00:00Z", "1970-01-01 07:00, 1970-01-01 14:00"},
		{`every = "1500ms"`, "", "2027-01-01 00:00:01, 2027-01-01 00:00:03"},
		{`every = "10d"; start = "2026-12-30"; end = "2027-01-19"`, "", "2027-01-09, 2027-01-19, never"},
		{`every = "1h"; start = "2027-02-01 00:10"; end = "2027-02-01 01:10"`, "", "2027-02-01 00:10, 2027-02-01 01:10, never"},
		{`delay = "90s"`, "2027-01-01T00:00:07Z", "2027-01-01 00:01:37"},
		{`delay = "1h"; start = "2027-02-01"`, "", "2027-02-01 00:00, 2027-02-01 01:00"},
		{`delay = "1h"; blackout {; from = "0:30"; to = "02:45"; }`, "", "2027-01-01 02:45, 2027-01-01 03:45"},

		{`cron = "0 23 * * *"; exclude = ["2027-01-02", "2027-01-01"]` + newYork, "2027-01-01T12:00:00Z", "2027-01-03 23:00"},
		{`cron = "@daily"; blackout {; from = "2027-01-03"; to = "2027-01-05"; }`, "", "2027-01-02, 2027-01-06"},
		{`every = "1ms"; blackout {; from = "2020-01-01"; to = "2100-01-01 06:00"; }`, "", "2100-01-01 06:00"},
		{`cron = "0 1,23 * * *"; blackout {; from = "22:00"; to = "06:00"; days = ["sat"]; }`, "2027-01-02T00:00:00Z", "2027-01-02 01:00, 2027-01-03 23:00"},
		{`cron = "@daily"; blackout {; from = "00:00"; to = "24:00"; days = ["Mon-Fri"]; }`, "", "2027-01-02, 2027-01-03, 2027-01-09"},
		{`every = "1m"; blackout {; from = "01:00"; to = "04:00"; }` + berlin, "2027-03-27T23:59:00Z", "2027-03-28 04:00:00 +02"},
		{`timezone = "UTC"`, "", "never"},
	} {
		t.Run(test.settings, func(t *testing.T) {
			after := instant(t, "2027-01-01T00:00:00Z")
			if test.after != "" {
				after = instant(t, test.after)
			}
			want := strings.Split(test.want, ", ")
			layout := "2006-01-02 15:04:05 -07"[:len(want[0])]
			s := compiled(t, parseOne(t, jobWith(test.settings)).Timing)
			if got := fires(s, after, len(want), layout); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			if allocs := testing.AllocsPerRun(20, func() { s.Next(after) }); allocs > 0 {
				t.Errorf("Next allocates %v times", allocs)
			}
		})
	}
}

func TestQuartzAgreesWithQuartz(t *testing.T) {
	data, err := os.ReadFile("../../shared/vectors/quartz.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the fires that Quartz computed are not beside this checkout")
	}
	var rows []struct {
		Expr, Zone, Start string
		Next              []string
		Invalid           bool
	}
	if err := json.Unmarshal(data, &rows); err != nil || len(rows) == 0 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for _, row := range rows {
		s, err := (&Timing{Quartz: []string{row.Expr}, Timezone: row.Zone}).Schedule()
		if (err != nil) != row.Invalid {
			t.Errorf("%q: error %v, but invalid is %v", row.Expr, err, row.Invalid)
		}
		if err != nil || row.Invalid {
			continue
		}
		fire := instant(t, row.Start)
		horizon := fire.AddDate(95, 0, 0)
		for _, want := range row.Next {
			if fire = s.Next(fire); !fire.Equal(instant(t, want)) {
				t.Errorf("%q in %s: got %v, want %s", row.Expr, row.Zone, fire, want)
				break
			}
		}
		if extra := s.Next(fire); len(row.Next) < 6 && !extra.IsZero() && extra.Before(horizon) {
			t.Errorf("%q in %s: extra fire at %v", row.Expr, row.Zone, extra)
		}
	}
}

func TestEqualTimingsShareAScheduleWhileItIsUsed(t *testing.T) {
	timing := Timing{Cron: []string{"1 2 3 4 *"}}
	if compiled(t, timing) != compiled(t, Timing{Cron: []string{"1 2 3 4 *"}, Calendar: &Calendar{}}) {
		t.Error("equal timings compiled twice")
	}
	for deadline := time.Now().Add(time.Minute); ; runtime.Gosched() {
		runtime.GC()
		schedules.Lock()
		_, kept := schedules.byKey[string(timing.appendKey(nil))]
		schedules.Unlock()
		if !kept {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal("an unused schedule stays in the cache")
		}
	}
}

func TestLocation(t *testing.T) {
	for written, want := range map[string]string{"": "UTC", "europe/paris": "Europe/Paris", "+05:30": "+05:30"} {
		if got := compiled(t, Timing{Timezone: written}).Location().String(); got != want {
			t.Errorf("%q is %s, want %s", written, got, want)
		}
	}
}

func TestTimingEqual(t *testing.T) {
	distinct := []Timing{
		{}, {Cron: []string{"a"}}, {Cron: []string{"a", "b"}}, {Cron: []string{"ab"}}, {Quartz: []string{"a"}}, {At: []string{"a"}},
		{Every: 1}, {Delay: 1}, {Jitter: 1}, {Timezone: "a"},
		{Calendar: &Calendar{Start: "a"}}, {Calendar: &Calendar{End: "a"}}, {Calendar: &Calendar{Exclude: []string{"a"}}},
		{Calendar: &Calendar{Blackouts: []Blackout{{From: "a"}}}}, {Calendar: &Calendar{Blackouts: []Blackout{{To: "a"}}}},
		{Calendar: &Calendar{Blackouts: []Blackout{{To: "a", Days: []string{"a"}}}}},
	}
	for i, a := range distinct {
		for j, b := range distinct {
			if a.Equal(&b) != (i == j) {
				t.Errorf("timings %d and %d: Equal is %v", i, j, i != j)
			}
		}
	}
}

func TestJitterIsFixedAndSpread(t *testing.T) {
	timing, fire := Timing{Jitter: 10 * time.Second}, instant(t, "2027-01-01T00:00:00Z")
	var byJob, byFire [10]int
	for i, spec := range smallJobs(1000) {
		byJob[timing.JitterAt(spec.Name, fire)/time.Second]++
		byFire[timing.JitterAt("j", fire.Add(time.Duration(i)*time.Hour))/time.Second]++
	}
	if slices.Min(byJob[:]) < 60 || slices.Min(byFire[:]) < 60 {
		t.Errorf("uneven: %v by job, %v by fire", byJob, byFire)
	}
	// Agents of different versions must agree too.
	if got := timing.JitterAt("j", fire.In(time.FixedZone("", 3600))); got != 9973*time.Millisecond {
		t.Errorf("jitter changed to %v", got)
	}
	if got := new(Timing).JitterAt("j", fire); got != 0 {
		t.Errorf("no jitter gave %v", got)
	}
}

func FuzzSchedule(f *testing.F) {
	f.Add("*/5 1-3 * * mon", false, "Europe/Berlin", "22:00", "06:00", int64(1_800_000_000_000))
	f.Add("0 30 2 L-3W * ? 2030/2", true, "Australia/Lord_Howe", "2030-01-01", "2031-01-01 10:00", int64(0))
	f.Add("0 0 0 ? NOV-FEB 6#5", true, "+14:00", "", "", int64(-1))
	f.Add("@daily", false, "Pacific/Apia", "", "", int64(1_325_000_000_000))
	f.Fuzz(func(t *testing.T, expression string, quartz bool, zone, from, to string, afterMillis int64) {
		timing := Timing{Cron: []string{expression}, Timezone: zone}
		if quartz {
			timing.Cron, timing.Quartz = nil, timing.Cron
		}
		if from != "" {
			timing.Calendar = &Calendar{Blackouts: []Blackout{{From: from, To: to}}}
		}
		s, err := timing.Schedule()
		if err != nil {
			return
		}
		after := time.UnixMilli(afterMillis)
		for range 5 {
			fire := s.Next(after)
			if fire.IsZero() {
				return
			}
			if !fire.After(after) {
				t.Fatalf("Next(%v) = %v", after, fire)
			}
			// A fire does not depend on when one asks.
			for _, asked := range []time.Time{fire.Add(-time.Millisecond), after.Add(fire.Sub(after) / 2)} {
				if again := s.Next(asked); !again.Equal(fire) {
					t.Fatalf("Next(%v) = %v, but Next(%v) = %v", after, fire, asked, again)
				}
			}
			after = fire
		}
	})
}
