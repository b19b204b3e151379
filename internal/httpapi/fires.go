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
	status.Reason = whyBlocked(v, j.Spec())
	if !v.Quorum {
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
		outcome = worse(outcome, record.Outcome)
		if record.Step == runs.Main {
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
	if len(records) == 0 {
		return notFound("the history has no run of fire %s of %s", status.ID, status.Job)
	}
	status.Outcome, status.Total = outcome.String(), status.Ended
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
