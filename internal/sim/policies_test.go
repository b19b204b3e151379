package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

func TestMisfirePoliciesDoNotCareWhyAFireIsLate(t *testing.T) {
	// Each cause holds the run of the fire at 10 s up until about 45 s.
	causes := map[string]func(s scene){
		"overrun": func(s scene) { s.until(11) },
		"failover": func(s scene) {
			s.until(39.5)
			s.agent(s.owners("late")).crash()
		},
		"outage": func(s scene) {
			s.until(11)
			s.each("abc", (*machine).crash)
			s.after(34*second, func() { s.each("abc", (*machine).start) })
		},
	}
	policies := map[job.Misfire]string{
		job.MisfireOnce: "20..30:missed(2) 40:succeeded 50:succeeded",
		job.MisfireAll:  "20:missed 30:succeeded 40:succeeded 50:succeeded",
		job.MisfireSkip: "20..40:missed(3) 50:succeeded",
	}
	for cause, holdUp := range causes {
		for policy, want := range policies {
			for _, linked := range []bool{false, true} {
				t.Run(fmt.Sprint(cause, "/", policy, "/", linked), func(t *testing.T) {
					s, spec := newScene(t, defaultLease, "abc"), every("late", 10)
					spec.Misfire, spec.CatchUp = policy, 20*second
					s.apply(spec, 35*second)
					if linked {
						s.apply(job.Spec{Name: "dependent", DependsOn: []string{"late"}}, 0)
					}
					holdUp(s)
					s.work["late"] = work{takes: 10 * ms}
					s.until(55)
					expect(t, "history", s.history("late", 0), "10:succeeded"+mark(cause != "overrun")+" "+want)
				})
			}
		}
	}
}

func TestRetriesBackOffUpToTheCapAndSurviveFailover(t *testing.T) {
	s, spec := newScene(t, defaultLease, "abc"), every("flaky", 1000)
	spec.Retry = &job.Retry{Attempts: 5, Backoff: 10 * second, MaxBackoff: 30 * second}
	s.apply(spec, 0)
	s.work["flaky"] = work{failures: 99}
	s.until(1015)
	s.agent(s.owners("flaky")).crash()
	s.until(1200)
	expect(t, "starts", s.starts("flaky"), "1000@1000 1000@1010 1000@1030 1000@1060 1000@1090")
	expect(t, "history", s.history("flaky", 0), "1000:failed")
	expect(t, "earlier attempts", len(s.lastRecord("flaky").Earlier), 4)
}

func TestAFailureWhileTheClockIsInDoubtStillBacksOff(t *testing.T) {
	s, spec := newScene(t, defaultLease, "a"), every("flaky", 1000)
	spec.Retry = &job.Retry{Attempts: 2, Backoff: 10 * second}
	s.apply(spec, 0)
	s.work["flaky"] = work{takes: second, failures: 1}
	s.until(1000.9)
	s.agent("a").skew = time.Hour
	s.until(1001.3)
	s.agent("a").skew = 0
	s.until(1020)
	expect(t, "starts", s.starts("flaky"), "1000@1000 1000@1011")
}

func TestATimeoutIsAFailureThatIsRetried(t *testing.T) {
	s := newScene(t, defaultLease, "a")
	s.apply(job.Spec{Name: "hung", Timeout: 5 * second, Retry: &job.Retry{Attempts: 2}}, time.Hour)
	s.trigger("hung")
	s.until(20)
	expect(t, "starts", s.starts("hung"), "1@1 1@7")
	expect(t, "timed out", s.lastRecord("hung").TimedOut, true)
}

func TestOnCrashSkipStartsNothingTwice(t *testing.T) {
	s, spec := newScene(t, defaultLease, "abc"), every("payment", 20)
	spec.OnCrash = job.OnCrashSkip
	s.apply(spec, 5*second)
	s.until(21)
	s.agent(s.owners("payment")).crash()
	s.until(39.9)
	s.each(s.owners("payment"), func(m *machine) { m.crash(); m.start() }) // too early to have begun the next
	s.until(50)
	expect(t, "starts", s.starts("payment"), "20@20 40@40")
	expect(t, "history", s.history("payment", 0), "20:lost 40:succeeded")
}

