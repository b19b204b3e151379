package node

import (
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/ratify"
	"github.com/shoaljob/shoal/internal/state"
)

// diskLimit is how long a write may take before the agent stops voting and writing.
const diskLimit = 3 * time.Second

// Write is one atomic change to what the agent has saved.
type Write struct {
	// Snapshot replaces the saved state, and empties the log.
	Snapshot *state.State
	// Entries go into the log by their numbers, in place of any that are there.
	Entries []*state.Revision
	// Decided is the last revision that is known to be decided. The entry after it, if there is
	// one, is the value of Vote.
	Decided uint64
	Vote    ratify.Vote
	// StateBytes is about the size that a snapshot would have now. It is not saved.
	StateBytes int
}

// Saved is the sum of all Writes: Entries holds those after the Snapshot, in order.
type Saved = Write

// disk tracks the writes that are on their way.
type disk struct {
	pending []pendingWrite
	// written and stored are the Decided of the last write that was issued, and that is durable.
	written, stored uint64
	// skipped says that writes were left out while the disk was stalled.
	skipped bool
}

type pendingWrite struct {
	issued  time.Duration
	decided uint64
	reply   *ratify.Message
}

func (n *Node) recover(saved Saved) {
	if saved.Snapshot == nil {
		saved.Snapshot = &state.State{Cluster: n.config.Cluster, Lease: n.config.Lease}
	}
	n.state = saved.Snapshot.Clone()
	n.log.acceptor.Vote.Promised = saved.Vote.Promised
	for _, revision := range saved.Entries {
		if revision.Number <= saved.Decided {
			n.state.Apply(revision)
			n.out.Applied = append(n.out.Applied, revision)
		} else if revision.Number == saved.Vote.Slot {
			n.log.acceptor = ratify.Acceptor{Vote: saved.Vote, Value: revision}
		}
	}
	n.whole = n.state.Revision > 0 // nothing less is ever saved
	n.disk.written, n.disk.stored = n.state.Revision, n.state.Revision
}

// write saves the vote and the decided revision as they now stand, and then sends the reply.
func (n *Node) write(w Write, reply *ratify.Message) {
	d := &n.disk
	if n.diskStalled() {
		d.skipped = true
		return
	}
	w.Decided, w.Vote, w.StateBytes = n.state.Revision, n.log.acceptor.Vote, n.state.Bytes()
	d.written = w.Decided
	d.pending = append(d.pending, pendingWrite{issued: n.now.Mono, decided: w.Decided, reply: reply})
	n.out.Writes = append(n.out.Writes, w)
}

func (n *Node) writeSnapshot() {
	w := Write{Snapshot: n.state.Clone()}
	if value := n.log.acceptor.Value; value != nil {
		w.Entries = []*state.Revision{value}
	}
	n.write(w, nil)
}

// Stored says that the oldest writes, so many of them, are durable.
func (n *Node) Stored(count int, now clock.Now) {
	n.at(now)
	d := &n.disk
	done := d.pending[:count]
	d.pending = d.pending[count:]
	for _, w := range done {
		d.stored = w.decided
		if w.reply != nil {
			n.voteStored(w.reply)
		}
	}
	if d.skipped && len(d.pending) == 0 {
		d.skipped = false
		if n.whole {
			n.writeSnapshot()
		}
	}
}

// diskDelay is how long the oldest write has been waiting.
func (n *Node) diskDelay() time.Duration {
	if len(n.disk.pending) == 0 {
		return 0
	}
	return n.now.Mono - n.disk.pending[0].issued
}

// diskStalled allows for a snapshot being written, or else recovering would itself be a stall.
func (n *Node) diskStalled() bool {
	delay := n.diskDelay()
	return n.disk.skipped || (delay > diskLimit && delay > diskLimit+4*n.snapshotTime())
}

func (n *Node) storedRevision() uint64 {
	if !n.Whole() {
		return 0
	}
	return n.disk.stored
}

// tickDisk notes the last decision in an idle log. In a busy one the next acceptance does so.
func (n *Node) tickDisk() {
	if d := &n.disk; n.whole && d.written < n.state.Revision && len(d.pending) == 0 {
		n.write(Write{}, nil)
	}
}
