package state

import (
	"cmp"
	"slices"

	"github.com/shoaljob/shoal/failover"
)

// What the state keeps of the past.
const (
	keptVersions = 10
	keptReceipts = 1024
	keptRetired  = 4 * MaxJobs
)

// Apply moves the state to the revision after its own.
func (s *State) Apply(r *Revision) {
	s.Revision = r.Number
	if r.Map != nil {
		s.ApplyChange(r.Map)
	}
	for _, report := range r.Reports {
		s.applyReport(report)
	}
	s.noteAlerts(r.Records)
	if r.Alerts != nil {
		s.applyAlertNews(r.Alerts) // nobody's write, so its receipt is not kept
	} else if r.Receipt != nil {
		s.keepReceipt(r.Receipt)
	}
}

// keepReceipt forgets no receipt whose request could still be sent again.
func (s *State) keepReceipt(receipt *Receipt) {
	for len(s.Receipts) >= keptReceipts && receipt.Time-s.Receipts[0].Time > 2*RequestLife.Milliseconds() {
		s.Receipts = s.Receipts[1:]
	}
	s.Receipts = append(s.Receipts, receipt)
}

func (s *State) applyReport(r *Report) {
	member := s.memberByID[r.Member]
	member.Reported, member.Horizon = r.Number, max(member.Horizon, r.Horizon)
	for i := range r.Updates {
		update := &r.Updates[i]
		if j := s.jobByID[update.Job]; j != nil && j.Shards[update.Index].Fence == update.Fence {
			s.setProgress(&j.Shards[update.Index], &update.Progress)
		}
	}
	for i := range r.Records {
		if record := &r.Records[i]; record.Fire.Order != 0 {
			if j := s.Job(record.Job); j != nil {
				j.count(record)
			}
		}
	}
	s.noteAlerts(r.Records)
}

// ApplyChange moves the map alone to the change after its own.
func (s *State) ApplyChange(c *Change) {
	s.MapRevision = c.Revision
	s.evict(c.Evict, c.Time)
	for _, profile := range c.Admit {
		s.admit(profile)
	}
	if len(c.Voters) > 0 {
		s.Voters, s.VotersAt = c.Voters, c.Revision
	}
	replace(&s.Learners, c.Learners)
	replace(&s.Drained, c.Drained)
	replace(&s.Tokens, c.Tokens)
	s.FenceBase = max(s.FenceBase, c.FenceBase)
	s.Retired = appendBounded(s.Retired, keptRetired, c.Retire...)
	s.changeJobs(c.Jobs)

	for i := range c.Assign {
		a := &c.Assign[i]
		shard := &s.jobByID[a.Job].Shards[a.Index]
		s.retarget(shard, a.Owner)
		s.setProgress(shard, &a.Progress)
		shard.Owner, shard.Fence, shard.Permit = a.Owner, s.FenceBase+c.Revision, 0
	}
	for _, m := range c.Mark {
		s.retarget(&s.jobByID[m.Job].Shards[m.Index], m.Target)
	}
	for _, p := range c.Permit {
		s.jobByID[p.Job].Shards[p.Index].Permit = p.Claim
	}
}

func (s *State) admit(profile Profile) {
	i, present := s.findMember(profile.Name)
	if !present {
		s.Members = slices.Insert(s.Members, i, &Member{ID: s.newID()})
		s.memberByID[s.LastID] = s.Members[i]
	}
	s.Members[i].Profile = profile
}

func (s *State) evict(evictions []Eviction, now int64) {
	if len(evictions) == 0 {
		return
	}
	gone := map[uint64]*Member{}
	for _, eviction := range evictions {
		gone[eviction.Member] = s.memberByID[eviction.Member]
		delete(s.memberByID, eviction.Member)
	}
	s.Members = slices.DeleteFunc(s.Members, func(m *Member) bool { return gone[m.ID] != nil })
	for _, j := range s.Jobs {
		for i := range j.Shards {
			shard := &j.Shards[i]
			if owner := gone[shard.Owner]; owner != nil {
				shard.Progress.Orphan(owner.Name, owner.Horizon, now)
				shard.Owner = 0
			}
			if gone[shard.Target] != nil {
				s.retarget(shard, shard.Owner)
			}
		}
	}
}

