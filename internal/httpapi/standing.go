package httpapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/failover"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

// lateAfter is how far behind its schedule a job must be to count as late, in milliseconds.
const lateAfter = 5000

// jobStates goes from the state that most needs a look to the one that least does.
var jobStates = []string{
	api.JobBlocked, api.JobFailing, api.JobLate, api.JobRunning, api.JobScheduled, api.JobPaused, api.JobIdle, api.JobFinished,
}

// standing is how a job fares, judged by the stored state alone, which is quick for any number.
type standing struct {
	def           *state.Definition
	state, reason string
	// next is clock.Never if no fire is planned.
	next, last int64
	outcome    runs.Outcome
}

func failed(outcome runs.Outcome) bool { return outcome == runs.Failed || outcome == runs.Lost }

func standingOf(v View, j *state.Job, now int64) standing {
	st := standing{def: j.Latest, next: clock.Never}
	var failures, culprit int
	var unowned bool
	var late string
	running := len(j.Control.Orders) > 0
	for i := range j.Shards {
		shard := &j.Shards[i]
		p := &shard.Progress
		st.last, st.outcome = max(st.last, p.LastFire), worse(st.outcome, p.Last)
		if failed(p.Last) {
			if failures++; failures == 1 {
				culprit = i
			}
		}
		unowned = unowned || shard.Owner == 0
		switch {
		case p.Next == runs.Fire{}:
		case p.Next.Order == 0 && p.Next.Time > now:
			st.next = min(st.next, p.Next.Time)
		case p.Due <= now || p.Past != nil:
			running = true
			if late == "" && p.Next.Order == 0 && p.Due < now-lateAfter {
				late = whyLate(v, j, i, now)
			}
		}
	}
	paused := j.Control.Paused(state.AllShards)
	if paused {
		st.next = clock.Never
	} else if st.next == clock.Never && st.def.Spec.Delay == 0 {
		st.next = st.def.Next(now)
	}
	if unowned && !paused {
		st.reason = whyBlocked(v, j.Spec())
	}
	switch {
	case paused:
		st.state = api.JobPaused
	case st.reason != "":
		st.state = api.JobBlocked
	case failures > 0:
		st.state, st.reason = api.JobFailing, whatFailed(j, culprit, failures)
	case late != "":
		st.state, st.reason = api.JobLate, late
	case running:
		st.state = api.JobRunning
	case st.next != clock.Never || st.def.Spec.Delay > 0:
		st.state = api.JobScheduled
	case st.def.Spec.Scheduled():
		st.state = api.JobFinished
	default:
		st.state = api.JobIdle
	}
	return st
}

var gravity = [...]int{runs.Succeeded: 1, runs.Moved: 2, runs.Skipped: 3, runs.Cancelled: 4, runs.Lost: 5, runs.Failed: 6}

func worse(a, b runs.Outcome) runs.Outcome {
	if gravity[b] > gravity[a] {
		return b
	}
	return a
}

// partOf names an entry of a job's shard map.
func partOf(j *state.Job, index int) string {
	step, shard := j.Step(index)
	if step != runs.Main {
		return "`" + step.String() + "`"
	}
	return fmt.Sprint("shard ", shard)
}

func whatFailed(j *state.Job, first, count int) string {
	if count > 1 {
		return fmt.Sprintf("%s and %d more failed or were lost", partOf(j, first), count-1)
	}
	if j.Shards[first].Progress.Last == runs.Lost {
		return partOf(j, first) + " was lost"
	}
	return partOf(j, first) + " failed"
}

// whyLate explains a shard whose fire was due a while ago, unless it is simply running.
func whyLate(v View, j *state.Job, index int, now int64) string {
	shard, spec := &j.Shards[index], j.Spec()
	p, owner := &shard.Progress, v.MemberByID(shard.Owner)
	var why string
	switch {
	case spec.Overlap:
		return ""
	case !v.Quorum:
		why = "there is no quorum"
	case owner == nil:
		why = "no agent has a free slot"
	case owner.Hold == state.BadClock || owner.Hold == state.BadDisk:
		why = fmt.Sprintf("%s has a %s", owner.Name, owner.Hold)
	case p.Phase != failover.Armed && p.Claim == 0:
		why = owner.Name + " has not started it"
	case spec.Delay == 0 && (spec.Dataflow == nil || !spec.Dataflow.Stream) && j.Active().Next(p.Next.Time) < now-lateAfter:
		why = "the next fire is overdue"
	default:
		return ""
	}
	return fmt.Sprintf("%s is still on the fire of %s, and %s", partOf(j, index), stamp(p.Next.Time), why)
}

// whyBlocked says why no agent can take a job, or "" if one can.
func whyBlocked(v View, spec *job.Spec) string {
	var tagged, able []string
	var lacking string
	needs := spec.Needs()
	for _, m := range v.Members {
		if m.Witness || !m.Matches(spec.Require) {
			continue
		}
		tagged = append(tagged, m.Name)
		if lack := m.Lacks(needs); lack != "" {
			lacking = lack
		} else if v.Working(m) {
			return ""
		} else {
			able = append(able, fmt.Sprintf("%s (%s)", m.Name, holdOf(v, m)))
		}
	}
	switch handler, isHandler := strings.CutPrefix(lacking, job.HandlerPrefix); {
	case len(able) > 0:
		return "no eligible agent: those that fit take no shards: " + some(able)
	case isHandler:
		return fmt.Sprintf("no eligible agent: the handler %q is not registered on %s", handler, some(tagged))
	case lacking != "":
		return fmt.Sprintf("no eligible agent: the %s driver is not allowed on %s", lacking, some(tagged))
	case len(spec.Require) == 0:
		return "no eligible agent: no live agent runs jobs"
	}
	var tags []string
	for _, key := range slices.Sorted(maps.Keys(spec.Require)) {
		tags = append(tags, key+"="+spec.Require[key])
	}
	return "no eligible agent: none that is alive has " + strings.Join(tags, " and ")
}

func (st *standing) summary() api.JobSummary {
	spec := &st.def.Spec.Spec
	summary := api.JobSummary{
		Name: spec.Name, Description: spec.Description, Schedule: describeTiming(spec), Timezone: spec.Timezone,
		Shards: spec.Shards, Paused: st.state == api.JobPaused, State: st.state, Reason: st.reason,
		LastFire: timeOf(st.last), LastOutcome: st.outcome.String(), Version: st.def.Version,
	}
	if st.next != clock.Never {
		summary.NextFire = new(timeOf(st.next))
	}
	return summary
}

func summaries(list []standing) []api.JobSummary {
	all := make([]api.JobSummary, len(list))
	for i := range list {
		all[i] = list[i].summary()
	}
	return all
}

func describeTiming(spec *job.Spec) string {
	parts := slices.Concat(spec.Cron, spec.Quartz)
	if spec.Every > 0 {
		parts = append(parts, "every "+brief(spec.Every))
	}
	if spec.Delay > 0 {
		parts = append(parts, brief(spec.Delay)+" after each run")
	}
	if len(spec.At) > 0 {
		parts = append(parts, "at "+some(spec.At))
	}
	if len(spec.DependsOn) > 0 {
		parts = append(parts, "after "+some(spec.DependsOn))
	}
	return strings.Join(parts, "; ")
}

var emptyUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

func brief(d time.Duration) string { return emptyUnits.Replace(d.String()) }
