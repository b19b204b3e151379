package sim

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/quorum"
)

var faults = []func(*storm){
	(*storm).loseMessages, (*storm).doubleMessages, (*storm).delayMessages, (*storm).congestOne, (*storm).slander,
	(*storm).split, (*storm).isolateOne, (*storm).cutOneWay, (*storm).cutLinks,
	(*storm).crashOne, (*storm).bounceOne, (*storm).rebootOne, (*storm).cutPower, (*storm).freezeOne,
	(*storm).wipeOne, (*storm).stallDisk, (*storm).stepClock, (*storm).loseQuorum,
}

// victim picks a machine, and the leader more often than the others.
func (s *storm) victim() *machine {
	if s.chance(0.3) {
		for _, m := range s.machines {
			if m.process != nil && m.process.node.Leader() == m.name() {
				return m
			}
		}
	}
	return s.pick(s.machines...)
}

func (s *storm) raise(what string, share *float64, to float64) {
	s.logf("%s: %v", what, to)
	*share = to
	s.lasting(s.span(), func() {
		s.logf("%s: none", what)
		*share = 0
		s.spreadGossip()
	})
	s.spreadGossip()
}

func (s *storm) loseMessages()   { s.raise("loss", &s.network.loss, s.pick(0.05, 0.3, 0.7)) }
func (s *storm) doubleMessages() { s.raise("doubling", &s.network.doubling, 0.3) }
func (s *storm) delayMessages() {
	s.raise("delay", &s.network.straggling, s.pick(0.1, 0.5, 1))
}
func (s *storm) slander() { s.raise("wrong verdicts", &s.gossip.slander, s.pick(0.2, 0.8)) }

func (s *storm) congestOne() { s.congest(s.victim(), s.span()) }

func (s *storm) congest(m *machine, span time.Duration) {
	s.logf("the way to %s is congested for %v", m.name(), span)
	m.congestedUntil = max(m.congestedUntil, s.now+span)
}

func (s *storm) split()      { s.splitAround(s.victim()) }
func (s *storm) isolateOne() { s.lasting(s.span(), s.isolate(s.victim())) }

func (s *storm) splitAround(m *machine) {
	s.splitOff(append(s.some(s.machines, 0.4), m), s.span())
}

func (s *storm) splitOff(side []*machine, span time.Duration) {
	s.lasting(span, s.cut(func(from, to *machine) bool { return slices.Contains(side, from) != slices.Contains(side, to) }))
}

func (s *storm) cutOneWay() {
	m, deaf := s.victim(), s.chance(0.5)
	s.lasting(s.span(), s.cut(func(from, to *machine) bool { return deaf && to == m || !deaf && from == m }))
}

func (s *storm) cutLinks() {
	s.lasting(s.span(), s.cut(func(_, _ *machine) bool { return s.chance(0.3) }))
}

func (s *storm) restartLater(m *machine, span time.Duration) {
	s.lasting(span, func() {
		if !s.retired[m] {
			m.start()
		}
	})
}

func (s *storm) crashOne() { s.crashOf(s.victim()) }

func (s *storm) crashOf(m *machine) {
	m.crash()
	s.restartLater(m, s.span())
}

func (s *storm) bounceOne() { s.bounce(s.victim()) }

// bounce restarts an agent so quickly that the leases it granted are still running.
func (s *storm) bounce(m *machine) {
	if !s.over {
		m.crash()
		s.restartLater(m, 0)
	}
}

func (s *storm) rebootOne() { s.reboot(s.victim()) }

func (s *storm) reboot(m *machine) {
	m.powerOff()
	s.restartLater(m, s.span())
}

func (s *storm) cutPower() {
	for _, m := range s.machines {
		s.reboot(m)
	}
}

func (s *storm) freezeOne() {
	if p := s.victim().process; p != nil {
		p.freeze(s.span())
	}
}

// dispensable reports whether the voters would keep a quorum without the machine's disk.
func (s *storm) dispensable(m *machine) bool {
	return s.check.state.Voters.Quorum(func(seat quorum.Seat) bool { return s.intact(seat) && !m.holds(seat) })
}

func (s *storm) wipeOne() {
	if m := s.victim(); s.dispensable(m) {
		m.wipe()
		s.restartLater(m, s.span())
	}
}

func (s *storm) stallDisk() { s.stall(s.victim(), s.span()+s.pick(0, 0, 3*time.Second)) }

func (s *storm) stall(m *machine, span time.Duration) {
	s.logf("the disk of %s stalls for %v", m.name(), span)
	m.disk.stalledUntil = max(m.disk.stalledUntil, s.now+span)
}

// stepClock sets one wall clock wrong. Clocks are judged by a quorum, so an agent that is a quorum
// by itself gets the right time back before it could come to trust the wrong one.
func (s *storm) stepClock() {
	m := s.victim()
	if s.wrongClock != nil || s.rulesAlone(m) {
		return
	}
	step := s.pick(1200*ms, 3*time.Second, time.Minute, 2*time.Hour, 400*24*time.Hour) * s.pick[time.Duration](1, -1)
	s.logf("the clock of %s steps by %v", m.name(), step)
	s.wrongClock, s.check.clocksStepped = m, true
	m.skew += step
	correct := func() {
		if s.wrongClock == m && m.skew.Abs() > maxSteadySkew {
			s.logf("the clock of %s is corrected", m.name())
			m.skew, s.wrongClock, m.beforeStep = 0, nil, nil
		}
	}
	m.beforeStep = func() {
		if s.rulesAlone(m) {
			correct()
		}
	}
	s.lasting(s.span(), correct)
}

func (s *storm) rulesAlone(m *machine) bool {
	return m.process == nil || m.process.node.State().Voters.Quorum(m.holds)
}

// loseQuorum cuts one voter off, so that it falls behind. Then it destroys all the others, while the
// leases that they granted still run, and tells the survivor.
func (s *storm) loseQuorum() {
	survivor := s.victim()
	if !s.chance(0.3) || !s.check.state.Voters.Has(survivor.disk.seat) {
		return
	}
	span := s.lease + s.span()
	s.lasting(span, s.isolate(survivor))
	s.after(span, func() {
		if s.over || s.retired[survivor] || s.wrongClock == survivor || !survivor.responsive() || !survivor.process.node.Whole() {
			return
		}
		for _, m := range s.machines {
			if m != survivor && s.check.state.Follows(m.disk.seat) {
				m.wipe()
				s.restartLater(m, s.span())
			}
		}
		s.declareQuorumLost(survivor)
		s.join()
	})
}
