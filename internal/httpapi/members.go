package httpapi

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

// holdOf says why a member takes no shards.
func holdOf(v View, m *state.Member) string {
	if m.Hold == state.NoHold && slices.Contains(v.Drained, m.Name) {
		return "drained"
	}
	return m.Hold.String()
}

// roster joins what gossip and the state know of each member.
func (s *Server) roster() []api.Member {
	known := map[string]api.Member{}
	for _, m := range s.Agent.Gossip() {
		known[m.Name] = m
	}
	s.Agent.Read(func(v View) {
		if v.State != nil {
			addState(v, known)
		}
	})
	members := make([]api.Member, 0, len(known))
	for _, name := range slices.Sorted(maps.Keys(known)) {
		m := known[name]
		m.Name, m.Status, m.Drivers, m.Handlers = name, cmp.Or(m.Status, statusFailed), orEmpty(m.Drivers), orEmpty(m.Handlers)
		if m.Tags == nil {
			m.Tags = map[string]string{}
		}
		members = append(members, m)
	}
	return members
}

// remaining leaves out of the roster those that have left. A voter that was only stopped has left
// gossip too, but keeps its seat.
func (s *Server) remaining() []api.Member {
	return slices.DeleteFunc(s.roster(), func(m api.Member) bool { return m.Status == statusLeft && !m.Voter })
}

func namesOf(members []api.Member) (names []string) {
	for _, m := range members {
		names = append(names, m.Name)
	}
	return names
}

func addState(v View, known map[string]api.Member) {
	for _, admitted := range v.Members {
		m := known[admitted.Name]
		m.Tags, m.Witness, m.Slots, m.Hold = admitted.Tags, admitted.Witness, admitted.Slots, holdOf(v, admitted)
		for _, offer := range admitted.Offers {
			if handler, ok := strings.CutPrefix(offer, job.HandlerPrefix); ok {
				m.Handlers = append(m.Handlers, handler)
			} else {
				m.Drivers = append(m.Drivers, offer)
			}
		}
		known[admitted.Name] = m
	}
	for _, seat := range v.Voters {
		m, admitted := known[seat.Name], v.Member(seat.Name)
		m.Voter = admitted == nil || admitted.Seat() == seat // a wiped agent has no seat
		known[seat.Name] = m
	}
	for name, m := range known {
		m.Leader, m.Drained = name == v.Leader, slices.Contains(v.Drained, name)
		known[name] = m
	}
}

// allVitals asks every member that gossip hears from. Their clocks are given relative to this agent's.
func (s *Server) allVitals(ctx context.Context, members []api.Member) (map[string]Vitals, map[string]error) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	return askAll(s.reachable(namesOf(members)), func(name string) (vitals Vitals, err error) {
		sent := time.Now().UnixMilli()
		if name == s.Name {
			vitals = s.Agent.Vitals()
		} else {
			err = s.ask(ctx, name, http.MethodGet, "/local/vitals", nil, &vitals)
		}
		// Any reading between asking and hearing shows no skew.
		vitals.Clock -= min(max(vitals.Clock, sent), time.Now().UnixMilli())
		return vitals, err
	})
}

func (s *Server) localVitals(*call) (any, error) { return s.Agent.Vitals(), nil }

func (s *Server) members(c *call) (any, error) {
	members, owned := s.roster(), s.countShards()
	vitals, _ := s.allVitals(c.Context(), members)
	for i := range members {
		m, told := &members[i], vitals[members[i].Name]
		m.Shards, m.Running, m.ClockSkewMS, m.Version = owned[m.Name], told.Running, told.Clock, told.Version
	}
	return api.MemberList{Members: members}, nil
}

// countShards goes by owners, since a shard that is about to move may still be running.
func (s *Server) countShards() map[string]int {
	byID, byName := map[uint64]int{}, map[string]int{}
	_ = s.scan("", func(_ View, j *state.Job) { // without a cluster there are none
		for i := range j.Shards {
			byID[j.Shards[i].Owner]++
		}
	})
	_ = s.read(func(v View) error {
		for _, m := range v.Members {
			byName[m.Name] = byID[m.ID]
		}
		return nil
	})
	return byName
}

func (s *Server) drain(c *call) (any, error) {
	return s.write(c, state.Request{Drain: &state.DrainAgent{Name: c.name(), Undrain: c.Method == http.MethodDelete}})
}
