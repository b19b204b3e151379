// Package state is what the cluster agrees on, and the revisions that change it.
//
// The state has two parts. The map (members, voters, jobs, owners) is on every agent. Progress
// (the fields marked so) is current only on agents that follow the whole log. The leader decides
// everything and writes it out in a [Revision], so applying one involves no judgement.
//
// Revisions, and whatever the state holds by pointer or marks as never changed in place, are
// shared freely between goroutines.
package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/quorum"
)

//go:generate go tool msgp -file . -o encoding_gen.go -io=false -tests=false
//msgp:replace runs.Step with:uint8
//msgp:replace runs.Outcome with:uint8

// Limits on one cluster.
const (
	MaxJobs   = 100_000
	MaxShards = 1_000_000
	MaxOrders = 1_000
	MaxTokens = 1_000
	MaxVoters = 5
	// MaxSpecBytes bounds all definitions with their former versions, and MaxControlBytes a job's
	// waiting fires.
	MaxSpecBytes    = 512 << 20
	MaxControlBytes = 2 << 20
)

// State is the cluster as of one revision.
type State struct {
	Cluster string
	// Epoch rises when an operator declares the quorum lost.
	Epoch uint64
	Lease time.Duration

	// Revision is the last one applied whole, and MapRevision the last that changed the map.
	Revision    uint64
	MapRevision uint64
	// FenceBase keeps fencing tokens above those of a cluster that this one was restored from.
	FenceBase uint64
	LastID    uint64

	Voters   quorum.Voters
	VotersAt uint64
	// Learners follow the whole log, so that they can be seated without a stall.
	Learners quorum.Voters

	// Members and Jobs are sorted by name.
	Members []*Member
	Jobs    []*Job
	// Drained names the agents that an operator has emptied. It outlasts their restarts.
	Drained []string
	Tokens  []Token
	// Retired holds the digests of definitions that were superseded or deleted, oldest first.
	Retired []uint64

	// Receipts (progress) holds the latest writes, oldest first.
	Receipts []*Receipt

	memberByID map[uint64]*Member
	jobByID    map[uint64]*Job
	dependents map[string][]string
	alerting   map[string]*Job
	bytes      int
}

// Token is an API credential. Only its hash is stored.
type Token struct {
	Name string
	Hash []byte
	Role string
	// Prefix limits the token to jobs whose names start with it.
	Prefix  string
	Author  string
	Created int64
	// Expires is 0 for a token that never does.
	Expires int64
}

// Found returns the first state of a new cluster.
func Found(cluster string, founder quorum.Seat, lease time.Duration) *State {
	s := &State{Cluster: cluster, Lease: lease, Revision: 1, MapRevision: 1, Voters: quorum.Voters{founder}, VotersAt: 1}
	return s.Clone()
}

// Clone returns a copy that later revisions leave alone. It also builds the indexes, so a decoded
// state must be cloned before use.
func (s *State) Clone() *State {
	c := *s
	c.Receipts = slices.Clip(s.Receipts)
	c.Members, c.Jobs = make([]*Member, len(s.Members)), make([]*Job, len(s.Jobs))
	c.memberByID, c.jobByID = make(map[uint64]*Member, len(s.Members)), make(map[uint64]*Job, len(s.Jobs))
	c.dependents, c.alerting, c.bytes = map[string][]string{}, map[string]*Job{}, 0
	for i, m := range s.Members {
		c.Members[i] = new(*m)
		c.memberByID[m.ID] = c.Members[i]
	}
	for i, j := range s.Jobs {
		c.Jobs[i] = j.clone()
		c.jobByID[j.ID] = c.Jobs[i]
		c.bytes += j.bytes()
		c.link(j)
		c.indexAlerts(c.Jobs[i])
	}
	return &c
}

// Member returns the named member, or nil.
func (s *State) Member(name string) *Member {
	if i, ok := s.findMember(name); ok {
		return s.Members[i]
	}
	return nil
}

func (s *State) findMember(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Members, name, func(m *Member, name string) int { return cmp.Compare(m.Name, name) })
}

// MemberByID returns the member of that incarnation, or nil.
func (s *State) MemberByID(id uint64) *Member { return s.memberByID[id] }

// Job returns the named job, or nil. A job that is being deleted is still found.
func (s *State) Job(name string) *Job {
	if i, ok := s.FindJob(name); ok {
		return s.Jobs[i]
	}
	return nil
}

// LiveJob returns the named job as users see it: nil once it has been deleted.
func (s *State) LiveJob(name string) *Job {
	if j := s.Job(name); j != nil && j.Latest != nil {
		return j
	}
	return nil
}

// FindJob returns the place in Jobs where the name is, or would be.
func (s *State) FindJob(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Jobs, name, func(j *Job, name string) int { return cmp.Compare(j.Name, name) })
}

// JobByID returns the job of that generation, or nil.
func (s *State) JobByID(id uint64) *Job { return s.jobByID[id] }

// Dependents names the jobs that depend on the named one, in order.
func (s *State) Dependents(name string) []string { return s.dependents[name] }

// Links reports whether the job is part of a workflow, whose fires the leader hands out.
func (s *State) Links(j *Job) bool {
	spec := j.Spec()
	return spec.Before != nil || spec.After != nil || len(spec.DependsOn) > 0 || len(s.dependents[j.Name]) > 0
}

func (s *State) link(j *Job) {
	for _, upstream := range j.Upstreams() {
		if i, known := slices.BinarySearch(s.dependents[upstream], j.Name); !known {
			s.dependents[upstream] = slices.Insert(s.dependents[upstream], i, j.Name)
		}
	}
}

func (s *State) unlink(j *Job) {
	for _, upstream := range j.Upstreams() {
		s.dependents[upstream] = slices.DeleteFunc(s.dependents[upstream], func(name string) bool { return name == j.Name })
		if len(s.dependents[upstream]) == 0 {
			delete(s.dependents, upstream)
		}
	}
}

// Follows reports whether the seat's agent follows the whole log rather than only the map.
func (s *State) Follows(seat quorum.Seat) bool { return s.Voters.Has(seat) || s.Learners.Has(seat) }

// Receipt returns the result of a recent write, or nil.
func (s *State) Receipt(request uint64) *Receipt {
	for _, receipt := range slices.Backward(s.Receipts) {
		if receipt.Request == request {
			return receipt
		}
	}
	return nil
}

// Leap carries a count of revisions or IDs past any that a lost part of the cluster may have used.
// That part may have leapt as well, so the count goes by the clock, in microseconds, where it can.
func Leap(count uint64, now int64) uint64 {
	if micros := uint64(now) * 1000; micros > count {
		return micros
	}
	return count + 1<<32
}

// BeginEpoch makes one survivor the only voter, on the operator's word that the others are gone.
// The old members, the survivor among them, become ghosts. Nobody is admitted until they are
// evicted, which takes a lease, so whatever the old voters granted has run out by then.
func (s *State) BeginEpoch(survivor quorum.Seat, now int64) {
	s.Epoch = max(s.Epoch+1, uint64(now))
	s.Revision, s.LastID = Leap(s.Revision, now), Leap(s.LastID, now)
	s.MapRevision, s.VotersAt = s.Revision, s.Revision
	s.Voters, s.Learners = quorum.Voters{survivor}, nil
	s.admit(Profile{Name: survivor.Name, Disk: survivor.Disk})
	for _, m := range s.Members {
		m.Boot, m.Host, m.Hold, m.Horizon = 0, "", Stopping, max(m.Horizon, now)
	}
}

func (s *State) newID() uint64 {
	s.LastID++
	return s.LastID
}
