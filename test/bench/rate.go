package main

import (
	"fmt"
	"math"
	"time"

	"github.com/shoaljob/shoal/test/rig"
)

const (
	// A search steps by searchStep until it has the rate between two trials, and stops when they are
	// within searchPrecision.
	searchStep, searchPrecision = 1.5, 1.12
	// A rate that fails the long hold is lowered by backOff, up to maxHolds times in all.
	backOff, maxHolds = 0.8, 4
	// flatAfter is the shortest hold that says anything about the growth of memory.
	flatAfter = time.Minute
	// peerHold is shorter than Shoal's hold, which saves time and can only favour the peer.
	peerHold = 30 * time.Second
	// mostOfAKind is the most jobs in a cluster, and the most shards in a job.
	mostOfAKind = 100_000
)

// A workload is a way to make runs, with a target for their rate.
type workload struct {
	name, measure string
	jobs          func(rate int) jobSet
	// The target is a share of a limit, or else fixed.
	limit *limit
	share float64
	fixed perSecond
	most  int
	// dkronGuess is where the search for Dkron's rate starts, if Dkron can do such work.
	dkronGuess int
}

var (
	httpJobs = &workload{
		name: "http", measure: "one-shard HTTP jobs held", jobs: oneShardJobs,
		limit: bareCalls, share: 1.0 / 3, most: mostOfAKind, dkronGuess: 100,
	}
	httpShards = &workload{
		name: "shards", measure: "shards of one HTTP job held",
		jobs:  func(rate int) jobSet { return jobSet{jobs: 1, shards: rate} },
		limit: bareCalls, share: 1.0 / 3, most: mostOfAKind,
	}
	shellJobs = &workload{
		name: "shell", measure: "shell jobs held",
		jobs:  func(rate int) jobSet { return jobSet{jobs: rate, shards: 1, driver: byShell} },
		limit: bareShells, share: 2.0 / 3, most: mostOfAKind, dkronGuess: 100,
	}
	handlers = &workload{
		name: "handlers", measure: "in-process Go handlers held, 100 shards a job",
		jobs:  func(rate int) jobSet { return wideJobs(rate, byHandler) },
		fixed: 100_000, most: 10 * mostOfAKind,
	}
)

func (w *workload) target(b *bench, t rig.T) perSecond {
	if w.limit == nil {
		return w.fixed
	}
	return perSecond(math.Ceil(float64(b.limitOf(t, w.limit)) * w.share))
}

func (w *workload) measureRate(b *bench, t rig.T) {
	target, start := w.target(b, t), b.shoalFor(w.name)
	var rate int
	var last outcome
	if b.rate > 0 {
		jobs := w.jobs(b.rate)
		rate, last = jobs.rate(), trial{jobs: jobs, length: b.hold}.run(t, start)
		target = perSecond(b.rate)
	} else {
		rate, last = w.highestHeld(t, start, int(target), b.trial, b.hold)
	}
	note := fmt.Sprintf("%v %v", perSecond(rate), last)
	if !last.held() {
		rate = 0
	}
	b.held[w] = rate
	if w.limit != nil {
		note = fmt.Sprintf("%.0f%% of the limit; %s", 100*perSecond(rate)/b.limitOf(t, w.limit), note)
	}
	grows := rate > 0 && b.hold >= flatAfter && !flat(last.memory)
	if grows {
		note += "; **memory grows**"
	}
	b.add(atLeast(w.measure, perSecond(rate), target, w.dkronRate(b, t)).provided(!grows).noting("%s", note))
}

func (w *workload) dkronRate(b *bench, t rig.T) perSecond {
	if w.dkronGuess == 0 {
		return 0
	}
	return b.ofDkron(t, func(t rig.T) perSecond {
		rate, last := w.highestHeld(t, b.startDkron, w.dkronGuess, b.trial, min(b.hold, peerHold))
		if !last.held() {
			t.Fatalf("Dkron held none of the rates down to %v", perSecond(rate))
		}
		return perSecond(rate)
	})
}

