package history

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
)

var (
	someJobs = []string{"a", "ab", "abc", "b", "team.report"}
	recently = time.Now().UnixMilli() - 1000
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomRecord(random *rand.Rand) runs.Record {
	r := runs.Record{
		Job:   pick(random, someJobs...),
		Step:  runs.Step(random.IntN(3)),
		Shard: pick(random, 0, 1, 99_999),
		Fire:  runs.Fire{Time: recently + random.Int64N(10), Order: pick[uint64](random, 0, 1, 1<<40)},
	}
	if random.IntN(5) == 0 {
		r.Outcome, r.Through, r.Count, r.Missed = runs.Skipped, r.Fire.Time+random.Int64N(5), -3, true
		return r
	}
	r.Attempt = runs.Attempt{
		Number: 1, Node: pick(random, "n", "n2"), Started: r.Fire.Time + 1, Ended: r.Fire.Time + random.Int64N(300),
		Outcome: pick(random, runs.Succeeded, runs.Failed, runs.Cancelled, runs.Lost), ExitCode: -1,
	}
	if r.Outcome == runs.Failed {
		r.Earlier, r.Recovered, r.Output = []runs.Attempt{r.Attempt}, true, strings.Repeat("é", random.IntN(2000))
	}
	return r
}

// randomLog returns the records of revisions 1 to n, at those indexes.
func randomLog(random *rand.Rand, n int) [][]runs.Record {
	log := make([][]runs.Record, n+1)
	for revision := 1; revision <= n; revision++ {
		for range pick(random, 0, 1, 2, 100) {
			log[revision] = append(log[revision], randomRecord(random))
		}
	}
	return log
}

func randomFilter(random *rand.Rand) (f Filter) {
	conditions := []func(){
		func() { f.Job = pick(random, someJobs...) },
		func() { f.JobPrefix = pick(random, "a", "ab", "team.", "none") },
		func() { f.Shard = new(pick(random, 0, 2, 99_999)) },
		func() { f.Step = new(runs.Step(random.IntN(3))) },
		func() { f.Node = pick(random, "n", "n2") },
		func() { f.Outcomes = append(f.Outcomes, runs.Lost, pick(random, runs.Succeeded, runs.Skipped)) },
		func() { f.FireTime = recently + random.Int64N(15) },
		func() { f.Order = pick[uint64](random, 1, 1<<40) },
		func() { f.Since = recently + random.Int64N(300) },
		func() { f.Until = recently + random.Int64N(300) },
	}
	for range random.IntN(4) {
		pick(random, conditions...)()
	}
	return f
}

// passes is the plain meaning of a filter.
func passes(f Filter, r runs.Record) bool {
	return (f.Job == "" || f.Job == r.Job) && strings.HasPrefix(r.Job, f.JobPrefix) &&
		(f.Shard == nil || *f.Shard == r.Shard) && (f.Step == nil || *f.Step == r.Step) &&
		(f.Node == "" || f.Node == r.Node) && (f.Outcomes == nil || slices.Contains(f.Outcomes, r.Outcome)) &&
		(f.FireTime == 0 || f.FireTime == r.Fire.Time || r.Fire.Time < f.FireTime && f.FireTime <= r.Through) &&
		(f.Order == 0 || f.Order == r.Fire.Order) &&
		f.Since <= timeOf(&r) && (f.Until == 0 || timeOf(&r) < f.Until)
}

// expected lists the records of a log that pass, oldest first.
func expected(log [][]runs.Record, f Filter) (all []Entry) {
	for revision, records := range log {
		for i, r := range records {
			if passes(f, r) {
				all = append(all, Entry{Position{uint64(revision), uint32(i)}, r})
			}
		}
	}
	return all
}

func followAll(t *testing.T, s *Store, f Filter, limit int) (all []Entry) {
	t.Helper()
	for from := (Position{}); from != s.Head(); {
		batch, err := s.Follow(f, from, limit)
		check(t, err)
		all, from = append(all, batch.Entries...), batch.Next
	}
	return all
}

func TestQueryAndFollowAgreeWithAPlainList(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, s := rand.New(rand.NewPCG(seed, 0)), open(t, Limits{})
			log := randomLog(random, 60)
			for revision := range log {
				s.Append(uint64(revision), log[revision])
				switch random.IntN(10) {
				case 0:
					check(t, s.Flush())
				case 1:
					trim(t, s)
				}
				f, limit := randomFilter(random), pick(random, 0, 17, 1_000_000)
				want := expected(log[:revision+1], f)
				equal(t, fmt.Sprintf("follow %+v", f), followAll(t, s, f, limit), want)
				slices.Reverse(want)
				equal(t, fmt.Sprintf("query %+v", f), queryAll(t, s, f, limit), want)
			}
		})
	}
}

