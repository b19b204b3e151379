package sim

import (
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/ratify"
	"github.com/shoaljob/shoal/internal/state"
)

const (
	maxAgents = 9
	// maxSteadySkew is the error of a wall clock that is in good order.
	maxSteadySkew = 100 * ms
	maxDrift      = 0.02
)

// storm is one seed's run of faults and operations. Each seed draws only some kinds, since a
// history with every fault in it is too broken to reach the rarer states.
type storm struct {
	*cluster
	faults, operations []func(*storm)
	// remedies undo the faults in force.
	remedies []*func()
	// retired holds the machines that are gone for good.
	retired map[*machine]bool
	founder *machine
	// wrongClock is the one machine whose wall clock has stepped, or nil.
	wrongClock *machine
	// ambushes is the share of delicate moments that are struck, and ambushed the last one seen.
	ambushes      float64
	ambushed      *ratify.Message
	over, flushed bool
}

// violation is what a storm panics with when a promise is broken.
type violation string

// simulate runs one seed. It returns a digest of the history, and the promise that it broke, if any.
func simulate(seed uint64, trace io.Writer) (digest uint64, err error) {
	c := newCluster(seed, time.Second)
	c.trace, c.fail = trace, func(reason string) { panic(violation(reason)) }
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case violation:
			err = fmt.Errorf("seed %d: %s", seed, problem)
		default:
			err = fmt.Errorf("seed %d: at %v: panic: %v\n%s", seed, c.now, problem, debug.Stack())
		}
	}()
	s := newStorm(c)
	s.rage(c.between(3*c.lease, 7*c.lease))
	s.heal()
	return c.digest, nil
}

func newStorm(c *cluster) *storm {
	s := &storm{cluster: c, retired: map[*machine]bool{}}
	if c.chance(0.1) {
		c.lease = c.pick(2*time.Second, 2*time.Second, 5*time.Second)
	}
	c.encodes = c.chance(0.1)
	c.gossip.eventLoss = c.pick(0, 0, 0.3, 1)
	s.faults, s.operations = c.some(faults, c.pick(0, 0.15, 0.3, 0.3, 0.6)), c.some(operations, c.pick(0.2, 0.5, 1))
	if len(s.faults) > 0 {
		s.ambushes = c.pick(0, 0.2, 0.6)
		c.network.tap = s.ambush
	}
	for range c.pick(1, 2, 2, 3, 3, 3, 3, 3, 4, 4, 5, 5, 6, 7, maxAgents) {
		s.join()
	}
	c.after(c.between(0, 500*ms), s.createJobs)
	return s
}

func (c *cluster) some[T any](all []T, share float64) []T {
	return slices.DeleteFunc(slices.Clone(all), func(T) bool { return !c.chance(share) })
}

func (s *storm) rage(span time.Duration) {
	pace := s.pick(s.lease/4, s.lease/2, s.lease)
	for end := s.now + span; s.now < end; {
		s.run(s.between(0, pace))
		if len(s.faults) > 0 && s.chance(0.6) {
			s.pick(s.faults...)(s)
		}
		if len(s.operations) > 0 && s.chance(0.8) {
			s.pick(s.operations...)(s)
		}
	}
}

// span is how long a fault lasts: often close to a lease, where the races are.
func (s *storm) span() time.Duration {
	return s.between(0, s.pick(s.lease/5, 3*s.lease/2, 3*s.lease/2, 4*s.lease))
}

// lasting undoes a fault after a while, or when the storm is over.
func (s *storm) lasting(span time.Duration, undo func()) {
	remedy := &undo
	s.remedies = append(s.remedies, remedy)
	s.after(span, func() { applyOnce(remedy) })
}

func (s *storm) undoFaults() {
	for _, remedy := range s.remedies {
		applyOnce(remedy)
	}
}

func applyOnce(remedy *func()) {
	if undo := *remedy; undo != nil {
		*remedy = nil
		undo()
	}
}

// heal ends all faults, does what an operator would, and demands that the cluster recovers.
func (s *storm) heal() {
	s.logf("the storm is over")
	s.over = true
	s.undoFaults()
	for name := range s.work {
		s.work[name] = work{spread: 10 * ms}
	}
	deadline, lostSince := s.now+30*time.Second+6*s.lease, s.now
	for !s.tidy() {
		survivor, lost := s.quorumLost()
		switch {
		case s.now > deadline:
			s.failf("no progress: the operator's writes do not get through: %s", s.check.unsettled(s.wall()))
		case !lost:
			lostSince = s.now
		case s.now < lostSince+2*s.lease+time.Second:
		case survivor == nil:
			return // every copy of the log is gone
		default:
			s.declareQuorumLost(survivor)
		}
		s.run(200 * ms)
	}
	s.settle(30*time.Second + 6*s.lease)
}

// tidy starts what is down and lifts whatever holds jobs back. It reports whether all that is done.
func (s *storm) tidy() bool {
	done := true
	for _, m := range s.machines {
		if m.process != nil && m.process.misled && s.rulesAlone(m) {
			m.crash() // with no voter to confirm the jump, its status advises a restart
		}
		if !s.retired[m] {
			m.start()
		}
		done = done && (m.process == nil && s.retired[m] || m.responsive() && !m.process.stopping && m.process.node.Status().LeaseMargin > 0)
	}
	// Writes that were held up by the storm may yet pause or drain.
	done = done && s.now > s.network.busyUntil+100*ms
	for _, m := range s.up() {
		done = done && !slices.ContainsFunc(m.process.requests, func(id uint64) bool { return s.check.answers[id] == nil })
	}
	if _, lost := s.quorumLost(); lost || !done {
		return false
	}
	for _, name := range s.check.state.Drained {
		s.write(&state.Request{Drain: &state.DrainAgent{Name: name, Undrain: true}})
		done = false
	}
	for _, j := range s.check.state.Jobs {
		if j.Latest != nil && slices.ContainsFunc(j.Control.Pauses, func(p state.Pause) bool { return j.Control.Paused(p.Shard) }) {
			s.write(&state.Request{Pause: &state.PauseJob{Job: j.Name, Resume: true}})
			done = false
		}
	}
	// A write that a dead agent left with the leader comes before this one.
	if done && !s.flushed {
		s.flushed, done = true, false
		s.write(&state.Request{RevokeToken: new("none")})
	}
	return done
}

// quorumLost reports whether the most advanced voter, which it returns, can never reach a quorum.
func (s *storm) quorumLost() (survivor *machine, lost bool) {
	for _, m := range s.up() {
		n := m.process.node
		if n.Whole() && (survivor == nil || n.State().Revision > survivor.process.node.State().Revision) {
			survivor = m
		}
	}
	if survivor == nil {
		return nil, true
	}
	st := survivor.process.node.State()
	return survivor, st.Epoch != s.check.state.Epoch || !st.Voters.Quorum(s.intact)
}

func (s *storm) intact(seat quorum.Seat) bool {
	m := s.holder(seat)
	return m != nil && !s.retired[m]
}

// declareQuorumLost gives the operator's word to an agent, and reports whether it took it.
func (c *cluster) declareQuorumLost(m *machine) bool {
	if !m.responsive() {
		return false
	}
	p := m.process
	p.step()
	if p.dead || p.node.DeclareQuorumLost(m.clock()) != nil {
		return false
	}
	c.logf("%s is told that the quorum is lost", m.name())
	c.check.beginEpoch(p.node.State())
	// The survivor applies whatever it had accepted, which may never have been decided.
	p.guessing = true
	p.step()
	p.guessing = false
	return true
}
