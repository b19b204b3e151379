package leader

import (
	"cmp"
	"slices"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

// maxOpenOrders bounds the orders that the shards of an unlinked job work through at their own
// pace. A linked job takes one at a time.
const maxOpenOrders = 16

// driveJobs takes each stirred job as far as it can go. The end of one job's fire stirs those
// downstream, so a workflow's next step opens in the same revision.
func (d *draft) driveJobs() {
	var driven []*state.Job
	for len(d.stirred) > 0 && !d.full() {
		for _, name := range d.stirred.drain() {
			if d.full() {
				d.stirred.add(name)
			} else if j := d.state.Job(name); j != nil {
				d.advanceOrders(j)
				d.followUpstreams(j)
				d.followSchedule(j)
				d.openOrders(j)
				driven = append(driven, j)
			}
		}
	}
	slices.SortFunc(driven, func(a, b *state.Job) int { return cmp.Compare(a.Name, b.Name) })
	for _, j := range slices.Compact(driven) {
		d.grantClaims(j)
		if d.full() && d.turnsOver(j) {
			d.stirred.add(j.Name)
		} else {
			d.turnOver(j)
		}
	}
}

func (d *draft) addOrder(j *state.Job, order state.Order) runs.Fire {
	control := d.edit(j)
	control.LastOrder++
	order.ID = control.LastOrder
	control.Orders = append(control.Orders, order)
	return order.Fire()
}

func (d *draft) openOrders(j *state.Job) {
	limit := maxOpenOrders
	if j.Linked {
		limit = 1
	}
	for !d.turnsOver(j) {
		orders := d.control(j).Orders
		i := slices.IndexFunc(orders, func(o state.Order) bool { return !o.Open })
		if i < 0 || i >= limit {
			return
		}
		order := &d.edit(j).Orders[i]
		order.Open = true
		switch {
		case order.Skip != "":
			d.skipSteps(j, order, order.Skip, runs.Before, runs.Main)
			d.finishShards(j, order, runs.Skipped, order.Skip)
		case j.Spec().Before != nil:
			order.Step = runs.Before
		case orderWidth(j, order) == 0: // the shards that it named are gone
			d.finishShards(j, order, runs.Skipped, "the job was resharded")
		}
	}
}

// advanceOrders moves on each open order whose current step has ended on all of its shards.
func (d *draft) advanceOrders(j *state.Job) {
	for _, tally := range j.Tallies {
		current := d.control(j).Order(tally.Order)
		if current == nil || current.Step != tally.Step || tally.Ended < orderWidth(j, current) {
			continue
		}
		order := d.edit(j).Order(tally.Order)
		switch {
		case order.Step == runs.Before && tally.Outcome == runs.Succeeded:
			if order.Step = runs.Main; orderWidth(j, order) == 0 {
				d.finishShards(j, order, runs.Skipped, "the job was resharded")
			}
		case order.Step == runs.Before:
			d.skipSteps(j, order, "`before` did not succeed", runs.Main)
			d.finishShards(j, order, tally.Outcome, "`before` did not succeed")
		case order.Step == runs.Main:
			d.finishShards(j, order, tally.Outcome, "not every shard succeeded")
		case order.Upshot == runs.Succeeded:
			d.endOrder(j, order, tally.Outcome)
		default:
			d.endOrder(j, order, order.Upshot)
		}
	}
}

// orderWidth counts the runs of the order's current step.
func orderWidth(j *state.Job, order *state.Order) int {
	switch shards := j.Spec().Shards; {
	case order.Step != runs.Main:
		return 1
	case len(order.Shards) == 0:
		return shards
	default:
		within, _ := slices.BinarySearch(order.Shards, shards)
		return within
	}
}

// finishShards goes on to `after`, or ends the order, once the job's own shards are done with it.
func (d *draft) finishShards(j *state.Job, order *state.Order, outcome runs.Outcome, reason string) {
	after := j.Spec().After
	if after != nil && (outcome == runs.Succeeded || (after.Always && order.Skip != pausedReason)) {
		order.Step, order.Upshot = runs.After, outcome
		return
	}
	d.skipSteps(j, order, reason, runs.After)
	d.endOrder(j, order, outcome)
}

// skipSteps records as skipped the order's runs in those steps that have no record yet.
func (d *draft) skipSteps(j *state.Job, order *state.Order, reason string, steps ...runs.Step) {
	for index := range j.Shards {
		step, shard := j.Step(index)
		p := &j.Shards[index].Progress
		begun := p.Past != nil && p.Next == order.Fire()
		if slices.Contains(steps, step) && order.Covers(step, shard) && p.Order < order.ID && !begun {
			d.record(j, index, state.SkipRecord(order.Fire(), reason, d.now))
		}
	}
}

func (d *draft) endOrder(j *state.Job, order *state.Order, outcome runs.Outcome) {
	ended := *order
	if outcome == runs.Succeeded && len(ended.Shards) > 0 && !shardsSucceeded(j) {
		outcome = runs.Failed // a trigger of some shards does not make up for the others
	}
	control := d.edit(j)
	control.Orders = slices.DeleteFunc(control.Orders, func(o state.Order) bool { return o.ID == ended.ID })
	control.Outcome, control.Ended = outcome, d.now
	if ended.Param != nil || len(control.Unmended) > 0 {
		control.Unmended = unmended(j, append(slices.Clone(control.Unmended), state.Order{ID: ended.ID, Param: ended.Param}))
	}
	if j.Linked {
		if j.Active().Delayed(ended.Time) && ended.Origin == 0 {
			control.Cursor = max(control.Cursor, d.now)
		}
		d.passDown(j, state.Arrival{From: j.Name, Time: ended.Time, Origin: ended.Origin, Outcome: outcome})
	}
}

// unmended keeps the orders whose parameter is that of some shard's last, unsuccessful run: the
// latest of them, as far as they leave room for new orders.
func unmended(j *state.Job, orders []state.Order) (kept []state.Order) {
	needed := map[uint64]bool{}
	for i := range j.Shards {
		if p := &j.Shards[i].Progress; p.Last != runs.Succeeded {
			needed[p.LastParam] = true
		}
	}
	room := state.MaxControlBytes / 8
	for _, order := range slices.Backward(orders) {
		if size := order.Msgsize(); needed[order.ID] && size <= room {
			kept, room = append(kept, order), room-size
		}
	}
	slices.Reverse(kept)
	return kept
}

func shardsSucceeded(j *state.Job) bool {
	return !slices.ContainsFunc(j.Shards[:j.Spec().Shards], func(s state.Shard) bool { return s.Progress.Last != runs.Succeeded })
}

// grantClaims fills the job's free max_parallel places, oldest fire first.
func (d *draft) grantClaims(j *state.Job) {
	places := j.Spec().MaxParallel
	if places == 0 {
		return
	}
	var waiting []int
	for index := range j.Shards {
		switch shard := &j.Shards[index]; shard.Progress.Claim {
		case 0:
		case shard.Permit:
			places--
		default:
			waiting = append(waiting, index)
		}
	}
	if places <= 0 {
		return
	}
	slices.SortStableFunc(waiting, func(a, b int) int {
		return cmp.Compare(j.Shards[a].Progress.Next.Time, j.Shards[b].Progress.Next.Time)
	})
	for _, index := range waiting[:min(places, len(waiting))] {
		d.change.Permit = append(d.change.Permit, state.Permit{Job: j.ID, Index: index, Claim: j.Shards[index].Progress.Claim})
	}
}
