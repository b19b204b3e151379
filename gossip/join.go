package gossip

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/serf/serf"

	"github.com/shoaljob/shoal/internal/wait"
)

// The reasons why a join fails. Each names the way out.
var (
	ErrUnreachable   = errors.New("no agent answers there: check that one is running, and that this is its -bind address")
	ErrWrongKey      = errors.New("the cluster keys differ: give both agents the same SHOAL_KEY or -key-file")
	ErrDuplicateName = errors.New("a live agent already has this name: stop it, or choose another with -node")
	ErrOtherCluster  = errors.New("it belongs to another cluster, and both hold jobs: check the address, or start one side with an empty data directory")
	ErrSelf          = errors.New("that is this agent's own address: name another member")
)

var (
	errNameClaimed = errors.New("another agent claims this one's name: give that one another with -node")
	errLoopback    = errors.New("it could never reach this agent, which has a loopback address: give this one an address of its machine with -bind")
	errUnresolved  = errors.New("the name does not resolve")
	errStopped     = errors.New("this agent has left the gossip")
	// errUndecryptable is the text of an error that memberlist does not export.
	errUndecryptable = errors.New("could decrypt")
)

const (
	// reclaimTimeout is ample time for a cluster to find that a member is dead.
	reclaimTimeout = 20 * time.Second
	reclaimRetry   = 250 * time.Millisecond
)

// Join contacts all of addrs at once, each a host or host:port, and returns how
// many let us in. If none did, the error wraps the reason for each.
func (n *Node) Join(addrs []string) (joined int, err error) {
	return tryAll(addrs, func(address string) error {
		return n.joinResolved(address, func(netip.AddrPort) bool { return false })
	})
}

// joinResolved joins every address that a name has, but those already joined.
func (n *Node) joinResolved(address string, joined func(netip.AddrPort) bool) error {
	addrs, err := n.resolve(address, DefaultPort)
	if errors.Is(err, errUnresolved) {
		n.config.Logger.Debug("cannot look up a peer", "error", err)
		err = unreachable(errUnresolved.Error())
	}
	if err != nil {
		return fmt.Errorf("cannot join %s: %w", address, err)
	}
	_, err = tryAll(addrs, func(addr netip.AddrPort) error {
		if joined(addr) {
			return nil
		}
		if err := n.join(addr); err != nil {
			return fmt.Errorf("cannot join %s: %w", addr, err)
		}
		return nil
	})
	return err
}

// tryAll runs try on all items at once. It fails, in one line, only if all do.
func tryAll[T any](items []T, try func(T) error) (succeeded int, failure error) {
	errs := make([]error, len(items))
	var tries sync.WaitGroup
	for i, item := range items {
		tries.Go(func() { errs[i] = try(item) })
	}
	tries.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) < len(items) {
		return len(items) - len(errs), nil
	}
	for _, err := range errs {
		if failure != nil {
			err = fmt.Errorf("%w; %w", failure, err)
		}
		failure = err
	}
	return 0, failure
}

// join enters the cluster at addr. If that knows our name at another address,
// either a live agent has it, or we have moved: then the cluster takes our new
// address as soon as it finds the old one dead.
func (n *Node) join(addr netip.AddrPort) error {
	if n.isSelf(addr) {
		return ErrSelf
	}
	if err := checkReach(n.addr.Addr(), addr.Addr()); err != nil {
		return err
	}
	for deadline := time.Now().Add(reclaimTimeout); n.ctx.Err() == nil; wait.For(n.ctx, reclaimRetry) {
		err := n.exchangeState(addr)
		if !errors.Is(err, ErrDuplicateName) {
			return err
		}
		rival := *n.rival.Load()
		_, silent := n.serf.Memberlist().Ping(n.config.Name, net.UDPAddrFromAddrPort(rival))
		if silent == nil || time.Now().After(deadline) {
			return n.clashWith(rival)
		}
	}
	return errStopped
}

// clashWith blames the newcomer. An agent that has company is the incumbent,
// and must not be told to give way just because its seeds name the other.
func (n *Node) clashWith(rival netip.AddrPort) error {
	fault := ErrDuplicateName
	if slices.ContainsFunc(n.Members(), func(m Member) bool { return m.Name != n.config.Name }) {
		fault = errNameClaimed
	}
	return fmt.Errorf("%w (%s is at %s)", fault, n.config.Name, rival)
}

func (n *Node) exchangeState(addr netip.AddrPort) error {
	// Serf's own Join holds a lock throughout, so one dead address would delay all.
	target := []string{addr.String()}
	if _, err := n.serf.Memberlist().Join(target); err != nil {
		return explain(err)
	}
	n.refresh()
	if len(n.Members()) == 1 {
		return ErrSelf // by an address that we did not know for ours
	}
	// It is needed once, to outrank what others recall of an earlier leave.
	if n.introduced.CompareAndSwap(false, true) {
		if _, err := n.serf.Join(target, false); err != nil {
			n.introduced.Store(false)
		}
	}
	return nil
}

// explain puts a failure in a user's terms. memberlist has logged its own, for debugging.
func explain(err error) error {
	switch {
	case mentions(err, ErrDuplicateName):
		return ErrDuplicateName
	case mentions(err, ErrOtherCluster):
		return ErrOtherCluster
	case mentions(err, errUndecryptable):
		return ErrWrongKey
	case mentions(err, os.ErrDeadlineExceeded), mentions(err, context.DeadlineExceeded):
		return unreachable("timed out")
	}
	for _, errno := range []syscall.Errno{syscall.ECONNREFUSED, syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.EPERM, syscall.EACCES, syscall.EMFILE} {
		if mentions(err, errno) {
			return unreachable(errno.Error())
		}
	}
	return unreachable("no gossip came back")
}

func unreachable(symptom string) error { return fmt.Errorf("%s; %w", symptom, ErrUnreachable) }

// A guard vets the members that Serf hears of, on both sides of a join and in
// gossip. It runs under memberlist's lock, so it must not call Serf.
type guard struct{ node *Node }

func (g guard) NotifyMerge(members []*serf.Member) error {
	n, ours := g.node, g.node.self.Load().role
	var verdict error
	for _, m := range members {
		addr, theirs := addrOf(m), decodeRole(m.Tags)
		switch named := m.Name == n.config.Name; {
		case m.Status == serf.StatusLeft, named && addr == n.addr:
		case ours.HasJobs && theirs.HasJobs && ours.Cluster != theirs.Cluster:
			return ErrOtherCluster
		case named:
			n.rival.Store(&addr)
			verdict = ErrDuplicateName
		}
	}
	return verdict
}
