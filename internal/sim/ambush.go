package sim

import (
	"slices"

	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/ratify"
)

// ambush strikes while a revision is half decided or half known. Those moments last milliseconds,
// so faults at random times would hardly ever meet the ones that matter most: a change of voters,
// and an eviction.
func (s *storm) ambush(leader *machine, _ string, m *node.Message) {
	question := m.Paxos
	if s.over || question == nil || question == s.ambushed || (question.Kind != ratify.Accept && question.Kind != ratify.Commit) {
		return
	}
	s.ambushed = question
	voters, evicts := question.Value.NewVoters(), len(question.Value.Evictions()) > 0
	switch {
	case !s.chance(s.ambushes):
	case len(voters) > 0 && s.chance(0.6):
		s.divideVoters(leader, question.Slot, voters)
	case evicts && s.chance(0.6):
		s.reprieve(leader)
	case len(voters) > 0 || evicts || s.chance(0.03):
		strike := s.pick((*storm).splitAround, (*storm).crashOf, (*storm).reboot)
		s.after(s.between(0, s.pick(ms, 12*ms)), func() {
			if !s.over {
				strike(s, leader)
			}
		})
	}
}

// divideVoters waits for a change of voters to be decided, and then parts the leader and the
// newcomers from the rest, who are slow to learn of it. Each side may have a quorum of one set.
func (s *storm) divideVoters(leader *machine, slot uint64, voters quorum.Voters) {
	old, span := s.check.state.Voters, s.lease+s.span()
	side := slices.DeleteFunc(slices.Clone(s.machines), func(m *machine) bool {
		return m != leader && (old.Has(m.disk.seat) || !voters.Has(m.disk.seat))
	})
	if m := s.pick(s.machines...); !slices.Contains(side, m) && s.chance(0.6) {
		s.congest(m, span)
	}
	deadline := s.now + 50*ms
	var wait func()
	wait = func() {
		switch {
		case s.over || s.now > deadline:
		case s.check.decided[slot] == nil:
			s.after(ms, wait)
		case s.chance(0.5):
			s.after(4*ms, func() { s.splitOff(side, span) }) // once the news is out
		default:
			s.splitOff(side, span)
			for _, m := range s.machines {
				if !slices.Contains(side, m) {
					s.stall(m, span)
				}
			}
		}
	}
	s.after(ms, wait)
}

// reprieve holds an eviction up on its way to the voters, while the network mends and the condemned
// agent renews its lease. Some of them then restart, and forget that they granted it.
func (s *storm) reprieve(leader *machine) {
	span := s.between(s.lease/4, s.lease)
	for _, m := range s.machines {
		if m != leader {
			s.congest(m, span)
		}
		if m != leader && s.chance(0.2) {
			s.after(s.between(span/2, span), func() { s.bounce(m) })
		}
	}
	s.after(0, s.undoFaults)
}
