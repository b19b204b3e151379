package node

import (
	"cmp"
	"time"

	"github.com/shoaljob/shoal/failover"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/state"
)

// joinPatience is how long a new agent waits for its first snapshot, before it asks another agent.
const joinPatience = 10 * time.Second

// catchUp keeps the agent's state current when it misses a revision or an event.
type catchUp struct {
	// newer is the newest revision that has been heard of in this tick, and overdue in the last.
	// It is fetched only if it has not come by itself within a tick.
	newer, overdue rumour
	currentAt      time.Duration

	fetchAgain time.Duration
	fetches    int
	// awaited is the agent that has yet to say that it has served the last Fetch, and putOff the
	// one to ask when it has.
	awaited, putOff string
	fetchedAt       time.Duration
}

type rumour struct {
	source   string
	revision uint64
}

// position is how far the agent has got in what it follows: the whole log, or the map.
func (n *Node) position() uint64 {
	if n.whole {
		return n.state.Revision
	}
	return n.state.MapRevision
}

func (n *Node) noteNewer(source string, revision uint64) {
	if c := &n.catchUp; revision >= c.newer.revision && source != n.seat.Name {
		c.newer = rumour{source, revision}
	}
}

func (n *Node) lagging() bool { return n.now.Mono-n.catchUp.currentAt > stallLimit }

// source names an agent that can serve a Fetch.
func (n *Node) source() string {
	if n.whole {
		return n.seat.Name
	}
	return n.route(0)
}

func (n *Node) tickCatchUp() {
	n.handOver()
	c := &n.catchUp
	if c.overdue.revision <= n.position() {
		c.currentAt = n.now.Mono
	}
	switch {
	case c.overdue.revision > n.position() && n.election.failed[c.overdue.source]:
		n.fetch(cmp.Or(n.anyPeer(), c.overdue.source)) // an agent without the log may name a dead voter
	case c.overdue.revision > n.position():
		n.fetch(c.overdue.source)
	case !n.reachesQuorum(), !n.whole && n.state.Follows(n.seat):
		n.fetch(n.anyPeer()) // the voters that this agent knows may be replaced, or lack the log too
	}
	c.overdue, c.newer = c.newer, rumour{}
	n.forgetStrangers()
}

// anyPeer takes gossip's live agents in turn: the candidates, if there are any.
func (n *Node) anyPeer() string {
	var candidates, others []string
	for _, agent := range n.election.gossip {
		switch {
		case !agent.Alive || agent.Name == n.seat.Name:
		case agent.Candidate:
			candidates = append(candidates, agent.Name)
		default:
			others = append(others, agent.Name)
		}
	}
	turn := n.catchUp.fetches
	if len(candidates) > 0 && (turn%4 != 3 || len(others) == 0) {
		return candidates[(turn-turn/4)%len(candidates)]
	}
	if len(others) > 0 {
		return others[turn/4%len(others)]
	}
	return ""
}

// forgetStrangers keeps memory flat while agents come and go.
func (n *Node) forgetStrangers() {
	if len(n.leasing.peers) <= 2*(len(n.state.Members)+state.MaxVoters) {
		return
	}
	for name, p := range n.leasing.peers {
		if n.state.Member(name) == nil && !n.state.Follows(p.seat) {
			delete(n.leasing.peers, name)
			delete(n.serving.last, name)
		}
	}
}

func (n *Node) fetch(from string) {
	c := &n.catchUp
	if n.now.Mono < c.fetchAgain || from == "" || from == n.seat.Name || n.config.Cluster == "" {
		return
	}
	c.fetchAgain = n.now.Mono + 3*tick
	if n.answerMayCome() {
		c.putOff = from
		n.send(c.awaited, Message{Fetch: &Fetch{Number: c.fetches, Reminder: true}})
		return
	}
	c.fetches++
	c.awaited, c.putOff, c.fetchedAt = from, "", n.now.Mono
	fetch := &Fetch{Number: c.fetches, After: n.position(), Whole: n.whole}
	if !n.whole && n.state.Follows(n.seat) {
		fetch.After, fetch.Whole = 0, true // only a snapshot has the progress that it has missed
	}
	n.send(from, Message{Fetch: fetch})
}

