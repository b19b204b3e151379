package metrics

import (
	"maps"
	"slices"
	"sync"

	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

// maxLabelled is how many jobs have series of their own: the first by name, so all agents agree.
const maxLabelled = 1000

// missed stands beside the outcomes for the skips that lateness caused.
const missed = runs.None

// outcomes is indexed by runs.Outcome.
var outcomes = [...]string{
	missed: "missed", runs.Succeeded: "succeeded", runs.Failed: "failed", runs.Cancelled: "cancelled", runs.Skipped: "skipped", runs.Lost: "lost",
}

// byOutcome has room for any runs.Outcome, though no run ends as Moved.
type byOutcome [runs.Moved + 1]uint64

// bounds are the upper ends of a histogram's buckets, in milliseconds.
var bounds = [...]int64{1, 5, 25, 100, 250, 1000, 2500, 5000, 15_000, 60_000, 300_000, 900_000, 3_600_000, 14_400_000}

// counters takes one lock for a whole step of the node, rather than atomic operations for each run.
type counters struct {
	mu sync.Mutex
	totals
	jobs map[string]*jobCounts
}

type totals struct {
	runs                            byOutcome
	timeouts, failovers, agentsLost uint64
	lateness, duration              histogram
}

type jobCounts struct {
	runs byOutcome
	// timed counts the runs whose durations are in spent.
	timed uint64
	spent int64
}

type histogram struct {
	buckets [len(bounds) + 1]uint64
	sum     int64
}

func (h *histogram) observe(ms int64) {
	i := 0
	for i < len(bounds) && ms > bounds[i] {
		i++
	}
	h.buckets[i]++
	h.sum += ms
}

// Observe counts what one step of the node has done, at the given wall time.
func (m *Metrics) Observe(st *state.State, out *node.Output, now int64) {
	if len(out.Start)+len(out.Stored)+len(out.Composed) == 0 {
		return
	}
	c := &m.counters
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range out.Start {
		if task := &out.Start[i]; task.Attempt == 1 && task.Due != 0 {
			c.lateness.observe(max(now-task.Due, 0))
		}
	}
	for _, report := range out.Stored {
		c.countRuns(report.Records, st)
	}
	for _, revision := range out.Composed {
		c.countRuns(revision.Records, st)
		if revision.Map != nil {
			c.countFailovers(revision.Map)
		}
	}
	if len(c.jobs) > 2*maxLabelled { // jobs have come and gone, and nobody scrapes
		c.prune(st)
	}
}

func (c *counters) countRuns(records []runs.Record, st *state.State) {
	for i := range records {
		r := &records[i]
		outcome, count := r.Outcome, uint64(max(r.Count, -r.Count, 1))
		if r.Missed {
			outcome = missed
		}
		c.runs[outcome] += count
		if r.TimedOut {
			c.timeouts++
		}
		var job *jobCounts
		if labelled(st, r.Job) {
			job = c.job(r.Job)
			job.runs[outcome] += count
		}
		if r.Started != 0 {
			spent := max(r.Ended-r.Started, 0)
			if c.duration.observe(spent); job != nil {
				job.timed, job.spent = job.timed+1, job.spent+spent
			}
		}
	}
}

func (c *counters) countFailovers(change *state.Change) {
	for _, eviction := range change.Evict {
		if !eviction.Stopped {
			c.agentsLost++
		}
	}
	for i := range change.Assign {
		if assignment := &change.Assign[i]; assignment.Owner != 0 && assignment.Progress.Interrupted() {
			c.failovers++
		}
	}
}

func labelled(st *state.State, name string) bool {
	return len(st.Jobs) <= maxLabelled || name <= st.Jobs[maxLabelled-1].Name
}

func (c *counters) job(name string) *jobCounts {
	job := c.jobs[name]
	if job == nil {
		job = new(jobCounts)
		c.jobs[name] = job
	}
	return job
}

func (c *counters) prune(st *state.State) {
	maps.DeleteFunc(c.jobs, func(name string, _ *jobCounts) bool { return !labelled(st, name) || st.Job(name) == nil })
}

// review drops the series of jobs that are gone, and starts those of the member's jobs at zero,
// without which increase() would miss their first runs.
func (c *counters) review(st *state.State, member uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prune(st)
	owned := func(shard state.Shard) bool { return member != 0 && shard.Owner == member }
	for _, j := range st.Jobs[:min(len(st.Jobs), maxLabelled)] {
		if c.jobs[j.Name] == nil && slices.ContainsFunc(j.Shards, owned) {
			c.job(j.Name)
		}
	}
}

func (c *counters) sample(p page) {
	c.mu.Lock()
	t, byJob := c.totals, make(map[string]jobCounts, len(c.jobs))
	for name, job := range c.jobs {
		byJob[name] = *job
	}
	c.mu.Unlock()

	for outcome, label := range outcomes {
		p.counter(runsTotal, float64(t.runs[outcome]), label)
	}
	p.counter(runTimeouts, float64(t.timeouts))
	p.counter(failovers, float64(t.failovers))
	p.counter(agentsLost, float64(t.agentsLost))
	p.histogram(runLateness, &t.lateness)
	p.histogram(runDuration, &t.duration)
	for _, name := range slices.Sorted(maps.Keys(byJob)) {
		job := byJob[name]
		for outcome, label := range outcomes {
			p.counter(jobRuns, float64(job.runs[outcome]), name, label)
		}
		p.summary(jobRunDuration, job.timed, seconds(job.spent), name)
	}
}
