package gossip

import (
	"cmp"
	"errors"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/serf/serf"

	"github.com/shoaljob/shoal/internal/wait"
)

const (
	rejoinEvery = time.Second
	// recheckAfter spaces out the tries of a name, or of an address that is not
	// the one that its member advertises, once it has let us in.
	recheckAfter = 5 * time.Second
	// maxLost bounds the failed members that are looked for after Serf forgets them.
	maxLost = 32
	// maxTriesPerRound keeps a large outage from causing a storm of dials.
	maxTriesPerRound = 16
)

// A rejoiner holds the addresses that ought to be members, and how each fares.
type rejoiner struct {
	mu       sync.Mutex
	peers    []string
	lost     []lostMember // oldest first
	attempts map[string]*attempt
}

type lostMember struct{ name, addr string }

type attempt struct {
	running bool
	ended   time.Time
	err     error
}

// SetPeers replaces the addresses that are retried, along with the seeds and
// recently failed members, whenever no live member has them. The node stores
// nothing, so after a restart this is how it finds the peers that it once had.
func (n *Node) SetPeers(addrs []string) {
	n.rejoiner.mu.Lock()
	defer n.rejoiner.mu.Unlock()
	n.rejoiner.peers = slices.Clone(addrs)
}

// JoinErrors returns why the last background try of each address failed, sorted
// by address. They wrap the same reasons as the error of Join.
func (n *Node) JoinErrors() []error {
	r := &n.rejoiner
	r.mu.Lock()
	defer r.mu.Unlock()
	var errs []error
	for _, address := range slices.Sorted(maps.Keys(r.attempts)) {
		if err := r.attempts[address].err; err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// observe remembers members that fail, until they return or are removed.
func (r *rejoiner) observe(event serf.MemberEvent) {
	if event.Type == serf.EventMemberReap {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range event.Members {
		r.lost = slices.DeleteFunc(r.lost, func(lost lostMember) bool { return lost.name == m.Name })
		if m.Status == serf.StatusFailed {
			r.lost = append(r.lost, lostMember{m.Name, addrOf(&m).String()})
		}
	}
	r.lost = r.lost[max(0, len(r.lost)-maxLost):]
}

// rejoin makes the first join through the seeds, and heals partitions.
func (n *Node) rejoin() {
	for running := true; running; running = wait.For(n.ctx, rejoinEvery) {
		live := map[string]bool{}
		for _, m := range n.Members() {
			if m.Status == Alive {
				live[m.Addr] = true
			}
		}
		for address, a := range n.rejoiner.begin(n.config.Seeds, live) {
			go n.retry(address, a, live)
		}
	}
}

func (n *Node) retry(address string, a *attempt, live map[string]bool) {
	err := n.joinResolved(address, func(addr netip.AddrPort) bool { return addr != n.addr && live[addr.String()] })
	if reason(err) == nil {
		err = nil // one list of seeds serves every host, so it may well name this one
	}
	n.rejoiner.mu.Lock()
	before := a.err
	*a = attempt{ended: time.Now(), err: err}
	n.rejoiner.mu.Unlock()
	if err != nil && !errors.Is(before, reason(err)) {
		n.config.Logger.Warn("will keep trying to join", "error", err)
	}
}

// reason returns the gravest of the faults that err wraps.
func reason(err error) error {
	for _, fault := range []error{ErrDuplicateName, errNameClaimed, ErrOtherCluster, ErrWrongKey, errLoopback, ErrUnreachable} {
		if errors.Is(err, fault) {
			return fault
		}
	}
	return nil
}

// begin returns the attempts to make in this round, marked as running.
func (r *rejoiner) begin(seeds []string, live map[string]bool) map[string]*attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	missing := slices.Concat(seeds, r.peers)
	for _, lost := range r.lost {
		missing = append(missing, lost.addr)
	}
	missing = slices.DeleteFunc(missing, func(address string) bool { return live[address] })
	rand.Shuffle(len(missing), func(i, j int) { missing[i], missing[j] = missing[j], missing[i] })

	kept, due, alone := map[string]*attempt{}, map[string]*attempt{}, len(live) <= 1
	for _, address := range missing {
		a := cmp.Or(kept[address], r.attempts[address], &attempt{})
		kept[address] = a
		rested := alone || a.err != nil || time.Since(a.ended) >= recheckAfter
		if !a.running && rested && len(due) < maxTriesPerRound {
			a.running, due[address] = true, a
		}
	}
	r.attempts = kept
	return due
}
