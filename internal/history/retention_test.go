package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
)

const day = 24 * time.Hour

func repeat(r runs.Record, n int) []runs.Record { return slices.Repeat([]runs.Record{r}, n) }

func ago(age time.Duration, job string, n int) []runs.Record {
	r := record(job, runs.Succeeded)
	r.Ended -= age.Milliseconds()
	return repeat(r, n)
}

func TestBusyJobPushesOutOnlyItsOwnOldestSuccesses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Limits{Records: 2000})
		for range 40 {
			add(s, append(repeat(record("busy", runs.Succeeded), 500), record("rare", runs.Succeeded), record("busy", runs.Failed))...)
			synctest.Sleep(flushEvery)
			if stored := s.Stats().Records; stored > 2000 {
				t.Fatalf("%d records stored", stored)
			}
		}
		equal(t, "rare records", count(t, s, Filter{Job: "rare"}), 40)
		equal(t, "failures", count(t, s, Filter{Outcomes: []runs.Outcome{runs.Failed}}), 40)
		equal(t, "stored", s.Stats().Records, int64(count(t, s, Filter{})))
		busy := queryAll(t, s, Filter{Job: "busy", Outcomes: []runs.Outcome{runs.Succeeded}}, MaxLimit)
		if len(busy) < 1400 {
			t.Fatalf("only %d successes are left", len(busy))
		}
		for i, e := range busy {
			equal(t, "position", e.Position, Position{uint64(40 - i/500), uint32(499 - i%500)})
		}
	})
}

func TestBytesAreSharedToo(t *testing.T) {
	s := open(t, Limits{Bytes: 4 << 20})
	add(s, repeat(record("quiet", runs.Succeeded), 1000)...)
	for range 400 {
		add(s, noisy("loud"))
	}
	trim(t, s)
	equal(t, "quiet records", count(t, s, Filter{Job: "quiet"}), 1000)
	if size := s.Stats().Bytes; size > 4<<20 || size < 2<<20 {
		t.Errorf("%d bytes stored", size)
	}
}

func TestNewestStayWhenNotEveryJobFits(t *testing.T) {
	s := open(t, Limits{Records: 100})
	for i := range 200 {
		add(s, record(fmt.Sprint("job-", i), runs.Failed))
	}
	trim(t, s)
	left := queryAll(t, s, Filter{}, 0)
	if len(left) < 74 || len(left) > 75 || left[0].Job != "job-199" || left[len(left)-1].Job != fmt.Sprint("job-", 200-len(left)) {
		t.Errorf("%d records left, the newest of %s", len(left), left[0].Job)
	}
}

func TestTrimSpansSeveralTransactions(t *testing.T) {
	s := open(t, Limits{})
	kept := record("kept", runs.Failed)
	kept.Output = strings.Repeat("x", blockText/2)
	for range 5 * rewriteBlocks {
		add(s, append(ago(500*day, "gone", 1), kept)...)
	}
	trim(t, s)
	equal(t, "kept", count(t, s, Filter{Job: "kept"}), 5*rewriteBlocks)
	equal(t, "stored", s.Stats().Records, int64(5*rewriteBlocks))
}

func TestAgeSparesAJobsLatestRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Limits{})
		add(s, ago(401*day, "deleted", 5)...)
		add(s, ago(730*day, "yearly", 1)...)
		add(s, ago(365*day, "yearly", 1)...)
		add(s, ago(31*day, "paused", 100)...)
		add(s, ago(31*day, "daily", 100)...)
		add(s, ago(30*day-30*time.Minute, "daily", 50)...)
		add(s, ago(0, "daily", 40)...)
		time.Sleep(flushEvery + time.Second)
		for job, want := range map[string]int{"deleted": 0, "yearly": 2, "paused": sparedRecords, "daily": 90} {
			equal(t, job, count(t, s, Filter{Job: job}), want)
		}
		time.Sleep(trimEvery - time.Minute)
		add(s, record("other", runs.Succeeded))
		time.Sleep(time.Minute)
		equal(t, "daily, an hour later", count(t, s, Filter{Job: "daily"}), 40)
	})
}

func TestClockFarAheadAgesNothing(t *testing.T) {
	s := open(t, Limits{})
	add(s, ago(1000*day, "a", 100)...)
	trim(t, s)
	equal(t, "records", count(t, s, Filter{}), 100)
}
