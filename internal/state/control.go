package state

import (
	"cmp"
	"slices"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
)

//msgp:clearomitted

// AllShards stands for the whole job where a shard is expected.
const AllShards = -1

// Control is what operators and the leader have asked of a job, apart from its definition.
type Control struct {
	// Pauses is sorted by shard.
	Pauses  []Pause  `msg:",omitempty"`
	Cancels []Cancel `msg:",omitempty"`

	// Orders holds the fires that the leader has handed out or will, oldest first.
	Orders    []Order `msg:",omitempty"`
	LastOrder uint64  `msg:",omitempty"`
	// Outcome and Ended describe the order that ended last.
	Outcome runs.Outcome `msg:",omitempty"`
	Ended   int64        `msg:",omitempty"`
	// Unmended holds the parameters of ended orders that may yet be rerun. It is never changed in place.
	Unmended []Order `msg:",omitempty"`
	// Cursor is the last scheduled fire that a linked job has dealt with.
	Cursor int64 `msg:",omitempty"`
	// Arrivals holds upstream results that wait for the job's other upstreams.
	Arrivals []Arrival `msg:",omitempty"`

	// Closing says that the generation is ending: it finishes the fires up to Cut and starts no
	// later one. Vacate follows, and takes its shards away. A Dropped generation was deleted.
	Closing bool  `msg:",omitempty"`
	Cut     int64 `msg:",omitempty"`
	Vacate  bool  `msg:",omitempty"`
	Dropped bool  `msg:",omitempty"`
}

// noControl is shared by the many jobs of which nothing has been asked.
var noControl = &Control{}

// Pause keeps a shard from the scheduled fires up to Until, which is clock.Never until it resumes.
type Pause struct {
	Shard int
	Until int64
}

// Cancel ends the runs of one fire or, without one, of all that were due when it was made.
type Cancel struct {
	Fire *runs.Fire
	// Shards is sorted; empty means all, with `before` and `after`.
	Shards    []int
	Time      int64
	LastOrder uint64
	Author    string
}

// Order is a fire that the leader hands out: a trigger, a backfill or a workflow's.
type Order struct {
	ID   uint64
	Time int64
	// Origin is the revision of the trigger that the order stems from, or 0 if it was scheduled.
	Origin uint64  `msg:",omitempty"`
	Param  *string `msg:",omitempty"`
	// Shards is sorted; empty means all.
	Shards []int `msg:",omitempty"`
	// Skip gives the reason why the order will not run.
	Skip string `msg:",omitempty"`

	// Open says that the shards of Step may run it. Upshot is how the steps before went.
	Open   bool         `msg:",omitempty"`
	Step   runs.Step    `msg:",omitempty"`
	Upshot runs.Outcome `msg:",omitempty"`
}

// Arrival is the end of one fire of an upstream job.
type Arrival struct {
	From    string
	Time    int64
	Origin  uint64
	Outcome runs.Outcome
}

// Fire names the order's fire.
func (o *Order) Fire() runs.Fire { return runs.Fire{Time: o.Time, Order: o.ID} }

// Covers reports whether the order includes that shard of that step.
func (o *Order) Covers(step runs.Step, shard int) bool {
	return step != runs.Main || covers(o.Shards, shard)
}

func covers(shards []int, shard int) bool {
	_, found := slices.BinarySearch(shards, shard)
	return found || len(shards) == 0
}

// Param returns the parameter of an order that is waiting, open or unmended, or else nil.
func (c *Control) Param(id uint64) *string {
	if order := c.Order(id); order != nil {
		return order.Param
	}
	if i := slices.IndexFunc(c.Unmended, func(o Order) bool { return o.ID == id }); i >= 0 {
		return c.Unmended[i].Param
	}
	return nil
}

// Order returns the order with that ID, or nil once it has ended.
func (c *Control) Order(id uint64) *Order {
	i, found := slices.BinarySearchFunc(c.Orders, id, func(o Order, id uint64) int { return cmp.Compare(o.ID, id) })
	if !found {
		return nil
	}
	return &c.Orders[i]
}

// NextOrder returns the first open order after the given one that a shard has to run, or nil.
func (c *Control) NextOrder(after uint64, step runs.Step, shard int) *Order {
	for i := range c.Orders {
		order := &c.Orders[i]
		if !order.Open {
			break
		}
		if order.ID > after && order.Step == step && order.Covers(step, shard) {
			return order
		}
	}
	return nil
}

// Paused reports whether the shard, or the whole job, is paused now.
func (c *Control) Paused(shard int) bool { return c.PausedUntil(shard) == clock.Never }

// PausedUntil is the time up to which the shard's scheduled fires fall in a pause.
func (c *Control) PausedUntil(shard int) (until int64) {
	if len(c.Pauses) == 0 {
		return 0
	}
	for _, key := range [...]int{AllShards, shard} {
		if i, found := c.findPause(key); found {
			until = max(until, c.Pauses[i].Until)
		}
	}
	return until
}

// SetPause pauses a shard, or the whole job, until the given time.
func (c *Control) SetPause(shard int, until int64) {
	i, found := c.findPause(shard)
	if !found {
		c.Pauses = slices.Insert(c.Pauses, i, Pause{Shard: shard})
	}
	c.Pauses[i].Until = until
}

func (c *Control) findPause(shard int) (int, bool) {
	return slices.BinarySearchFunc(c.Pauses, shard, func(p Pause, shard int) int { return cmp.Compare(p.Shard, shard) })
}

// Cancelled returns the cancel that ends the given run, or nil.
func (c *Control) Cancelled(fire runs.Fire, step runs.Step, shard int) *Cancel {
	for i := range c.Cancels {
		cancel := &c.Cancels[i]
		if cancel.hits(fire) && (len(cancel.Shards) == 0 || step == runs.Main && covers(cancel.Shards, shard)) {
			return cancel
		}
	}
	return nil
}

func (c *Cancel) hits(fire runs.Fire) bool {
	switch {
	case c.Fire != nil:
		return fire.Time == c.Fire.Time && (fire.Order == c.Fire.Order || c.Fire.Order == 0 && fire.Order <= c.LastOrder)
	case fire.Order != 0:
		return fire.Order <= c.LastOrder
	default:
		return fire.Time <= c.Time
	}
}

// StillCancels reports whether the cancel hits a fire that has not ended.
func (j *Job) StillCancels(c *Cancel) bool {
	return slices.ContainsFunc(j.Control.Orders, func(o Order) bool { return c.hits(o.Fire()) }) ||
		slices.ContainsFunc(j.Shards, func(s Shard) bool {
			next := s.Progress.Next
			return next.Time != 0 && (c.hits(next) || (c.Fire != nil && c.Fire.Order == 0 && next.Time < c.Fire.Time))
		})
}

// Reason says in a run's record who cancelled it.
func (c *Cancel) Reason() string { return "cancelled by " + c.Author }

// Clone returns a copy that may be changed.
func (c *Control) Clone() *Control {
	clone := *c
	clone.Pauses, clone.Cancels = slices.Clone(c.Pauses), slices.Clone(c.Cancels)
	clone.Orders, clone.Arrivals = slices.Clone(c.Orders), slices.Clone(c.Arrivals)
	return &clone
}
