package httpapi

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

const (
	maxFireWait = time.Minute
	maxFailures = 100
)

func (s *Server) trigger(c *call) (any, error) {
	var request api.TriggerRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	trigger := state.TriggerJob{Job: c.name(), Shards: request.Shards, Param: request.Param}
	if request.Failed {
		if err := s.readJob(c.name(), func(_ View, j *state.Job) error { return aimAtFailures(j, &trigger) }); err != nil {
			return nil, err
		}
	}
	fires, err := s.order(c, trigger)
	if err != nil {
		return nil, err
	}
	return fires[0], nil
}

// aimAtFailures makes a trigger repeat the latest fire that failed, on the shards where it did.
// It keeps the fire's time and parameter, which tell a job what data to work on.
func aimAtFailures(j *state.Job, trigger *state.TriggerJob) error {
	var latest int64
	var culprits []int
	for i := range j.Shards {
		p := &j.Shards[i].Progress
		if !failed(p.Last) || p.LastFire < latest || len(trigger.Shards) > 0 && !slices.Contains(trigger.Shards, i) {
			continue
		}
		if p.LastFire > latest {
			latest, culprits = p.LastFire, nil
		}
		culprits = append(culprits, i)
	}
	if len(culprits) == 0 {
		return conflict("there is nothing to rerun: no last run of %s failed", j.Name)
	}
	if trigger.Param == nil {
		order := j.Shards[culprits[0]].Progress.LastParam
		if trigger.Param = j.Control.Param(order); trigger.Param == nil && order != 0 {
			return conflict("the failed fire of %s had a param that is no longer kept; give it again", j.Name)
		}
		// Fires of one time may differ in their parameter. The others are left for the next rerun.
		culprits = slices.DeleteFunc(culprits, func(i int) bool {
			other := j.Shards[i].Progress.LastParam
			param := j.Control.Param(other)
			return other != order && (param == nil || order == 0 || *param != *trigger.Param)
		})
	}
	trigger.Times, trigger.Shards = []int64{latest}, nil
	switch step, _ := j.Step(culprits[0]); step {
	case runs.Main:
		trigger.Shards = slices.DeleteFunc(culprits, func(i int) bool { return i >= j.Spec().Shards })
	case runs.After:
		return conflict("only `after` of %s failed, and it does not run alone; trigger one shard, or all", j.Name)
	}
	return nil
}

func (s *Server) order(c *call, trigger state.TriggerJob) ([]api.Fire, error) {
	if trigger.Param != nil {
		def, err := s.definition(trigger.Job)
		if err != nil {
			return nil, err
		}
		spec := def.Spec.Spec
		if spec.Param = *trigger.Param; spec.Validate() != nil {
			return nil, invalid("%v", spec.Validate())
		}
	}
	receipt, err := s.submit(c, state.Request{Trigger: &trigger})
	if err != nil {
		return nil, err
	}
	fires, shards := make([]api.Fire, len(receipt.Fires)), slices.Compact(slices.Sorted(slices.Values(trigger.Shards)))
	for i, fire := range receipt.Fires {
		fires[i] = fireOf(trigger.Job, fire, shards)
	}
	return fires, nil
}

func (s *Server) backfill(c *call) (any, error) {
	var request api.BackfillRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	def, err := s.definition(c.name())
	if err != nil {
		return nil, err
	}
	times, err := firesBetween(&def.Spec, request.From, request.To)
	if err != nil {
		return nil, err
	}
	var list api.FireList
	if !request.DryRun {
		list.Fires, err = s.order(c, state.TriggerJob{Job: c.name(), Shards: request.Shards, Param: request.Param, Times: times})
		return list, err
	}
	for _, fire := range times {
		list.Fires = append(list.Fires, fireOf(c.name(), runs.Fire{Time: fire}, request.Shards))
	}
	return list, nil
}

func firesBetween(spec *state.Spec, from, to time.Time) (times []int64, err error) {
	if now := time.Now(); to.IsZero() || to.After(now) {
		to = now
	}
	first, last := from.UnixMilli(), to.UnixMilli()
	switch {
	case !spec.Scheduled() || spec.Delay > 0:
		return nil, invalid("%s has no fixed schedule to backfill; trigger it, or backfill a job that it depends on", spec.Name)
	case first <= 0:
		return nil, invalid("a backfill needs a time to start from, after 1970")
	case first > last:
		return nil, invalid("a backfill must start before it ends, and in the past")
	}
	for fire := spec.Next(first - 1); fire <= last; fire = spec.Next(fire) {
		if len(times) == state.MaxOrders {
			return nil, invalid("that range has over %d fires, which is the limit; end it before %s", state.MaxOrders, stamp(fire))
		}
		times = append(times, fire)
	}
	if len(times) == 0 {
		return nil, invalid("%s has no fire from %s to %s", spec.Name, stamp(first), stamp(last))
	}
	return times, nil
}

