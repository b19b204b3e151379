package agent

import (
	"fmt"
	"slices"

	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/wait"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/sharding"
)

// seeds holds the newest of the jobs that the agent brings, until they are applied.
type seeds chan []state.Spec

func (s seeds) offer(specs []state.Spec) {
	for len(specs) > 0 {
		select {
		case s <- specs:
			return
		case <-s:
		}
	}
}

// seedAnswer is what the cluster said to the agent's jobs.
type seedAnswer struct{ refusal error }

func (a *Agent) loadJobs() error {
	specs, err := loadSeeds(&a.config)
	a.seeds = make(seeds, 1)
	if a.seeds.offer(specs); len(specs) == 0 {
		a.seeded.Store(&seedAnswer{})
	}
	return err
}

func loadSeeds(c *Config) ([]state.Spec, error) {
	declared := c.Jobs
	if len(c.JobPaths) > 0 {
		loaded, err := job.Load(c.JobPaths...)
		if err != nil {
			return nil, err
		}
		declared = slices.Concat(declared, loaded)
	}
	specs := make([]state.Spec, len(declared))
	seen := map[string]bool{}
	for i := range declared {
		if seen[declared[i].Name] {
			return nil, fmt.Errorf("the job %q is declared twice", declared[i].Name)
		}
		seen[declared[i].Name] = true
		var err error
		if specs[i], err = state.NewSpec(declared[i]); err != nil {
			return nil, fmt.Errorf("job %q: %w", declared[i].Name, err)
		}
		if strategy := specs[i].Strategy; strategy != sharding.Balanced && c.Strategies[strategy] == nil {
			return nil, fmt.Errorf("job %q: this agent has no strategy named %q", specs[i].Name, strategy)
		}
	}
	return specs, nil
}

func (a *Agent) applySeeds() {
	for {
		select {
		case specs := <-a.seeds:
			for a.running.Err() == nil && !a.trySeeds(specs) {
				wait.For(a.running, watchEvery)
			}
		case <-a.running.Done():
			return
		}
	}
}

// trySeeds reports whether the cluster has answered.
func (a *Agent) trySeeds(specs []state.Spec) bool {
	// Jobs would tie the agent to a cluster that it may be about to give up.
	if betterCluster(a.links.gossip.Self().Role, a.links.gossip.Members()) != "" {
		return false
	}
	request := state.Request{Author: "agent " + a.config.Node, Apply: &state.ApplyJobs{Specs: specs, Seed: true}}
	receipt, err := a.engine.Load().Submit(a.running, request)
	if err != nil {
		return false
	}
	var answer seedAnswer
	defer a.seeded.Store(&answer)
	if receipt.Refusal != nil {
		answer.refusal = fmt.Errorf("the cluster refused this agent's jobs: %w", receipt.Refusal)
		a.log.Error("the cluster refused this agent's jobs, and applied none", "reason", receipt.Refusal)
	}
	for i, effect := range receipt.Effects {
		switch effect {
		case state.Superseded:
			a.log.Warn("not applied: the cluster has replaced or deleted this version; `shoal jobs apply` brings it back", "job", specs[i].Name)
		case state.Created, state.Updated:
			a.log.Info("job "+effect.String(), "job", specs[i].Name)
		}
	}
	return true
}
