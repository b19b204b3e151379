package failover

import (
	"slices"

	"github.com/shoaljob/shoal/internal/runs"
)

//msgp:vartuple Progress Past
//msgp:replace runs.Outcome with:uint8

// keptAttempts bounds the earlier attempts that a run remembers.
const keptAttempts = 10

// Phase says what a shard's owner may have done since its progress was stored.
type Phase uint8

// The phases of a shard.
const (
	// Held: nothing. The owner will store Armed before it starts Next.
	Held Phase = iota
	// Armed: the owner may have started Next, if that was due.
	Armed
	// Released: the owner has given the shard up.
	Released
)

// Progress is all that a shard's next owner needs to know. An owner starts only the fire that
// the stored progress names, so at most one run is ever in doubt.
type Progress struct {
	// Settled and Order are the last scheduled fire and the last order that have a record.
	Settled int64
	Order   uint64

	// Next is the fire in hand, or zero. It starts no sooner than Due.
	Next runs.Fire
	Due  int64
	// Past is set once an attempt of Next has ended without ending the run.
	Past *Past
	// Claim asks the leader for one of the job's max_parallel places.
	Claim uint64
	Phase Phase

	// Last and LastFire describe the latest run that was not skipped.
	Last       runs.Outcome
	LastFire   int64
	Checkpoint string
	// Succeeded is when the latest successful run ended.
	Succeeded int64
	// LastParam is the order that gave the run of LastFire its parameter, or 0 if the job did.
	LastParam uint64
}

// Past is what an unfinished run has been through. It is never changed in place.
type Past struct {
	Attempts             []runs.Attempt
	Failures, Recoveries int
	Processed, Rejected  int64
}

// Latest is the attempt that ended last.
func (p *Past) Latest() runs.Attempt { return p.Attempts[len(p.Attempts)-1] }

// Attempt numbers the coming attempt of Next.
func (p *Progress) Attempt() int {
	if p.Past == nil {
		return 1
	}
	return p.Past.Latest().Number + 1
}

// Recovered reports whether Next may have started before, with an unknown outcome.
func (p *Progress) Recovered() bool { return p.Past != nil && p.Past.Recoveries > 0 }

// Interrupted reports whether the latest attempt of Next was lost.
func (p *Progress) Interrupted() bool { return p.Past != nil && p.Past.Latest().Outcome == runs.Lost }

// Continue notes an attempt after which the run goes on: one that failed, moved or was lost.
func (p *Progress) Continue(attempt runs.Attempt, processed, rejected int64) {
	var past Past
	if p.Past != nil {
		past = *p.Past
	}
	kept := past.Attempts[max(0, len(past.Attempts)-keptAttempts+1):]
	past.Attempts = append(slices.Clip(kept), attempt)
	past.Processed += processed
	past.Rejected += rejected
	switch attempt.Outcome {
	case runs.Failed:
		past.Failures++
	case runs.Lost:
		past.Recoveries++
	}
	p.Past, p.Phase, p.Claim = &past, Held, 0
}

// Orphan accounts for the eviction of the shard's owner, which started nothing due after horizon.
func (p *Progress) Orphan(owner string, horizon, now int64) {
	if p.Phase == Armed && p.Due <= horizon {
		p.Continue(runs.Attempt{
			Number: p.Attempt(), Node: owner, Ended: now,
			Outcome: runs.Lost, ExitCode: -1, Reason: "the agent was lost",
		}, 0, 0)
	}
	p.Phase, p.Claim = Held, 0
}

// Record describes Next as ended by the given attempt, with all that went before it.
func (p *Progress) Record(last runs.Attempt) runs.Record {
	record := runs.Record{Fire: p.Next, Attempt: last, Recovered: p.Recovered()}
	if p.Past != nil {
		record.Earlier, record.Processed, record.Rejected = p.Past.Attempts, p.Past.Processed, p.Past.Rejected
	}
	return record
}

// Abandon describes Next as ended without a further attempt. If the latest was lost, so is the run.
func (p *Progress) Abandon(outcome runs.Outcome, reason string, now int64) runs.Record {
	if !p.Interrupted() {
		return p.Record(runs.Attempt{Number: p.Attempt() - 1, Ended: now, Outcome: outcome, ExitCode: -1, Reason: reason})
	}
	record := p.Record(p.Past.Latest())
	record.Reason += "; " + reason
	record.Earlier = record.Earlier[:len(record.Earlier)-1]
	record.Recovered = p.Past.Recoveries > 1
	return record
}

// Settle moves past Next.
func (p *Progress) Settle() {
	if p.Next.Order != 0 {
		p.Order = p.Next.Order
	} else {
		p.Settled = max(p.Settled, p.Next.Time)
	}
	p.Next, p.Due, p.Past, p.Claim, p.Phase = runs.Fire{}, 0, nil, 0, Held
}
