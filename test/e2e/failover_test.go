package e2e

import (
	"slices"
	"syscall"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

func TestTheNextIDLeadsAndNoFireIsMissingAfterTheLeaderIsKilled(t *testing.T) {
	w := newWorld(t, shortLease)
	a, b, c := w.startThree()
	a.Apply(w.ticker("tick", 9))
	w.awaitFire("tick", "3 3 3")

	a.Kill()
	w.awaitFire("tick", "4 5")
	w.Settle()
	if leader := c.Status().Leader; leader != "b" {
		t.Errorf("%q leads, not b", leader)
	}
	w.awaitStatus(b, "a is down, and holds a voter's seat", "shoal force-leave a")
	w.checkNoneLost("tick")
}

func TestJobsGoOnAfterAllAgentsAreKilled(t *testing.T) {
	w := newWorld(t, longLease)
	a, _, c := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")

	c.Apply(w.ticker("last-word", 1))
	w.signalAll(syscall.SIGKILL)
	for _, agent := range w.Agents {
		agent.Wait()
	}
	for _, agent := range w.Agents {
		agent.Launch()
	}
	w.awaitFire("tick", "a b c")
	w.awaitFire("last-word", "1")
	w.checkNoneLost("tick")
}

func (w world) signalAll(signal syscall.Signal) {
	for _, a := range w.Agents {
		a.Signal(signal)
	}
}

// startRun starts one gated run, and returns its first entry and its agent.
func (w world) startRun() (rig.Entry, *rig.Agent) {
	w.Helper()
	w.Agents[0].Apply(w.gated("work", 1))
	w.Agents[0].Shoal("jobs", "trigger", "work")
	run := w.awaitEvents("start", 1)[0]
	return run, w.Agents[slices.IndexFunc(w.Agents, func(a *rig.Agent) bool { return a.Name == run.Node })]
}

// awaitRerun waits for the run to start again, and checks that its first attempt was dead by then.
func (w world) awaitRerun(first rig.Entry) (rerun rig.Entry) {
	w.Helper()
	rerun = w.awaitEvents("start", 2)[1]
	if rerun.RunID != first.RunID || !rerun.Recovered || rerun.Attempt != 2 {
		w.Errorf("want a second attempt of %s, marked as recovered; have %+v", first.RunID, rerun)
	}
	w.awaitEvents("alive", len(w.events("alive"))+2) // by when a survivor would have written too
	w.openGate()
	w.awaitEvents("end", 1)
	entries := w.journal.Entries()
	for _, e := range entries[slices.Index(entries, rerun):] {
		if e.Attempt == first.Attempt {
			w.Fatalf("the first attempt outlived the start of the second: %+v", e)
		}
	}
	return rerun
}

func TestTheKeeperKillsAFrozenAgentsRunInTime(t *testing.T) {
	w := newWorld(t, shortLease)
	w.startThree()
	first, frozen := w.startRun()

	frozen.Signal(syscall.SIGSTOP)
	if rerun := w.awaitRerun(first); rerun.Node == first.Node || rerun.Fence <= first.Fence {
		t.Errorf("want another agent and a higher fence than in %+v, have %+v", first, rerun)
	}
	other := w.Agents[(slices.Index(w.Agents, frozen)+1)%3]
	w.awaitStatus(other, frozen.Name+" is down")

	frozen.Signal(syscall.SIGCONT)
	w.Settle()
	frozen.Await(rig.History("work"), func(runs []api.Run) error {
		return unless(len(runs) == 1 && runs[0].Outcome == api.Succeeded && runs[0].Recovered && runs[0].Earlier[0].Outcome == api.Lost,
			"want one record, of a lost attempt and then a success; have %+v", runs)
	})
}

func TestTheAgentKillsAndRerunsWhatAKilledKeeperLeaves(t *testing.T) {
	w := newWorld(t, longLease)
	w.Start("a")
	first, a := w.startRun()

	rig.Check(t, syscall.Kill(first.Keeper, syscall.SIGKILL))
	if rerun := w.awaitRerun(first); rerun.Keeper == first.Keeper {
		t.Errorf("the rerun has the dead keeper, %d", first.Keeper)
	}
	a.Await(rig.History("work"), func(runs []api.Run) error {
		if len(runs) != 1 || len(runs[0].Earlier) != 1 {
			return unless(false, "want one record with one earlier attempt, have %+v", runs)
		}
		return says(runs[0].Earlier[0].Reason, "keeper")
	})
}
