// Package gossip finds a cluster's members through Serf. It carries their tags
// and roles, reports failures, and announces shard maps.
//
// Nothing here is trusted for safety: each side of a partition has a view of its own.
package gossip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/serf/serf"
)

// A Node is this agent's part in the gossip. It is safe for concurrent use.
type Node struct {
	config Config
	serf   *serf.Serf
	addr   netip.AddrPort // advertised
	bound  netip.AddrPort

	ctx   context.Context // ends at Leave or Shutdown
	stop  context.CancelFunc
	loops sync.WaitGroup // that end with ctx

	self       atomic.Pointer[profile]
	rival      atomic.Pointer[netip.AddrPort] // where our name was last seen, if not here
	introduced atomic.Bool                    // Serf has broadcast our intent to join
	rejoiner   rejoiner

	stale    latest[struct{}] // members is out of date
	changed  latest[struct{}]
	retag    latest[struct{}]
	outgoing latest[announcement]
	incoming latest[[]byte]

	mu      sync.Mutex // orders changes of self and members; Serf's callbacks must not take it
	members atomic.Pointer[[]Member]
	leavers leavers
}

// Start listens for gossip, and starts joining config.Seeds in the background.
func Start(config Config) (*Node, error) {
	if config.Name == "" || config.Keyring == nil {
		return nil, errors.New("gossip needs a node name and a keyring")
	}
	if err := CheckTags(config.Tags); err != nil {
		return nil, err
	}
	n := newNode(config)
	events := make(chan serf.Event, 256)
	if err := n.startSerf(events); err != nil {
		n.stop()
		return nil, err
	}
	go n.drain(events)
	n.refresh()
	for _, loop := range []func(){n.watchMembers, n.publishTags, n.sendAnnouncements, n.rejoin} {
		n.loops.Go(loop)
	}
	go n.deliverAnnouncements()
	return n, nil
}

func newNode(config Config) *Node {
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	if config.LookupHost == nil {
		config.LookupHost = net.DefaultResolver.LookupHost
	}
	config.Role.Boot = cmp.Or(config.Role.Boot, rand.Uint64())
	n := &Node{
		config:   config,
		stale:    make(latest[struct{}], 1),
		changed:  make(latest[struct{}], 1),
		retag:    make(latest[struct{}], 1),
		outgoing: make(latest[announcement], 1),
		incoming: make(latest[[]byte], 64),
	}
	n.ctx, n.stop = context.WithCancel(context.Background())
	n.self.Store(newProfile(config.Tags, config.Role))
	n.members.Store(new([]Member))
	return n
}

func (n *Node) startSerf(events chan<- serf.Event) error {
	// The libraries log every retry as an error. What matters is logged by us.
	logger := n.config.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug})
	c := serfConfig(n.config.Name, logger)
	c.Tags, c.EventCh, c.Merge = n.self.Load().encoded, events, guard{n}
	list := c.MemberlistConfig
	var err error
	if list.Keyring, err = follow(n.config.Keyring, n.config.Logger); err != nil {
		return fmt.Errorf("bad gossip key: %w", err)
	}
	if list.Transport, err = n.listen(logger); err != nil {
		return err
	}
	list.AdvertiseAddr, list.AdvertisePort = n.addr.Addr().String(), int(n.addr.Port())
	if n.serf, err = serf.Create(c); err != nil {
		return errors.Join(err, list.Transport.Shutdown())
	}
	return nil
}

// Leave tells the others that this agent is going, which takes under a second.
// The node cannot join again; call Shutdown next.
func (n *Node) Leave() error {
	n.stopLoops()
	if n.serf.State() == serf.SerfShutdown {
		return errStopped
	}
	defer n.refresh()
	return n.serf.Leave()
}

// Shutdown closes the node's ports. Without Leave, the others see it fail.
// Exchanges under way end within a few seconds, which a test in a synctest
// bubble must sleep through.
func (n *Node) Shutdown() error {
	n.stopLoops()
	return n.serf.Shutdown()
}

func (n *Node) stopLoops() {
	n.stop()
	n.loops.Wait()
}

// RemoveFailed marks a failed member as left on every agent, so that they stop
// looking for it. With prune, it also goes from their lists at once.
func (n *Node) RemoveFailed(name string, prune bool) error {
	member, known := n.member(name)
	if !known {
		return fmt.Errorf("no member is named %q", name)
	}
	if member.Status == Alive {
		return fmt.Errorf("%s is alive: stop it first, or run `shoal leave` there", name)
	}
	remove := n.serf.RemoveFailedNode
	if prune {
		remove = n.serf.RemoveFailedNodePrune
	}
	// Serf fails only when it tires of waiting for a broadcast, which goes on.
	if err := remove(name); err != nil {
		n.config.Logger.Debug("a removal is still spreading", "member", name, "cause", err)
	}
	n.refresh()
	return nil
}

// A latest is a channel that drops its oldest value rather than block a sender.
type latest[T any] chan T

func (c latest[T]) put(value T) {
	for {
		select {
		case c <- value:
			return
		default:
		}
		select {
		case <-c:
		default:
		}
	}
}

// each handles values until ctx ends.
func (c latest[T]) each(ctx context.Context, handle func(T)) {
	for ctx.Err() == nil {
		select {
		case value := <-c:
			handle(value)
		case <-ctx.Done():
		}
	}
}
