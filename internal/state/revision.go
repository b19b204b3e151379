package state

import (
	"slices"

	"github.com/shoaljob/shoal/failover"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/runs"
)

//msgp:vartuple Update Assignment Mark Permit

// Revision is one numbered batch of changes. Its Map is applied first, and then its Reports.
type Revision struct {
	Number uint64
	Map    *Change `msg:",omitempty"`

	Reports []*Report `msg:",omitempty"`
	// Records holds the records that the leader writes itself, for runs that no owner will see.
	Records []runs.Record `msg:",omitempty"`
	Receipt *Receipt      `msg:",omitempty"`
	Alerts  *AlertNews    `msg:",omitempty"`
}

// Change is the part of a revision that changes the map. Every agent applies it.
type Change struct {
	// Revision is the one that holds the change, and Previous the one of the change before.
	Revision, Previous uint64
	Time               int64

	Evict []Eviction `msg:",omitempty"`
	// Admit holds new members, and new profiles of present ones.
	Admit    []Profile      `msg:",omitempty"`
	Voters   quorum.Voters  `msg:",omitempty"`
	Learners *quorum.Voters `msg:",omitempty"`
	Drained  *[]string      `msg:",omitempty"`
	Tokens   *[]Token       `msg:",omitempty"`

	Jobs      []JobChange `msg:",omitempty"`
	Retire    []uint64    `msg:",omitempty"`
	FenceBase uint64      `msg:",omitempty"`

	Assign []Assignment `msg:",omitempty"`
	Mark   []Mark       `msg:",omitempty"`
	Permit []Permit     `msg:",omitempty"`
}

// Eviction removes a member, and orphans its shards.
type Eviction struct {
	Member uint64
	// Stopped says that its runs are known to be dead, so that voters need not wait for its lease.
	Stopped bool
}

// JobChange changes one job, by its fields in order.
type JobChange struct {
	Name string
	// Restore brings in a whole job from another cluster's snapshot.
	Restore *Job        `msg:",omitempty"`
	Delete  bool        `msg:",omitempty"`
	Define  *Definition `msg:",omitempty"`
	// Renew starts the next generation at the old one's cut, or removes a deleted job.
	Renew   bool     `msg:",omitempty"`
	Cut     int64    `msg:",omitempty"`
	Control *Control `msg:",omitempty"`
}

// Assignment gives a free shard to a member, or to none. It carries the shard's progress, since
// the new owner may not follow the whole log.
type Assignment struct {
	Job      uint64
	Index    int
	Owner    uint64
	Progress failover.Progress
}

// Mark asks a shard's owner to release it, or withdraws that wish.
type Mark struct {
	Job    uint64
	Index  int
	Target uint64
}

// Permit grants a shard's claim to one of its job's max_parallel places.
type Permit struct {
	Job   uint64
	Index int
	Claim uint64
}

// Report is a batch of progress from one member. A member's reports are stored in order, once each.
type Report struct {
	Member  uint64
	Number  uint64
	Horizon int64
	Updates []Update
	Records []runs.Record
}

// Update is a shard's new progress.
type Update struct {
	Job      uint64
	Index    int
	Fence    uint64
	Progress failover.Progress
}

// Receipt is the result of a write, and the record of who made it.
type Receipt struct {
	Request  uint64
	Revision uint64
	Time     int64
	Author   string
	// Action and Subject say what was done, and to which job, agent or token.
	Action, Subject string

	// Refusal is set if the write changed nothing because it was wrong.
	Refusal *Refusal `msg:",omitempty"`
	// Effects has one entry for each spec of an apply, and Pruned names what it deleted.
	Effects []Effect `msg:",omitempty"`
	Pruned  []string `msg:",omitempty"`
	// Fires lists what a trigger ordered.
	Fires []runs.Fire `msg:",omitempty"`
}

// Effect is what an apply did with one spec.
type Effect uint8

// The effects of an apply.
const (
	Unchanged Effect = iota
	Created
	Updated
	// Superseded: the spec came from an agent's own files, and the cluster has moved on from it.
	Superseded
)

func (e Effect) String() string {
	return [...]string{"unchanged", "created", "updated", "superseded"}[e]
}

// Refusal is the reason why a write was not made.
type Refusal struct {
	Kind    RefusalKind
	Message string
}

// RefusalKind sorts refusals for a program.
type RefusalKind uint8

// The kinds of refusal.
const (
	Invalid RefusalKind = iota
	NotFound
	Conflict
)

func (r *Refusal) Error() string { return r.Message }

// AllRecords returns the run records that the revision holds.
func (r *Revision) AllRecords() []runs.Record {
	if len(r.Records) == 0 && len(r.Reports) == 1 {
		return r.Reports[0].Records
	}
	parts := [][]runs.Record{r.Records}
	for _, report := range r.Reports {
		parts = append(parts, report.Records)
	}
	return slices.Concat(parts...)
}

// Evicts reports whether the revision evicts the member. It may be called on nil.
func (r *Revision) Evicts(member uint64) bool {
	for _, eviction := range r.Evictions() {
		if eviction.Member == member {
			return true
		}
	}
	return false
}

// Evictions lists the revision's evictions. It may be called on nil.
func (r *Revision) Evictions() []Eviction {
	if r == nil || r.Map == nil {
		return nil
	}
	return r.Map.Evict
}

// NewVoters is the set of voters that the revision seats, if it does. It may be called on nil.
func (r *Revision) NewVoters() quorum.Voters {
	if r == nil || r.Map == nil {
		return nil
	}
	return r.Map.Voters
}
