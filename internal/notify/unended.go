package notify

import (
	"context"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/wait"
)

const (
	// strandedAfter leaves a job's only agent the time to restart.
	strandedAfter = time.Minute
	strandedEvery = 10 * time.Second
	// strandedBatch is the size past which a report takes no more jobs.
	strandedBatch = 10_000
)

// reportOverlong tells the cluster of this agent's overlong runs, which no other agent knows of.
func (n *Notifier) reportOverlong(ctx context.Context) {
	for since := int64(0); wait.For(ctx, pollEvery); {
		now := time.Now().UnixMilli()
		if n.report(ctx, n.Cluster.Overlong(since, now)) {
			since = now
		}
	}
}

// reportStranded, while the agent leads, tells the cluster of the fires that no agent can run.
func (n *Notifier) reportStranded(ctx context.Context) {
	var reported map[string]runs.Fire
	for wait.For(ctx, strandedEvery) {
		var news []runs.Record
		now, stranded := time.Now().UnixMilli(), map[string]runs.Fire{}
		n.Cluster.Lead(func(st *state.State) {
			for _, j := range st.Jobs {
				records := st.Stranded(j, now-strandedAfter.Milliseconds(), now)
				if len(records) == 0 {
					continue
				}
				if fire := records[0].Fire; reported[j.Name] == fire {
					stranded[j.Name] = fire
				} else if len(news) < strandedBatch {
					stranded[j.Name], news = fire, append(news, records...)
				}
			}
		})
		if n.report(ctx, news) {
			reported = stranded
		}
	}
}

func (n *Notifier) report(ctx context.Context, unended []runs.Record) (stored bool) {
	return len(unended) == 0 || n.Cluster.Store(ctx, &state.AlertNews{Unended: unended}) == nil
}
