package scheduler

import (
	"fmt"

	"github.com/shoaljob/shoal/failover"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

type shardKey struct {
	job   uint64
	index int
}

// shard is a shard that this agent owns.
type shard struct {
	key   shardKey
	job   *state.Job
	fence uint64

	// progress is the newest; it is stored once the numbered report is acknowledged.
	progress failover.Progress
	report   uint64

	run *attempt
	// overtaken holds the runs of a non-exclusive job that a later fire has passed.
	overtaken []*attempt

	// busy and chosen are as in state.Lateness.
	busy, chosen int64
	alarm        int64
	// backoff is the wait before a retry, until there is a trusted clock to count it from.
	backoff int64
	// servedOrder makes orders and due fires take turns, so that neither starves the other.
	servedOrder bool

	ready, awaiting, queued, hasSlot, dropped bool
}

func (s *shard) entry() *state.Shard    { return &s.job.Shards[s.key.index] }
func (s *shard) step() (runs.Step, int) { return s.job.Step(s.key.index) }
func (s *shard) released() bool         { return s.progress.Phase == failover.Released }
func (s *shard) limited() bool {
	return s.job.Spec().MaxParallel > 0 && s.key.index < s.job.Spec().Shards
}

func (s *shard) cancelled(fire runs.Fire) *state.Cancel {
	step, number := s.step()
	return s.job.Control.Cancelled(fire, step, number)
}

// advance takes a shard as far as it can go now. Whatever it then waits for will wake it.
func (sc *Scheduler) advance(s *shard) {
	if s.dropped || s.released() {
		sc.slots.giveBack(s)
		return
	}
	sc.supervise(s)
	if s.run == nil && !sc.approach(s) {
		sc.slots.giveBack(s)
	}
}

// approach takes an idle shard towards its next run. It reports whether that run is so near that
// the shard should keep a slot.
func (sc *Scheduler) approach(s *shard) (keepSlot bool) {
	p, exclusive := &s.progress, !s.job.Spec().Overlap
	if s.backoff > 0 && sc.conditions.ClockTrusted {
		p.Due, s.backoff = sc.now.Wall+s.backoff, 0
		sc.store(s)
	}
	if sc.leaving(s) {
		if s.job.Control.Vacate && len(s.overtaken) > 0 {
			return false // the next generation may be exclusive
		}
		p.Phase, p.Claim = failover.Released, 0
		sc.held--
		sc.storeNow(s)
		return false
	}
	if !sc.conditions.ClockTrusted || (exclusive && !sc.conditions.Leased) {
		return false
	}

	sc.choose(s)
	if p.Next == (runs.Fire{}) || sc.giveUp(s) {
		return false
	}
	if p.Due > sc.now.Wall {
		sc.wakeAt(s, p.Due)
		return false
	}
	if !sc.permitted(s) || !sc.slots.take(s) {
		return false
	}
	sc.arm(s)
	if exclusive && !sc.outbox.covers(s) {
		sc.await(s)
		return true
	}
	sc.start(s)
	return false
}

func (sc *Scheduler) leaving(s *shard) bool {
	return sc.conditions.Stopping || s.entry().Marked() || s.job.Control.Vacate
}

// choose sets Next to what the shard should run now. A run that has begun is never replaced.
func (sc *Scheduler) choose(s *shard) {
	p, spec := &s.progress, s.job.Spec()
	if p.Past != nil {
		return
	}
	next, due := sc.nextScheduled(s)
	step, number := s.step()
	order := s.job.Control.NextOrder(p.Order, step, number)
	if order != nil && (next.Time == 0 || due > sc.now.Wall || !s.servedOrder || p.Next == order.Fire()) {
		next, due, s.chosen = order.Fire(), 0, 0
	}
	if next != p.Next || due != p.Due {
		p.Next, p.Due, p.Phase = next, due, failover.Held
		if next == (runs.Fire{}) || due > sc.now.Wall {
			p.Claim = 0
		}
		sc.store(s)
	}
	// A scheduled fire is armed ahead of its time, so that it starts with no round trip. That puts
	// it in doubt if the agent dies, which a job that must not start twice cannot afford.
	if next.Order == 0 && next.Time != 0 && spec.OnCrash == job.OnCrashRerun && !s.limited() {
		sc.arm(s)
	}
}

func (sc *Scheduler) arm(s *shard) {
	if s.progress.Phase != failover.Armed {
		s.progress.Phase = failover.Armed
		sc.store(s)
	}
}

// nextScheduled applies pauses and the misfire policy, and returns the fire that is left, if any.
func (sc *Scheduler) nextScheduled(s *shard) (fire runs.Fire, due int64) {
	if s.job.Linked {
		return fire, 0
	}
	def, late := s.job.Active(), state.Lateness{Now: sc.now.Wall, Busy: s.busy, Chosen: s.chosen}
	skips, next := def.Pick(s.job.Control, s.key.index, s.progress.Settled, late)
	for _, skip := range skips {
		s.progress.Settled = skip.Through
		sc.outbox.record(s.job.Stamp(skip, s.key.index), def.Spec.Overlap)
		sc.store(s)
	}
	if next == clock.Never {
		return fire, 0
	}
	if due = def.Due(next); due <= sc.now.Wall {
		s.chosen = next
	}
	return runs.Fire{Time: next}, due
}

// giveUp ends Next without starting it, if something rules it out.
func (sc *Scheduler) giveUp(s *shard) bool {
	outcome, reason := sc.objection(s)
	if outcome == runs.None {
		return false
	}
	record := s.progress.Abandon(outcome, reason, sc.now.Wall)
	if outcome == runs.Skipped {
		record = state.SkipRecord(record.Fire, reason, sc.now.Wall)
	}
	sc.settle(s, record)
	sc.wake(s)
	return true
}

func (sc *Scheduler) objection(s *shard) (runs.Outcome, string) {
	p, spec, control := &s.progress, s.job.Spec(), s.job.Control
	if p.Interrupted() && spec.OnCrash == job.OnCrashSkip {
		return runs.Lost, `not rerun, with on_crash = "skip"`
	}
	if p.Interrupted() && p.Past.Recoveries > spec.MaxRecoveries {
		return runs.Lost, fmt.Sprintf("not rerun again after %d recoveries", spec.MaxRecoveries)
	}
	if cancel := s.cancelled(p.Next); cancel != nil && (p.Past != nil || p.Due <= sc.now.Wall) {
		return runs.Cancelled, cancel.Reason()
	}
	// The leader skips a paused workflow's fires, but leaves a single paused shard to its owner.
	if step, number := s.step(); s.job.Linked && step == runs.Main && p.Past == nil && !control.Paused(state.AllShards) {
		if order := control.Order(p.Next.Order); order != nil && order.Origin == 0 && control.Paused(number) {
			return runs.Skipped, "the shard was paused"
		}
	}
	return runs.None, ""
}

// permitted reports whether the job's max_parallel lets the shard run, and asks if it has not yet.
func (sc *Scheduler) permitted(s *shard) bool {
	if !s.limited() {
		return true
	}
	if s.progress.Claim == 0 {
		sc.lastClaim++
		s.progress.Claim = sc.lastClaim
		sc.storeNow(s)
	}
	return s.entry().Permit == s.progress.Claim
}

// settle ends the run in hand with its one record.
func (sc *Scheduler) settle(s *shard, record runs.Record) {
	p := &s.progress
	if record.Outcome != runs.Skipped {
		p.Last, p.LastFire, p.LastParam = record.Outcome, record.Fire.Time, 0
		if order := s.job.Control.Order(record.Fire.Order); order != nil && order.Param != nil {
			p.LastParam = order.ID
		}
	}
	if record.Outcome == runs.Succeeded {
		p.Succeeded = record.Ended
	}
	if s.job.Active().Delayed(record.Fire.Time) && record.Fire.Order == 0 && sc.conditions.ClockTrusted {
		p.Settled = max(p.Settled, sc.now.Wall)
	}
	p.Settle()
	s.servedOrder = record.Fire.Order != 0
	sc.outbox.record(s.job.Stamp(record, s.key.index), s.job.Spec().Overlap)
	sc.store(s)
	if s.servedOrder {
		sc.outbox.urgent = true // a user or a downstream step is waiting
	}
}
