package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

func TestAnIsolatedOwnerStopsBeforeItsSuccessorStarts(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(job.Spec{Name: "billing"}, 120*second)
	s.trigger("billing")
	s.until(10.5) // a lease later is in the middle of a second
	mend := s.isolate(s.agent(s.owners("billing")))
	s.until(100)
	mend()
	s.until(140)

	expect(t, "starts", s.starts("billing"), "1@1 1@15*")
	expect(t, "history", s.history("billing", 0), "1:succeeded*")
	first, next := s.attempts("billing")[0], s.attempts("billing")[1]
	if first.outcome != runs.Lost || first.ended >= next.started || next.Fence <= first.Fence || next.Attempt != 2 {
		t.Errorf("the first attempt was %+v, and the next %+v", first, next)
	}
}

func TestShortShardsRunOnceThoughTwoAgentsSleepThroughTheFire(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(sharded(every("quick", 10), 9), ms)
	s.until(9.5)
	s.each("ab", func(m *machine) { m.process.freeze(2 * second) })
	s.until(10.5)
	s.agent("c").process.stop(false, 30*second)
	s.until(19)

	expect(t, "attempts", len(s.attempts("quick")), 9)
	for shard := range 9 {
		expect(t, "history", s.history("quick", shard), "10:succeeded")
	}
}

func TestAHundredJobsMissAndRepeatNothing(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.write(s.applyRequest(manyJobs(100, 1)...))
	s.until(61.5)
	for _, spec := range manyJobs(100, 1) {
		expect(t, "runs of "+spec.Name, len(s.attempts(spec.Name)), 60)
		expect(t, "all on time", s.onTime(spec.Name, 2*ms), true)
	}
	s.recovers()
}

func manyJobs(count, seconds int) (specs []job.Spec) {
	for i := range count {
		specs = append(specs, every(fmt.Sprint("job", i), seconds))
	}
	return specs
}

func TestAgentsWithOffsetClocksShareOneAnchor(t *testing.T) {
	s := newScene(t, defaultLease, "c")
	s.apply(every("tick", 10), 10*ms)
	for i, name := range []string{"b", "a"} {
		s.run(3 * second)
		m := s.add(name)
		m.skew = maxClockSkew * 4 / 10 * []time.Duration{1, -1}[i]
		m.start()
	}
	s.until(15)
	s.agent("c").process.stop(false, 30*second)
	s.until(45)
	expect(t, "history", s.history("tick", 0), "10:succeeded 20:succeeded 30:succeeded 40:succeeded")
	expect(t, "attempts", len(s.attempts("tick")), 4)
}

func TestAnOverrunningJobNeverOverlapsAcrossCrashes(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(pinned(every("slow", 30), "c"), 90*second+500*ms)
	s.until(50)
	s.agent("a").crash()
	s.until(130)
	s.agent("c").crash()
	s.agent("a").start()
	s.agent("c").start()
	s.until(225)
	expect(t, "starts", s.starts("slow"), "30@30 120@120 120@130* 210@220")
	expect(t, "history", s.history("slow", 0), "30:succeeded 60..90:missed(2) 120:succeeded* 150..180:missed(2)")
}

func TestAWipedAgentBringsNoOldWritesBack(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(job.Spec{Name: "once"}, ms)
	s.apply(every("resumed", 10), ms)
	s.pause("resumed")
	s.trigger("once")
	s.resume("resumed")
	s.until(2)
	s.agent("a").wipe()
	s.agent("a").start()
	s.until(25)
	expect(t, "the trigger", s.starts("once"), "1@1")
	expect(t, "the resumed job", s.history("resumed", 0), "10:succeeded 20:succeeded")
	expect(t, "the new disk has the seat", s.check.state.Voters.Has(s.agent("a").disk.seat), true)
}

func TestNoFireIsLostWhenTheLeaderDiesJustBefore(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(sharded(every("minutely", 60), 3), 100*ms)
	for minute := range 20 {
		s.until(float64(60*minute + 59))
		s.agent("a").crash()
		s.run(20 * second)
		s.agent("a").start()
	}
	for shard := range 3 {
		expect(t, "successes", strings.Count(s.history("minutely", shard), "succeeded"), 20)
	}
	expect(t, "attempts", len(s.attempts("minutely")), 60)
}

func TestEditsAndRestartsKeepTheCadence(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	steady := every("steady", 60)
	s.apply(steady, second)
	for i := range 9 {
		s.run(20 * second)
		steady.Param = fmt.Sprint(i)
		s.apply(steady, second)
		s.apply(job.Spec{Name: "other", Param: steady.Param}, 0)
		if i == 3 {
			s.each(s.owners("steady"), func(m *machine) { m.crash(); m.start() })
		}
	}
	expect(t, "starts", s.starts("steady"), "60@60 120@120 180@180")
}

func TestAnOutageOfTheWholeClusterIsOneCountedRecord(t *testing.T) {
	for seconds, want := range map[float64]string{
		300:  "2:succeeded 3:succeeded* 4..301:missed(298) 302:succeeded",
		9000: "2:succeeded 3:succeeded* 4..9001:missed(-4096) 9002:succeeded",
	} {
		s := newScene(t, defaultLease, "abc")
		s.apply(every("busy", 1), 10*ms)
		s.until(2.1)
		s.each("abc", (*machine).crash)
		s.until(2.1 + seconds)
		s.each("abc", (*machine).start)
		s.run(850 * ms)
		expect(t, "history", s.history("busy", 0), want)
	}
}

func TestAJobWaitsForAnEligibleAgent(t *testing.T) {
	s := newScene(t, defaultLease, "ab")
	spec := every("vacuum", 10)
	spec.Require = map[string]string{"role": "db"}
	s.apply(spec, second)
	s.until(95)
	expect(t, "owners", s.owners("vacuum"), "-")
	expect(t, "history", s.history("vacuum", 0), "")

	p := s.agent("b").process
	p.input(func() { p.node.SetTags(spec.Require) })
	s.until(99)
	expect(t, "history", s.history("vacuum", 0), "10..80:missed(8) 90:succeeded")
}

func TestAJobGoesOnlyWhereItsDriverIsOffered(t *testing.T) {
	s := newScene(t, defaultLease, "a")
	embedded := s.add("b")
	embedded.profile.Offers = []string{"handler:settle"}
	embedded.start()
	s.apply(sharded(every("script", 10), 4), 0)
	s.until(5)
	expect(t, "owners", s.owners("script"), "aaaa")
}
