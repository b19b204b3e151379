package scheduler

import (
	"cmp"
	"errors"
	"slices"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

// attempt is a run in progress.
type attempt struct {
	handle uint64
	shard  *shard
	fire   runs.Fire
	step   runs.Step
	// ordinal is its shard's number within the step, and number its own within the run.
	ordinal   int
	number    int
	started   int64
	exclusive bool

	stopped  error
	yielding bool
	// record is set once a later fire has overtaken the run, which leaves the shard's progress.
	record *runs.Record
}

func (sc *Scheduler) start(s *shard) {
	p, spec := &s.progress, s.job.Spec()
	step, number := s.step()
	sc.lastHandle++
	s.run = &attempt{
		handle: sc.lastHandle, shard: s, fire: p.Next, step: step, ordinal: number, number: p.Attempt(),
		started: sc.now.Wall, exclusive: !spec.Overlap,
	}
	sc.running[s.run.handle] = s.run
	s.hasSlot = false // the attempt has it now

	task := runs.Task{
		Handle: s.run.handle, Spec: spec, Step: step, Shard: number, Fire: p.Next, Due: p.Due, Param: spec.Param,
		Attempt: s.run.number, Recovered: p.Recovered(), Fence: s.fence, Checkpoint: p.Checkpoint,
	}
	if order := s.job.Control.Order(p.Next.Order); order != nil {
		task.Upshot = order.Upshot
		if first := step == runs.Before || (step == runs.Main && spec.Before == nil); first && order.Origin == 0 && len(spec.DependsOn) == 0 {
			task.Due = s.job.Active().Due(order.Time)
		}
		if order.Param != nil {
			task.Param = *order.Param
		}
	}
	sc.out.Start = append(sc.out.Start, task)
	if spec.Overlap {
		sc.wake(s) // to set the alarm for the next fire
	}
}

// supervise passes on to a shard's runs what the map asks of them.
func (sc *Scheduler) supervise(s *shard) {
	for _, a := range s.overtaken {
		sc.instruct(a)
	}
	if s.run != nil {
		sc.instruct(s.run)
		if !s.run.exclusive {
			sc.overtake(s)
		}
	}
}

func (sc *Scheduler) instruct(a *attempt) {
	s := a.shard
	if s.cancelled(a.fire) != nil {
		sc.stop(a, job.ErrCancelled)
	}
	if !a.yielding && (sc.leaving(s) || s.job.Control.Closing) {
		a.yielding = true
		sc.out.Yield = append(sc.out.Yield, a.handle)
	}
}

// strays lists the job's runs that go on here after their shard has left. Only non-exclusive ones do.
func (sc *Scheduler) strays(name string) (strays []*attempt) {
	for _, a := range sc.running {
		if s := a.shard; (s.dropped || s.released()) && s.job.Name == name {
			strays = append(strays, a)
		}
	}
	slices.SortFunc(strays, func(a, b *attempt) int { return cmp.Compare(a.handle, b.handle) })
	return strays
}

func (sc *Scheduler) stop(a *attempt, cause error) {
	// A lost lease cuts short the grace that a gentler stop allows.
	if a.stopped == nil || (errors.Is(cause, job.ErrLeaseLost) && !errors.Is(a.stopped, cause)) {
		a.stopped = cause
		sc.out.Stop = append(sc.out.Stop, Stop{Handle: a.handle, Cause: cause})
	}
}

// overtake frees a non-exclusive shard for its next fire, while the last one's run goes on.
func (sc *Scheduler) overtake(s *shard) {
	p, def, control := &s.progress, s.job.Active(), s.job.Control
	if p.Next.Order != 0 || def.Spec.Delay > 0 || control.Paused(s.key.index) || control.Closing {
		return
	}
	next := def.Next(max(p.Next.Time, control.PausedUntil(s.key.index)))
	if next == clock.Never {
		return
	}
	if due := def.Due(next); due > sc.now.Wall || !sc.conditions.ClockTrusted {
		sc.wakeAt(s, due)
		return
	}
	s.run.record = new(s.job.Stamp(p.Record(runs.Attempt{}), s.key.index))
	s.overtaken, s.run = append(s.overtaken, s.run), nil
	p.Settle()
	sc.store(s)
}

// Finished takes the result of an attempt, all of whose processes are gone.
func (sc *Scheduler) Finished(handle uint64, result runs.Result, now clock.Now) {
	sc.now = now
	a := sc.running[handle]
	delete(sc.running, handle)
	sc.slots.finish()

	s := a.shard
	ended := runs.Attempt{
		Number: a.number, Node: sc.node, Started: a.started, Ended: now.Wall,
		Outcome: result.Outcome, ExitCode: result.ExitCode, TimedOut: result.TimedOut, Reason: result.Reason,
	}
	switch {
	case a.record != nil:
		s.overtaken = slices.DeleteFunc(s.overtaken, func(other *attempt) bool { return other == a })
		if ended.Outcome == runs.Moved {
			ended.Outcome = runs.Cancelled
		}
		if ended.Outcome == runs.Succeeded {
			s.progress.Succeeded = ended.Ended // stored with the run that overtook it
		}
		a.record.Attempt = ended
		sc.outbox.record(withResult(*a.record, result), true)
		sc.wake(s)
	case !s.dropped:
		sc.conclude(s, ended, result)
	}
}

// conclude decides whether the run that an attempt belonged to ends with it.
func (sc *Scheduler) conclude(s *shard, ended runs.Attempt, result runs.Result) {
	p, spec := &s.progress, s.job.Spec()
	s.run = nil
	if !spec.Overlap {
		s.busy = sc.now.Wall
	}
	if cancel := s.cancelled(p.Next); cancel != nil && ended.Outcome == runs.Cancelled {
		ended.Reason = cancel.Reason()
	}
	if ended.Outcome == runs.Moved && s.job.Control.Closing {
		ended.Outcome, ended.Reason = runs.Cancelled, "the job was resharded or deleted"
	}

	failures := 1
	if p.Past != nil {
		failures += p.Past.Failures
	}
	retry := ended.Outcome == runs.Failed && spec.Retry != nil && failures < spec.Retry.Attempts
	if retry || ended.Outcome == runs.Lost || ended.Outcome == runs.Moved {
		p.Continue(ended, result.Processed, result.Rejected)
		if retry {
			s.backoff = spec.Retry.Wait(failures).Milliseconds()
		}
		sc.store(s)
	} else {
		sc.settle(s, withResult(p.Record(ended), result))
	}
	// At once, so that the next choice travels in the same report as the record.
	sc.advance(s)
}

func withResult(record runs.Record, result runs.Result) runs.Record {
	record.Processed += result.Processed
	record.Rejected += result.Rejected
	record.Output = result.Output
	return record
}

// Checkpoint stores a value for the attempt's shard. Output.Saved tells when it is durable. If the
// shard has been given up that can never be, so the attempt is stopped instead.
func (sc *Scheduler) Checkpoint(handle uint64, value string, now clock.Now) {
	sc.now = now
	a := sc.running[handle]
	if a == nil {
		return
	}
	if a.shard.dropped || a.shard.released() {
		sc.stop(a, job.ErrLeaseLost)
		return
	}
	a.shard.progress.Checkpoint = value
	sc.storeNow(a.shard)
	// A save that the attempt gave up waiting for must not pass for this one.
	sc.outbox.saves = slices.DeleteFunc(sc.outbox.saves, func(s save) bool { return s.handle == handle })
	sc.out.Saved = slices.DeleteFunc(sc.out.Saved, func(saved uint64) bool { return saved == handle })
	sc.outbox.saves = append(sc.outbox.saves, save{handle: handle, report: a.shard.report})
}
