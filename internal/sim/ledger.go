package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

// ledger is all that has happened under one job's name.
type ledger struct {
	*checker
	name string

	versions []version
	// edit is the revision of a change of timing that some agent has yet to hear of, or 0.
	edit uint64
	// unaccountable says that the job has been non-exclusive, or was caught in a lost quorum, so
	// that only exclusion and fences are promised.
	unaccountable bool
	// These say what has ever been done to it, which may excuse a run.
	deleted, renewed, paused, cancelled bool
	triggers                            []runs.Fire

	shards   map[shardName]*shardLedger
	live     []*attempt
	attempts []*attempt
	records  []runs.Record
}

// version is a spec, and the wall times between which it was the latest.
type version struct {
	*job.Spec
	from, until int64
	// settled is when every owner must have taken up its timing.
	settled int64
}

type shardName struct {
	step   runs.Step
	number int
}

type shardLedger struct {
	runs map[runs.Fire]*run
	// latest is its latest exclusive attempt, and through its last fire by the clock with a record.
	latest  *attempt
	through int64
	// recordedAt is when its latest record was decided.
	recordedAt time.Duration
	// losses counts the lost owners and leases that have not been used to excuse a repeat.
	losses int
	saved  uint64
}

type run struct {
	attempts []*attempt
	outcome  runs.Outcome
}

func (k *checker) ledger(name string) *ledger {
	if i := slices.IndexFunc(k.jobs, func(l *ledger) bool { return l.name == name }); i >= 0 {
		return k.jobs[i]
	}
	k.jobs = append(k.jobs, &ledger{checker: k, name: name, shards: map[shardName]*shardLedger{}})
	return k.jobs[len(k.jobs)-1]
}

func (l *ledger) shard(step runs.Step, number int) *shardLedger {
	name := shardName{step, number}
	if l.shards[name] == nil {
		l.shards[name] = &shardLedger{runs: map[runs.Fire]*run{}}
	}
	return l.shards[name]
}

func (s *shardLedger) run(fire runs.Fire) *run {
	if s.runs[fire] == nil {
		s.runs[fire] = &run{}
	}
	return s.runs[fire]
}

// always reports whether every version of the job has had some property.
func (l *ledger) always(has func(*job.Spec) bool) bool {
	return !slices.ContainsFunc(l.versions, func(v version) bool { return !has(v.Spec) })
}

// changed follows the job's definitions, before the state has taken the change.
func (l *ledger) changed(c *state.JobChange, change *state.Change) {
	var previous *version
	if count := len(l.versions); count > 0 && (c.Delete || c.Define != nil) {
		previous = &l.versions[count-1]
		previous.until = cmp.Or(previous.until, max(change.Time, previous.from))
	}
	l.deleted = l.deleted || c.Delete
	if control := c.Control; control != nil {
		l.renewed, l.paused, l.cancelled = l.renewed || control.Closing, l.paused || len(control.Pauses) > 0, l.cancelled || len(control.Cancels) > 0
	}
	l.renewed = l.renewed || c.Renew && len(l.versions) > 0
	if c.Define != nil && l.state.Job(l.name) == nil {
		l.beginAnew(change.Time)
	}
	if c.Restore != nil {
		l.unaccountable = true
	}
	if c.Define != nil {
		v := version{Spec: &c.Define.Spec.Spec, from: change.Time}
		if previous != nil {
			v.from, v.settled = max(v.from, previous.until), previous.settled
			if !previous.Timing.Equal(&v.Timing) {
				l.edit = change.Revision
			}
		}
		l.versions, l.unaccountable = append(l.versions, v), l.unaccountable || v.Overlap
	}
	if l.edit != 0 {
		l.edit = change.Revision
		l.versions[len(l.versions)-1].settled = clock.Never
	}
	if j := l.state.Job(l.name); c.Renew && j != nil && (j.Control.Dropped || j.Spec().Shards != j.Latest.Spec.Shards) {
		for _, s := range l.shards {
			s.saved = 0
		}
	}
}

// beginAnew makes way for a new job of an old name, which numbers its orders afresh. The deleted one
// may have written off fires that were not due yet, in case a lost agent had started them.
func (l *ledger) beginAnew(now int64) {
	if reason := l.unrecorded(clock.Never); reason != "" && !l.unaccountable {
		l.failf("P2: %s, though its job is gone", reason)
	}
	l.records = slices.DeleteFunc(l.records, func(r runs.Record) bool { return r.Fire.Time > now && !l.triggered[r.Fire.Time] })
	l.attempts = nil
	for i := range l.records {
		l.records[i].Through = min(l.records[i].Through, now)
	}
	for _, s := range l.shards {
		s.through = min(s.through, now)
		clear(s.runs)
		if s.latest != nil {
			s.latest = &attempt{Fence: s.latest.Fence}
		}
	}
}

// watchEdit follows a change of timing on its way. An owner that has not heard of it keeps to the
// old timing, and so does an outgoing generation; either has chosen one fire ahead.
func (l *ledger) watchEdit() {
	if l.edit == 0 {
		return
	}
	behind := func(m *machine) bool { return m.process.node.State().MapRevision < l.edit }
	if j := l.state.Job(l.name); (j == nil || j.Outgoing == nil) && !slices.ContainsFunc(l.up(), behind) {
		l.versions[len(l.versions)-1].settled, l.edit = l.wall()+(longestPeriod+2*maxSteadySkew).Milliseconds(), 0
	}
}
