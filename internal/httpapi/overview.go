package httpapi

import (
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

// maxListed is how many jobs of each state an overview lists.
const maxListed = 20

// census counts the jobs that a caller may see, and has the first few of each state.
type census struct {
	byState map[string]*ranking
	// coming has those that fire next.
	coming ranking
}

func (s *Server) takeCensus(c *call) (*census, error) {
	all := &census{map[string]*ranking{}, ranking{order: orderings["next_fire"].thenByName(), wanted: maxListed}}
	for _, jobState := range jobStates {
		all.byState[jobState] = &ranking{order: byName, wanted: maxListed}
	}
	all.byState[api.JobFailing].order = orderings["last_fire"].reversed().thenByName()
	now := time.Now().UnixMilli()
	return all, s.scan(c.who.Prefix, func(v View, j *state.Job) {
		st := standingOf(v, j, now)
		all.byState[st.state].add(st)
		if st.next != clock.Never {
			all.coming.add(st)
		}
	})
}

// EachJob visits the jobs in order, each with its state. The agent stands still during a visit.
func (s *Server) EachJob(visit func(j *state.Job, jobState string)) {
	now := time.Now().UnixMilli()
	_ = s.scan("", func(v View, j *state.Job) { visit(j, standingOf(v, j, now).state) }) // without a cluster there are none
}

func (s *Server) overview(c *call) (any, error) {
	all, err := s.takeCensus(c)
	if err != nil {
		return nil, err
	}
	first := func(jobState string) []api.JobSummary { return summaries(all.byState[jobState].first()) }
	overview := api.Overview{
		States: map[string]int{}, Series: []api.Bucket{}, StepSeconds: int(time.Minute.Seconds()),
		Failing: first(api.JobFailing), Late: first(api.JobLate), Blocked: first(api.JobBlocked), Next: summaries(all.coming.first()),
	}
	for jobState, jobs := range all.byState {
		if jobs.total > 0 {
			overview.States[jobState] = jobs.total
		}
	}
	if c.who.Prefix != "" {
		return overview, nil // the series counts the runs of all jobs
	}
	minutes, err := s.History().Series()
	for _, m := range minutes {
		overview.Series = append(overview.Series, api.Bucket{
			Time: timeOf(m.Start), Succeeded: int(m.Runs[runs.Succeeded]), Failed: int(m.Runs[runs.Failed]),
			Cancelled: int(m.Runs[runs.Cancelled]), Skipped: int(m.Runs[runs.Skipped]), Lost: int(m.Runs[runs.Lost]),
			LateP50MS: m.LatenessP50.Seconds() * 1000, LateP99MS: m.LatenessP99.Seconds() * 1000,
		})
	}
	return overview, err
}
