package sim

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

func (s scene) waits(agent, name string) (waits []string) {
	for _, activity := range s.agent(agent).process.node.Activity(name) {
		waits = append(waits, activity.Waits)
	}
	return waits
}

func TestAnAgentSaysWhatADueRunWaitsFor(t *testing.T) {
	s := newScene(t, defaultLease, "ab")
	s.add("c").profile.Slots = 1
	s.agent("c").start()
	s.apply(pinned(sharded(every("queued", 10), 2), "c"), 2*second)
	for _, moment := range []struct {
		at    float64
		waits string
		then  func()
	}{
		{9, "[]", func() {}},
		{11, `["" "its agent has no free slot"]`, func() {}},
		{19, "[]", func() { s.each("ab", (*machine).crash) }},
		{31, `["its agent holds no lease" "its agent holds no lease"]`, func() { s.stepClocks("c", time.Hour) }},
		{32, `["its agent's clock is not trusted" "its agent's clock is not trusted"]`, func() {}},
	} {
		s.until(moment.at)
		expect(t, fmt.Sprint("at ", moment.at), fmt.Sprintf("%q", s.waits("c", "queued")), moment.waits)
		moment.then()
	}
	expect(t, "activity of an unknown job", len(s.waits("c", "none")), 0)
}

func TestVotersKnowHowTheOthersAreDoing(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(pinned(job.Spec{Name: "long", Shards: 2}, "c"), time.Hour)
	s.trigger("long")
	s.until(3)
	voter := s.agent("a").process.node
	expect(t, "runs on c", voter.Heard("c").Running, 2)
	s.agent("c").crash()
	s.until(9)
	expect(t, "a silent agent is heard", voter.Heard("c") != nil, false)
}

func TestAlertsOutliveTheLeader(t *testing.T) {
	s, spec := newScene(t, defaultLease, "abc"), pinned(every("watched", 10), "c")
	spec.Notify = []job.Notify{{Type: "webhook", URL: "http://127.0.0.1/hook", Overlong: 2 * second}}
	s.apply(spec, time.Hour)
	alerting := func() int { return len(slices.Collect(s.agent("b").process.node.State().Alerting())) }
	s.until(13)
	expect(t, "alerting jobs", alerting(), 0)
	expect(t, "the fire has ended", s.check.state.Job("watched").FireEnded(runs.Fire{Time: genesis + 10_000}), false)

	overlong := s.agent("c").process.node.Overlong(genesis, s.wall())
	expect(t, "overlong runs", len(overlong), 1)
	s.write(&state.Request{Alerts: &state.AlertNews{Unended: overlong}})
	s.agent("a").crash()
	s.until(20)
	expect(t, "alerting jobs", alerting(), 1)
}

func TestASilentQuorumIsReportedBeforeTheLeaseEnds(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.each("bc", (*machine).crash)
	s.run(second)
	expect(t, "problems", s.problems("a"), "quorum-silent")
	s.run(defaultLease)
	expect(t, "problems", s.problems("a"), "no-quorum")
}