func TestFollowerSeesEachRecordOnceWhileTheFileChanges(t *testing.T) {
	log, s := randomLog(rand.New(rand.NewPCG(1, 0)), 200), open(t, Limits{})
	want := expected(log, Filter{})
	written := make(chan error, 1)
	go func() {
		var err error
		for revision := 0; revision < len(log) && err == nil; revision++ {
			s.Append(uint64(revision), log[revision])
			if revision%10 == 0 {
				s.writing.Lock()
				err = s.trim()
				s.writing.Unlock()
			}
		}
		written <- err
	}()
	var got []Entry
	for from := (Position{}); ; {
		batch, err := s.Follow(Filter{}, from, 50)
		check(t, err)
		equal(t, "incomplete", batch.Incomplete, false)
		if got, from = append(got, batch.Entries...), batch.Next; len(got) >= len(want) {
			break
		}
		runtime.Gosched()
	}
	check(t, <-written)
	equal(t, "records", got, want)
}

func TestFollowerAheadOfThisVoterKeepsItsPlace(t *testing.T) {
	s, from := open(t, Limits{}), Position{Revision: 2, Index: 1}
	batch, err := s.Follow(Filter{}, from, 0)
	check(t, err)
	equal(t, "next", batch.Next, from)
	add(s, record("seen", runs.Failed))
	add(s, record("seen", runs.Failed), record("new", runs.Failed))
	batch, err = s.Follow(Filter{}, from, 0)
	check(t, err)
	if len(batch.Entries) != 1 || batch.Entries[0].Job != "new" {
		t.Errorf("got %+v", batch.Entries)
	}
}

func TestFollowerLearnsOfMissingRecords(t *testing.T) {
	s := open(t, Limits{Records: 8})
	incomplete := func(revision uint64) bool {
		batch, err := s.Follow(Filter{}, Position{Revision: revision}, 0)
		check(t, err)
		return batch.Incomplete
	}
	for range 10 {
		add(s, record("a", runs.Succeeded))
	}
	trim(t, s) // leaves revisions 5 to 10
	equal(t, "from revisions 4 and 5", []bool{incomplete(4), incomplete(5)}, []bool{true, false})
	s.Append(20, nil)
	equal(t, "from revisions 19 and 20", []bool{incomplete(19), incomplete(20)}, []bool{true, false})
}

func TestSeriesCoversAnHourAndARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := tempPath(t)
		s := openAt(t, path, Limits{})
		add(s, record("too-old", runs.Lost))
		time.Sleep(time.Minute)
		for late := range int64(100) {
			r := record("a", runs.Succeeded)
			r.Fire.Time = r.Started - late - 1
			add(s, r)
		}
		retried, backfilled, skipped := record("b", runs.Failed), record("c", runs.Failed), record("d", runs.Skipped)
		retried.Earlier, retried.Number, retried.Started = []runs.Attempt{retried.Attempt}, 2, retried.Started+5000
		backfilled.Fire = runs.Fire{Time: 1, Order: 1}
		skipped.Started, skipped.Count = 0, -30
		time.Sleep(59 * time.Minute)
		check(t, s.Close())

		s = openAt(t, path, Limits{})
		defer s.Close()
		now := time.Now().UnixMilli()
		retried.Ended, backfilled.Ended, skipped.Ended = now, now+minuteMS, now
		add(s, retried, backfilled, skipped)
		hour, err := s.Series()
		check(t, err)
		equal(t, "first minute", hour[0], Minute{
			now - 59*minuteMS, [7]int64{runs.Succeeded: 100}, 51 * time.Millisecond, 103 * time.Millisecond,
		})
		equal(t, "quiet minute", hour[1], Minute{Start: now - 58*minuteMS})
		equal(t, "last minute", hour[59], Minute{
			now, [7]int64{runs.Failed: 2, runs.Skipped: 30}, 3 * time.Millisecond, 3 * time.Millisecond,
		})
	})
}

func TestLatenessBinsAreWithinAnEighth(t *testing.T) {
	for ms := int64(0); ms <= maxLatenessMS; ms += 1 + ms/50 {
		if got := binCeiling(latenessBin(ms)); got < ms || got > ms+ms/8 {
			t.Fatalf("%d ms reads as %d", ms, got)
		}
	}
	equal(t, "extremes", []int{latenessBin(-5), latenessBin(1 << 60)}, []int{0, latenessBins - 1})
}
