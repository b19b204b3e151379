// Package scheduler runs the shards that one agent owns.
//
// For each shard it chooses the next fire, has that choice stored, and starts the run from its own
// timer. When the run ends it reports the record together with the next choice, so a steady job
// costs one entry in one batch per run, and nothing on the way to its start.
//
// The package is pure. Its caller feeds it the map, acknowledgements and results, calls
// [Scheduler.Step], and carries out the [Output].
package scheduler

import (
	"maps"
	"slices"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/timers"
	"github.com/shoaljob/shoal/job"
)

const (
	// stepBudget bounds the shards that one Step looks at, so that a burst never starves leases.
	stepBudget = 512
	// handoverGrace keeps a fire that falls within a quick move from counting as missed.
	handoverGrace = 1000
)

// Output is what the caller must do with the agent's runs.
type Output struct {
	Start []runs.Task
	Stop  []Stop
	// Yield names streaming runs that should stop between batches.
	Yield []uint64
	// Saved names runs whose checkpoint is now durable.
	Saved []uint64
	// Stored holds the agent's own reports that are now durable, each once.
	Stored []*state.Report
}

// Stop ends an attempt early.
type Stop struct {
	Handle uint64
	Cause  error
}

// Conditions is what the agent as a whole allows.
type Conditions struct {
	Leased       bool
	ClockTrusted bool
	// Stopping gives every shard up as soon as its run in hand has ended.
	Stopping bool
}

// Scheduler is one agent's side of the shard map.
type Scheduler struct {
	node       string
	state      *state.State
	member     uint64
	conditions Conditions
	now        clock.Now

	shards map[shardKey]*shard
	// held counts the shards that have not been released.
	held    int
	timers  timers.Queue[*shard]
	ready   queue
	slots   slots
	running map[uint64]*attempt
	outbox  outbox

	lastHandle, lastClaim uint64
	out                   Output
}

// New returns the scheduler of the named agent, which holds nothing until it is given a Map.
func New(node string, slots int) *Scheduler {
	sc := &Scheduler{node: node, shards: map[shardKey]*shard{}, running: map[uint64]*attempt{}}
	sc.slots.total = slots
	return sc
}

// Map takes a whole state, and the agent's ID in it; 0 if it is not a member. A change of ID ends
// whatever the former incarnation held.
func (sc *Scheduler) Map(st *state.State, member uint64, now clock.Now) {
	sc.now, sc.state = now, st
	if member != sc.member {
		sc.stopExclusive()
		for _, save := range sc.outbox.saves {
			if a := sc.running[save.handle]; a != nil {
				sc.stop(a, job.ErrLeaseLost) // its checkpoint will never be stored
			}
		}
		sc.member, sc.outbox = member, outbox{}
	}
	for key, s := range sc.shards {
		if j := st.JobByID(key.job); j == nil || !sc.holds(s, &j.Shards[key.index]) {
			sc.drop(s)
		}
	}
	for _, j := range st.Jobs {
		sc.reviewJob(j)
	}
}

// Changed takes a change that has just been applied to the state.
func (sc *Scheduler) Changed(c *state.Change, now clock.Now) {
	sc.now = now
	for i := range c.Jobs {
		if j := sc.state.Job(c.Jobs[i].Name); j != nil {
			sc.reviewJob(j)
		}
	}
	for i := range c.Assign {
		sc.review(sc.state.JobByID(c.Assign[i].Job), c.Assign[i].Index)
	}
	for _, mark := range c.Mark {
		sc.review(sc.state.JobByID(mark.Job), mark.Index)
	}
	for _, permit := range c.Permit {
		sc.review(sc.state.JobByID(permit.Job), permit.Index)
	}
}

func (sc *Scheduler) reviewJob(j *state.Job) {
	if len(j.Control.Cancels) > 0 {
		for _, a := range sc.strays(j.Name) {
			if j.Control.Cancelled(a.fire, a.step, a.ordinal) != nil {
				sc.stop(a, job.ErrCancelled)
			}
		}
	}
	for index := range j.Shards {
		if j.Shards[index].Owner == sc.member {
			sc.review(j, index)
		}
	}
}

// review brings one shard in line with the map.
func (sc *Scheduler) review(j *state.Job, index int) {
	key, entry := shardKey{j.ID, index}, &j.Shards[index]
	s := sc.shards[key]
	if s != nil && !sc.holds(s, entry) {
		sc.drop(s)
		s = nil
	}
	if sc.member == 0 || entry.Owner != sc.member {
		return
	}
	if s == nil {
		s = &shard{key: key, fence: entry.Fence, progress: entry.Progress, busy: sc.now.Wall - handoverGrace}
		sc.shards[key] = s
		sc.held++
	}
	s.job = j
	sc.wake(s)
}