// ended reports whether every run of a fire has its record. So it has if the job is gone.
func ended(j *state.Job, fire runs.Fire) bool {
	switch {
	case j == nil:
		return true
	case fire.Order != 0:
		return fire.Order <= j.Control.LastOrder && j.Control.Order(fire.Order) == nil
	case j.Linked:
		return fire.Time <= j.Control.Cursor
	}
	scheduled := j.Active().Next(fire.Time-1) == fire.Time
	for i := range j.Shards {
		if p := &j.Shards[i].Progress; p.Next == fire || scheduled && p.Settled < fire.Time && !j.Control.Paused(i) {
			return false
		}
	}
	return true
}

func (s *Server) fire(c *call) (any, error) {
	fire, err := parseFire(c.PathValue("fire"))
	patience, badWait := time.ParseDuration(cmp.Or(c.query.Get("wait"), "0s"))
	if badWait != nil || patience > maxFireWait {
		c.reject("wait", "a duration up to 1m")
	}
	if err = cmp.Or(err, c.badQuery); err != nil {
		return nil, err
	}
	status := api.FireStatus{Fire: fireOf(c.name(), fire, nil), Outcomes: map[string]int{}, Failures: []api.Run{}}
	s.await(c.Context(), patience, func(v View) bool { return ended(v.Job(c.name()), fire) })
	var recorded int
	err = s.read(func(v View) error {
		recorded = knownRecords(v.Job(c.name()), fire)
		return describeProgress(v, fire, &status)
	})
	if err == nil {
		err = s.addRecords(fire, &status)
	}
	// A new voter copies the history a moment after the state. Half of a fire must not pass for all of it.
	if err == nil && status.Done && status.Ended < recorded {
		err = unavailable("the history on %s lacks some runs of fire %s; try again", s.Name, status.ID)
	}
	return status, err
}

// knownRecords counts the shards whose progress shows that they have a record of an order.
func knownRecords(j *state.Job, fire runs.Fire) (n int) {
	if j == nil || fire.Order == 0 {
		return 0
	}
	for i := range j.Spec().Shards {
		if p := &j.Shards[i].Progress; p.Order == fire.Order && p.LastFire == fire.Time {
			n++
		}
	}
	return n
}

func describeProgress(v View, fire runs.Fire, status *api.FireStatus) error {
	j := v.Job(status.Job)
	if status.Done = ended(j, fire); status.Done {
		return nil
	}
	order := j.Control.Order(fire.Order)
	if order != nil {
		status.Shards = order.Shards
	} else if fire.Order != 0 {
		return notFound("%s has no fire %s", j.Name, status.ID)
	}
	status.Total = cmp.Or(len(status.Shards), j.Spec().Shards)
	if status.Reason = whyBlocked(v, j.Spec()); !v.Quorum {
		status.Reason = "there is no quorum; see `shoal status`"
	}
	return nil
}

func (s *Server) addRecords(fire runs.Fire, status *api.FireStatus) error {
	records, err := s.recordsOf(status.Job, fire, nil)
	if err != nil {
		return err
	}
	var outcome runs.Outcome
	for _, record := range records {
		status.Outcomes[record.Outcome.String()]++
		if outcome = worse(outcome, record.Outcome); record.Step == runs.Main {
			status.Ended++
		}
	}
	// What failed comes before what was skipped for it.
	slices.SortStableFunc(records, func(a, b *runs.Record) int { return gravity[b.Outcome] - gravity[a.Outcome] })
	for _, record := range records[:min(len(records), maxFailures)] {
		if record.Outcome != runs.Succeeded {
			status.Failures = append(status.Failures, runOf(record))
		}
	}
	if !status.Done {
		return nil
	}
	if status.Outcome, status.Total = outcome.String(), status.Ended; len(records) == 0 {
		return notFound("the history has no run of fire %s of %s", status.ID, status.Job)
	}
	return nil
}

// recordsOf returns the records of one fire, in the order of its steps and shards.
func (s *Server) recordsOf(job string, fire runs.Fire, shard *int) (records []*runs.Record, err error) {
	for record, err := range s.records(history.Filter{Job: job, FireTime: fire.Time, Order: fire.Order, Shard: shard}, history.MaxLimit) {
		if err != nil {
			return nil, fmt.Errorf("cannot read the history: %w", err)
		}
		if record.Fire.Order == fire.Order {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *runs.Record) int { return cmp.Compare(position(a.Step, a.Shard), position(b.Step, b.Shard)) })
	return records, nil
}

// position sorts the runs of a fire as they start.
func position(step runs.Step, shard int) int {
	return [...]int{runs.Before: -1, runs.Main: shard, runs.After: api.MaxPage}[step]
}
