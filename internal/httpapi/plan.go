package httpapi

import (
	"fmt"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/leader"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/sharding"
)

const maxMoves = 100

// plan rehearses an apply with the leader's own code, on a copy of the state.
func (s *Server) plan(c *call) (any, error) {
	sub, err := s.receiveValid(c)
	if err != nil {
		return nil, err
	}
	var v View
	if err := s.read(func(live View) error { v.State = live.Clone(); return nil }); err != nil {
		return nil, err
	}
	effects, pruned, refusal := leader.Review(v.State, &sub.ApplyJobs)
	if refusal != nil {
		return nil, refused(refusal)
	}
	touched := sub.touched(v)
	plan := api.Plan{Check: sub.checkCode(touched), Changes: make([]api.PlannedChange, len(effects))}
	planner, owners := leader.NewPlanner(v.State, s.Strategies), map[int][]int{}
	for i, effect := range effects {
		spec, change := &sub.Specs[i].Spec, &plan.Changes[i]
		change.Change = api.Change{Name: spec.Name, Action: actions[effect], Version: versionOf(touched[spec.Name])}
		if effect == state.Unchanged {
			continue
		}
		preview, err := api.PreviewOf(spec, time.Now(), previewFires)
		if err != nil {
			return nil, err
		}
		change.Timezone, change.Fires = preview.Timezone, preview.Fires
		change.Diff, change.Warnings = diff(hclOf(touched[spec.Name]), string(job.Format(*spec))), warnings(v, spec, preview)
		owners[i] = planner.Add(spec, shardsOf(v, spec.Name))[:spec.Shards]
	}
	planner.Plan()
	for i, planned := range owners {
		noteMoves(v, &plan.Changes[i], planned)
	}
	for _, name := range pruned {
		plan.Changes = append(plan.Changes, api.PlannedChange{
			Name: name, Action: api.Delete, Version: touched[name].Version, Diff: diff(hclOf(touched[name]), ""),
		})
	}
	return plan, nil
}

func shardsOf(v View, name string) []state.Shard {
	if j := v.LiveJob(name); j != nil {
		return j.Shards
	}
	return nil
}

func noteMoves(v View, change *api.PlannedChange, planned []int) {
	j := v.LiveJob(change.Name)
	for shard, agent := range planned {
		move := api.Move{Shard: shard}
		if j != nil && shard < j.Spec().Shards {
			move.From = nameOf(v, j.Shards[shard].Target)
		}
		if agent != sharding.None {
			move.To = v.Members[agent].Name
		}
		if move.From == move.To {
			continue
		}
		if change.Moved++; change.Moved <= maxMoves {
			change.Moves = append(change.Moves, move)
		}
	}
}

func warnings(v View, spec *job.Spec, preview api.Preview) (list []string) {
	if reason := whyBlocked(v, spec); reason != "" {
		list = append(list, reason)
	}
	if spec.Scheduled() && len(preview.Fires) == 0 {
		list = append(list, "all of its fires are in the past")
	}
	j := v.LiveJob(spec.Name)
	if j == nil {
		return list
	}
	if j.Control.Paused(state.AllShards) {
		list = append(list, "the job is paused, and stays so")
	}
	if was := j.Spec().Shards; was != spec.Shards {
		list = append(list, fmt.Sprintf("going from %d to %d shards waits for every run in hand, and drops the checkpoints", was, spec.Shards))
	}
	return list
}
