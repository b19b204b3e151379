package sim

import (
	"bytes"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/shoaljob/shoal/internal/node"
)

const (
	// verdictDelay is how long gossip takes to report a failure.
	verdictDelay = time.Second
	// packetWeight is about the largest change that fits in a user event.
	packetWeight = 24
)

// network carries messages between machines.
type network struct {
	// loss, doubling and straggling are shares of all messages.
	loss, doubling, straggling float64
	// cuts counts, for each direction, the faults that block it.
	cuts map[link]int
	// busyUntil is when the last message that was held up arrives.
	busyUntil time.Duration
	// tap sees each message as it is sent.
	tap func(from *machine, to string, m *node.Message)
}

type link struct{ from, to *machine }

func (n *network) open(from, to *machine) bool {
	return len(n.cuts) == 0 || n.cuts[link{from, to}] == 0
}

func (n *network) faulty() bool { return len(n.cuts) > 0 || n.loss > 0 || n.straggling > 0 }

// cut blocks some directions, until mend is called.
func (c *cluster) cut(blocks func(from, to *machine) bool) (mend func()) {
	if c.network.cuts == nil {
		c.network.cuts = map[link]int{}
	}
	var links []link
	for _, from := range c.machines {
		for _, to := range c.machines {
			if from != to && blocks(from, to) {
				c.logf("cut %s -> %s", from.name(), to.name())
				links = append(links, link{from, to})
				c.network.cuts[link{from, to}]++
			}
		}
	}
	c.after(verdictDelay, c.spreadGossip)
	return func() {
		c.logf("mend %d links", len(links))
		for _, l := range links {
			if c.network.cuts[l]--; c.network.cuts[l] == 0 {
				delete(c.network.cuts, l)
			}
		}
		c.spreadGossip()
	}
}

func (c *cluster) isolate(m *machine) (mend func()) {
	return c.cut(func(from, to *machine) bool { return from == m || to == m })
}

func (c *cluster) send(from *machine, envelope node.Envelope) {
	n, message := &c.network, envelope.Message
	if n.tap != nil {
		n.tap(from, envelope.To, message)
	}
	if c.encodes {
		message = c.recode(message)
	}
	for _, to := range c.named[envelope.To] {
		for again := !c.chance(n.loss) && n.open(from, to); again; again = c.chance(n.doubling) {
			// Whole milliseconds let messages arrive together, so that agents take them in batches.
			at := (c.now + c.between(2*ms, 3*ms)).Truncate(ms)
			if c.chance(n.straggling) {
				at += c.between(0, c.pick(20*ms, 200*ms, 2*c.lease))
			}
			if c.now < to.congestedUntil && !message.Urgent() {
				at += to.congestedUntil - c.now
			}
			if at > c.now+10*ms {
				n.busyUntil = max(n.busyUntil, at)
			}
			c.events.push(event{at: at, from: from, to: to, message: message})
		}
	}
}

func (c *cluster) deliver(from, to *machine, message *node.Message) {
	switch p := to.process; {
	case p == nil || !c.network.open(from, to):
	case p.frozen:
		p.input(func() { p.node.Receive(message, to.clock()) })
	default:
		p.timed(func() { p.node.Receive(message, to.clock()) })
		p.stepSoon()
	}
}

type encodable[T any] interface {
	*T
	msgp.Marshaler
	msgp.Unmarshaler
}

// same compares two values once both have been decoded, which makes empty lists nil.
func (c *cluster) same[T any, P encodable[T]](a, b P) bool {
	return bytes.Equal(c.encode(a), c.encode(b)) || bytes.Equal(c.encode(c.recode(a)), c.encode(c.recode(b)))
}

// recode returns what a value becomes on the wire or on a disk.
func (c *cluster) recode[T any, P encodable[T]](value P) P {
	decoded := P(new(T))
	if _, err := decoded.UnmarshalMsg(c.encode(value)); err != nil {
		c.failf("decoding a %T: %v", value, err)
	}
	return decoded
}

func (c *cluster) encode(value msgp.Marshaler) []byte {
	encoded, err := value.MarshalMsg(nil)
	if err != nil {
		c.failf("encoding a %T: %v", value, err)
	}
	return encoded
}

// gossip stands in for Serf.
type gossip struct {
	// eventLoss is the share of user events that never arrive, and slander that of wrong verdicts.
	eventLoss, slander float64
	// orderly keeps events from overtaking each other.
	orderly, spreading bool
}

// spreadGossip brings every agent's view of the others up to date, after a round of gossip.
func (c *cluster) spreadGossip() {
	if c.gossip.spreading {
		return
	}
	c.gossip.spreading = true
	c.after(c.between(20*ms, 150*ms), func() {
		c.gossip.spreading = false
		for _, m := range c.up() {
			p, view := m.process, c.viewFrom(m)
			p.input(func() { p.node.Gossip(view, m.clock()) })
		}
	})
}

func (c *cluster) viewFrom(observer *machine) []node.Gossiped {
	view := make([]node.Gossiped, 0, len(c.machines))
	for _, m := range c.machines {
		answers := m.responsive() || c.now < m.silentSince+verdictDelay
		alive := answers && c.network.open(observer, m) && c.network.open(m, observer)
		if m.profile.Boot != 0 {
			view = append(view, node.Gossiped{Name: m.name(), Alive: alive != c.chance(c.gossip.slander), Candidate: m.candidate})
		}
	}
	return view
}

func (c *cluster) announce(from *machine, a *node.Announcement) {
	if a.Change.Weight() > packetWeight {
		a.Change = nil
	}
	if c.encodes {
		a = c.recode(a)
	}
	for _, to := range c.machines {
		if p := to.process; p != nil && c.network.open(from, to) && !c.chance(c.gossip.eventLoss) {
			delay := c.between(5*ms, 100*ms)
			if c.gossip.orderly {
				delay = 50 * ms
			}
			c.after(delay, func() { p.input(func() { p.node.Announced(a, to.clock()) }) })
		}
	}
}
