package node

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/leader"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/ratify"
	"github.com/shoaljob/shoal/internal/state"
)

const (
	// patience is how long a candidate waits for each lower ID before passing it over.
	patience = 500 * time.Millisecond
	// stallLimit is how long a leader may leave a revision undecided before it makes way. It
	// doubles with each stall in a row, so that slow disks still get somewhere.
	stallLimit = 2 * time.Second
)

// Gossiped is what gossip says of one agent of the cluster. It may be wrong.
type Gossiped struct {
	Name      string
	Alive     bool
	Candidate bool
}

// election decides who proposes. Nothing here bears on safety: two leaders only waste time.
type election struct {
	gossip []Gossiped
	failed map[string]bool

	// proposer and leader are set from the start of a campaign until the agent resigns.
	proposer *ratify.Proposer
	leader   *leader.Leader
	// composed is the revision that leader made last, until it is applied.
	composed *state.Revision

	highestRound uint64
	// ledAt is when some agent was last known to lead.
	ledAt     time.Duration
	restUntil time.Duration
	stalls    int

	nextTick time.Duration
	// lately is the revision as of the last tick, which a learner must reach.
	lately uint64
}

// Gossip takes the agents that gossip knows, sorted by name.
func (n *Node) Gossip(agents []Gossiped, now clock.Now) {
	n.at(now)
	n.election.gossip, n.election.failed = agents, map[string]bool{}
	for _, agent := range agents {
		n.election.failed[agent.Name] = !agent.Alive
	}
}

// Candidate reports whether the agent should carry the candidate tag.
func (n *Node) Candidate() bool {
	return n.whole && n.state.Voters.Has(n.seat) && n.reachesQuorum() && n.clockTrusted() &&
		!n.diskStalled() && !n.lagging() && !n.departed()
}

func (n *Node) leading() bool { return n.election.proposer != nil && n.election.proposer.Established() }

// knownLeader names this agent if it leads, or else a voter that has just said that it does.
func (n *Node) knownLeader() string {
	if n.leading() {
		return n.seat.Name
	}
	name, _ := n.reportedLeader(true)
	return name
}

// reportedLeader names the lowest leader that a voter has lately told of, and that voter.
func (n *Node) reportedLeader(firstHand bool) (name, by string) {
	for _, voter := range n.state.Voters {
		p := n.leasing.peers[voter.Name]
		if p == nil || voter == n.seat || n.now.Mono >= p.leaderUntil || p.leader == "" || p.leader == n.seat.Name {
			continue
		}
		if (!firstHand || p.leader == voter.Name) && (name == "" || p.leader < name) {
			name, by = p.leader, voter.Name
		}
	}
	return name, by
}

// Leader names the leader as far as this agent knows, or is empty.
func (n *Node) Leader() string {
	name := n.knownLeader()
	if name == "" {
		name, _ = n.reportedLeader(false)
	}
	return name
}

// elect has the agent lead if it is the lowest candidate, or if the lower ones fail to.
func (n *Node) elect() {
	e := &n.election
	other, _ := n.reportedLeader(false)
	candidate := n.Candidate()
	if other != "" || n.leading() || !candidate {
		e.ledAt = n.now.Mono
	}
	switch {
	case !candidate || (other != "" && other < n.seat.Name):
		n.resign()
	case e.proposer != nil:
		if n.stalled() {
			n.resign()
			e.restUntil, e.stalls = n.now.Mono+2*patience, min(e.stalls+1, 4)
		}
	case n.now.Mono >= e.restUntil && n.now.Mono-e.ledAt >= time.Duration(n.lowerCandidates())*patience:
		n.campaign()
	}
}

func (n *Node) lowerCandidates() (count int) {
	for _, agent := range n.election.gossip {
		if agent.Name >= n.seat.Name || count == state.MaxVoters {
			break
		}
		if agent.Alive && agent.Candidate {
			count++
		}
	}
	return count
}

func (n *Node) stalled() bool {
	asking := n.election.proposer.Asking()
	if asking == nil {
		return false
	}
	limit := stallLimit<<n.election.stalls + n.log.allowance
	if len(asking.Value.Evictions()) > 0 {
		limit += n.state.Lease
	}
	return n.now.Mono-n.log.askedAt > limit
}

func (n *Node) campaign() {
	e := &n.election
	e.highestRound = max(e.highestRound, n.log.acceptor.Vote.Promised.Round) + 1
	ballot := ratify.Ballot{Round: e.highestRound, Seat: n.seat, Boot: n.config.Profile.Boot}
	e.proposer = ratify.NewProposer(ballot, n.state.Voters, n.state.Revision+1)
	if e.leader != nil {
		return
	}
	e.leader, e.lately = leader.New(n.state, watch{n}, n.config.Strategies, n.now.Wall), n.state.Revision
	for name, p := range n.leasing.peers {
		if p.renew != nil && n.now.Mono-p.renewedAt < n.state.Lease/2 {
			e.leader.Offer(name, p.renew.Offer)
		}
	}
}

func (n *Node) resign() { n.election.proposer, n.election.leader = nil, nil }

// outbid gives way to a higher ballot: for a while if its ID is lower, else only for a moment.
func (n *Node) outbid(by ratify.Ballot) {
	e := &n.election
	e.highestRound = max(e.highestRound, by.Round)
	if e.proposer == nil || by.Compare(e.proposer.Ballot()) <= 0 {
		return
	}
	n.resign()
	if e.restUntil = n.now.Mono + tick; by.Seat.Name < n.seat.Name {
		e.restUntil = n.now.Mono + 2*patience
	}
}

func (n *Node) canPropose() bool { return n.leading() && n.election.proposer.Asking() == nil }

// lead proposes the next revision, if this agent leads and the last is decided.
func (n *Node) lead() {
	e := &n.election
	if e.proposer == nil {
		return
	}
	if n.now.Mono >= e.nextTick {
		e.nextTick, e.lately = n.now.Mono+patience, n.state.Revision
		e.leader.Tick()
	}
	if n.canPropose() {
		if revision := e.leader.Propose(n.now.Wall); revision != nil {
			e.composed = revision
			e.proposer.Propose(revision)
		}
	}
	n.ask()
}

// watch tells the leader what its agent has heard.
type watch struct{ *Node }

func (w watch) Lapsed(m *state.Member) bool {
	return w.state.Voters.Quorum(func(seat quorum.Seat) bool {
		reply := w.replyFrom(seat)
		return reply != nil && slices.Contains(reply.Lapsed, m.ID) && (seat != w.seat || w.expired(m.ID))
	})
}

// Fading is quick to notice a voter, which renews often. An agent that comes to replace it should
// wait for its seat, rather than get one more and leave a dead one in every quorum.
func (w watch) Fading(m *state.Member) bool {
	limit := w.state.Lease / 2
	if w.state.Voters.Has(m.Seat()) {
		limit = min(limit, w.freshness())
	}
	return w.leasing.grantor.Silence(m.ID, w.now.Mono) > limit
}

func (w watch) Suspect(m *state.Member) bool { return w.election.failed[m.Name] }

func (w watch) CaughtUp(m *state.Member) bool {
	p := w.leasing.peers[m.Name]
	return p != nil && p.seat == m.Seat() && p.renew != nil && p.renew.Stored >= w.election.lately &&
		w.now.Mono-p.renewedAt < w.freshness()
}
