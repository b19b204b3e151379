package sim

import (
	"testing"
	"time"

	"github.com/shoaljob/shoal/job"
)

func (s scene) stepClocks(names string, by time.Duration) {
	s.check.clocksStepped = true
	s.each(names, func(m *machine) { m.skew += by })
}

func TestAClockThatJumpsAnHourCausesNoBurst(t *testing.T) {
	for _, agents := range []string{"a", "abc"} {
		s := newScene(t, defaultLease, agents)
		s.apply(every("often", 5), 10*ms)
		s.until(6)
		s.stepClocks(agents, time.Hour)
		s.until(8)
		expect(t, "the last problem", s.agent("a").process.node.Problems()[1].Code, "clock-jumped")
		s.until(21)
		expect(t, "starts", s.starts("often"), "5@5 3615@16 3620@20")
		expect(t, "history", s.history("often", 0), "5:succeeded 10..3610:missed(721) 3615:succeeded 3620:succeeded")
	}
}

func TestAJumpThatIsUndoneSettlesNothing(t *testing.T) {
	s := newScene(t, defaultLease, "a")
	s.apply(every("often", 5), 10*ms)
	s.until(6)
	s.stepClocks("a", 365*24*time.Hour)
	s.until(62)
	s.stepClocks("a", -365*24*time.Hour)
	s.until(66)
	expect(t, "history", s.history("often", 0), "5:succeeded 10..55:missed(10) 60:succeeded 65:succeeded")
}

func TestAnAgentWithAWrongClockStandsAside(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(sharded(every("minutely", 60), 3), second)
	s.until(70)
	s.stepClocks("a", 2*time.Hour)
	s.until(100)
	expect(t, "its problems", s.problems("a"), "clock-skew faulty-agents")
	expect(t, "the others' problems", s.problems("c"), "faulty-agents")
	expect(t, "leader", s.agent("c").process.node.Leader(), "b")

	s.until(130)
	s.stepClocks("a", -2*time.Hour)
	s.until(132)
	expect(t, "its problems, once the others vouch for it", s.problems("a"), "")
	s.until(185)
	for shard := range 3 {
		expect(t, "history", s.history("minutely", shard), "60:succeeded 120:succeeded 180:succeeded")
	}
	expect(t, "on time", s.onTime("minutely", 2*ms), true)
}

func TestADailyJobFiresByTheCorrectedClock(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(job.Spec{Name: "daily", Cron: []string{"30 1 * * *"}}, second)
	s.until(10)
	s.stepClocks("abc", 89*time.Minute-10*second)
	s.until(100)
	expect(t, "starts", s.starts("daily"), "5400@70")
}

func TestAClockThatStepsBackRepeatsNothing(t *testing.T) {
	s := newScene(t, defaultLease, "a")
	s.apply(every("often", 10), 10*ms)
	s.until(35)
	s.stepClocks("a", -30*second)
	s.until(75)
	expect(t, "starts", s.starts("often"), "10@10 20@20 30@30 40@70")
}
