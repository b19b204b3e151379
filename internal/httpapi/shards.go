package httpapi

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/scheduler"
	"github.com/shoaljob/shoal/internal/state"
)

var shardStates = []string{
	api.ShardIdle, api.ShardRunning, api.ShardRetrying, api.ShardWaiting, api.ShardMoving, api.ShardUnowned, api.ShardPaused, api.ShardFailed,
}

// survey is a copy of one job, with what its owners say that they are doing.
type survey struct {
	state.Job
	now     int64
	names   map[uint64]string
	blocked string
	// active lists the runs that are in progress or due, and byShard the newest of each of the job's own shards.
	active  []scheduler.Activity
	byShard map[int]*scheduler.Activity
	// answered holds the owners that could be asked.
	answered map[string][]scheduler.Activity
}

// survey also finds a job that has been deleted but still has runs.
func (s *Server) survey(ctx context.Context, name string) (*survey, error) {
	sv := &survey{now: time.Now().UnixMilli(), names: map[uint64]string{}, byShard: map[int]*scheduler.Activity{}}
	err := s.read(func(v View) error {
		j := v.Job(name)
		if j == nil {
			return noSuchJob(name)
		}
		sv.Job, sv.blocked = *j, whyBlocked(v, j.Spec())
		sv.Shards, sv.Tallies = slices.Clone(j.Shards), nil
		for _, m := range v.Members {
			sv.names[m.ID] = m.Name
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	owners := map[string]bool{}
	for i := range sv.Shards {
		owners[sv.names[sv.Shards[i].Owner]] = true
	}
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	sv.answered, _ = askAll(s.reachable(slices.Collect(maps.Keys(owners))), func(owner string) (list []scheduler.Activity, err error) {
		if owner == s.Name {
			return s.Agent.Activity(name), nil
		}
		err = s.ask(ctx, owner, http.MethodGet, "/local/activity/"+url.PathEscape(name), nil, &list)
		return list, err
	})
	sv.active = slices.Concat(slices.Collect(maps.Values(sv.answered))...)
	for i := range sv.active {
		if a := &sv.active[i]; a.Step == runs.Main && (a.Started != 0 || sv.byShard[a.Shard] == nil) {
			sv.byShard[a.Shard] = a
		}
	}
	return sv, nil
}

func (s *Server) surveyLive(c *call) (*survey, error) {
	sv, err := s.survey(c.Context(), c.name())
	if err == nil && sv.Latest == nil {
		return nil, noSuchJob(c.name())
	}
	return sv, err
}

func (s *Server) localActivity(c *call) (any, error) { return s.Agent.Activity(c.name()), nil }

func (sv *survey) owner(shard int) string { return sv.names[sv.Shards[shard].Owner] }

// judge says what state a shard is in, and why it waits.
func (sv *survey) judge(i int) (shardState, reason string) {
	shard, active := &sv.Shards[i], sv.byShard[i]
	p := &shard.Progress
	_, answered := sv.answered[sv.owner(i)]
	switch target := sv.names[shard.Target]; {
	case shard.Owner == 0 && sv.blocked != "":
		return api.ShardUnowned, sv.blocked
	case shard.Owner == 0:
		return api.ShardUnowned, "waiting for an agent with a free slot"
	case !answered:
		return api.ShardWaiting, sv.owner(i) + " does not answer; the shard moves if its lease runs out"
	case active != nil && active.Started != 0 && shard.Marked() && target != "":
		return api.ShardRunning, "moves to " + target + " after this run"
	case active != nil && active.Started != 0:
		return api.ShardRunning, ""
	case shard.Marked() || sv.Control.Closing:
		return api.ShardMoving, ""
	case active != nil:
		return api.ShardWaiting, active.Waits
	case p.Past != nil && p.Due > sv.now:
		return api.ShardRetrying, fmt.Sprintf("attempt %d is due at %s, after: %s", p.Attempt(), stamp(p.Due), p.Past.Latest().Reason)
	case sv.Control.Paused(i):
		return api.ShardPaused, ""
	}
	if reason := sv.workflowWait(i); reason != "" {
		return api.ShardWaiting, reason
	}
	if failed(p.Last) {
		return api.ShardFailed, ""
	}
	return api.ShardIdle, ""
}

func (sv *survey) workflowWait(shard int) string {
	if orders := sv.Control.Orders; len(orders) > 0 && orders[0].Open && orders[0].Step == runs.Before && orders[0].Covers(runs.Main, shard) {
		return "`before` has not ended"
	}
	if len(sv.Control.Arrivals) == 0 {
		return ""
	}
	pending := slices.DeleteFunc(slices.Clone(sv.Upstreams()), func(name string) bool {
		return slices.ContainsFunc(sv.Control.Arrivals, func(a state.Arrival) bool { return a.From == name })
	})
	if len(pending) == 0 {
		return ""
	}
	return "upstream has not ended: " + some(pending)
}

func (sv *survey) describe(i int) api.Shard {
	p := &sv.Shards[i].Progress
	shard := api.Shard{Shard: i, Owner: sv.owner(i), Paused: sv.Control.Paused(i), Fence: sv.Shards[i].Fence, Checkpoint: p.Checkpoint}
	shard.State, shard.Reason = sv.judge(i)
	if params := sv.Spec().ShardParams; len(params) > 0 {
		shard.Param = params[i]
	}
	if a := sv.byShard[i]; a != nil {
		current := runs.Record{
			Job: sv.Name, Shard: i, Fire: a.Fire, Recovered: a.Recovered,
			Number: a.Attempt, Node: a.Node, Started: a.Started, ExitCode: -1,
		}
		if p.Past != nil && p.Next == a.Fire {
			current.Earlier = p.Past.Attempts
		}
		shard.Current = new(runOf(&current))
	} else if p.Past != nil { // between two attempts
		shard.Current = new(runOf(&runs.Record{
			Job: sv.Name, Shard: i, Fire: p.Next, Earlier: p.Past.Attempts, Number: p.Attempt(), ExitCode: -1,
		}))
	}
	if p.Last != runs.None {
		shard.Last = new(runOf(&runs.Record{
			Job: sv.Name, Shard: i, Fire: runs.Fire{Time: p.LastFire}, Outcome: p.Last, ExitCode: -1,
		}))
	}
	switch {
	case shard.Paused:
	case p.Next.Order == 0 && p.Next.Time > sv.now:
		shard.NextFire = timeOf(p.Next.Time)
	case sv.Spec().Delay == 0:
		shard.NextFire = timeOf(sv.Latest.Next(sv.now))
	}
	return shard
}

func (s *Server) shards(c *call) (any, error) {
	const defaultPage = 100
	states, node, page := c.choices("state", shardStates), c.query.Get("node"), c.window(defaultPage)
	if c.badQuery != nil {
		return nil, c.badQuery
	}
	sv, err := s.surveyLive(c)
	if err != nil {
		return nil, err
	}
	list := api.ShardList{Name: sv.Name, Shards: []api.Shard{}, States: map[string]int{}}
	for i := range sv.Spec().Shards {
		shardState, _ := sv.judge(i)
		list.States[shardState]++
		if !states.pass(shardState) || node != "" && node != sv.owner(i) {
			continue
		}
		if page.holds(list.Total) {
			list.Shards = append(list.Shards, sv.describe(i))
		}
		list.Total++
	}
	return list, s.fillLastRuns(sv, list.Shards)
}

// fillLastRuns adds to each shard's last outcome what the history knows of that run.
func (s *Server) fillLastRuns(sv *survey, shards []api.Shard) error {
	// Most shards last ran the same fire, so a few searches find them all.
	const maxSearches = 4
	byFire := map[int64]map[int]*api.Run{}
	for _, shard := range shards {
		if shard.Last == nil {
			continue
		}
		fire := shard.Last.FireTime.UnixMilli()
		if byFire[fire] == nil {
			byFire[fire] = map[int]*api.Run{}
		}
		byFire[fire][shard.Shard] = shard.Last
	}
	fires := slices.Sorted(maps.Keys(byFire))
	for _, fire := range fires[max(0, len(fires)-maxSearches):] {
		wanted := byFire[fire]
		filter := history.Filter{Job: sv.Name, FireTime: fire, Step: new(runs.Main), Outcomes: ranOutcomes}
		for record, err := range s.records(filter, len(wanted)) {
			if err != nil {
				return err
			}
			if last := wanted[record.Shard]; last != nil {
				*last = runOf(record)
				last.Output = ""
			}
			delete(wanted, record.Shard)
			if len(wanted) == 0 {
				break
			}
		}
	}
	return nil
}

func (s *Server) grid(c *call) (any, error) {
	sv, err := s.surveyLive(c)
	if err != nil {
		return nil, err
	}
	width := sv.Spec().Shards
	grid := api.Grid{
		Nodes: append([]string{""}, slices.Sorted(maps.Values(sv.names))...), States: shardStates,
		Owner: make([]int, width), State: make([]int, width),
	}
	for i := range width {
		shardState, _ := sv.judge(i)
		grid.Owner[i], _ = slices.BinarySearch(grid.Nodes, sv.owner(i))
		grid.State[i] = slices.Index(shardStates, shardState)
	}
	return grid, nil
}
