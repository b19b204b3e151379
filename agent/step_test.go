package agent_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/shoaltest"
)

// Messages take no virtual time, so any gap is a wait for gossip or for a timer.
func TestAStepOnANonVoterWaitsForNoTimer(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		times := make(chan time.Time, 2)
		stamp := func(context.Context, *job.Run) error { times <- time.Now(); return nil }
		config := handlers{"first": stamp, "next": stamp}.config()
		cluster := shoaltest.NewCluster(t, 5, config)
		cluster.Add(config) // once the seats are taken
		if voters := must(cluster.Client().Status(t.Context())).Voters; slices.Contains(voters, "agent-6") {
			t.Fatalf("the voters are %v", voters)
		}
		first, next := calling("first", 1), calling("next", 1)
		first.Require, next.Require, next.DependsOn = map[string]string{"node": "agent-2"}, map[string]string{"node": "agent-6"}, []string{"first"}
		cluster.Apply(first, next)
		for fire := range 20 {
			cluster.Trigger("first")
			ended := <-times
			if gap := (<-times).Sub(ended); gap > 10*time.Millisecond {
				t.Errorf("fire %d: the step started after %v", fire, gap)
			}
		}
	})
}
