package agent

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/gossip"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/clusterkey"
	"github.com/shoaljob/shoal/internal/engine"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/peer"
)

// protocol is the version of the messages and user events between agents.
const protocol = 2

// links carries the engine's messages to other agents, and its announcements through gossip.
type links struct {
	gossip *gossip.Node
	peers  *peer.Transport[*node.Message]
	engine *atomic.Pointer[engine.Engine]
	log    hclog.Logger
	// addrs holds each agent's peer address. The map is never changed in place.
	addrs atomic.Pointer[map[string]string]
}

func openLinks(c *Config, keys *clusterkey.Ring, role gossip.Role, e *atomic.Pointer[engine.Engine]) (l *links, err error) {
	l = &links{engine: e, log: c.Logger}
	l.addrs.Store(new(map[string]string{}))
	var listener net.Listener
	l.gossip, listener, err = c.startGossip(gossip.Config{
		Name: c.Node, Bind: c.Bind, Advertise: c.Advertise, Keyring: keys, Tags: c.Tags, Role: role,
		Seeds: c.RetryJoin, OnAnnouncement: l.announced, Logger: c.Logger.Named("gossip"),
	})
	if err != nil {
		return nil, err
	}
	l.peers = peer.Start(peer.Config[*node.Message]{
		Ring: keys, Listener: listener, Dial: c.dial(), Version: protocol, Deliver: l.deliver, Logger: c.Logger.Named("peer"),
		Supersedes: supersedes,
		Encode:     func(buf []byte, m *node.Message) ([]byte, error) { return m.MarshalMsg(buf) },
		Decode: func(encoded []byte) (*node.Message, error) {
			m := new(node.Message)
			_, err := m.UnmarshalMsg(encoded)
			return m, err
		},
	})
	return l, nil
}

func (l *links) close() error { return errors.Join(l.peers.Close(), l.gossip.Shutdown()) }

func (l *links) tell(input engine.Input) {
	if e := l.engine.Load(); e != nil {
		e.Tell(input)
	}
}

func (l *links) deliver(m *node.Message) {
	l.tell(func(n *node.Node, now clock.Now) { n.Receive(m, now) })
}

func (l *links) send(envelope node.Envelope) {
	lane := peer.Bulk
	if envelope.Message.Urgent() {
		lane = peer.Urgent
	}
	if addr := l.addr(envelope.To); addr != "" {
		l.peers.Send(addr, lane, envelope.Message)
	}
}

// supersedes finds repeats. The node says things again until it is answered, and on a slow link
// the copies of a large message would bury all that follows.
func supersedes(newer, older *node.Message) bool {
	switch {
	case newer.Snapshot != nil || newer.Revisions != nil:
		return older.Snapshot != nil || older.Revisions != nil
	case newer.Paxos != nil && older.Paxos != nil:
		return newer.Paxos.Kind == older.Paxos.Kind && newer.Paxos.Slot == older.Paxos.Slot
	case newer.Submission != nil && older.Submission != nil:
		return *newer.Submission == *older.Submission
	default:
		return false
	}
}

// announce gossips a new map: the change itself if it fits in one packet, else only its number.
func (l *links) announce(a node.Announcement) {
	if a.Change.Weight() > gossip.MaxAnnouncement/10 {
		a.Change = nil // not worth encoding to find out
	}
	payload, err := a.MarshalMsg([]byte{protocol})
	if len(payload) > gossip.MaxAnnouncement {
		a.Change = nil
		payload, err = a.MarshalMsg([]byte{protocol})
	}
	if err == nil {
		err = l.gossip.Announce(payload)
	}
	if err != nil {
		l.log.Warn("cannot announce the shard map; agents will fetch it", "error", err)
	}
}

func (l *links) announced(payload []byte) {
	a := new(node.Announcement)
	if len(payload) == 0 || payload[0] != protocol {
		return
	}
	if _, err := a.UnmarshalMsg(payload[1:]); err == nil {
		l.log.Debug("shard map announced", "revision", a.Revision, "inline", a.Change != nil)
		l.tell(func(n *node.Node, now clock.Now) { n.Announced(a, now) })
	}
}

func (l *links) addr(name string) string { return (*l.addrs.Load())[name] }

// learn takes the addresses that gossip knows. Those that are still needed outlast gossip's memory
// of them, since leases must not depend on its verdicts.
func (l *links) learn(members []gossip.Member, needed func(name string) bool) {
	addrs := maps.Clone(*l.addrs.Load())
	maps.DeleteFunc(addrs, func(name, _ string) bool { return !needed(name) })
	for _, m := range members {
		addrs[m.Name] = m.PeerAddr
	}
	l.addrs.Store(&addrs)
}

// call sends an HTTP request, of which the URL has only a path, to another agent.
func (l *links) call(name string, req *http.Request) (*http.Response, error) {
	if req.URL.Scheme, req.URL.Host = "https", l.addr(name); req.URL.Host == "" {
		return nil, fmt.Errorf("the address of %s is not known", name)
	}
	return l.peers.RoundTrip(req)
}

// hindrance adds to a problem of reaching others what the network has said, if anything.
func (l *links) hindrance(problemCode string) string {
	if problemCode != "no-cluster" && problemCode != "no-quorum" {
		return ""
	}
	for _, m := range l.gossip.Members() {
		if err := l.peers.LastError(m.PeerAddr); err != nil && m.Status == gossip.Alive {
			return fmt.Sprintf(" (%s gossips, but cannot be reached at %s: %v)", m.Name, m.PeerAddr, err)
		}
	}
	if errs := l.gossip.JoinErrors(); len(errs) > 0 && (problemCode == "no-cluster" || !errors.Is(errs[0], gossip.ErrUnreachable)) {
		return fmt.Sprintf(" (%v)", errs[0])
	}
	return ""
}
