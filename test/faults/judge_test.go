package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

func start(job string, index, fire int) rig.Entry {
	id := fmt.Sprintf("%s:%d:%d", job, fire, index)
	return rig.Entry{Event: started, Job: job, Shard: index, RunID: id, Fire: second(fire), Node: "a", Attempt: 1, Fence: 1}
}

func as(event string, e rig.Entry) rig.Entry {
	e.Event = event
	return e
}

func rerun(e rig.Entry) rig.Entry {
	e.Node, e.Attempt, e.Fence, e.Recovered = "b", e.Attempt+1, e.Fence+1, true
	return e
}

func checkFindings(t *testing.T, findings []string, want string) {
	t.Helper()
	if (want == "") != (len(findings) == 0) || !strings.Contains(strings.Join(findings, "\n"), want) {
		t.Errorf("want a finding with %q, have %q", want, findings)
	}
}

func TestConduct(t *testing.T) {
	first, next, once := start(steadyJob, 0, 1), start(steadyJob, 0, 2), start(onceJob, 0, 1)
	unmarked := rerun(first)
	unmarked.Recovered = false
	for name, test := range map[string]struct {
		entries []rig.Entry
		want    string
	}{
		"runs in turn":                 {[]rig.Entry{first, as(ended, first), next, as(ended, next)}, ""},
		"two shards at once":           {[]rig.Entry{first, once, as(ended, first), as(ended, once)}, ""},
		"a marked repeat":              {[]rig.Entry{first, rerun(first), as(ended, rerun(first))}, ""},
		"a lock that is held":          {[]rig.Entry{first, as(overlapped, rerun(first)), rerun(first)}, "overlap"},
		"an attempt that outlives":     {[]rig.Entry{first, rerun(first), as(ended, first)}, "overlap"},
		"an old owner":                 {[]rig.Entry{rerun(first), next}, "stale owner"},
		"an unmarked repeat":           {[]rig.Entry{first, unmarked}, "unmarked repeat"},
		"the same attempt twice":       {[]rig.Entry{rerun(first), rerun(first)}, "unmarked repeat"},
		"a repeat of an older run":     {[]rig.Entry{first, next, rerun(first)}, "not in doubt"},
		"a repeat where none is given": {[]rig.Entry{once, rerun(once)}, "on_crash"},
	} {
		t.Run(name, func(t *testing.T) { checkFindings(t, conduct(test.entries), test.want) })
	}
}

func TestDisturbances(t *testing.T) {
	calm := []rig.Entry{start(longJob, 0, 1), start(longJob, 0, 2)}
	failedOver := append(slices.Clone(calm), rerun(calm[1]))
	checkFindings(t, slices.Concat(moves(calm, 0), interruptions(calm), moves(failedOver, 3)), "")
	checkFindings(t, moves(failedOver, 2), "moved")
	checkFindings(t, interruptions(failedOver), "interrupted")
}

// soundEvidence has three fires of steadyJob, a skipped range of longJob, and one write of each kind.
func soundEvidence() evidence {
	e := evidence{until: second(3), jobs: []string{"write-0"}, acknowledged: writes{jobs: []string{"write-0"}, fires: []string{"2"}}}
	for _, job := range []string{steadyJob, orderJob} {
		for index := range shardCounts[job] {
			for fire := 1; fire <= 3; fire++ {
				run := start(job, index, fire)
				e.entries = append(e.entries, run, as(ended, run))
				e.records = append(e.records, api.Run{RunID: run.RunID, Job: job, Shard: index, FireTime: run.Fire, Outcome: api.Succeeded})
			}
		}
	}
	for index := range longShards {
		e.records = append(e.records, api.Run{Job: longJob, Shard: index, FireTime: second(1), Through: second(3), Outcome: api.Skipped})
	}
	return e
}

func TestAccounts(t *testing.T) {
	for name, test := range map[string]struct {
		doctor func(*evidence)
		want   string
	}{
		"sound":                  {func(*evidence) {}, ""},
		"a run with no record":   {func(e *evidence) { e.records = e.records[1:] }, "steady:1:0 (attempt 1 on a, fence 1) started, and has 0 records"},
		"a run with two":         {func(e *evidence) { e.records = append(e.records, e.records[0]) }, "has 2 records"},
		"a fire that vanished":   {func(e *evidence) { e.entries, e.records = e.entries[2:], e.records[1:] }, "shard 0 of steady, due at"},
		"a range that is short":  {func(e *evidence) { e.records[len(e.records)-1].Through = second(2) }, "shard 5 of long, due at"},
		"a shard that stopped":   {func(e *evidence) { e.until = second(4) }, "has 0 records"},
		"a success that was not": {func(e *evidence) { e.entries = slices.Delete(e.entries, 1, 2) }, "never ran to its end"},
		"a skip of steady":       {func(e *evidence) { e.records[0].Outcome = api.Skipped }, "should have succeeded"},
		"a failure":              {func(e *evidence) { e.records[0].Outcome = api.Failed }, "should have succeeded"},
		"a job that is gone":     {func(e *evidence) { e.jobs = nil }, "lost write: the job write-0"},
		"a trigger never run":    {func(e *evidence) { e.acknowledged.fires = []string{"9"} }, "lost write: the triggered run orders:9:0"},
	} {
		t.Run(name, func(t *testing.T) {
			e := soundEvidence()
			test.doctor(&e)
			checkFindings(t, e.accounts(), test.want)
		})
	}
}

func TestASeedDealsEveryKindAlike(t *testing.T) {
	names := func(plan []fault) (names []string) {
		for _, f := range plan {
			names = append(names, f.name)
		}
		return names
	}
	dealt := func() []string { return names(deal(rand.New(rand.NewPCG(7, 0)), len(faults), "")) }
	if plan := dealt(); !slices.Equal(plan, dealt()) || !slices.Equal(slices.Sorted(slices.Values(plan)), slices.Sorted(slices.Values(names(faults)))) {
		t.Errorf("want each kind once, in the same order each time; have %v and %v", plan, dealt())
	}
}
