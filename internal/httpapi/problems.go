package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/runs"
)

// maxExplained is how many jobs of each state a status explains.
const maxExplained = 5

// jobProblems lists the jobs that need a look.
func (s *Server) jobProblems(c *call) (problems []api.Problem) {
	var err error
	if s.follows() {
		problems, err = s.findJobProblems(c)
	} else {
		problems, err = s.fetchJobProblems(c)
	}
	if err != nil {
		return []api.Problem{{Severity: api.Warning, Code: "jobs-unknown", Message: fmt.Sprintf("how jobs fare is unknown: %v", err), Remedy: "ask a voter"}}
	}
	return problems
}

func (s *Server) fetchJobProblems(c *call) (problems []api.Problem, err error) {
	ctx, cancel := context.WithTimeout(c.Context(), quorumPatience)
	defer cancel()
	resp, err := s.callVoter(ctx, c, http.MethodGet, "/local/job-problems", nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, api.ErrorFrom(resp)
	}
	err = json.NewDecoder(resp.Body).Decode(&problems)
	return problems, err
}

func (s *Server) localJobProblems(c *call) (any, error) { return s.findJobProblems(c) }

func (s *Server) findJobProblems(c *call) (problems []api.Problem, err error) {
	all, err := s.takeCensus(c)
	for _, jobState := range []string{api.JobBlocked, api.JobFailing, api.JobLate} {
		jobs := all.byState[jobState]
		for _, st := range cut(jobs.first(), window{limit: maxExplained}) {
			problems = append(problems, s.explain(st))
		}
		if jobs.total > maxExplained {
			problems = append(problems, api.Problem{
				Severity: problems[len(problems)-1].Severity, Code: "job-" + jobState,
				Message: fmt.Sprintf("%d jobs in all are %s", jobs.total, jobState), Remedy: fmt.Sprintf("see `shoal jobs -state %s`", jobState),
			})
		}
	}
	return append(problems, s.lingering(c)...), err
}

func (s *Server) explain(st standing) api.Problem {
	name := st.def.Spec.Name
	problem := api.Problem{
		Severity: api.Warning, Code: "job-" + st.state, Job: name,
		Message: fmt.Sprintf("%s is %s: %s", name, st.state, st.reason), Remedy: fmt.Sprintf("see `shoal jobs status %s`", name),
	}
	switch st.state {
	case api.JobBlocked:
		problem.Severity, problem.Remedy = api.Critical, "start, tag or undrain an agent that fits, or change the job; `shoal members -detailed` shows what each offers"
	case api.JobFailing:
		for record, err := range s.records(history.Filter{Job: name, Outcomes: []runs.Outcome{runs.Failed, runs.Lost}}, 1) {
			if err == nil {
				problem.Node = record.Node
				problem.Message = fmt.Sprintf("%s is failing: %s, last on %s at %s: %s%s",
					name, st.reason, record.Node, stamp(record.Ended), record.Reason, lastLine(record.Output))
				problem.Remedy = fmt.Sprintf("read `shoal jobs logs %s`; once it is mended, run `shoal jobs trigger -failed %s`", record.ID(), name)
			}
			break
		}
	}
	return problem
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	if output == "" {
		return ""
	}
	return fmt.Sprintf(", after printing %.160q", output[strings.LastIndexByte(output, '\n')+1:])
}

// lingering names deleted jobs that still run, since no list shows them.
func (s *Server) lingering(c *call) (problems []api.Problem) {
	s.Agent.Read(func(v View) {
		if v.State == nil {
			return
		}
		for _, j := range v.Jobs {
			if j.Latest == nil && c.sees(j.Name) && j.Control.Cut < time.Now().UnixMilli()-lateAfter && len(problems) < maxExplained {
				problems = append(problems, api.Problem{
					Severity: api.Warning, Code: "job-lingering", Job: j.Name, Message: j.Name + " was deleted, but its last runs have not ended",
					Remedy: fmt.Sprintf("wait, or stop them with `shoal jobs cancel %s`", j.Name),
				})
			}
		}
	})
	return problems
}