// answerMayCome reports whether the last Fetch is unanswered, by an agent that is still there.
// No timeout can tell a lost answer from a large one, and each copy would slow all the others.
func (n *Node) answerMayCome() bool {
	c := &n.catchUp
	if n.state.Revision == 0 { // it knows no voter to hear from
		return c.awaited != "" && !n.election.failed[c.awaited] && n.now.Mono-c.fetchedAt < joinPatience
	}
	if n.leased() && n.leasing.lease.Until()-n.now.Mono < n.state.Lease/2 {
		return false // the lease may hang on news of the voters, which is worth a copy
	}
	p := n.leasing.peers[c.awaited]
	return p != nil && n.replyFrom(p.seat) != nil
}

// served takes the word that the answer to a Fetch has come by now, or never will.
func (n *Node) served(by string, number int) {
	c := &n.catchUp
	if by != c.awaited || number != c.fetches {
		return
	}
	if c.awaited = ""; c.putOff != "" {
		c.fetchAgain = 0
		n.fetch(c.putOff)
	}
}

func (n *Node) takeFetched(m *Message) {
	before, whole := n.position(), n.whole
	if s := m.Snapshot; s != nil && s.MapRevision >= n.state.MapRevision && (s.Revision > n.state.Revision || !n.whole) {
		n.install(s)
	}
	for _, revision := range m.Revisions {
		if n.whole && revision.Number == n.state.Revision+1 {
			n.apply(revision)
		}
	}
	for _, change := range m.Changes {
		n.applyChange(change)
	}
	if n.position() != before || n.whole != whole {
		n.catchUp.fetchAgain = 0
	}
	// A change that is sent directly brings work, so what keeps it from being applied is not left to
	// gossip. Nor is the rest of a batch, in the middle of which the agent has let go of the log.
	if len(m.Changes) > 0 && m.Changes[0].Revision > n.state.MapRevision || whole && !n.whole {
		n.catchUp.fetchAgain = 0
		n.fetch(m.From.Name)
	}
}

// applyChange moves an agent that follows only the map, if the change is the next one.
func (n *Node) applyChange(change *state.Change) bool {
	if n.whole || change.Previous != n.state.MapRevision {
		return false
	}
	n.state.ApplyChange(change)
	n.mapChanged(change)
	return true
}

// followRole asks for a snapshot once the agent votes or learns, and stops following the log once
// it does neither.
func (n *Node) followRole() {
	switch follows := n.state.Follows(n.seat); {
	case !follows:
		n.resign()
		n.handOver()
	case !n.whole:
		n.catchUp.fetchAgain = 0
		n.fetch(n.route(0))
	}
}

// handOver lets go of the log only when the voters have stored the revision that seated them.
// Until then a former voter may be the only one who can tell them of it.
func (n *Node) handOver() {
	informed := func(seat quorum.Seat) bool {
		reply := n.replyFrom(seat)
		return reply != nil && reply.Stored >= n.state.VotersAt
	}
	if n.whole && !n.state.Follows(n.seat) && n.state.Voters.Quorum(informed) {
		n.whole = false
		n.log.acceptor.Applied()
	}
}

// install replaces the state with a newer one.
func (n *Node) install(snapshot *state.State) {
	if snapshot.Revision < n.state.Revision && snapshot.Epoch == n.state.Epoch {
		return
	}
	if snapshot.Epoch != n.state.Epoch {
		n.leasing.contact = failover.Lease{}
	}
	n.resign()
	n.state, n.whole = snapshot.Clone(), true
	n.log.acceptor.Applied()
	n.catchUp, n.serving = catchUp{currentAt: n.now.Mono}, serving{last: n.serving.last}
	n.writeSnapshot()

	n.votersChanged()
	n.followRole()
	n.recogniseSelf()
	n.scheduler.Map(n.state, n.membership.id, n.now)
	if m := n.state.MemberByID(n.membership.id); m != nil {
		n.scheduler.Acknowledged(m.ID, m.Reported, n.now)
	}
	n.voteOnEarly()
}
