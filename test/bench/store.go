package main

import (
	"fmt"
	"os"
	"time"

	"github.com/shoaljob/shoal/test/rig"
)

const (
	pageSize = 50
	// idleAfter is how long a cluster rests before its memory counts as idle.
	idleAfter = 10 * time.Second
)

// keeping is how well a cluster keeps many idle jobs.
type keeping struct {
	register, list, page, restart span
	memory                        byteSize
}

func (b *bench) store(t rig.T) {
	var ours keeping
	jobs := b.jobs / 10
	must(t, func(t rig.T) { ours = keep(t, b.shoalFor("store"), jobs) })
	theirs := b.ofDkron(t, func(t rig.T) keeping { return keep(t, b.startDkron, jobs) })

	many := fmt.Sprintf("%v jobs", count(jobs))
	b.add(atMost("register "+many, ours.register, span(time.Second), theirs.register))
	b.add(atMost("idle memory of three nodes, "+many, ours.memory, 110e6, theirs.memory).noting("PSS, with keepers or plugins"))
	b.add(atMost("list "+many, ours.list, span(35*time.Millisecond), theirs.list))
	b.add(atMost(fmt.Sprintf("list a page of %d", pageSize), ours.page, span(3*time.Millisecond), theirs.page))
	b.add(atMost("restart with "+many+", to the first fire", ours.restart, span(2*time.Second), theirs.restart).noting("after kill -9 of all three"))
}

func keep(t rig.T, start starter, jobs int) (k keeping) {
	const repeats = 15
	to, idle := newSink(t, anyLoopbackPort), idleJobs(jobs, 1)
	c := start(t, to, idle)
	k.register = span(timed(func() { c.register(idle) }))
	if c, ok := c.(*shoal); ok {
		c.startKeepers()
	}
	rig.Sleep(t, idleAfter)
	k.memory = c.usage().memory
	k.list = span(medianTime(repeats, func() { c.list(0) }))
	k.page = span(medianTime(repeats, func() { c.list(pageSize) }))

	c.register(jobSet{first: jobs, jobs: 1, shards: 1})
	to.awaitCalls(t, time.Time{}, jobName(jobs), 0)
	sleepUntil(t, nextSecond(), time.Second/2) // between runs: Dkron takes one that was cut off to be still going
	c.kill()
	rig.Sleep(t, time.Second) // a fire falls due meanwhile
	launched := time.Now()
	c.launch()
	k.restart = span(to.awaitCalls(t, launched, jobName(jobs), 0).Sub(launched))
	return k
}

// startKeepers runs a command on every agent, since one that has run none may have no keeper yet.
func (c *shoal) startKeepers() {
	const job = "wake"
	c.Agents[0].Apply(rig.ShellJob(job, "true", fmt.Sprintf("shards = %d", len(c.Agents))))
	c.awaitEven(job, c.Agents)
	c.Agents[0].Shoal("jobs", "trigger", "-wait", job)
}

func (b *bench) size(t rig.T) {
	sizeOf := func(t rig.T, path string) byteSize {
		info, err := os.Stat(path)
		rig.Check(t, err)
		return byteSize(info.Size())
	}
	theirs := b.ofDkron(t, func(t rig.T) byteSize { return sizeOf(t, b.dkron) })
	b.add(atMost("binary, stripped", sizeOf(t, b.shoal), 30e6, theirs))
}
