// Package e2e tests the shoal binary as its users run it: real agents, signals, commands and jobs.
package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/api"
	_ "github.com/shoaljob/shoal/command" // so that a change to the binary voids cached results
	"github.com/shoaljob/shoal/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	// shortLease is for tests that wait one out, and longLease for those in which none may lapse.
	shortLease = "-lease=3s"
	longLease  = "-lease=20s"

	everySecond = `every = "1s"`
	missNothing = `misfire = "all"`
)

// world is one test's cluster, and the journal of its jobs.
type world struct {
	*testing.T
	*rig.Cluster
	journal *rig.Journal
}

func newWorld(t *testing.T, flags ...string) world {
	t.Parallel()
	return world{t, rig.New(t, flags...), rig.NewJournal(t)}
}

func (w world) startThree() (a, b, c *rig.Agent) {
	w.Helper()
	agents := w.Start("a", "b", "c")
	return agents[0], agents[1], agents[2]
}

// ticker is a job that notes a run of each shard every second, and makes up those that it misses.
func (w world) ticker(name string, shards int, settings ...string) string {
	return rig.ShellJob(name, w.journal.Note("ran"), append(settings, everySecond, missNothing, fmt.Sprint("shards = ", shards))...)
}

// gated is a job on demand, whose runs note that they are alive until openGate is called.
func (w world) gated(name string, shards int) string {
	script := fmt.Sprintf("%s; until [ -e '%s/gate' ]; do sleep 0.2; %s; done; %s",
		w.journal.Note("start"), w.Dir, w.journal.Note("alive"), w.journal.Note("end"))
	return rig.ShellJob(name, script, fmt.Sprint("shards = ", shards))
}

func (w world) openGate() { w.Write("gate", "") }

// events returns the journal's entries of one kind.
func (w world) events(event string) []rig.Entry {
	return slices.DeleteFunc(slices.Clone(w.journal.Entries()), func(e rig.Entry) bool { return e.Event != event })
}

// awaitEvents waits for at least so many entries of one kind.
func (w world) awaitEvents(event string, count int) (entries []rig.Entry) {
	w.Helper()
	rig.Eventually(w, func() error {
		entries = w.events(event)
		return unless(len(entries) >= count, "want %d of %q in the journal, have %v", count, event, entries)
	})
	return entries
}

// awaitFire waits until a fire from now on has run with the given spread, such as "a b b", and so
// on as many shards. A spread of numbers, such as "1 2", counts the shards of each agent instead.
func (w world) awaitFire(job, spread string) {
	w.Helper()
	since := time.Now()
	rig.Eventually(w, func() error {
		nodesByFire := map[int64][]string{}
		for _, e := range w.journal.Entries() {
			if e.Job == job && e.Fire.After(since) {
				nodesByFire[e.Fire.Unix()] = append(nodesByFire[e.Fire.Unix()], e.Node)
			}
		}
		for _, nodes := range nodesByFire {
			if slices.Sort(nodes); strings.Join(nodes, " ") == spread || sizes(nodes) == spread {
				return nil
			}
		}
		return fmt.Errorf("no fire of %s ran as %q; they ran on %v", job, spread, nodesByFire)
	})
}

func sizes(nodes []string) string {
	counts := map[string]int{}
	for _, node := range nodes {
		counts[node]++
	}
	return strings.Trim(fmt.Sprint(slices.Sorted(maps.Values(counts))), "[]")
}

// checkNoneLost checks that each shard of a ticker has run every second in order, from the job's
// first fire on, and that any repeat is marked.
func (w world) checkNoneLost(job string) {
	w.Helper()
	runs := slices.DeleteFunc(w.events("ran"), func(e rig.Entry) bool { return e.Job != job })
	first := slices.MinFunc(runs, func(a, b rig.Entry) int { return a.Fire.Compare(b.Fire) }).Fire
	latest := map[int]time.Time{}
	for _, e := range runs {
		want := first
		if last, ran := latest[e.Shard]; ran {
			want = last.Add(time.Second)
		}
		if repeat := e.Fire.Equal(latest[e.Shard]); !e.Fire.Equal(want) && (!repeat || !e.Recovered) {
			w.Errorf("want the fire of %v next, have %+v", want, e)
		}
		latest[e.Shard] = e.Fire
	}
}

// checkExactlyOnce is checkNoneLost, where not even a marked repeat is allowed.
func (w world) checkExactlyOnce(job string) {
	w.Helper()
	w.checkNoneLost(job)
	for _, e := range w.events("ran") {
		if e.Recovered || e.Attempt != 1 {
			w.Errorf("a run was taken for lost: %+v", e)
		}
	}
}

// awaitStatus waits until `shoal status` says all of the phrases.
func (w world) awaitStatus(a *rig.Agent, phrases ...string) {
	w.Helper()
	rig.Eventually(w, func() error {
		status := a.Try("status")
		err := says(status.Stdout+status.Stderr, phrases...)
		if err != nil {
			rig.Sleep(w, 300*time.Millisecond) // each look costs a process
		}
		return err
	})
}

func (w world) awaitVoters(a *rig.Agent, voters ...string) {
	w.Helper()
	a.Await((*api.Client).Status, func(s *api.Status) error {
		return unless(s.Quorum && s.Leader != "" && slices.Equal(s.Voters, voters), "want a quorum of the voters %v, have %+v", voters, s)
	})
}

func (w world) wipe(a *rig.Agent) {
	w.Helper()
	a.Kill()
	rig.Check(w, os.RemoveAll(a.DataDir))
}

// checkRefusal checks that a command failed with one line, which has all of the phrases.
func (w world) checkRefusal(result rig.Result, phrases ...string) {
	w.Helper()
	if err := says(result.Stderr, phrases...); err != nil || result.Code != 1 || strings.Count(result.Stderr, "\n") != 1 {
		w.Errorf("want exit code 1, and one line with %q; have %+v", phrases, result)
	}
}

// checkRefusesToStart is checkRefusal for an agent. Its log may come before that line.
func (w world) checkRefusesToStart(a *rig.Agent, phrases ...string) {
	w.Helper()
	before := len(a.Log())
	result := rig.Result{Code: a.Launch().Wait()}
	for line := range strings.Lines(a.Log()[before:]) {
		if !strings.Contains(line, "Z [") {
			result.Stderr += line
		}
	}
	w.checkRefusal(result, phrases...)
}

func says(text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("want %q in:\n%s", phrase, text)
		}
	}
	return nil
}

func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
