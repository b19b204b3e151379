package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

func forceLeave(name string) *state.Request {
	return &state.Request{ForceLeave: &state.ForceLeave{Name: name}}
}

func TestJobsResumeUnaidedEachTimeTheQuorumReturns(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.write(s.applyRequest(manyJobs(100, 5)...))
	for range 5 {
		s.each("ab", (*machine).powerOff)
		s.run(defaultLease)
		before := len(s.attempts("job0"))
		s.run(2 * time.Minute)
		expect(t, "runs without a quorum", len(s.attempts("job0")), before)
		expect(t, "problems", s.problems("c"), "no-quorum")
		expect(t, "cause", s.agent("c").process.node.Problems()[0].Cause, "no quorum: of the voters a, b, c, there is no answer from a, b")
		s.each("ab", (*machine).start)
		s.settle(15 * second)
	}
}

func TestTheMinorityRunsNothingAndOneClusterResults(t *testing.T) {
	s := newScene(t, defaultLease, "abcde")
	s.apply(sharded(every("single", 1), 5), 10*ms)
	s.until(5.5)
	minor := func(m *machine) bool { return m.name() <= "b" }
	mend := s.cut(func(from, to *machine) bool { return minor(from) != minor(to) })
	s.until(100)
	s.each("ab", func(m *machine) { m.crash(); m.start() })
	s.until(200)
	for _, a := range s.attempts("single") {
		if minor(a.process.machine) && a.started > 7*second {
			t.Fatalf("%s ran %s at %v", a.process.name(), a.ID(), a.started)
		}
	}
	mend()
	s.recovers()
	expect(t, "voters", s.voters(), "abcde")
}

func TestAnAgentOfAnotherClusterGetsNowhere(t *testing.T) {
	s := newScene(t, defaultLease, "ab")
	s.apply(sharded(every("ours", 1), 3), 0)
	stranger := s.add("x")
	stranger.clusterID = "another"
	stranger.start()
	s.until(10)
	expect(t, "members", len(s.check.state.Members), 2)
	expect(t, "the jobs that it has seen", len(stranger.process.node.State().Jobs), 0)
	expect(t, "problems", s.problems("x"), "no-cluster")
}

func TestTwoAgentsSurviveOnlyTheLossOfTheHigher(t *testing.T) {
	s := newScene(t, defaultLease, "ab")
	s.apply(sharded(every("pair", 1), 2), 0)
	expect(t, "problems", s.problems("b"), "two-voters")
	s.agent("b").crash()
	s.recovers()
	expect(t, "problems", s.problems("a"), "voters-down")

	s.agent("b").start()
	s.recovers()
	s.agent("a").crash()
	s.run(10 * second)
	expect(t, "problems", s.problems("b"), "no-quorum")
}

func TestAWitnessVotesAndRunsNothing(t *testing.T) {
	s := newScene(t, defaultLease, "ab")
	s.add("w").profile.Witness = true
	s.agent("w").start()
	s.apply(sharded(every("pair", 1), 3), 0)
	s.recovers()
	expect(t, "problems", s.problems("b"), "")
	s.agent("a").crash()
	s.recovers()
	expect(t, "owners", s.owners("pair"), "bbb")
}

func TestADeclaredLostQuorumWaitsALeaseAndKeepsFencesRising(t *testing.T) {
	s := newScene(t, defaultLease, "abcdef")
	s.apply(sharded(every("wide", 1), 6), 10*ms)
	s.until(5.5)
	expect(t, "declared while there is a quorum", s.declareQuorumLost(s.agent("d")), false)
	s.each("abc", (*machine).crash)
	s.until(20)
	expect(t, "declared on a non-voter", s.declareQuorumLost(s.agent("f")), false)
	before := len(s.attempts("wide"))

	expect(t, "declared on a voter", s.declareQuorumLost(s.agent("d")), true)
	s.until(24.9)
	expect(t, "runs within a lease", len(s.attempts("wide")), before)
	s.recovers()
	expect(t, "voters", s.voters(), "def")

	s.agent("a").start() // with the old epoch on its disk
	s.recovers()
	expect(t, "voters", s.voters(), "adef")
}

