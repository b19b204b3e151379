package agent_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/test/rig"
)

// BenchmarkStepLatency times the gap from the end of a step's last upstream to the step's start,
// on agents with real sockets and disks. The two upstreams and the step are not on the leader.
func BenchmarkStepLatency(b *testing.B) {
	b.Run("three-agents", func(b *testing.B) { benchmarkStep(b, 3, true) })
	b.Run("on-a-non-voter", func(b *testing.B) { benchmarkStep(b, 6, false) })
}

func benchmarkStep(b *testing.B, agents int, onVoter bool) {
	upstreamEnds, stepStarts := make(chan time.Time, 2), make(chan time.Time, 1)
	stamp := func(times chan time.Time) job.HandlerFunc {
		return func(context.Context, *job.Run) error { times <- time.Now(); return nil }
	}
	config := handlers{"top": succeed, "upstream": stamp(upstreamEnds), "step": stamp(stepStarts)}.config()
	var client *api.Client
	for i := range agents {
		config.Node = fmt.Sprint(i + 1)
		a, itsClient := embed(b, config)
		if i == 0 {
			config.Join, client = []string{a.Addr()}, itsClient
		}
	}
	last := config.Node
	rig.Eventually(b, func() error {
		if voters := must(client.Status(b.Context())).Voters; len(voters) != min(agents, 5) || slices.Contains(voters, last) != onVoter {
			return fmt.Errorf("the voters are %v", voters)
		}
		return nil
	})
	on := func(node, name, handler string, upstreams ...string) job.Spec {
		return job.Spec{Name: name, Require: map[string]string{"node": node}, DependsOn: upstreams, Handler: handler}
	}
	must(client.Apply(b.Context(), api.ApplyRequest{Jobs: []job.Spec{
		on("1", "top", "top"), on("2", "left", "upstream", "top"), on("3", "right", "upstream", "top"), on(last, "step", "step", "left", "right"),
	}}))

	var gaps []time.Duration
	for b.Loop() {
		must(client.Trigger(b.Context(), "top", api.TriggerRequest{}))
		started := <-stepStarts
		gaps = append(gaps, min(started.Sub(<-upstreamEnds), started.Sub(<-upstreamEnds)))
	}
	slices.Sort(gaps)
	b.ReportMetric(gaps[len(gaps)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(gaps[len(gaps)*99/100].Seconds()*1000, "p99-ms")
}
