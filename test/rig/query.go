package rig

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
)

// askLimit keeps one request to a frozen agent from using up all Patience.
const askLimit = 15 * time.Second

// Client is a client of the agent's latest process.
func (a *Agent) Client() *api.Client { return a.client }

// Ask makes one request, as in a.Ask((*api.Client).Status).
func (a *Agent) Ask[V any](request func(*api.Client, context.Context) (V, error)) (V, error) {
	ctx, cancel := context.WithTimeout(a.t.Context(), askLimit)
	defer cancel()
	answer, err := request(a.client, ctx)
	if err != nil {
		err = fmt.Errorf("%s: %w", a.Name, err)
	}
	return answer, err
}

// Await repeats a request until check accepts the answer, and returns that.
func (a *Agent) Await[V any](request func(*api.Client, context.Context) (V, error), check func(V) error) (answer V) {
	a.t.Helper()
	Eventually(a.t, func() (err error) {
		if answer, err = a.Ask(request); err != nil || check == nil {
			return err
		}
		return check(answer)
	})
	return answer
}

// Apply applies the text of a job file, and returns once that is acknowledged.
func (a *Agent) Apply(hcl string) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), Patience)
	defer cancel()
	_, err := a.client.Apply(ctx, api.ApplyRequest{Files: []api.File{{Name: "jobs.hcl", HCL: hcl}}})
	Check(a.t, err)
}

// Status waits for the agent's status.
func (a *Agent) Status() *api.Status {
	a.t.Helper()
	return a.Await((*api.Client).Status, nil)
}

// Shards is the request for all of a job's shards.
func Shards(job string) func(*api.Client, context.Context) ([]api.Shard, error) {
	return func(c *api.Client, ctx context.Context) ([]api.Shard, error) {
		list, err := c.Shards(ctx, job, api.ShardQuery{Limit: api.MaxPage})
		if err != nil {
			return nil, err
		}
		return list.Shards, nil
	}
}

// History is the request for all records of a job, newest first.
func History(job string) func(*api.Client, context.Context) ([]api.Run, error) {
	return func(c *api.Client, ctx context.Context) (runs []api.Run, err error) {
		query := api.HistoryQuery{Job: job, Limit: api.MaxHistoryPage}
		for {
			page, err := c.History(ctx, query)
			if err != nil {
				return nil, err
			}
			if runs, query.Cursor = append(runs, page.Runs...), page.Next; page.Next == "" {
				return runs, nil
			}
		}
	}
}

func (a *Agent) settled(running []*Agent) error {
	status, err := a.Ask((*api.Client).Status)
	if err != nil {
		return err
	}
	seated := slices.DeleteFunc(slices.Clone(status.Voters), func(name string) bool {
		return !slices.ContainsFunc(running, func(other *Agent) bool { return other.Name == name })
	})
	blocked := slices.ContainsFunc(status.Problems, func(p api.Problem) bool { return p.Severity == api.Critical && p.Job == "" })
	if blocked || status.Alive != len(running) || len(seated) != min(len(running), state.MaxVoters) || status.Leader != seated[0] {
		return fmt.Errorf("%s has not settled: %+v", a.Name, *status)
	}
	// A seat under its name may be that of a data directory that it no longer has.
	info, err := a.Ask((*api.Client).Info)
	if err == nil && slices.Contains(seated, a.Name) && (*info)["cluster"]["voter"] != "true" {
		err = fmt.Errorf("%s has not taken its seat", a.Name)
	}
	return err
}
