package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/sharding"
)

// unsettled says why the cluster has not yet recovered from all that came before the given wall
// time, or is empty.
func (k *checker) unsettled(since int64) string {
	if reason := cmp.Or(k.unsettledMembers(), k.unsettledLeader()); reason != "" {
		return reason
	}
	for _, j := range k.state.Jobs {
		if reason := cmp.Or(k.misplaced(j), k.ledger(j.Name).stuck(j, since)); reason != "" {
			return fmt.Sprintf("job %s: %s", j.Name, reason)
		}
	}
	for _, l := range k.jobs {
		if reason := l.unaccounted(since); reason != "" {
			return fmt.Sprintf("P2: job %s: %s", l.name, reason)
		}
	}
	return ""
}

func (k *checker) unsettledMembers() string {
	up, seated := k.up(), 0
	for _, m := range up {
		n, member := m.process.node, k.state.Member(m.name())
		if status := n.Status(); member == nil || member.ID != status.Member || member.Hold != state.NoHold || status.LeaseMargin == 0 {
			return fmt.Sprintf("%s is not a member in good standing: %+v %+v", m.name(), status, n.Problems())
		}
		if k.state.Voters.Has(m.disk.seat) {
			seated++
		}
	}
	if len(k.state.Members) != len(up) || seated != min(len(up), state.MaxVoters) || len(k.state.Learners) > 0 {
		return fmt.Sprintf("%d agents are up, with %d members, the voters %v and the learners %v", len(up), len(k.state.Members), k.state.Voters, k.state.Learners)
	}
	return ""
}

func (k *checker) unsettledLeader() string {
	up := k.up()
	lowest := slices.IndexFunc(up, func(m *machine) bool { return k.state.Voters.Has(m.disk.seat) })
	for _, m := range up {
		if leader := m.process.node.Leader(); lowest < 0 || leader != up[lowest].name() {
			return fmt.Sprintf("%s takes %q for the leader, of the voters %v", m.name(), leader, k.state.Voters)
		}
	}
	return ""
}

// misplaced demands an eligible owner for each shard, and an even spread.
func (k *checker) misplaced(j *state.Job) string {
	held := map[uint64]int{}
	for _, m := range k.state.Members {
		wanted, particular := j.Spec().Require["role"]
		if !m.Witness && !slices.Contains(k.state.Drained, m.Name) && (!particular || m.Tags["role"] == wanted) {
			held[m.ID] = 0
		}
	}
	for index, shard := range j.Shards {
		_, eligible := held[shard.Owner]
		if shard.Marked() || !eligible && (len(held) > 0 || shard.Owner != 0) {
			return fmt.Sprintf("shard %d is not in its place: %+v", index, shard)
		}
		if eligible && index < j.Spec().Shards {
			held[shard.Owner]++
		}
	}
	for _, count := range held {
		if even := j.Spec().Shards / len(held); j.Spec().Strategy == sharding.Balanced && (count < even || count > even+1) {
			return fmt.Sprintf("its shards are uneven: %v", held)
		}
	}
	return ""
}

// stuck demands that old generations and orders have ended, and that every shard has run anew.
func (l *ledger) stuck(j *state.Job, since int64) string {
	if j.Latest == nil || j.Outgoing != nil || j.Control.Closing {
		return fmt.Sprintf("its generation has not ended: %+v", j.Control)
	}
	if slices.ContainsFunc(j.Control.Orders, func(o state.Order) bool { return o.Time < since }) {
		return fmt.Sprintf("an order has not ended: %+v", j.Control)
	}
	if !l.recurs(j) {
		return ""
	}
	for index := range j.Shards {
		if p := j.Shards[index].Progress; p.Last != runs.Succeeded || p.LastFire <= since {
			return fmt.Sprintf("shard %d has not run anew: %+v %+v", index, j.Shards[index], j.Control)
		}
	}
	return ""
}

// recurs reports whether the job, or else all that it depends on, fires again and again.
func (k *checker) recurs(j *state.Job) bool {
	if spec := &j.Latest.Spec; len(spec.DependsOn) == 0 {
		return spec.Every > 0 || spec.Delay > 0
	}
	return !slices.ContainsFunc(j.Upstreams(), func(name string) bool { return !k.recurs(k.state.Job(name)) })
}

