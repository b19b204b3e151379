// Package node joins the log, leases, the leader and the scheduler into one agent's behaviour.
//
// It is pure, so the simulator drives the very code that ships. The caller must:
//
//  1. call the methods from one goroutine at a time, each with a reading of the clocks that was
//     taken after the input arrived;
//  2. call [Node.Step] after any input, and by [Output.Wake] at the latest;
//  3. carry out each [Output], making its Writes durable in order and then calling [Node.Stored].
package node

import (
	"time"

	"github.com/shoaljob/shoal/failover"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/scheduler"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/sharding"
)

const (
	// tick paces whatever is polled or sent again.
	tick = 100 * time.Millisecond
	// perItem is the time allowed, on top of any timeout, for each item in a large message.
	perItem = 20 * time.Microsecond
)

// Config is fixed for the life of a Node.
type Config struct {
	// Cluster is empty for an agent that has not found its cluster yet.
	Cluster string
	Profile state.Profile
	// Lease is used only until the cluster's own is known.
	Lease        time.Duration
	MaxClockSkew time.Duration
	Strategies   map[string]sharding.Strategy
}

// Output is what the caller must do.
type Output struct {
	scheduler.Output
	// Lease is the monotonic time by which exclusive runs must be dead. Heed it before Start.
	Lease time.Duration

	Send     []Envelope
	Announce []Announcement
	Writes   []Write

	// Applied holds the revisions that were applied whole, for the history.
	Applied []*state.Revision
	// Composed holds those of them that this agent made as the leader. No other agent lists them.
	Composed []*state.Revision
	// Changes holds the changes to the map that were applied.
	Changes []*state.Change
	// Receipts answers this agent's own requests.
	Receipts []*state.Receipt

	// Wake is the monotonic time of the next Step.
	Wake time.Duration
}

// Node is one agent.
type Node struct {
	config Config
	seat   quorum.Seat
	now    clock.Now

	state *state.State
	// whole says that the state is that of one revision, progress and all, and not only a map.
	whole     bool
	scheduler *scheduler.Scheduler

	membership membership
	leasing    leasing
	election   election
	log        log
	disk       disk
	catchUp    catchUp
	serving    serving
	outgoing   outgoing

	nextTick time.Duration
	local    []*Message
	out      Output
}

// New starts an agent from what it had saved. Its first Output replays the saved revisions.
func New(config Config, saved Saved, now clock.Now) *Node {
	n := &Node{
		config: config, seat: config.Profile.Seat(), now: now,
		scheduler:  scheduler.New(config.Profile.Name, config.Profile.Slots),
		membership: membership{profile: config.Profile},
		leasing:    leasing{peers: map[string]*peer{}, clock: failover.NewClockGuard(config.MaxClockSkew, now)},
		serving:    serving{last: map[string]largeAnswer{}},
		outgoing:   outgoing{owedAcks: map[uint64]string{}, owedReceipts: map[uint64]string{}},
	}
	n.recover(saved)
	n.leasing.grantor.AssumeAll(now.Mono)
	n.scheduler.Map(n.state, 0, now)
	return n
}

// State returns the applied state, which must not be changed, nor kept past the next input.
func (n *Node) State() *state.State { return n.state }

// Whole reports whether the state's progress is current, as it is on voters.
func (n *Node) Whole() bool { return n.whole && n.state.Follows(n.seat) }

func (n *Node) at(now clock.Now) {
	n.now = now
	n.leasing.clock.Observe(now)
}

// Receive takes a message from another agent.
func (n *Node) Receive(m *Message, now clock.Now) {
	n.at(now)
	if m.Cluster != n.config.Cluster {
		return
	}
	switch {
	case m.Served != 0:
		n.served(m.From.Name, m.Served)
	case m.Fetch != nil && m.Fetch.Reminder:
	case m.Epoch == n.state.Epoch:
		n.handle(m)
	case m.Epoch > n.state.Epoch && m.Snapshot != nil:
		n.install(m.Snapshot)
	case m.Epoch > n.state.Epoch:
		n.fetch(m.From.Name)
	default:
		n.serveSnapshot(m.From.Name, 0) // it lives in an epoch that has been given up
	}
	if m.Fetch != nil {
		n.send(m.From.Name, Message{Served: m.Fetch.Number})
	}
}

