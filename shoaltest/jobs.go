package shoaltest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
)

// Apply creates or updates jobs. For those in files, see [job.Load] and [job.Parse].
func (c *Cluster) Apply(jobs ...job.Spec) {
	c.t.Helper()
	c.ask(func(ctx context.Context, client *api.Client) (*api.Applied, error) {
		return client.Apply(ctx, api.ApplyRequest{Jobs: jobs})
	})
}

// Trigger fires a job, without waiting for its runs.
func (c *Cluster) Trigger(name string) api.Fire {
	c.t.Helper()
	fire, err := c.Client().Trigger(c.t.Context(), name, api.TriggerRequest{}) // once: a second try might fire twice
	c.check(err)
	return *fire
}

// Wait returns how a fire went, once its runs have ended, and those of the jobs downstream of it.
// It fails the test if the fire's shards have had nowhere to run for a minute.
func (c *Cluster) Wait(fire api.Fire) api.FireStatus {
	c.t.Helper()
	for unhindered := time.Now(); ; {
		status := c.ask(func(ctx context.Context, client *api.Client) (*api.FireStatus, error) {
			return client.Fire(ctx, fire.Job, fire.ID, time.Second)
		})
		switch {
		case status.Done:
			c.waitDownstream(c.job(fire.Job), fire.Time)
			return *status
		case status.Reason == "":
			unhindered = time.Now()
		case time.Since(unhindered) > patience:
			c.t.Fatalf("shoaltest: %s cannot run: %s", fire.Job, status.Reason)
		}
	}
}

// waitDownstream relies on the end of a job's fire and the start of its dependents' being one revision.
func (c *Cluster) waitDownstream(upstream *api.Job, fireTime time.Time) {
	c.t.Helper()
	for _, name := range upstream.Downstreams {
		dependent := c.job(name)
		if i := slices.IndexFunc(dependent.Queue, func(f api.Fire) bool { return f.Time.Equal(fireTime) }); i >= 0 {
			c.Wait(dependent.Queue[i])
		} else {
			c.waitDownstream(dependent, fireTime)
		}
	}
}

func (c *Cluster) job(name string) *api.Job {
	c.t.Helper()
	return c.ask(func(ctx context.Context, client *api.Client) (*api.Job, error) { return client.Job(ctx, name) })
}

// History returns the records of a job's runs that have ended. They are in the order of their
// fires, and within a fire: before, each shard, after.
func (c *Cluster) History(name string) (runs []api.Run) {
	c.t.Helper()
	for query := (api.HistoryQuery{Job: name, Limit: api.MaxHistoryPage}); ; {
		page := c.ask(func(ctx context.Context, client *api.Client) (*api.History, error) { return client.History(ctx, query) })
		runs = append(runs, page.Runs...)
		if query.Cursor = page.Next; query.Cursor == "" {
			break
		}
	}
	steps := []string{"before", api.MainStep, "after"}
	slices.SortFunc(runs, func(a, b api.Run) int {
		return cmp.Or(
			a.FireTime.Compare(b.FireTime), len(a.Fire)-len(b.Fire), strings.Compare(a.Fire, b.Fire),
			slices.Index(steps, a.Step)-slices.Index(steps, b.Step), a.Shard-b.Shard,
		)
	})
	return runs
}

// ask makes a request, and again while the agent cannot answer for the moment, as during a failover.
func (c *Cluster) ask[T any](request func(context.Context, *api.Client) (*T, error)) *T {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	for {
		answer, err := request(ctx, c.Client())
		if api.StatusOf(err) != http.StatusServiceUnavailable {
			c.check(err)
			return answer
		}
		time.Sleep(pollEvery)
	}
}
