package node

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/ratify"
	"github.com/shoaljob/shoal/internal/state"
)

// log is the agent's part in deciding revisions.
type log struct {
	acceptor ratify.Acceptor
	// early is the latest question about a slot that the agent has not reached yet.
	early *ratify.Message
	// heldAck is a stored acceptance that waits for the leases that it evicts to run out.
	heldAck *ratify.Message

	asked             *ratify.Message
	askedAt, askAgain time.Duration
	// allowance is the time that its size adds to any timeout.
	allowance time.Duration
}

// ask sends the proposer's question to the voters that have not agreed to it yet.
func (n *Node) ask() {
	l, proposer := &n.log, n.election.proposer
	asking := proposer.Asking()
	if asking == nil || (asking == l.asked && n.now.Mono < l.askAgain) {
		return
	}
	audience := n.state.Voters
	if asking != l.asked {
		l.asked, l.askedAt, l.allowance = asking, n.now.Mono, 0
		if asking.Value != nil {
			l.allowance = time.Duration(asking.Value.Weight()) * perItem
		}
		audience = slices.Concat(audience, n.state.Learners)
	}
	l.askAgain = n.now.Mono + 2*tick + l.allowance
	for _, seat := range audience {
		if !proposer.Answered(seat) {
			n.send(seat.Name, Message{Paxos: asking})
		}
	}
}

func (n *Node) hearPaxos(from quorum.Seat, m *ratify.Message) {
	switch proposer := n.election.proposer; m.Kind {
	case ratify.Prepare, ratify.Accept:
		n.vote(m)
	case ratify.Commit:
		n.hearCommit(from, m)
	case ratify.Refuse:
		if proposer != nil && m.Ballot == proposer.Ballot() && n.state.Voters.Has(from) {
			n.outbid(m.Prior)
		}
	case ratify.Promise, ratify.Accepted:
		if proposer == nil {
			return
		}
		if decided := proposer.Hear(from, m); decided != nil {
			n.commit(decided, m.Ballot)
		}
	}
}

func (n *Node) vote(m *ratify.Message) {
	l, proposer := &n.log, m.Ballot.Seat.Name
	switch {
	case !n.whole || m.Slot > n.state.Revision+1:
		l.early = m
		n.fetch(proposer)
	case m.Slot <= n.state.Revision:
		if m.Kind == ratify.Prepare {
			n.serveFetch(proposer, &Fetch{After: m.Slot - 1, Whole: true})
		}
	case !n.diskStalled():
		known := l.acceptor.Holds(m)
		reply := l.acceptor.Answer(m)
		if reply.Kind == ratify.Refuse {
			n.answer(reply)
			return
		}
		n.outbid(m.Ballot)
		if reply.Kind == ratify.Accepted && !known {
			n.write(Write{Entries: []*state.Revision{m.Value}}, reply)
		} else {
			n.write(Write{}, reply)
		}
	}
}

func (n *Node) answer(reply *ratify.Message) { n.send(reply.Ballot.Seat.Name, Message{Paxos: reply}) }

// voteStored lets a reply go, now that the vote in it will outlive a crash.
func (n *Node) voteStored(reply *ratify.Message) {
	if reply.Kind != ratify.Accepted {
		n.answer(reply)
		return
	}
	n.log.heldAck = reply
	n.releaseAck()
}

// releaseAck acknowledges an eviction only once this voter's last grant to the member has expired.
// The voter has granted it nothing since it accepted, so when a quorum has acknowledged, the
// member's lease is over.
func (n *Node) releaseAck() {
	l := &n.log
	if l.heldAck == nil {
		return
	}
	if l.acceptor.Holds(l.heldAck) {
		for _, eviction := range l.acceptor.Value.Evictions() {
			if !eviction.Stopped && !n.expired(eviction.Member) {
				return
			}
		}
		n.answer(l.heldAck)
	}
	l.heldAck = nil
}

// commit applies and spreads a revision that this agent has had decided.
func (n *Node) commit(revision *state.Revision, ballot ratify.Ballot) {
	commit := &ratify.Message{Kind: ratify.Commit, Slot: revision.Number, Ballot: ballot}
	for _, seat := range slices.Concat(n.state.Voters, n.state.Learners) {
		if seat != n.seat {
			n.send(seat.Name, Message{Paxos: commit})
		}
	}
	n.election.stalls = 0
	n.apply(revision)
	if revision.Map != nil {
		n.announce(revision.Map)
	}
}

func (n *Node) hearCommit(from quorum.Seat, m *ratify.Message) {
	if m.Slot <= n.state.Revision {
		return
	}
	p := n.peer(from)
	p.leader, p.leaderUntil = from.Name, n.now.Mono+n.freshness()
	if n.whole && n.log.acceptor.Holds(m) {
		n.apply(n.log.acceptor.Value)
	} else {
		n.fetch(from.Name)
	}
}

// apply takes the decided revision that follows the state's own.
func (n *Node) apply(revision *state.Revision) {
	logged := n.log.acceptor.Value == revision
	n.log.acceptor.Applied()
	n.state.Apply(revision)
	if !logged {
		n.write(Write{Entries: []*state.Revision{revision}}, nil)
	}
	n.out.Applied = append(n.out.Applied, revision)
	if revision == n.election.composed {
		n.out.Composed, n.election.composed = append(n.out.Composed, revision), nil
	}
	n.keep(revision)

	if e := &n.election; e.proposer != nil {
		switch own := e.proposer.Asking() == nil && e.proposer.Decided() == revision.Number; {
		case !own:
			n.resign()
		case len(revision.NewVoters()) > 0:
			e.leader.Applied(revision)
			n.campaign() // the new voters have promised nothing
		default:
			e.leader.Applied(revision)
		}
	}
	if revision.Map != nil {
		n.mapChanged(revision.Map)
	}
	n.acknowledge(revision)
	n.voteOnEarly()
}

func (n *Node) voteOnEarly() {
	if early := n.log.early; early != nil && n.whole && early.Slot <= n.state.Revision+1 {
		n.log.early = nil
		if early.Slot > n.state.Revision {
			n.vote(early)
		}
	}
}

// mapChanged follows up a change that has just been applied to the state.
func (n *Node) mapChanged(change *state.Change) {
	n.out.Changes = append(n.out.Changes, change)
	if len(change.Voters) > 0 {
		n.votersChanged()
	}
	for _, eviction := range change.Evict {
		n.leasing.grantor.Forget(eviction.Member)
	}
	for _, profile := range change.Admit {
		// A newcomer gets a whole lease to ask for its first.
		n.leasing.grantor.Grant(n.state.Member(profile.Name).ID, n.now.Mono)
	}
	n.followRole()
	if n.recogniseSelf() {
		n.scheduler.Map(n.state, n.membership.id, n.now)
	} else {
		n.scheduler.Changed(change, n.now)
	}
}
