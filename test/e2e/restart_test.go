package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/test/rig"
)

func TestAnAgentRestartsAtANewAddress(t *testing.T) {
	w := newWorld(t, longLease)
	a, b, _ := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")

	a.Kill()
	a.Move()
	a.Start() // with no -join: it remembers its peers
	w.Settle()
	w.awaitFire("tick", "a b c")
	rig.Check(t, says(b.Shoal("members"), a.Addr))
	w.checkNoneLost("tick")
}

func TestAllAgentsRestartAtNewAddresses(t *testing.T) {
	w := newWorld(t, longLease)
	a, b, c := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")
	for _, agent := range w.Agents {
		agent.Kill()
		agent.Move()
		agent.Flags = nil
	}

	a.Start()
	w.awaitStatus(a, "no quorum", "no answer from b, c")
	b.Start("-join", a.Addr)
	c.Start("-join", a.Addr)
	w.Settle()
	w.awaitFire("tick", "a b c")
	w.checkNoneLost("tick")
}

func TestAWipedAgentHasNoVoteUntilItIsSeatedAnew(t *testing.T) {
	w := newWorld(t, shortLease)
	a, b, c := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")

	w.wipe(c)
	b.Kill()
	c.Start()
	w.awaitStatus(a, "no quorum", "no answer from b, c")

	b.Start()
	w.Settle()
	a.Kill()
	w.awaitFire("tick", "1 2")
	w.checkNoneLost("tick")
}

func TestAWipedFirstAgentFindsItsOldClusterWithNoJoin(t *testing.T) {
	w := newWorld(t, shortLease)
	a, b, _ := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")

	w.wipe(a)
	a.Start()
	w.Settle()
	if got, want := a.Status().Cluster, b.Status().Cluster; got != want {
		t.Errorf("a is in the cluster %s, and b in %s", got, want)
	}
	w.awaitFire("tick", "a b c")
	w.checkNoneLost("tick")
}

func TestAStaleAgentCatchesUpFromACompactedLog(t *testing.T) {
	w := newWorld(t, longLease, "-log-level=debug")
	a, b, c := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")
	c.Stop()

	var ballast string
	for edits := 0; !strings.Contains(a.Log(), "compacted the log"); edits++ {
		ballast = fmt.Sprint(": ", edits, strings.Repeat(" ballast", 6000))
		spec := job.Spec{Name: "ballast", Exec: &job.Exec{Shell: ballast}}
		if _, err := a.Client().Apply(t.Context(), api.ApplyRequest{Jobs: []job.Spec{spec}}); err != nil || edits == 500 {
			t.Fatalf("the log is not compacted after %d large edits: %v", edits, err)
		}
	}
	w.awaitEvents("ran", len(w.events("ran"))+3*5) // longer than voters keep revisions in memory
	want := a.Await(rig.History("tick"), nil)

	before := len(c.Log())
	c.Start()
	rig.Eventually(t, func() error { return says(c.Log()[before:], "saved a snapshot") })
	hasAll := func(have []api.Run) error {
		missing := slices.DeleteFunc(slices.Clone(want), func(r api.Run) bool {
			return slices.ContainsFunc(have, func(h api.Run) bool { return h.RunID == r.RunID })
		})
		return unless(len(missing) == 0, "%d of %d records are missing", len(missing), len(want))
	}
	c.Await(rig.History("tick"), hasAll)

	// What c has is its own copy, and what a has compacted is enough to start from.
	a.Kill()
	b.Kill()
	c.Await(rig.History("tick"), hasAll)
	a.Start()
	a.Await(rig.History("tick"), hasAll)
	w.awaitVoters(a, "a", "b", "c")
	rig.Check(t, says(a.Shoal("jobs", "export", "ballast"), ballast))
	w.checkNoneLost("tick")
}
