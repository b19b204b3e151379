package agent_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/sharding"
)

// An agent of its own runs a job every 100 ms.
func Example() {
	greetings := make(chan string, 1)
	greet := func(_ context.Context, run *job.Run) error {
		select {
		case greetings <- "hello, " + run.Param:
		default:
		}
		return nil
	}

	a, err := agent.Start(agent.Config{
		Dev: true, Bind: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		Handlers: map[string]job.Handler{"greet": job.HandlerFunc(greet)},
		Jobs: []job.Spec{{
			Name: "greet", Param: "world",
			Every:   100 * time.Millisecond,
			Handler: "greet",
		}},
	})
	check(err)
	defer func() { check(a.Shutdown(context.Background())) }()

	fmt.Println(<-greetings)
	// Output: hello, world
}

// The client does all that the command line does. Here it fires a job that is declared in HCL.
func ExampleAgent_Client() {
	jobs, err := job.Parse("jobs.hcl", []byte(`
		job "count" {
		  shards = 3
		  handler { name = "count" }
		}`))
	check(err)
	count := func(_ context.Context, run *job.Run) error {
		run.Count(100, 0)
		return nil
	}
	a, err := agent.Start(agent.Config{
		Dev: true, Bind: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		Handlers: map[string]job.Handler{"count": job.HandlerFunc(count)}, Jobs: jobs,
	})
	check(err)
	ctx := context.Background()
	defer func() { check(a.Shutdown(ctx)) }()
	check(a.Ready(ctx))

	client, err := a.Client()
	check(err)
	fire, err := client.Trigger(ctx, "count", api.TriggerRequest{})
	check(err)
	status, err := client.Fire(ctx, "count", fire.ID, time.Minute)
	check(err)
	fmt.Println(status.Ended, "shards", status.Outcome)
	// Output: 3 shards succeeded
}

// A strategy of your own names the owner of each shard.
func ExampleConfig_strategies() {
	allOnLast := func(_ string, shards int, agents []string) []string {
		return slices.Repeat(agents[len(agents)-1:], shards)
	}
	ran := make(chan string, 1)
	report := func(_ context.Context, run *job.Run) error {
		ran <- run.Node
		return nil
	}
	a, err := agent.Start(agent.Config{
		Node: "billing-1", Dev: true, Bind: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		Strategies: map[string]sharding.Strategy{"all-on-last": sharding.StrategyFunc(allOnLast)},
		Handlers:   map[string]job.Handler{"report": job.HandlerFunc(report)},
		Jobs:       []job.Spec{{Name: "report", Strategy: "all-on-last", Handler: "report"}},
	})
	check(err)
	ctx := context.Background()
	defer func() { check(a.Shutdown(ctx)) }()
	check(a.Ready(ctx))

	client, err := a.Client()
	check(err)
	_, err = client.Trigger(ctx, "report", api.TriggerRequest{})
	check(err)
	fmt.Println(<-ran)
	// Output: billing-1
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