func TestFencesRiseThoughTheFirstSurvivorIsLostToo(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(every("tick", 1), 0)
	s.until(3)
	s.each("ab", (*machine).crash)
	s.until(10)
	expect(t, "declared on c", s.declareQuorumLost(s.agent("c")), true)
	s.until(30)
	s.agent("c").crash()
	before := s.attempts("tick")[len(s.attempts("tick"))-1]

	s.agent("b").start() // it has never heard of c's epoch
	s.until(40)
	expect(t, "declared on b", s.declareQuorumLost(s.agent("b")), true)
	s.recovers()
	expect(t, "a higher fence", s.attempts("tick")[len(s.attempts("tick"))-1].Fence > before.Fence, true)
}

func TestSeatsAreRefilledAndGivenUp(t *testing.T) {
	s := newScene(t, second, "bcdefgh")
	s.add("a").start()
	s.recovers()
	voters := s.voters()
	s.agent(voters[:1]).crash()
	s.recovers()
	expect(t, "voters", len(s.voters()), 5)
	expect(t, "the dead agent votes", strings.Contains(s.voters(), voters[:1]), false)

	s = newScene(t, second, "abcd")
	expect(t, "refusal", s.ask(forceLeave("c")).Refusal.Kind, state.Conflict)
	s.write(&state.Request{Drain: &state.DrainAgent{Name: "c"}})
	s.agent("c").crash()
	s.recovers()
	expect(t, "voters after a crash", s.voters(), "abcd")
	s.write(forceLeave("c"))
	expect(t, "voters after force-leave", s.voters(), "abd")
	expect(t, "drained agents", len(s.check.state.Drained), 0)
	s.agent("a").process.stop(true, 30*second)
	s.run(second)
	expect(t, "voters after leave", s.voters(), "bd")
	expect(t, "the leaver has exited", s.agent("a").process == nil, true)
}

func TestALoneVoterHandsOverThoughItsLastWordsAreLost(t *testing.T) {
	s := newScene(t, second, "ab")
	s.apply(every("tick", 1), 0)
	s.agent("a").process.stop(true, 30*second)
	for s.voters() != "b" {
		s.run(ms / 2)
	}
	mend := s.isolate(s.agent("a"))
	s.run(3 * second)
	mend()
	s.recovers()
	expect(t, "the leaver has exited", s.agent("a").process == nil, true)
}

func TestStateStaysFlatWhileAgentsAreReplaced(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(job.Spec{Name: "idle", Shards: 3}, 0)
	s.recovers()
	size := len(s.encode(s.check.state))
	for i := range 500 {
		old := s.pick(s.machines...)
		old.crash()
		s.remove(old)
		s.run(600 * ms)
		s.add(fmt.Sprint("n", i)).start()
		s.recovers()
	}
	expect(t, "voters", len(s.check.state.Voters), 3)
	if grown := len(s.encode(s.check.state)); grown > size+200 {
		t.Errorf("the state grew from %d to %d bytes", size, grown)
	}
}

func TestASecondAgentOfOneNameIsRefused(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(pinned(every("tick", 1), "c"), 10*ms)
	twin := s.add("c")
	twin.start()
	s.until(30)
	expect(t, "problem", twin.process.node.Problems()[0].Code, "not-admitted")
	expect(t, "the first is undisturbed", s.onTime("tick", 2*ms), true)
	expect(t, "its runs", len(s.attempts("tick")), 28)
}

func TestAnAgentThatComesBackOnAnotherHostIsAdmittedAfterALease(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	c := s.agent("c")
	c.powerOff()
	c.start()
	s.run(4 * second)
	expect(t, "problems", s.problems("c"), "not-admitted")
	s.within(2*second, "admission", func() bool { return s.problems("c") == "" })
}

func TestAStalledDiskCostsASeatButNoRun(t *testing.T) {
	s := newScene(t, defaultLease, "abcde")
	s.add("f").start()
	s.apply(sharded(every("tick", 1), 6), 10*ms)
	s.until(3.5)
	s.agent("a").disk.stalledUntil = 30 * second
	s.until(20)
	expect(t, "its problems", s.problems("a"), "disk faulty-agents")
	expect(t, "voters", s.voters(), "bcdef")
	expect(t, "runs on time", s.onTime("tick", 2*ms), true)

	s.until(31)
	s.agent("a").crash()
	s.agent("a").start()
	s.recovers()
}

func TestALoneAgentWithAStalledDiskSaysThatNothingIsStored(t *testing.T) {
	s := newScene(t, defaultLease, "a")
	s.apply(every("tick", 1), 0)
	s.agent("a").disk.stalledUntil = 20 * second
	s.until(10)
	expect(t, "problems", s.problems("a"), "no-leader disk")
	s.recovers()
}
