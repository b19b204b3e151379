package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/job"
)

func isSnapshot(m *node.Message) bool { return m.Snapshot != nil }

// slowAnswers holds up, for the given time, each large answer to the named agent, and all that is
// sent after it. It returns their count.
func (s scene) slowAnswers(agent string, delay time.Duration, large func(*node.Message) bool) *int {
	answers, slow := 0, s.agent(agent)
	s.network.tap = func(_ *machine, to string, m *node.Message) {
		switch {
		case to != agent || m.Urgent():
		case large(m):
			answers++
			slow.congestedUntil = max(slow.congestedUntil, s.now) + delay
		case s.now < slow.congestedUntil:
			slow.congestedUntil += 2 * ms // they keep their order
		}
	}
	return &answers
}

func TestALargeChangeIsSentOnceHoweverSlowly(t *testing.T) {
	s := newScene(t, defaultLease, "abcdef")
	s.recovers()
	answers := s.slowAnswers("f", 4*second, func(m *node.Message) bool { return m.Changes != nil })
	f := s.agent("f").process.node
	s.agent("a").process.submit(s.applyRequest(job.Spec{Name: "j1"}, job.Spec{Name: "j2"}, job.Spec{Name: "j3"}, job.Spec{Name: "j4"}))
	s.within(5*second, "f has the jobs", func() bool { return len(f.State().Jobs) == 4 })
	expect(t, "copies", *answers, 1)
}

func TestANewAgentIsSentOneSnapshotHoweverSlowly(t *testing.T) {
	s := newScene(t, defaultLease, "abcde")
	s.add("f").start()
	answers := s.slowAnswers("f", 4*second, isSnapshot)
	s.within(5*second, "f has the state", func() bool { return s.agent("f").process.node.State().Revision > 0 })
	expect(t, "copies", *answers, 1)
}

func TestALostAnswerIsFetchedAgainAtOnce(t *testing.T) {
	s := newScene(t, defaultLease, "abcde")
	s.add("f").start()
	s.network.tap = func(_ *machine, _ string, m *node.Message) {
		if m.Snapshot != nil {
			s.network.tap, s.network.loss = nil, 1
			s.after(0, func() { s.network.loss = 0 })
		}
	}
	s.within(second, "f has the state", func() bool { return s.agent("f").process.node.State().Revision > 0 })
	expect(t, "an answer was lost", s.network.tap == nil, true)
}

func TestALeaseOutlivesTheAgentThatWasAskedForNewVoters(t *testing.T) {
	s := newScene(t, second, "abcdefg")
	s.recovers()
	g := s.agent("g")
	s.gossip.eventLoss = 1
	s.network.tap = func(from *machine, to string, m *node.Message) {
		if from == g && m.Fetch != nil && g.process.node.Status().LeaseMargin < 700*ms {
			s.network.tap = nil
			s.after(0, s.agent(to).crash)
		}
	}
	s.agent("e").process.stop(true, time.Minute)
	for range 300 {
		if s.run(10 * ms); g.process.node.Status().LeaseMargin == 0 {
			t.Fatalf("g lost its lease at %v", s.now)
		}
	}
	expect(t, "the agent that was asked has crashed", s.network.tap == nil, true)
}

func TestANewAgentCatchesUpWithALargeAndBusyCluster(t *testing.T) {
	s := newScene(t, defaultLease, "abcde")
	s.write(s.applyRequest(pinned(every("up", 1), "a"), pinned(following("down", "up"), "a"))) // a workflow keeps changing the map
	large := s.applyRequest(job.Spec{Name: "large", Param: strings.Repeat("x", 60<<10)})
	for i := range 2000 { // the copies share their text
		large.Apply.Specs = append(large.Apply.Specs, large.Apply.Specs[0])
		large.Apply.Specs[i+1].Name = fmt.Sprint("large", i)
	}
	s.write(large)
	s.add("f").start()
	s.slowAnswers("f", 7*second, isSnapshot)
	s.within(30*second, "f has the map", func() bool { return s.agent("f").process.node.State().MapRevision == s.check.state.MapRevision })
}
