package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

const longestPeriod = 2 * time.Second

var operations = []func(*storm){
	(*storm).join, (*storm).stopOne, (*storm).leaveOne, (*storm).forceLeave, (*storm).drain, (*storm).retag,
	(*storm).createJobs, (*storm).edit, (*storm).edit, (*storm).reshard, (*storm).rewire, (*storm).deleteJob,
	(*storm).trigger, (*storm).pause, (*storm).cancel,
}

var command = job.Action{Exec: &job.Exec{Shell: "work"}}

// join adds an agent. The founder is always one that can run any job, and never goes for good.
func (s *storm) join() {
	name := string(rune('a' + s.random.IntN(26)))
	for len(s.named[name]) > 0 {
		name += "x"
	}
	if len(s.machines)-len(s.retired) == maxAgents {
		return
	}
	m := s.add(name)
	m.rate = 1 + maxDrift*s.pick(-1, 0, 1, 2*s.random.Float64()-1)
	m.skew = s.between(-maxSteadySkew, maxSteadySkew)
	m.profile.Slots = s.pick(1, 3, 1024, 1024, 1024)
	if len(s.machines) == 1 {
		s.founder, m.profile.Tags = m, map[string]string{"role": "db"}
		m.start()
		return
	}
	m.profile.Witness = s.chance(0.1)
	s.restartLater(m, s.between(0, s.pick(0, 300*ms)))
}

func (s *storm) stopOne() {
	if m := s.victim(); m.process != nil && !m.process.stopping {
		patience := s.span()
		m.process.stop(false, patience)
		s.restartLater(m, s.between(0, patience+2*time.Second))
	}
}

func (s *storm) leaveOne() {
	if m := s.victim(); m.process != nil && m != s.founder && s.dispensable(m) {
		s.retired[m] = true
		m.process.stop(true, s.span())
	}
}

// forceLeave names any agent, since the leader must refuse one that is alive, or sees one off for good.
func (s *storm) forceLeave() {
	m := s.victim()
	if m.process == nil && m.profile.Boot != 0 && m != s.founder && s.dispensable(m) && s.now > m.silentSince+2*maxKillDelay {
		s.retired[m] = true
	}
	s.write(&state.Request{ForceLeave: &state.ForceLeave{Name: m.name()}})
}

func (s *storm) drain() {
	s.write(&state.Request{Drain: &state.DrainAgent{Name: s.victim().name(), Undrain: s.chance(0.3)}})
}

func (s *storm) retag() {
	if m := s.victim(); m.process != nil && m != s.founder {
		p, tags := m.process, map[string]string{"role": s.pick("db", "web")}
		m.profile.Tags = tags
		p.input(func() { p.node.SetTags(tags) })
	}
}

// write sends a request through any agent.
func (s *storm) write(request *state.Request) {
	if up := s.up(); len(up) > 0 {
		s.pick(up...).process.submit(request)
	}
}

func (c *cluster) applyRequest(specs ...job.Spec) *state.Request {
	apply := &state.ApplyJobs{}
	for _, spec := range specs {
		spec.Action = command
		valid, err := state.NewSpec(spec)
		if err != nil {
			c.failf("job %s: %v", spec.Name, err)
		}
		apply.Specs = append(apply.Specs, valid)
	}
	return &state.Request{Apply: apply}
}

// createJobs applies a job or two, or a diamond of dependencies. Names recur, so that it also
// replaces jobs and brings deleted ones back.
func (s *storm) createJobs() {
	if s.chance(0.15) {
		s.write(s.applyRequest(s.newSpec("top"), s.newSpec("left", "top"), s.newSpec("right", "top"), s.newSpec("bottom", "left", "right")))
		return
	}
	first := s.random.IntN(3)
	specs := []job.Spec{s.newSpec(fmt.Sprint("job", first)), s.newSpec(fmt.Sprint("job", first+1))}
	s.write(s.applyRequest(specs[:s.pick(1, 2)]...))
}

