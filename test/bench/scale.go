package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

// scalePace keeps the polls of a large cluster from weighing on what is measured.
const scalePace = 100 * time.Millisecond

// settlingEcho outlasts the connections that are left from asking every agent about all the others.
const settlingEcho = 5 * time.Second

// A size is a cluster to measure.
type size struct{ agents, jobs, shards int }

// addSize reads a -size.
func (b *bench) addSize(text string) error {
	var s size
	if _, err := fmt.Sscanf(text+"\n", "%dx%dx%d\n", &s.agents, &s.jobs, &s.shards); err != nil || s.agents < 3 || min(s.jobs, s.shards) < 1 {
		return errors.New("want at least three agents, then jobs, then shards, as in 10x1000x1")
	}
	b.sizes = append(b.sizes, s)
	return nil
}

func (b *bench) scale(t rig.T) {
	sizes := b.sizes
	if sizes == nil {
		sizes = slices.DeleteFunc([]size{
			{3, b.jobs / 100, 1}, {3, b.jobs / 10, 1}, {3, b.jobs, 1}, {3, 1, b.jobs}, {3, 10, b.jobs},
			{10, b.jobs / 10, 1}, {50, b.jobs / 10, 1},
		}, func(s size) bool { return s.agents > b.agents })
	}
	results := b.newTable("Scale, with idle jobs. The death is the leader's. Bytes are all loopback traffic, divided among the agents.",
		"agents", "jobs", "shards each", "applied and placed", "memory", "idle: leader's CPU a second", "idle: sent by an agent a second",
		"death: converged", "death: new leader's CPU", "death: sent by an agent")
	for _, s := range sizes {
		cells := []any{s.agents, count(s.jobs), count(s.shards)}
		within(t, func(t rig.T) {
			c := b.startShoal(t, fmt.Sprintf("scale-%d-%d-%d", s.agents, s.jobs, s.shards), s.agents)
			if s.agents > 3 {
				rig.Sleep(t, settlingEcho)
			}
			jobs := idleJobs(s.jobs, s.shards)
			cells = append(cells, span(timed(func() {
				c.register(jobs)
				c.awaitPlaced(jobs)
			})))
			rig.Sleep(t, time.Second)
			const idleSeconds = 3
			_, cpu, sent := c.cost(c.Agents[0], func() { rig.Sleep(t, idleSeconds*time.Second) })
			cells = append(cells, c.usage().memory, cpu/idleSeconds, sent/idleSeconds)
			took, cpu, sent := c.cost(c.Agents[1], c.replaceLeader)
			c.awaitPlaced(jobs)
			cells = append(cells, took, cpu, sent)
		})
		if t.Context().Err() != nil {
			return
		}
		results.add(cells...)
		t.Logf("    %q", results.lines[len(results.lines)-1])
	}
}

// cost is a step's time, one agent's CPU time, and the mean of the bytes that the agents sent.
func (c *shoal) cost(of *rig.Agent, step func()) (took, cpu span, sent byteSize) {
	cpuBefore, bytesBefore := usageOf(c.t, of.PID()).cpu, loopbackBytes(c.t)
	took = span(timed(step))
	sent = (loopbackBytes(c.t) - bytesBefore) / byteSize(len(c.Running()))
	return took, span(usageOf(c.t, of.PID()).cpu - cpuBefore), sent
}

// awaitPlaced waits until live agents own every shard, and all know it.
func (c *shoal) awaitPlaced(jobs jobSet) {
	await(c.t, "every shard to have a live owner", scalePace, func() bool {
		owned := 0
		for _, m := range c.Running()[0].Await((*api.Client).Members, nil).Members {
			if m.Status == "alive" {
				owned += m.Shards
			}
		}
		return owned == jobs.rate()
	})
	c.awaitOneMap()
}

// replaceLeader kills the leader, and waits until every agent has a map without it.
func (c *shoal) replaceLeader() {
	dead, witness := c.Agents[0], c.Agents[2]
	dead.Kill()
	await(c.t, "the dead leader's shards to move", scalePace, func() bool {
		var left api.JobList
		c.get(witness, "/v1/jobs?limit=1&node="+dead.Name, &left)
		return left.Total == 0
	})
	c.awaitOneMap()
}

func (c *shoal) awaitOneMap() {
	revision := func(a *rig.Agent) int {
		n, err := strconv.Atoi(c.info(a)["cluster"]["map_revision"])
		rig.Check(c.t, err)
		return n
	}
	newest := revision(c.Running()[0])
	for _, a := range c.Running() {
		await(c.t, a.Name+" to have the newest map", scalePace, func() bool { return revision(a) >= newest })
	}
}
