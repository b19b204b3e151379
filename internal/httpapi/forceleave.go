package httpapi

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/wait"
)

func (s *Server) forceLeave(c *call) (any, error) {
	var request api.ForceLeaveRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	members := s.roster()
	vitals, _ := s.allVitals(c.Context(), members)
	var wiped []string
	if request.LostQuorum {
		wiped = s.wipedVoters(vitals)
	}
	// Their votes are as lost as those of the dead, but the agents that now have their names stay.
	for _, name := range wiped {
		delete(vitals, name)
	}
	gone := request.Names
	err := checkGone(members, vitals, gone)
	switch {
	case err != nil:
	case request.LostQuorum:
		gone, err = s.giveUpQuorum(c, members, vitals, gone)
	case len(gone) == 0:
		err = invalid("name the members to give up")
	}
	for _, name := range gone {
		if err == nil && !slices.Contains(wiped, name) {
			err = s.giveUp(c, name, request.Prune)
		}
	}
	return api.GivenUp{Names: gone}, err
}

// wipedVoters lists the voters in whose name an agent with another data directory answers.
func (s *Server) wipedVoters(answered map[string]Vitals) (names []string) {
	s.Agent.Read(func(v View) {
		if v.State == nil {
			return
		}
		for _, seat := range v.Voters {
			if vitals, alive := answered[seat.Name]; alive && vitals.Disk != seat.Disk {
				names = append(names, seat.Name)
			}
		}
	})
	return names
}

func checkGone(members []api.Member, answered map[string]Vitals, names []string) error {
	for _, name := range names {
		if _, alive := answered[name]; alive {
			return conflict("%s is alive; run `shoal leave` on it, or stop it first", name)
		}
		if !slices.ContainsFunc(members, func(m api.Member) bool { return m.Name == name }) {
			return notFound("there is no member named %.140q; `shoal members` lists them", name)
		}
	}
	return nil
}

// giveUp allows gossip a moment to notice a member that has only just stopped.
func (s *Server) giveUp(c *call, name string, prune bool) error {
	for deadline := time.Now().Add(quorumPatience); len(s.reachable([]string{name})) > 0; {
		if time.Now().After(deadline) || !wait.For(c.Context(), maxPoll) {
			return conflict("%s still gossips, although it does not answer; stop it first", name)
		}
	}
	if _, err := s.submit(c, state.Request{ForceLeave: &state.ForceLeave{Name: name}}); err != nil {
		return err
	}
	return s.Agent.Forget(name, prune)
}

// giveUpQuorum begins a new epoch, if this is the survivor that knows most and the operator's word
// covers every voter that is missing. It returns the members to give up.
func (s *Server) giveUpQuorum(c *call, members []api.Member, answered map[string]Vitals, named []string) ([]string, error) {
	silent := func(m api.Member) bool { _, alive := answered[m.Name]; return m.Voter && !alive }
	var lease time.Duration
	if s.read(func(v View) error { lease = v.Lease; return nil }) == nil && slices.ContainsFunc(members, silent) {
		// An agent believes in its quorum until its lease runs out.
		s.await(c.Context(), lease, func(v View) bool { return !v.Quorum })
	}
	err := s.read(func(v View) error {
		switch {
		case v.Quorum:
			return conflict("%s still reaches a quorum; leave out -lost-quorum", s.Name)
		case !v.Follows:
			return conflict("%s is no voter, and lacks the jobs' progress; ask a voter that survives, or restore a snapshot into a new cluster", s.Name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	gone := slices.Clone(named)
	for _, m := range members {
		switch {
		case !m.Voter || slices.Contains(named, m.Name):
		case answered[m.Name].Revision > answered[s.Name].Revision:
			return nil, conflict("%s holds later writes than %s, which would be lost; run this at %[1]s", m.Name, s.Name)
		case silent(m) && len(named) > 0:
			return nil, conflict("the voter %s is missing too; start it, or name it as well if it is stopped for good", m.Name)
		case silent(m):
			gone = append(gone, m.Name)
		}
	}
	if len(gone) == 0 {
		return nil, conflict("every voter answers, so the quorum should be back soon; see `shoal status`")
	}
	s.Log.Warn("going on without the lost quorum", "gone", gone, "by", c.who.Name)
	if err := s.Agent.BeginEpoch(c.Context()); err != nil {
		return nil, err
	}
	// Runs start again once the old epoch's leases are over.
	for deadline := time.Now().Add(lease + quorumPatience); s.Agent.Vitals().Unready != "" && time.Now().Before(deadline); {
		time.Sleep(maxPoll)
	}
	return gone, nil
}