func (s *State) retarget(shard *Shard, target uint64) {
	if m := s.memberByID[shard.Target]; m != nil {
		m.Load--
	}
	if m := s.memberByID[target]; m != nil {
		m.Load++
	}
	shard.Target = target
}

func (s *State) setProgress(shard *Shard, progress *failover.Progress) {
	s.bytes += len(progress.Checkpoint) - len(shard.Progress.Checkpoint)
	shard.Progress = *progress
}

func (s *State) changeJobs(changes []JobChange) {
	if len(changes) == 0 {
		return
	}
	var added, renewed []*Job
	for i := range changes {
		change := &changes[i]
		j := s.Job(change.Name)
		if j == nil {
			j = &Job{Name: change.Name, Control: noControl}
			added = append(added, j)
		}
		notified, bytes := j.notify(), j.bytes()
		s.changeJob(j, change)
		s.bytes += j.bytes() - bytes
		s.adaptAlerts(j, change, notified)
		if change.Renew {
			renewed = append(renewed, j)
		}
	}
	if len(added) > 0 {
		s.Jobs = mergeJobs(s.Jobs, added)
	}
	removed := false
	for _, j := range renewed {
		if j.Latest == nil {
			removed = true
		} else {
			j.Linked = s.Links(j) // only now are all of the change's dependencies known
		}
	}
	if removed {
		s.Jobs = slices.DeleteFunc(s.Jobs, func(j *Job) bool { return j.Active() == nil })
	}
}

func (s *State) changeJob(j *Job, c *JobChange) {
	if c.Restore != nil {
		*j = *c.Restore.clone()
		j.ID = s.newID()
		s.jobByID[j.ID] = j
		s.link(j)
	}
	if c.Delete {
		s.unlink(j)
		j.Outgoing, j.Latest, j.Former = j.Active(), nil, nil
	}
	if c.Define != nil {
		s.define(j, c.Define)
	}
	if c.Renew {
		s.renew(j, c.Cut)
	}
	if c.Control != nil {
		j.Control = c.Control
		j.Tallies = slices.DeleteFunc(j.Tallies, func(t Tally) bool { return j.Control.Order(t.Order) == nil })
	}
}

func (s *State) define(j *Job, def *Definition) {
	s.unlink(j)
	if j.Latest != nil {
		j.Former = appendBounded(j.Former, keptVersions, j.Latest)
	}
	j.Outgoing, j.Latest = j.Active(), def
	if j.Outgoing != nil && !j.Control.Dropped && SameShape(&j.Outgoing.Spec.Spec, &def.Spec.Spec) {
		j.Outgoing = nil
	}
	s.link(j)
}

func (s *State) renew(j *Job, cut int64) {
	old := j.Shards
	for i := range old {
		s.retarget(&old[i], 0)
	}
	delete(s.jobByID, j.ID)
	// A checkpoint means nothing to a shard that covers other data.
	inherits := old != nil && !j.Control.Dropped && j.Spec().Shards == j.Latest.Spec.Shards
	j.Outgoing, j.Shards, j.Tallies = nil, nil, nil
	if j.Latest == nil {
		return
	}
	j.ID, j.Shards = s.newID(), make([]Shard, Width(j.Spec()))
	s.jobByID[j.ID] = j
	for i := range j.Shards {
		p := &j.Shards[i].Progress
		p.Settled = cut
		if inherits && i < j.Spec().Shards {
			p.Checkpoint, p.Last, p.LastFire = old[i].Progress.Checkpoint, old[i].Progress.Last, old[i].Progress.LastFire
			p.Succeeded, p.LastParam = old[i].Progress.Succeeded, old[i].Progress.LastParam
		}
	}
}

// mergeJobs adds jobs to a sorted list, moving each of the old ones at most once.
func mergeJobs(jobs, added []*Job) []*Job {
	byName := func(a, b *Job) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(added, byName)
	merged := make([]*Job, 0, len(jobs)+len(added))
	for _, j := range added {
		i, _ := slices.BinarySearchFunc(jobs, j, byName)
		merged, jobs = append(append(merged, jobs[:i]...), j), jobs[i:]
	}
	return append(merged, jobs...)
}

// appendBounded returns a new list that ends with the items, less the oldest beyond the limit.
func appendBounded[T any](list []T, limit int, items ...T) []T {
	if len(items) == 0 {
		return list
	}
	list = slices.Concat(list, items)
	return list[max(0, len(list)-limit):]
}

func replace[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
