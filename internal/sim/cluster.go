// Package sim drives whole clusters of [node.Node] from one seed, on simulated clocks, disks,
// networks and processes, and holds every history to the six promises.
//
// A cluster is the world, a checker judges it, and a storm throws faults and operations at it.
// Nothing else is random, so a seed replays exactly:
//
//	go test ./internal/sim -run Seeds -seeds 10000
//	go test ./internal/sim -v -run Seeds -seed 1234 -narrate
package sim

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/state"
)

const (
	ms = time.Millisecond
	// genesis is the true wall time at which every simulation starts: 2030-01-01, in Unix milliseconds.
	genesis      int64 = 1_893_456_000_000
	clusterID          = "simulated"
	maxClockSkew       = time.Second
)

// cluster is the simulated world.
type cluster struct {
	random *rand.Rand
	// now is the true time since genesis, which no agent can read.
	now    time.Duration
	events queue

	lease time.Duration
	// machines is sorted by name.
	machines []*machine
	named    map[string][]*machine
	network  network
	gossip   gossip
	// encodes passes all that is sent or stored through its real encoding.
	encodes bool
	// work says how the runs of each job behave.
	work  map[string]work
	check *checker
	// fail ends the simulation, and does not return.
	fail func(reason string)

	lastID uint64
	// digest sums up all that has happened, so that a replay can be compared.
	digest uint64
	trace  io.Writer
}

func newCluster(seed uint64, lease time.Duration) *cluster {
	c := &cluster{
		random: rand.New(rand.NewPCG(seed, 0x5a0a1)), lease: lease,
		named: map[string][]*machine{}, work: map[string]work{},
	}
	c.check = newChecker(c)
	return c
}

func (c *cluster) failf(format string, args ...any) {
	c.fail(fmt.Sprintf("at %v: ", c.now) + fmt.Sprintf(format, args...))
}

func (c *cluster) logf(format string, args ...any) {
	if c.trace != nil {
		fmt.Fprintf(c.trace, "%9.4f %s\n", c.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

func (c *cluster) wall() int64 { return genesis + c.now.Milliseconds() }

func (c *cluster) newID() uint64 {
	c.lastID++
	return c.lastID
}

func (c *cluster) chance(p float64) bool { return p > 0 && c.random.Float64() < p }

func (c *cluster) between(low, high time.Duration) time.Duration {
	return low + time.Duration(c.random.Int64N(int64(high-low)+1))
}

func (c *cluster) pick[T any](items ...T) T { return items[c.random.IntN(len(items))] }

// add makes a machine, which is down until it is started. The first one holds a new cluster.
func (c *cluster) add(name string) *machine {
	m := &machine{cluster: c, clusterID: clusterID, profile: state.Profile{Name: name, Slots: 1024, Offers: []string{"exec"}}, rate: 1}
	m.wipe()
	if len(c.machines) == 0 {
		founded := state.Found(clusterID, m.disk.seat, c.lease)
		m.disk.saved = node.Saved{Snapshot: founded, Decided: founded.Revision}
		c.check.state = founded.Clone()
	}
	c.machines, c.named[name] = append(c.machines, m), append(c.named[name], m)
	slices.SortStableFunc(c.machines, func(a, b *machine) int { return cmp.Compare(a.name(), b.name()) })
	return m
}

// remove takes away a machine that is down, and its disk with it.
func (c *cluster) remove(m *machine) {
	c.machines = slices.DeleteFunc(c.machines, func(other *machine) bool { return other == m })
	delete(c.named, m.name())
}

// up lists the machines that run an agent.
func (c *cluster) up() []*machine {
	return slices.DeleteFunc(slices.Clone(c.machines), func(m *machine) bool { return m.process == nil })
}

func (c *cluster) after(delay time.Duration, do func()) {
	c.events.push(event{at: c.now + delay, do: do})
}

// run lets the given time pass.
func (c *cluster) run(span time.Duration) {
	end := c.now + span
	for c.events.dueBy(end) {
		e := c.events.pop()
		c.now = e.at
		c.digest = (c.digest ^ uint64(e.at)) * 0x100000001b3
		if e.message != nil {
			c.deliver(e.from, e.to, e.message)
		} else {
			e.do()
		}
	}
	c.now = end
}
