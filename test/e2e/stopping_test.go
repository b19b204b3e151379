package e2e

import (
	"slices"
	"syscall"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

func TestSIGTERMLetsRunsFinishAndKeepsTheSeat(t *testing.T) {
	w := newWorld(t, longLease)
	w.startThree()
	_, draining := w.startRun()
	other := w.Agents[(slices.Index(w.Agents, draining)+1)%3]
	other.Apply(w.ticker("tick", 6))
	w.awaitFire("tick", "2 2 2")

	draining.Signal(syscall.SIGTERM)
	w.awaitFire("tick", "3 3")
	w.awaitStatus(draining, "stopping, with 1 run", "signal it again")
	w.openGate()
	if code := draining.Wait(); code != 0 {
		t.Errorf("the agent exited with %d", code)
	}

	other.Await(rig.History("work"), func(runs []api.Run) error {
		return unless(len(runs) == 1 && runs[0].Outcome == api.Succeeded && runs[0].Number == 1, "want one plain success, have %+v", runs)
	})
	w.awaitVoters(other, "a", "b", "c")
	w.checkExactlyOnce("tick")
}

func TestASecondSignalFailsRunsOver(t *testing.T) {
	w := newWorld(t, "-lease=1h") // so that only a handover can pass the run on
	w.startThree()
	first, hurried := w.startRun()

	hurried.Signal(syscall.SIGTERM)
	hurried.AwaitLog("waiting for runs to finish")
	hurried.Stop()
	if rerun := w.awaitRerun(first); rerun.Node == first.Node {
		t.Errorf("the rerun is on the stopped agent: %+v", rerun)
	}
}

func TestNoRunRepeatsAfterAllAgentsAreStoppedAtOnce(t *testing.T) {
	w := newWorld(t, longLease)
	a, _, _ := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")
	_, slowest := w.startRun()

	w.signalAll(syscall.SIGTERM)
	slowest.AwaitLog("waiting for runs to finish")
	w.awaitEvents("alive", len(w.events("alive"))+5) // the others have long been idle by then
	w.openGate()
	for _, agent := range w.Agents {
		if code := agent.Wait(); code != 0 {
			t.Errorf("%s exited with %d", agent.Name, code)
		}
	}

	for _, agent := range w.Agents {
		agent.Launch()
	}
	w.awaitFire("tick", "a b c")
	w.checkExactlyOnce("tick")
	if starts := w.events("start"); len(starts) != 1 {
		t.Errorf("the run that was drained started again: %+v", starts)
	}
}
