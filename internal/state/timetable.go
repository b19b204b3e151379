package state

import (
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

//msgp:ignore Lateness countedRange

// maxCounted bounds the work of counting a range of skipped fires.
const maxCounted = 4096

// Next is the first scheduled fire after the given time, across edits, or clock.Never.
func (d *Definition) Next(after int64) int64 {
	for i := range d.Eras {
		if era := &d.Eras[i]; after < era.Until {
			if next := era.Spec.Next(max(after, era.From)); next <= era.Until {
				return next
			}
		}
	}
	return d.Spec.Next(max(after, d.Since))
}

// Due is when a scheduled fire starts: its time, plus its jitter.
func (d *Definition) Due(fire int64) int64 {
	if d.Spec.Jitter == 0 {
		return fire
	}
	return fire + d.Spec.JitterAt(d.Spec.Name, time.UnixMilli(fire)).Milliseconds()
}

// Delayed reports whether the fire counts from the end of the run before it.
func (d *Definition) Delayed(fire int64) bool { return d.Spec.Delay > 0 && fire > d.Since }

// latest is the last fire up to through, given a fire that is not later than that.
func (d *Definition) latest(fire, through int64) int64 {
	for next := d.Next(fire); next <= through; next = d.Next(fire) {
		middle := next + (through-next)/2
		if fire = d.Next(middle); fire > through {
			fire, through = next, middle
		}
	}
	return fire
}

// Skip describes the scheduled fires after settled, up to through, as one skipped range.
// Fires that count from the end of a run are never missed.
func (d *Definition) Skip(settled, through int64, reason string, now int64) (record runs.Record, found bool) {
	if d.Delayed(through) {
		through = d.Since
	}
	if through <= settled {
		return record, false
	}
	first := d.Next(settled)
	if first > through {
		return record, false
	}
	record = SkipRecord(runs.Fire{Time: first}, reason, now)
	record.Through = d.latest(first, through)
	if d.counted.first != first || d.counted.last != record.Through {
		d.counted = countedRange{first, record.Through, d.count(first, record.Through)}
	}
	record.Count = d.counted.count
	return record, true
}

type countedRange struct {
	first, last int64
	count       int
}

// count counts the fires from first to last, as runs.Record does.
func (d *Definition) count(first, last int64) int {
	count := 1
	for fire := first; fire < last; fire = d.Next(fire) {
		if count == maxCounted {
			return -maxCounted
		}
		count++
	}
	return count
}

// SkipRecord describes one skipped run, less its job and shard.
func SkipRecord(fire runs.Fire, reason string, now int64) runs.Record {
	return runs.Record{
		Fire: fire, Through: fire.Time, Count: 1,
		Ended: now, Outcome: runs.Skipped, ExitCode: -1, Reason: reason,
	}
}

// Lateness is what the misfire policies need to know.
type Lateness struct {
	Now int64
	// Busy is when the shard last became able to start a run.
	Busy int64
	// Chosen is a fire that was already judged fit to run. It is not judged again, or waiting
	// for a slot could put off a frequent job for ever.
	Chosen int64
}

// Pick chooses the scheduled fire that a shard runs after settled, or clock.Never. It returns the
// ranges that the shard must skip first, for a pause or by the job's misfire policy.
func (d *Definition) Pick(c *Control, shard int, settled int64, late Lateness) (skips []runs.Record, next int64) {
	paused, limit := c.PausedUntil(shard), clock.Never-1
	if paused == clock.Never {
		return nil, clock.Never
	}
	if c.Closing {
		limit = c.Cut
	}
	skip := func(through int64, reason string, missed bool) {
		if record, found := d.Skip(settled, min(through, limit), reason, late.Now); found {
			record.Missed = missed
			skips, settled, next = append(skips, record), record.Through, d.Next(record.Through)
		}
	}

	next = d.Next(settled)
	if next <= paused {
		skip(paused, "the job was paused", false)
	}
	if jitter := d.Spec.Jitter.Milliseconds(); next != late.Chosen && next <= late.Now-jitter && !d.Delayed(next) {
		through, reason := d.missed(next, late.Now-jitter, late.Busy-jitter)
		if through >= next {
			skip(through, reason, true)
		}
	}
	if next > limit {
		next = clock.Never
	}
	return skips, next
}

// missed says up to when the misfire policy gives fires up, given the first that is due.
func (d *Definition) missed(first, now, busy int64) (through int64, reason string) {
	switch d.Spec.Misfire {
	case job.MisfireAll:
		return now - d.Spec.CatchUp.Milliseconds(), "missed, and older than catch_up"
	case job.MisfireSkip:
		return max(d.latest(first, now)-1, min(busy-1, now)), `missed, with misfire = "skip"`
	default:
		return d.latest(first, now) - 1, "missed, and replaced by a later fire"
	}
}