func (sc *Scheduler) holds(s *shard, entry *state.Shard) bool {
	return sc.member != 0 && entry.Owner == sc.member && entry.Fence == s.fence
}

func (sc *Scheduler) drop(s *shard) {
	if !s.released() {
		sc.held--
	}
	s.dropped = true
	sc.slots.giveBack(s)
	delete(sc.shards, s.key)
}

// Step does what is due, and returns what the caller must carry out before the next call.
func (sc *Scheduler) Step(now clock.Now) Output {
	sc.now = now
	if sc.conditions.ClockTrusted {
		sc.timers.Expire(now.Wall, func(at int64, s *shard) {
			if s.alarm == at {
				s.alarm = 0
				sc.wake(s)
			}
		})
	}
	for range stepBudget {
		if s := sc.slots.admit(); s != nil {
			sc.advance(s)
		} else if s := sc.ready.pop(); s != nil {
			s.ready = false
			sc.advance(s)
		} else {
			break
		}
	}
	out := sc.out
	sc.out = Output{Start: out.Start[:0]}
	return out
}

// Adapt takes the conditions as of now. It must come before each Step and Finished.
func (sc *Scheduler) Adapt(conditions Conditions, now clock.Now) {
	before := sc.conditions
	if conditions == before {
		return
	}
	sc.now, sc.conditions = now, conditions
	if before.Leased && !conditions.Leased {
		sc.stopExclusive()
	}
	recovered := (conditions.Leased && !before.Leased) || (conditions.ClockTrusted && !before.ClockTrusted)
	sc.eachShard(func(s *shard) {
		if recovered {
			// Whatever fell due in the meantime is for the misfire policy to judge.
			s.chosen, s.busy = 0, sc.now.Wall-handoverGrace
		}
		sc.wake(s)
	})
}

// eachShard goes by the state rather than by the map of shards, to keep the order repeatable.
func (sc *Scheduler) eachShard(visit func(*shard)) {
	if len(sc.shards) == 0 {
		return
	}
	for _, j := range sc.state.Jobs {
		for index := range j.Shards {
			if j.Shards[index].Owner == sc.member {
				visit(sc.shards[shardKey{j.ID, index}])
			}
		}
	}
}

func (sc *Scheduler) wake(s *shard) {
	if !s.ready {
		s.ready = true
		sc.ready.push(s)
	}
}

func (sc *Scheduler) wakeAt(s *shard, at int64) {
	if s.alarm == at || at == clock.Never {
		return
	}
	// An alarm that is replaced stays in the queue. Sweep before far-off ones can pile up.
	if sc.timers.Len() > 2*len(sc.shards)+stepBudget {
		sc.timers = timers.Queue[*shard]{}
		sc.eachShard(func(s *shard) {
			if s.alarm != 0 {
				sc.timers.Add(s.alarm, s)
			}
		})
	}
	s.alarm = at
	sc.timers.Add(at, s)
}

// NextStep is the wall time at which Step has work again, unless something happens sooner.
func (sc *Scheduler) NextStep() int64 {
	if sc.ready.len() > 0 || sc.slots.admissible() || len(sc.out.Saved)+len(sc.out.Stop) > 0 {
		return sc.now.Wall
	}
	if !sc.conditions.ClockTrusted {
		return clock.Never
	}
	return sc.timers.Next()
}

// Abort stops every run, for an agent that can wait no longer. They fail over.
func (sc *Scheduler) Abort() {
	for _, handle := range slices.Sorted(maps.Keys(sc.running)) {
		sc.stop(sc.running[handle], job.ErrShutdown)
	}
}

func (sc *Scheduler) stopExclusive() {
	for _, handle := range slices.Sorted(maps.Keys(sc.running)) {
		if a := sc.running[handle]; a.exclusive {
			sc.stop(a, job.ErrLeaseLost)
		}
	}
}

// Running counts the attempts in progress.
func (sc *Scheduler) Running() int { return len(sc.running) }

// Empty reports whether nothing runs, every shard is released, and all of that is stored.
func (sc *Scheduler) Empty() bool { return len(sc.running) == 0 && sc.held == 0 && sc.outbox.empty() }
