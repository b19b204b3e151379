package node

import (
	"time"

	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/ratify"
	"github.com/shoaljob/shoal/internal/state"
)

//go:generate go tool msgp -file message.go -o encoding_gen.go -io=false -tests=false
//msgp:ignore Envelope

// Envelope is a message for the named agent. It may be lost, delayed, doubled or reordered.
type Envelope struct {
	To      string
	Message *Message
}

// Message is all that agents say to each other. One of the fields after From is set.
// A message is never changed once it has been sent.
type Message struct {
	Cluster string
	Epoch   uint64
	From    quorum.Seat

	Renew *Renew          `msg:",omitempty"`
	Reply *Reply          `msg:",omitempty"`
	Paxos *ratify.Message `msg:",omitempty"`

	Submission *Submission    `msg:",omitempty"`
	Ack        *Ack           `msg:",omitempty"`
	Receipt    *state.Receipt `msg:",omitempty"`

	Fetch     *Fetch            `msg:",omitempty"`
	Revisions []*state.Revision `msg:",omitempty"`
	Changes   []*state.Change   `msg:",omitempty"`
	Snapshot  *state.State      `msg:",omitempty"`
	// Served follows the answer, if there was any, to the Fetch of that number.
	Served int `msg:",omitempty"`
}

// Urgent reports whether the message must not wait behind large ones.
func (m *Message) Urgent() bool { return m.Renew != nil || m.Reply != nil }

// Renew asks a voter to extend a lease. It is also the heartbeat that leaders are found by.
type Renew struct {
	// Member is 0 if no grant is wanted.
	Member uint64
	Boot   uint64
	Sent   time.Duration

	// Stored is the last revision on the sender's disk, if it follows the whole log.
	Stored uint64
	// Offer counts the interrupted runs that the sender could start at once.
	Offer int
	// Running, Skew and Leased are for operators.
	Running int
	Skew    int64
	Leased  bool
}

// Reply answers a Renew.
type Reply struct {
	// Boot and Sent are the Renew's, and so is Member if the lease is granted.
	Member uint64
	Boot   uint64
	Sent   time.Duration
	// VotersAt and Pending are as in failover.Grant.
	VotersAt uint64
	Pending  quorum.Voters `msg:",omitempty"`

	// Revision and MapRevision are the newest that the agent named by Source can be asked for.
	Revision, MapRevision uint64
	Source                string
	Stored                uint64

	// Leader names the sender if it leads, or the leader that it has just heard from.
	Leader string
	// Lapsed lists the members that have gone a whole lease without a grant.
	Lapsed []uint64 `msg:",omitempty"`

	Wall        int64
	SteadyClock bool
}

// Submission is something for the leader to put in a revision. Any voter passes it on.
type Submission struct {
	Report      *state.Report      `msg:",omitempty"`
	Request     *state.Request     `msg:",omitempty"`
	Application *state.Application `msg:",omitempty"`
	Relayed     bool
}

// Ack says that a member's reports are stored, up to that number.
type Ack struct {
	Member, Report uint64
}

// Fetch asks for what came after the given revision: of the whole log, or only of the map.
type Fetch struct {
	After  uint64
	Whole  bool
	Number int
	// Reminder asks only for Served, which queues up behind an answer that is still on its way.
	Reminder bool
}

// Announcement is the user event that tells of a new map.
type Announcement struct {
	Epoch    uint64
	Revision uint64
	Leader   string
	// Change is left out if it does not fit in one packet, and must then be fetched.
	Change *state.Change `msg:",omitempty"`
}
