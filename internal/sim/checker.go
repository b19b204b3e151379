package sim

import (
	"time"

	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/state"
)

// checker holds a history to the promises. It judges by what the runs themselves saw and by the
// decided revisions, and never by what an agent believes.
type checker struct {
	*cluster
	decided map[uint64]*state.Revision
	// state is the sum of the decided revisions.
	state *state.State
	// disks holds every disk that there has been.
	disks map[quorum.Seat]*disk

	// receipts holds the decided writes, and answers those that reached their users.
	receipts, answers map[uint64]*state.Receipt
	jobs              []*ledger
	// triggered holds the fire times that users ordered.
	triggered map[int64]bool

	// troubledAt is when agents last had reason to lose their leases: a bad network, or no quorum.
	// disturbedAt is when there was last any fault, or any change of the map.
	troubledAt, disturbedAt time.Duration
	// clocksStepped says that a wall clock has been wrong, so that times may be too.
	clocksStepped bool
	// epochAt is the first revision after the last lost quorum, or 0.
	epochAt uint64
}

func newChecker(c *cluster) *checker {
	k := &checker{
		cluster: c, decided: map[uint64]*state.Revision{}, disks: map[quorum.Seat]*disk{},
		receipts: map[uint64]*state.Receipt{}, answers: map[uint64]*state.Receipt{}, triggered: map[int64]bool{},
	}
	c.after(0, k.watch)
	return k
}

// watch notes, several times in the shortest lease, which faults are in force.
func (k *checker) watch() {
	k.after(50*ms, k.watch)
	if k.state == nil {
		return
	}
	answers := func(seat quorum.Seat) bool {
		m := k.holder(seat)
		return m != nil && m.responsive()
	}
	if k.network.faulty() || !k.state.Voters.Quorum(answers) {
		k.troubledAt, k.disturbedAt = k.now, k.now
	}
	for _, m := range k.machines {
		if k.now < m.congestedUntil {
			k.troubledAt, k.disturbedAt = k.now, k.now
		}
		if k.now < m.disk.stalledUntil || m.skew.Abs() > maxClockSkew/2 || m.process != nil && m.process.frozen {
			k.disturbedAt = k.now
		}
		if m.silentSince > 0 {
			k.disturbedAt = max(k.disturbedAt, m.silentSince)
		}
	}
	for _, l := range k.jobs {
		l.watchEdit()
	}
}

// holder returns the machine whose disk has the seat, or nil if that disk is gone.
func (c *cluster) holder(seat quorum.Seat) *machine {
	for _, m := range c.named[seat.Name] {
		if m.holds(seat) {
			return m
		}
	}
	return nil
}

// applied demands that all agents apply the same revisions.
func (k *checker) applied(p *process, revision *state.Revision) {
	switch known := k.decided[revision.Number]; {
	case known == revision, p.guessing:
	case known != nil:
		if !k.same(known, revision) {
			k.failf("agreement: %s applied revision %v\nin place of %v", p.name(), described{revision}, described{known})
		}
	case revision.Number == k.state.Revision+1:
		k.logf("%s decides %v", p.name(), described{revision})
		k.decide(revision)
	case revision.Number > k.epochAt:
		k.failf("agreement: %s applied revision %d after %d", p.name(), revision.Number, k.state.Revision)
	}
}

func (k *checker) decide(revision *state.Revision) {
	if !k.state.Voters.Quorum(func(seat quorum.Seat) bool { return k.disks[seat].reaches(revision.Number) }) {
		k.failf("P4: revision %d was decided before a quorum had stored it", revision.Number)
	}
	k.decided[revision.Number] = revision
	if receipt := revision.Receipt; receipt != nil {
		k.written(receipt)
	}
	if change := revision.Map; change != nil {
		k.disturbedAt = k.now
		for _, eviction := range change.Evict {
			k.evicted(k.state.MemberByID(eviction.Member), eviction.Stopped)
		}
		if len(change.Admit) > 0 {
			k.admitted()
		}
		for i := range change.Jobs {
			k.ledger(change.Jobs[i].Name).changed(&change.Jobs[i], change)
		}
	}
	for _, record := range revision.AllRecords() {
		k.ledger(record.Job).recorded(record)
	}
	k.state.Apply(revision)
}

func (k *checker) written(receipt *state.Receipt) {
	if k.receipts[receipt.Request] != nil && k.epochAt == 0 {
		k.failf("P4: write %d took effect twice", receipt.Request)
	}
	k.receipts[receipt.Request] = receipt
	for _, fire := range receipt.Fires {
		k.triggered[fire.Time] = true
		l := k.ledger(receipt.Subject)
		l.triggers = append(l.triggers, fire)
	}
}

func (k *checker) acknowledged(receipt *state.Receipt) {
	if decided := k.receipts[receipt.Request]; k.epochAt == 0 && (decided == nil || decided.Revision != receipt.Revision) {
		k.failf("P4: write %d was acknowledged, but not decided", receipt.Request)
	}
	k.answers[receipt.Request] = receipt
}

// evicted demands that an evicted agent can run nothing exclusive, whether or not it happens to.
func (k *checker) evicted(member *state.Member, stopped bool) {
	for _, m := range k.named[member.Name] {
		p := m.process
		if p != nil && p.boot == member.Boot && !stopped && k.now < p.leaseEnd+maxKillDelay {
			k.failf("P1: %s was evicted while it held a lease until %v", m.name(), p.leaseEnd)
		}
	}
	for _, j := range k.state.Jobs {
		for index := range j.Shards {
			if j.Shards[index].Owner == member.ID {
				k.ledger(j.Name).shard(j.Step(index)).losses++
			}
		}
	}
}

// admitted demands that a new epoch lets nobody in while a lease of the old one runs.
func (k *checker) admitted() {
	for _, m := range k.machines {
		if p := m.process; p != nil && p.node.State().Epoch < k.state.Epoch && k.now < p.leaseEnd {
			k.failf("P1: a new epoch began work while %s held a lease until %v", m.name(), p.leaseEnd)
		}
	}
}

// interrupted demands a reason for the loss of a lease.
func (k *checker) interrupted(a *attempt) {
	p := a.process
	if trouble := max(k.troubledAt, p.frozenUntil); a.exclusive() && !p.dead && k.now > trouble+2*k.lease+time.Second {
		k.failf("P5: %s lost its lease, and %s with it, with no trouble since %v", p.name(), a.ID(), trouble)
	}
}

// beginEpoch takes the operator's word for a lost quorum. The cluster goes on from what one voter
// knew, so what came before may be repeated or go unrecorded. Exclusion and fences still hold.
func (k *checker) beginEpoch(st *state.State) {
	k.state, k.troubledAt, k.epochAt = st.Clone(), k.now, st.Revision
	for _, j := range st.Jobs {
		k.ledger(j.Name)
	}
	for _, l := range k.jobs {
		l.unaccountable = true
	}
}
