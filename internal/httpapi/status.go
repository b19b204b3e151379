package httpapi

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
)

// sharedProblems are those that every agent reports alike, and coveredProblems those that the
// members' own reports tell better.
var (
	sharedProblems  = []string{"no-leader", "two-voters", "voters-down", "faulty-agents"}
	coveredProblems = []string{"voters-down", "faulty-agents"}
)

func (s *Server) status(c *call) (any, error) {
	status := api.Status{Node: s.Name, Voters: []string{}, Time: time.Now().UTC()}
	members := s.remaining()
	status.Members = len(members)
	for _, m := range members {
		if m.Status == statusAlive {
			status.Alive++
		}
	}
	problems := s.memberProblems(c, members)
	err := s.read(func(v View) error {
		status.Cluster, status.Leader, status.Quorum = v.Cluster, v.Leader, v.Quorum
		status.Revision, status.Voters = max(v.Revision, v.MapRevision), v.Voters.Names()
		return nil
	})
	if err == nil {
		_ = s.scan(c.who.Prefix, func(_ View, j *state.Job) { // it has a cluster
			status.Jobs, status.Shards = status.Jobs+1, status.Shards+j.Latest.Spec.Shards
		})
	}
	// Without a quorum, late jobs and absent members only repeat the one cause that is listed.
	if status.Quorum {
		problems = append(problems, s.jobProblems(c)...)
	} else {
		problems = slices.DeleteFunc(problems, func(p api.Problem) bool { return p.Code == "member-down" })
	}
	slices.SortStableFunc(problems, func(a, b api.Problem) int { return strings.Compare(a.Severity, b.Severity) })
	status.Problems = orEmpty(problems)
	return status, nil
}

// memberProblems gathers what each member says of itself, and names those that say nothing.
func (s *Server) memberProblems(c *call, members []api.Member) []api.Problem {
	vitals, failures := s.allVitals(c.Context(), members)
	own := vitals[s.Name].Problems
	var others []api.Problem
	for _, m := range members {
		if problem := s.troubleOf(m, vitals[m.Name], failures[m.Name]); problem.Code != "" {
			problem.Severity, problem.Node = api.Warning, m.Name
			others = append(others, problem)
		}
		for _, problem := range vitals[m.Name].Problems {
			known := slices.ContainsFunc(own, func(p api.Problem) bool { return p.Message == problem.Message })
			if !known && !slices.Contains(sharedProblems, problem.Code) {
				problem.Node, problem.Message = m.Name, m.Name+" says: "+problem.Message
				others = append(others, problem)
			}
		}
	}
	own = slices.DeleteFunc(own, func(p api.Problem) bool { return len(others) > 0 && slices.Contains(coveredProblems, p.Code) })
	// Those problems name jobs, which the caller may not see.
	return slices.DeleteFunc(append(own, others...), func(p api.Problem) bool {
		return (p.Code == "strategy" || p.Code == "notify-failing") && !c.sees(p.Job)
	})
}

func (s *Server) troubleOf(m api.Member, told Vitals, silence error) api.Problem {
	switch {
	case m.Status == statusFailed || m.Status == statusLeft:
		message := m.Name + " is down"
		if m.Voter {
			message += ", and holds a voter's seat"
		}
		return api.Problem{Code: "member-down", Message: message, Remedy: fmt.Sprintf("start it again or, if it is gone for good, run `shoal force-leave %s`", m.Name)}
	case silence != nil:
		return api.Problem{
			Code: "member-silent", Message: fmt.Sprintf("%s does not answer %s: %v", m.Name, s.Name, silence),
			Remedy: "it may have just stopped; if this lasts, check TCP to the port after its -bind",
		}
	case m.Drained:
		return api.Problem{Code: "drained", Message: m.Name + " is drained, and takes no shards", Remedy: fmt.Sprintf("when it is ready, run `shoal drain -undo %s`", m.Name)}
	case told.Waiting > 0:
		return api.Problem{
			Code: "slots-busy", Message: fmt.Sprintf("every slot of %s is busy (running: %d, waiting: %d)", m.Name, told.Running, told.Waiting),
			Remedy: "raise its -slots, or add an agent",
		}
	}
	return api.Problem{}
}