func (n *Node) handle(m *Message) {
	switch {
	case m.Renew != nil:
		n.answerRenew(m.From, m.Renew)
	case m.Reply != nil:
		n.hearReply(m.From, m.Reply)
	case m.Paxos != nil:
		n.hearPaxos(m.From, m.Paxos)
	case m.Submission != nil:
		n.takeSubmission(m.From, m.Submission)
	case m.Ack != nil:
		n.scheduler.Acknowledged(m.Ack.Member, m.Ack.Report, n.now)
	case m.Receipt != nil:
		n.takeReceipt(m.Receipt)
	case m.Fetch != nil:
		n.serveFetch(m.From.Name, m.Fetch)
	default:
		n.takeFetched(m)
	}
}

func (n *Node) send(to string, m Message) {
	m.Cluster, m.Epoch, m.From = n.config.Cluster, n.state.Epoch, n.seat
	if to == n.seat.Name {
		n.local = append(n.local, &m)
	} else if to != "" {
		n.out.Send = append(n.out.Send, Envelope{To: to, Message: &m})
	}
}

// Finished takes the result of an attempt that Output.Start began.
func (n *Node) Finished(handle uint64, result runs.Result, now clock.Now) {
	n.at(now)
	n.adaptScheduler()
	n.scheduler.Finished(handle, result, now)
}

// Checkpoint stores a running attempt's checkpoint. Output.Saved tells when it is durable.
func (n *Node) Checkpoint(handle uint64, value string, now clock.Now) {
	n.at(now)
	n.scheduler.Checkpoint(handle, value, now)
}

// adaptScheduler tells the scheduler what the agent allows at this very moment.
func (n *Node) adaptScheduler() {
	n.scheduler.Adapt(scheduler.Conditions{
		Leased: n.leased(), ClockTrusted: n.clockTrusted(), Stopping: n.membership.stopping,
	}, n.now)
}

// Step does whatever is due, and returns what the caller must carry out before the next call.
func (n *Node) Step(now clock.Now) Output {
	n.at(now)
	if now.Mono >= n.nextTick {
		n.nextTick = now.Mono + tick
		n.tickCatchUp()
		n.tickServing()
		n.tickDisk()
		n.tickHold()
	}
	n.renew()
	n.deliverLocal()
	n.elect()

	n.adaptScheduler()
	n.out.Output = n.scheduler.Step(now)
	n.submit()
	n.deliverLocal()
	n.lead()
	n.deliverLocal()
	n.releaseAck()

	out := n.out
	out.Lease, out.Wake = n.leasing.lease.Until(), n.wake()
	n.out = Output{}
	return out
}

func (n *Node) deliverLocal() {
	for i := 0; i < len(n.local); i++ { //nolint:intrange // handling one may add others
		if n.local[i].Epoch == n.state.Epoch {
			n.handle(n.local[i])
		}
	}
	clear(n.local)
	n.local = n.local[:0]
}

func (n *Node) wake() time.Duration {
	if len(n.local) > 0 || n.pulls() {
		return n.now.Mono
	}
	wake := min(n.nextTick, n.leasing.nextRenew)
	if at, ok := n.scheduler.ReportAt(); ok {
		wake = min(wake, at)
	}
	if n.leased() {
		wake = min(wake, n.leasing.lease.Until())
	}
	wall := n.scheduler.NextStep()
	if n.canPropose() {
		wall = min(wall, n.election.leader.NextStep())
	}
	if wall < n.now.Wall+tick.Milliseconds() {
		wake = min(wake, n.now.Mono+time.Duration(max(wall-n.now.Wall, 0))*time.Millisecond)
	}
	return wake
}