func TestARunThatKeepsKillingItsAgentIsGivenUp(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(job.Spec{Name: "poison", MaxRecoveries: 2}, time.Hour)
	s.trigger("poison")
	for range 3 {
		s.run(5 * second)
		s.each(s.owners("poison"), func(m *machine) { m.crash(); m.start() })
	}
	s.until(30)
	expect(t, "starts", s.starts("poison"), "1@1 1@6* 1@11*")
	expect(t, "reason", s.lastRecord("poison").Reason, "the agent was lost; not rerun again after 2 recoveries")
}

func TestMaxParallelHoldsAcrossTheCluster(t *testing.T) {
	s, spec := newScene(t, defaultLease, "abc"), sharded(every("gentle", 60), 5)
	spec.MaxParallel = 2
	s.apply(spec, 10*second)
	s.until(65)
	waits := map[string]int{}
	for _, m := range s.machines {
		for _, activity := range m.process.node.Activity("gentle") {
			waits[activity.Waits]++
		}
	}
	expect(t, "activity", fmt.Sprint(waits), "map[:2 the job is at its max_parallel:3]")
	s.until(100)
	expect(t, "starts", s.starts("gentle"), "60@60 60@60 60@70 60@70 60@80")
}

func TestAPauseIsNoMisfireAndTriggersStillRun(t *testing.T) {
	s, spec := newScene(t, defaultLease, "abc"), sharded(every("nap", 10), 2)
	spec.Misfire, spec.StartPaused = job.MisfireAll, true
	s.apply(spec, ms)
	s.until(15)
	s.trigger("nap", 1)
	s.until(25)
	s.resume("nap")
	s.pause("nap", 0)
	s.until(35)
	s.resume("nap", 0)
	s.until(45)
	expect(t, "shard 0", s.history("nap", 0), "10..20:skipped(2) 30:skipped 40:succeeded")
	expect(t, "shard 1", s.history("nap", 1), "15:succeeded 10..20:skipped(2) 30:succeeded 40:succeeded")
}

func TestACancelEndsRunsRetriesAndWaitingTriggers(t *testing.T) {
	s, spec := newScene(t, defaultLease, "abc"), sharded(every("long", 100), 2)
	spec.Retry = &job.Retry{Attempts: 3, Backoff: time.Hour}
	s.apply(spec, 0)
	s.work["long"] = work{failures: 1, slow: []int{0}}
	s.until(110)
	s.trigger("long")
	s.write(&state.Request{Cancel: &state.CancelRuns{Job: "long"}})
	s.until(120)
	expect(t, "starts", s.starts("long"), "100@100 100@100")
	for shard := range 2 {
		expect(t, "history", s.history("long", shard), "100:cancelled 110:cancelled")
	}
	expect(t, "reason", s.lastRecord("long").Reason, "cancelled by alice")
}

func TestADelayCountsFromTheEndOfTheLastRun(t *testing.T) {
	for _, after := range []*job.Hook{nil, {Action: command}} {
		s := newScene(t, defaultLease, "abc")
		s.apply(job.Spec{Name: "poll", Delay: 10 * second, After: after}, 3*second)
		s.until(50)
		want := "11:succeeded 24:succeeded 37:succeeded"
		if after != nil {
			want = "11:succeeded 27:succeeded 43:succeeded"
		}
		expect(t, "history", s.history("poll", 0), want)
	}
}

func TestJitterIsTheSameOnEveryAgent(t *testing.T) {
	s, spec := newScene(t, defaultLease, "abc"), sharded(every("spread", 10), 3)
	spec.Jitter = 5 * second
	s.apply(spec, ms)
	s.until(59)
	expect(t, "attempts", len(s.attempts("spread")), 15)
	for _, a := range s.attempts("spread") {
		due := time.Duration(a.Fire.Time-genesis)*ms + spec.JitterAt("spread", time.UnixMilli(a.Fire.Time))
		expect(t, "start", a.started.Truncate(ms), due)
	}
}

