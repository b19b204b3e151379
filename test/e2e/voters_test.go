package e2e

import (
	"path/filepath"
	"testing"

	"github.com/shoaljob/shoal/test/rig"
)

func TestASpareAgentTakesAFailedVotersSeat(t *testing.T) {
	w := newWorld(t, shortLease)
	a := w.startVoters()
	f := w.Start("f")[0]
	w.awaitVoters(f, "a", "b", "c", "d", "e")
	f.Apply(w.ticker("tick", 6))

	w.Agents[1].Kill()
	w.awaitVoters(a, "a", "c", "d", "e", "f")
	// Without its new voter, the cluster would not survive two more.
	a.Kill()
	w.Agents[2].Kill()
	w.awaitFire("tick", "d d e e f f")
	w.checkNoneLost("tick")
}

func TestAWitnessRunsNothingAndLetsTwoAgentsSurviveEither(t *testing.T) {
	w := newWorld(t, shortLease)
	agents := w.Start("a", "b")
	a, b := agents[0], agents[1]
	a.Apply(w.ticker("tick", 4))
	w.awaitStatus(b, "two voters survive the loss of b, but not of a", "-witness")

	w.Add("witness", "-witness", "-join", b.Addr).Start()
	w.Settle()
	w.awaitStatus(b, "No problems")
	w.awaitFire("tick", "a a b b")
	a.Kill()
	w.awaitFire("tick", "b b b b")
	w.checkNoneLost("tick")
}

func TestForceLeaveFreesADeadVotersSeat(t *testing.T) {
	w := newWorld(t, shortLease)
	a, b, c := w.startThree()
	w.checkRefusal(a.Try("force-leave", "c"), "c is alive", "shoal leave")

	c.Kill()
	w.awaitStatus(a, "c is down, and holds a voter's seat", "shoal force-leave c")
	w.checkRefusal(a.Try("force-leave", "-lost-quorum", "c"), "still reaches a quorum")
	b.Shoal("force-leave", "c")
	w.awaitVoters(a, "a", "b")
	w.awaitStatus(a, "2 of 2 alive")
}

func TestASurvivorGoesOnAfterLostQuorum(t *testing.T) {
	w := newWorld(t, shortLease)
	a, b, c := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")

	a.Kill()
	b.Kill()
	w.awaitStatus(c, "no quorum", "no answer from a, b", "shoal force-leave -lost-quorum")
	backup := filepath.Join(t.TempDir(), "backup.snap")
	w.checkRefusal(c.Try("snapshot", "save", backup), "may lack the latest writes", "-stale")
	c.Shoal("snapshot", "save", "-stale", backup)
	stalled := len(w.events("ran"))
	c.Shoal("force-leave", "-lost-quorum")
	w.awaitVoters(c, "c")
	w.awaitFire("tick", "c c c")
	runs := w.events("ran")
	for _, before := range runs[:stalled] {
		if after := runs[len(runs)-1]; after.Fence <= before.Fence {
			t.Fatalf("the fence did not rise from %+v to %+v", before, after)
		}
	}

	// One that was given up, and comes back after all, joins the new epoch.
	a.Start()
	w.Settle()
	w.awaitFire("tick", "1 2")
	w.checkNoneLost("tick")
	rig.Check(t, says(a.Shoal("jobs"), "tick"))
}

func TestASurvivorGoesOnAfterTheOtherVotersComeBackWiped(t *testing.T) {
	w := newWorld(t, shortLease)
	a, b, c := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")

	w.wipe(a)
	w.wipe(b)
	a.Launch("-retry-join", c.Addr)
	b.Launch("-retry-join", c.Addr)
	w.awaitStatus(c, "no answer from a (back without its data), b (back without its data)")
	w.awaitStatus(a, "no quorum", "a (back without its data)")
	w.checkRefusal(a.Try("force-leave", "-lost-quorum"), "a is no voter")
	c.Shoal("force-leave", "-lost-quorum")
	w.Settle()
	w.awaitVoters(c, "a", "b", "c")
	w.awaitFire("tick", "a b c")
}
