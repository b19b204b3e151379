package node

import (
	"time"

	"github.com/shoaljob/shoal/internal/state"
)

// serving is what an agent that follows the log keeps for those who are behind.
type serving struct {
	revisions tail[*state.Revision]
	changes   tail[*state.Change]
	// snapshot is shared by all who need one until snapshotUntil.
	snapshot      *state.State
	snapshotUntil time.Duration
	// last holds the last large answer to each agent.
	last map[string]largeAnswer
}

// largeAnswer is given the time to arrive, before the same question is answered again.
type largeAnswer struct {
	after uint64
	until time.Duration
}

// tickServing keeps the tails for as long as a snapshot may be on its way. Otherwise whoever gets
// one would be too far behind again, and never catch up with a busy cluster.
func (n *Node) tickServing() {
	s, kept := &n.serving, max(2*stallLimit, 4*n.snapshotTime())
	s.revisions.expire(n.now.Mono - kept)
	s.changes.expire(n.now.Mono - max(kept, n.state.Lease))
	if n.now.Mono >= s.snapshotUntil {
		s.snapshot = nil
	}
}

// keep adds a revision that has just been applied to the tails.
func (n *Node) keep(revision *state.Revision) {
	limit := max(minTailWeight, n.state.Weight())
	n.serving.revisions.add(revision, revision.Weight(), limit, n.now.Mono)
	if change := revision.Map; change != nil {
		n.serving.changes.add(change, change.Weight(), limit, n.now.Mono)
	}
}

func (n *Node) mayServe(to string, after uint64) bool {
	last := n.serving.last[to]
	return n.whole && (n.now.Mono >= last.until || after != last.after)
}

func (n *Node) serveFetch(to string, fetch *Fetch) {
	var answer Message
	var weight int
	switch s := &n.serving; {
	case !n.mayServe(to, fetch.After):
		return
	case fetch.Whole && fetch.After < n.state.Revision:
		answer.Revisions, weight = s.revisions.from(func(r *state.Revision) bool { return r.Number == fetch.After+1 })
	case !fetch.Whole && fetch.After < n.state.MapRevision:
		answer.Changes, weight = s.changes.from(func(c *state.Change) bool { return c.Previous == fetch.After })
	default:
		return
	}
	if answer.Revisions == nil && answer.Changes == nil {
		n.serveSnapshot(to, fetch.After)
		return
	}
	if allowed := time.Duration(weight) * perItem; allowed > 3*tick {
		n.serving.last[to] = largeAnswer{fetch.After, n.now.Mono + allowed/4}
	}
	n.send(to, answer)
}

func (n *Node) serveSnapshot(to string, after uint64) {
	if !n.mayServe(to, after) {
		return
	}
	s, until := &n.serving, n.now.Mono+n.snapshotTime()
	s.last[to] = largeAnswer{after, until}
	if n.now.Mono >= s.snapshotUntil {
		s.snapshot, s.snapshotUntil = n.state.Clone(), until
	}
	n.send(to, Message{Snapshot: s.snapshot})
}

// snapshotTime is the time allowed for copying the whole state.
func (n *Node) snapshotTime() time.Duration { return time.Duration(n.state.Weight()) * perItem }