// unaccounted demands a record of every run that started, was ordered or fell due before then.
func (l *ledger) unaccounted(before int64) string {
	if i := slices.IndexFunc(l.live, func(a *attempt) bool { return genesis+a.started.Milliseconds() < before }); i >= 0 {
		return l.live[i].ID() + " has not ended"
	}
	if l.unaccountable {
		return ""
	}
	resharded := !l.always(func(s *job.Spec) bool { return s.Shards == l.versions[0].Shards })
	for _, fire := range l.triggers {
		if !resharded && !slices.ContainsFunc(l.records, func(r runs.Record) bool { return r.Fire == fire && r.Step == runs.Main }) {
			return fmt.Sprintf("the trigger %v has no record", fire)
		}
	}
	return cmp.Or(l.unrecorded(before), l.unaccountedSchedule(before), l.unaccountedUpstream(before))
}

func (l *ledger) unrecorded(before int64) string {
	for _, a := range l.attempts {
		if a.Fire.Time < before && l.shard(a.Step, a.Shard).run(a.Fire).outcome == runs.None {
			return a.ID() + " started, and has no record"
		}
	}
	return ""
}

// unaccountedUpstream demands that each scheduled fire of a workflow reaches the job.
func (l *ledger) unaccountedUpstream(before int64) string {
	first := l.versions[0]
	if l.deleted || !l.sharesFires() {
		return ""
	}
	for _, r := range l.ledger(first.DependsOn[0]).records {
		if t := r.Fire.Time; r.Fire.Order != 0 && t > first.from && t < before && !l.triggered[t] && len(l.outcomesAt(t)) == 0 {
			return fmt.Sprintf("it has no record of %s upstream", r.ID())
		}
	}
	return ""
}

func (l *ledger) unaccountedSchedule(before int64) string {
	for _, v := range l.versions {
		every, until := v.Every.Milliseconds(), min(cmp.Or(v.until, before), before)
		if every == 0 || v.settled > until {
			continue
		}
		for fire := max(v.from, v.settled)/every*every + every; fire <= until-2*maxSteadySkew.Milliseconds(); fire += every {
			if reason := l.unaccountedFire(fire); reason != "" {
				return reason
			}
		}
	}
	return ""
}

// unaccountedFire demands one record from each shard of one generation.
func (l *ledger) unaccountedFire(fire int64) string {
	var shards []int
	for i := range l.records {
		if r := &l.records[i]; r.Step == runs.Main && r.Fire.Time <= fire && fire <= max(r.Fire.Time, r.Through) {
			shards = append(shards, r.Shard)
		}
	}
	slices.Sort(shards)
	whole := len(shards) > 0 && shards[len(shards)-1] == len(shards)-1 && len(slices.Compact(slices.Clone(shards))) == len(shards) &&
		!l.always(func(s *job.Spec) bool { return s.Shards != len(shards) })
	// A trigger, or an upstream that the job has had at another time, may order the same time again.
	ordered := l.triggered[fire] || !l.always(func(s *job.Spec) bool { return len(s.DependsOn) == 0 })
	if !whole && (len(shards) == 0 || !ordered) {
		return fmt.Sprintf("the fire at %d has records for the shards %v", fire, shards)
	}
	return ""
}

// diverged names an agent whose state is not what the revisions that it applied add up to.
func (k *checker) diverged() string {
	for _, m := range k.up() {
		n := m.process.node
		if st := n.State(); n.Whole() && st.Revision == k.state.Revision && !k.same(st, k.state) {
			return m.name()
		}
	}
	return ""
}

// settle runs the cluster until it has recovered, and fails if that takes longer than the limit.
func (c *cluster) settle(limit time.Duration) {
	since, deadline := c.wall(), c.now+limit
	for reason := c.check.unsettled(since); reason != ""; reason = c.check.unsettled(since) {
		if c.now > deadline {
			c.failf("no progress: %s", reason)
		}
		c.run(200 * ms)
	}
	if name := c.check.diverged(); name != "" {
		c.failf("agreement: the state of %s is not the sum of the decided revisions", name)
	}
	if kept, counted := c.check.state.Bytes(), c.check.state.Clone().Bytes(); kept != counted {
		c.failf("the state's size is kept as %d, but counted as %d", kept, counted)
	}
}
