package e2e

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

func TestEachRunHappensOnceWhileAnAgentJoinsAndLeaves(t *testing.T) {
	w := newWorld(t, longLease)
	a, b, _ := w.startThree()
	b.Shoal("jobs", "apply", w.Write("tick.hcl", w.ticker("tick", 9)))
	w.awaitFire("tick", "3 3 3")

	d := w.Start("d")[0]
	w.awaitFire("tick", "2 2 2 3")

	d.Shoal("leave")
	if code := d.Wait(); code != 0 {
		t.Errorf("d exited with %d after leaving", code)
	}
	w.awaitFire("tick", "a a a b b b c c c")
	w.awaitVoters(a, "a", "b", "c")
	w.awaitStatus(a, "3 of 3 alive", "No problems")
	w.checkExactlyOnce("tick")
}

func TestShardsFollowTags(t *testing.T) {
	w := newWorld(t, longLease)
	a, b, c := w.startThree()
	a.Apply(w.ticker("bill", 2, `require = { role = "billing" }`))
	w.awaitStatus(a, "bill", "role")

	b.Shoal("tags", "-set", "role=billing")
	w.awaitFire("bill", "b b")
	c.Shoal("tags", "-set", "role=billing")
	b.Shoal("tags", "-delete", "role")
	w.awaitFire("bill", "c c")
	w.checkExactlyOnce("bill")
}

const announced = "shard map announced"

// startVoters fills the five seats, so that a sixth agent follows only the map.
func (w world) startVoters() *rig.Agent { return w.Start("a", "b", "c", "d", "e")[0] }

func TestTheMapArrivesByUserEvent(t *testing.T) {
	w := newWorld(t, longLease)
	a := w.startVoters()
	f := w.Add("f", "-join", a.Addr, "-log-level=debug").Start()
	w.Settle()
	w.awaitVoters(f, "a", "b", "c", "d", "e")

	a.Apply(w.ticker("tick", 1, `require = { node = "f" }`))
	w.awaitFire("tick", "f")
	revision := (*f.Await((*api.Client).Info, nil))["cluster"]["map_revision"]
	f.AwaitLog(fmt.Sprintf("%s: revision=%s inline=true", announced, revision))
	w.checkExactlyOnce("tick")
}

func TestTheMapArrivesWhenEventsAreDropped(t *testing.T) {
	w := newWorld(t, "-lease=5s")
	a := w.startVoters()
	// Events travel by UDP, and f advertises ports that pass on only TCP.
	f, front := w.Add("f", "-join", a.Addr, "-log-level=debug"), w.Add("front").Addr
	relayTCP(t, front, f.Addr)
	relayTCP(t, nextPort(front), nextPort(f.Addr))
	f.Start("-advertise", front)
	w.Settle()

	// Every few seconds gossip also swaps old events over TCP. A round in which it did proves nothing.
	round := 0
	rig.Eventually(t, func() error {
		round++
		job, heard := fmt.Sprint("job-", round), strings.Count(f.Log(), announced)
		a.Apply(rig.ShellJob(job, w.journal.Note(job), everySecond, `require = { node = "f" }`))
		w.awaitEvents(job, 1)
		return unless(strings.Count(f.Log(), announced) == heard, "f heard an event in every round")
	})
}

func nextPort(addr string) string {
	parsed := netip.MustParseAddrPort(addr)
	return netip.AddrPortFrom(parsed.Addr(), parsed.Port()+1).String()
}

func relayTCP(t *testing.T, from, to string) {
	listener, err := net.Listen("tcp", from)
	rig.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			if callee, err := net.Dial("tcp", to); err != nil {
				caller.Close()
			} else {
				go pass(caller, callee)
				go pass(callee, caller)
			}
		}
	}()
}
