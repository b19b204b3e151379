package main

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

func (b *bench) overload(t rig.T) {
	const excess, drop, settling = 4, 16, 2 * time.Second
	c, watched := b.startShoal(t, "overload", 3), jobName(0)
	heavy := wideJobs(b.rateOr(t, excess), byHTTP)
	light := wideJobs(max(heavy.rate()/drop, 1), byHTTP)
	c.register(heavy)
	c.awaitEven(watched, c.Agents)
	fences := c.fences(watched)

	var memory []byteSize
	var margins, answers []time.Duration
	tr, first := trial{jobs: heavy, length: min(b.hold, 30*time.Second)}, nextSecond()
	result := tr.watch(t, c.sink, first, func() {
		if time.Now().After(time.Unix(first, 0).Add(tr.length)) {
			return // slow answers must not prolong the load
		}
		memory = append(memory, c.usage().memory)
		for _, a := range c.Agents {
			answers = append(answers, timed(func() { margins = append(margins, c.leaseMargin(a)) }))
		}
		answers = append(answers, timed(func() { c.list(pageSize) }))
	})
	end, kept := time.Now().Unix(), slices.Equal(fences, c.fences(watched))
	if result.held() {
		t.Fatalf("%v was held, so it is no overload; raise -rate", perSecond(heavy.rate()))
	}
	b.add(row{measure: "overload: offered", figure: perSecond(heavy.rate()).String()}.
		noting("%v arrived; %v", perSecond(float64(result.arrived)/tr.length.Seconds()), result))
	b.add(row{measure: "overload: least lease left", figure: span(slices.Min(margins)).String(), target: "> 0", verdict: verdict(slices.Min(margins) > 0 && kept)}.
		noting("shards kept their owners: %t", kept))
	b.add(atMost("overload: slowest answer of the API", span(slices.Max(answers)), span(time.Second), 0))
	b.add(flatness("overload: memory", memory))
	b.add(atMost("overload: recovery once the load drops", c.dropTo(light), span(10*time.Second), 0).noting("to %v", perSecond(light.rate())))

	rig.Sleep(t, settling)
	unmade, unrecorded := c.unmade(watched, heavy.shards, first, end)
	b.add(atMost("overload: runs neither made nor recorded", unrecorded, 0, 0).noting("in one job, of which %v were not made", unmade))
}

// fences rise whenever a shard gets a new owner, as after a lost lease.
func (c *shoal) fences(job string) (fences []uint64) {
	for _, s := range c.Agents[0].Await(rig.Shards(job), nil) {
		fences = append(fences, s.Fence)
	}
	return fences
}

func (c *shoal) leaseMargin(a *rig.Agent) time.Duration {
	margin, err := time.ParseDuration(c.info(a)["cluster"]["lease_margin"])
	rig.Check(c.t, err)
	return margin
}

// dropTo deletes all other jobs, and returns the time until the rate of these is held again.
func (c *shoal) dropTo(jobs jobSet) span {
	const steady = 3 // seconds in a row
	start := time.Now()
	_, err := c.Agents[0].Client().Apply(c.t.Context(), api.ApplyRequest{Prune: true, Files: []api.File{{Name: "jobs.hcl", HCL: jobs.hcl(c.sink)}}})
	rig.Check(c.t, err)
	var since int64
	await(c.t, "the lighter load to be held", 200*time.Millisecond, func() bool {
		since = time.Now().Unix() - steady
		return since > start.Unix() && c.sink.score(jobs.rate(), since, since+steady).held()
	})
	return span(time.Unix(since, 0).Sub(start))
}