func (s *storm) newSpec(name string, upstreams ...string) job.Spec {
	c := s.cluster
	w := work{spread: c.pick(20*ms, 300*ms, s.lease, 4*s.lease), failing: c.pick(0, 0, 0.3), batch: c.pick(0, 0, 0, 300*ms)}
	spec := job.Spec{
		Name: name, DependsOn: upstreams, Shards: c.pick(1, 1, 2, 3, 5), Strategy: c.pick("", "", "", "round-robin"),
		Misfire: c.pick(job.MisfireOnce, job.MisfireAll, job.MisfireSkip),
		OnCrash: c.pick(job.OnCrashRerun, job.OnCrashRerun, job.OnCrashSkip),
		Timeout: c.pick(0, 0, 0, 500*ms), MaxRecoveries: c.pick(0, 1), StartPaused: s.chance(0.03),
	}
	if len(upstreams) == 0 {
		spec.Timing = s.newTiming()
	} else {
		w.spread /= 4
	}
	if s.chance(0.3) {
		spec.Retry = &job.Retry{Attempts: 3, Backoff: 300 * ms}
	}
	if s.chance(0.2) {
		spec.Notify = []job.Notify{{Type: "webhook", URL: "http://127.0.0.1/hook"}}
	}
	if s.chance(0.1) {
		spec.Require = map[string]string{"role": "db"}
	}
	switch s.random.IntN(10) {
	case 0:
		spec.Overlap = len(upstreams) == 0 && spec.Delay == 0
	case 1, 2:
		spec.MaxParallel = c.pick(1, 2)
	case 3:
		spec.Before, spec.After = &job.Hook{Action: command}, &job.Hook{Action: command, Always: s.chance(0.5)}
	}
	s.work[name] = w
	return spec
}

func (s *storm) newTiming() job.Timing {
	switch s.random.IntN(10) {
	case 0:
		return job.Timing{}
	case 1:
		return job.Timing{Delay: time.Second}
	default:
		return job.Timing{Every: s.pick(time.Second, time.Second, longestPeriod), Jitter: s.pick(0, 0, 0, 400*ms)}
	}
}

// withJob calls do with the spec of some job, if there is one.
func (s *storm) withJob(do func(spec job.Spec)) {
	if jobs := s.check.state.Jobs; len(jobs) > 0 {
		if def := s.pick(jobs...).Latest; def != nil {
			do(def.Spec.Spec)
		}
	}
}

func (s *storm) edit() {
	s.withJob(func(spec job.Spec) {
		if spec.Param = fmt.Sprint(s.newID()); s.chance(0.3) && len(spec.DependsOn) == 0 && !spec.Overlap {
			spec.Timing = s.newTiming()
		}
		s.write(s.applyRequest(spec))
	})
}

func (s *storm) reshard() {
	s.withJob(func(spec job.Spec) {
		spec.Shards = 1 + s.random.IntN(5)
		s.write(s.applyRequest(spec))
	})
}

// rewire makes a job follow another, if the leader allows it, or frees it from its upstreams.
func (s *storm) rewire() {
	s.withJob(func(spec job.Spec) {
		upstream := s.pick(s.check.state.Jobs...).Name
		if upstream == spec.Name || len(spec.DependsOn) > 0 {
			spec.DependsOn, spec.Timing = nil, s.newTiming()
		} else {
			spec.DependsOn, spec.Timing = []string{upstream}, job.Timing{}
		}
		spec.Overlap = false
		s.write(s.applyRequest(spec))
	})
}

func (s *storm) deleteJob() {
	s.withJob(func(spec job.Spec) {
		s.write(&state.Request{Delete: &state.DeleteJobs{Names: []string{spec.Name}}})
		if s.chance(0.7) {
			s.lasting(s.between(10*ms, 500*ms), func() { s.write(s.applyRequest(spec)) })
		}
	})
}

func (s *storm) someShards(spec job.Spec) []int {
	return slices.Clone(s.pick(nil, nil, []int{s.random.IntN(spec.Shards)}))
}

func (s *storm) trigger() {
	s.withJob(func(spec job.Spec) {
		trigger := &state.TriggerJob{Job: spec.Name, Shards: s.someShards(spec), Param: s.pick(nil, new("once"))}
		for range s.pick(0, 0, 3) {
			trigger.Times = append(trigger.Times, genesis-int64(s.newID()))
		}
		s.write(&state.Request{Trigger: trigger})
	})
}

func (s *storm) pause() {
	s.withJob(func(spec job.Spec) {
		shards := s.someShards(spec)
		s.write(&state.Request{Pause: &state.PauseJob{Job: spec.Name, Shards: shards}})
		s.lasting(s.span(), func() { s.write(&state.Request{Pause: &state.PauseJob{Job: spec.Name, Shards: shards, Resume: true}}) })
	})
}

func (s *storm) cancel() {
	s.withJob(func(spec job.Spec) {
		fire := s.pick(nil, &runs.Fire{Time: s.wall() / 1000 * 1000})
		s.write(&state.Request{Cancel: &state.CancelRuns{Job: spec.Name, Shards: s.someShards(spec), Fire: fire}})
	})
}
