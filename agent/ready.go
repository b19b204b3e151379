package agent

import (
	"context"
	"fmt"

	"github.com/shoaljob/shoal/internal/engine"
	"github.com/shoaljob/shoal/internal/wait"
)

// Ready waits until the agent can take runs and the cluster has the Jobs that it was started with.
// If the cluster refuses those, it returns the reason, and the agent goes on without them.
func (a *Agent) Ready(ctx context.Context) error {
	for {
		obstacle, refusal := a.readiness()
		switch {
		case a.stop.begun():
			return engine.ErrStopped
		case refusal != nil || obstacle == "":
			return refusal
		case !wait.For(ctx, drainPoll):
			return fmt.Errorf("%s: %w", obstacle, context.Cause(ctx))
		}
	}
}

func (a *Agent) readiness() (obstacle string, refusal error) {
	answer := a.seeded.Load()
	if answer != nil && answer.refusal != nil {
		return "", answer.refusal
	}
	if obstacle = (backend{a}).Vitals().Unready; obstacle == "" && answer == nil {
		obstacle = "this agent's jobs are not applied yet"
	}
	return obstacle, nil
}