func TestANonExclusiveJobOverlapsAndOutlivesTheQuorum(t *testing.T) {
	s, spec := newScene(t, defaultLease, "abc"), pinned(every("probe", 10), "c")
	spec.Overlap = true
	s.apply(spec, 15*second)
	s.until(5)
	s.each("ab", (*machine).crash)
	s.until(42)
	expect(t, "starts", s.starts("probe"), "10@10 20@20 30@30 40@40")
	expect(t, "runs at once", len(s.agent("c").process.node.Activity("probe")), 2)
	s.each("ab", (*machine).start)
	s.until(46)
	expect(t, "history", s.history("probe", 0), "10:succeeded 20:succeeded 30:succeeded")
}

func TestAStreamGoesOnFromItsCheckpoint(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(job.Spec{Name: "stream"}, 0)
	s.work["stream"] = work{takes: 20 * second, batch: second}
	s.trigger("stream")
	s.until(5.5)
	s.write(&state.Request{Drain: &state.DrainAgent{Name: s.owners("stream")}})
	s.until(10.5)
	s.agent(s.owners("stream")).crash()
	s.until(40)

	expect(t, "starts", s.starts("stream"), "1@1 1@6 1@15*")
	attempts, record := s.attempts("stream"), s.lastRecord("stream")
	for i, want := range []runs.Outcome{runs.Moved, runs.Lost} {
		expect(t, "checkpoint", attempts[i+1].Checkpoint, checkpoint(0, attempts[i].saving))
		expect(t, "outcome", record.Earlier[i].Outcome, want)
	}
	expect(t, "history", s.history("stream", 0), "1:succeeded*")
}

func TestAnEditLosesNoPendingFire(t *testing.T) {
	for _, timing := range []job.Timing{{Cron: []string{"49 * * * * *"}}, {Delay: 7 * second}} {
		s, spec := newScene(t, defaultLease, "a"), every("edited", 10)
		spec.Misfire = job.MisfireAll
		s.apply(spec, 35*second)
		s.until(42)
		spec.Timing = timing
		s.apply(spec, ms)
		s.until(50)
		expect(t, "starts", s.starts("edited"), "10@10 20@45 30@45 40@45 49@49")
	}
}

func TestAReshardWaitsForTheFireInHand(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(sharded(every("grow", 10), 2), 12*second)
	s.until(11)
	s.apply(sharded(every("grow", 10), 3), second)
	s.until(25)
	expect(t, "starts", s.starts("grow"), "10@10 10@10 20@22 20@22 20@22")
}

func TestADeleteLetsTheRunFinishUnlessItIsCancelled(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(every("gone", 10), time.Hour)
	s.until(25)
	s.trigger("gone")
	s.write(&state.Request{Delete: &state.DeleteJobs{Names: []string{"gone"}}})
	s.until(35)
	expect(t, "history", s.history("gone", 0), "")
	s.write(&state.Request{Cancel: &state.CancelRuns{Job: "gone"}})
	s.until(36)
	expect(t, "history", s.history("gone", 0), "10:cancelled 20:skipped 25:skipped")
	expect(t, "jobs", len(s.check.state.Jobs), 0)
}

func TestOnlyTheLastOfManyTimingsFires(t *testing.T) {
	s := newScene(t, defaultLease, "a")
	s.apply(every("steady", 100), 0)
	for seconds := 700; seconds >= 60; seconds-- { // enough to have the stale alarms swept
		s.apply(every("fickle", seconds), 0)
	}
	s.until(110)
	expect(t, "the job that was left alone", s.starts("steady"), "100@100")
	expect(t, "the last fire of the other", strings.HasSuffix(s.starts("fickle"), "60@60"), true)
}
