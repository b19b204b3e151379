package httpapi

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

func (s *Server) trigger(c *call) (any, error) {
	var request api.TriggerRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	trigger := state.TriggerJob{Job: c.name(), Shards: slices.Sorted(slices.Values(request.Shards)), Param: request.Param}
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
		_, named := slices.BinarySearch(trigger.Shards, i)
		if !failed(p.Last) || p.LastFire < latest || len(trigger.Shards) > 0 && !named {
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
		spec.Param = *trigger.Param
		if err := spec.Validate(); err != nil {
			return nil, invalid("%v", err)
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