// ofDkron takes a measure of Dkron, if there is one. If that fails, Shoal's figure still stands.
func (b *bench) ofDkron[V any](t rig.T, measure func(rig.T) V) (figure V) {
	if b.dkron != "" {
		t.Logf("    Dkron:")
		within(aside{t}, func(t rig.T) { figure = measure(t) })
	}
	return figure
}

// highestHeld searches in short trials, and confirms in a long one. It returns the last rate that
// it tried, which may not have held.
func (w *workload) highestHeld(t rig.T, start starter, guess int, short, long time.Duration) (rate int, last outcome) {
	try := func(rate int, length time.Duration) outcome { return trial{w.jobs(rate), length, true}.run(t, start) }
	rate = max(search(guess, w.most, func(rate int) bool { return try(rate, short).held() }), 1)
	for holds := 1; ; holds++ {
		if last = try(rate, long); last.held() || holds == maxHolds {
			return w.jobs(rate).rate(), last
		}
		// A target that the short trials have passed gets a long one of its own.
		if lower := max(int(float64(rate)*backOff), 1); lower < guess && guess < rate {
			rate = guess
		} else {
			rate = lower
		}
	}
}

// search returns about the highest rate up to most that holds, or 0.
func search(guess, most int, holds func(rate int) bool) int {
	good, bad := 0, math.MaxInt
	for rate := min(guess, most); good < rate && rate < bad && float64(bad) > float64(good)*searchPrecision; {
		if holds(rate) {
			good = rate
		} else {
			bad = rate
		}
		switch {
		case bad == math.MaxInt:
			rate = min(int(math.Ceil(float64(good)*searchStep)), most)
		case good == 0:
			rate = int(float64(bad) / searchStep)
		default:
			rate = int(math.Round(math.Sqrt(float64(good) * float64(bad))))
		}
	}
	return good
}

// httpRate is the rate that other parts start from: that held in this run, or else the target.
func (b *bench) httpRate(t rig.T) int {
	if rate := b.held[httpJobs]; rate > 0 {
		return rate
	}
	return int(httpJobs.target(b, t))
}

// rateOr is -rate, or else a multiple of the HTTP rate.
func (b *bench) rateOr(t rig.T, multiple float64) int {
	if b.rate > 0 {
		return b.rate
	}
	return int(math.Ceil(float64(b.httpRate(t)) * multiple))
}

func (b *bench) lateness(t rig.T) {
	tr := trial{jobs: oneShardJobs(100), length: min(b.hold, 20*time.Second)}
	ours := tr.run(t, b.shoalFor("lateness"))
	theirs := b.ofDkron(t, func(t rig.T) score { return *tr.run(t, b.startDkron).score })
	b.add(row{measure: "lateness at 100 jobs, p50", figure: ours.percentile(50).String(),
		peer: beside(theirs.percentile(50), times(theirs.percentile(50), ours.percentile(50)))})
	note := ours.String()
	if theirs.due > 0 && !theirs.held() {
		note += "; Dkron did not hold the rate, and only its calls that came are counted"
	}
	b.add(atMost("lateness at 100 jobs, p99", ours.percentile(99), span(10*time.Millisecond), theirs.percentile(99)).
		provided(ours.held()).noting("%s", note))
}

// runningPeer judges jobs that someone else has set up. Each of their shards must call every
// second, with ElasticJob's context header or with a path of its own.
func (b *bench) runningPeer(t rig.T) {
	to := newSink(t, b.sink)
	t.Logf("    waiting for calls to %s", to.url)
	await(t, "the peer's first call", time.Second, func() bool { return to.score(b.rate, to.origin, nextSecond()).arrived > 0 })
	result := trial{jobs: oneShardJobs(b.rate), length: b.hold}.watch(t, to, to.warmUp(t, b.rate), func() {})
	b.newTable("The running peer.", "rate", "for", "held", "calls").add(perSecond(b.rate), span(b.hold), result.held(), result)
}
