package httpapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

const (
	// previewFires is how many coming fires a job, a plan or a validation shows.
	previewFires = 5
	maxGraph     = 1000
)

// jobFilter is the part of a query that needs no standing.
type jobFilter struct{ search, node string }

func (f jobFilter) pass(v View, j *state.Job) bool {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), f.search) }
	if f.search != "" && !has(j.Name) && !has(j.Latest.Spec.Description) {
		return false
	}
	if f.node == "" {
		return true
	}
	m := v.Member(f.node)
	return m != nil && slices.ContainsFunc(j.Shards, func(s state.Shard) bool { return s.Owner == m.ID })
}

func (s *Server) listJobs(c *call) (any, error) {
	filter := jobFilter{strings.ToLower(c.query.Get("search")), c.query.Get("node")}
	states, page, order := c.choices("state", jobStates), c.window(api.MaxPage), c.ordering()
	prefix, err := c.narrow(c.query.Get("prefix"))
	if err = cmp.Or(c.badQuery, err); err != nil {
		return nil, err
	}
	if cmp.Or(c.query.Get("sort"), "name") == "name" && len(states) == 0 {
		return s.listByName(prefix, filter, page)
	}
	matches, now := ranking{order: order, wanted: page.offset + page.limit}, time.Now().UnixMilli()
	err = s.scan(prefix, func(v View, j *state.Job) {
		if !filter.pass(v, j) {
			return
		}
		if st := standingOf(v, j, now); states.pass(st.state) {
			matches.add(st)
		}
	})
	return api.JobList{Jobs: summaries(cut(matches.first(), page)), Total: matches.total}, err
}

// listByName judges only the jobs on the page, since the state has them in this order.
func (s *Server) listByName(prefix string, filter jobFilter, page window) (api.JobList, error) {
	var shown []standing
	total, now := 0, time.Now().UnixMilli()
	err := s.scan(prefix, func(v View, j *state.Job) {
		if !filter.pass(v, j) {
			return
		}
		if page.holds(total) {
			shown = append(shown, standingOf(v, j, now))
		}
		total++
	})
	return api.JobList{Jobs: summaries(shown), Total: total}, err
}

func (c *call) ordering() ordering {
	key, descending := strings.CutPrefix(cmp.Or(c.query.Get("sort"), "name"), "-")
	switch order := orderings[key]; {
	case order == nil:
		c.reject("sort", "one of "+strings.Join(slices.Sorted(maps.Keys(orderings)), ", "))
		return nil
	case descending:
		return order.thenByName().reversed()
	default:
		return order.thenByName()
	}
}

func (s *Server) getJob(c *call) (any, error) {
	var st standing
	detail, now := api.Job{Queue: []api.Fire{}, Fires: []time.Time{}}, time.Now()
	err := s.readJob(c.name(), func(v View, j *state.Job) error {
		st = standingOf(v, j, now.UnixMilli())
		detail.Upstreams, detail.Downstreams = c.visible(j.Upstreams()), c.visible(v.Dependents(j.Name))
		for _, order := range j.Control.Orders {
			detail.Queue = append(detail.Queue, fireOf(j.Name, order.Fire(), order.Shards))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	detail.JobSummary, detail.Spec = st.summary(), &st.def.Spec.Spec
	detail.Updated, detail.UpdatedBy = timeOf(st.def.Time), st.def.Author
	for fire := st.next; len(detail.Fires) < previewFires && !timeOf(fire).IsZero(); fire = st.def.Next(fire) {
		detail.Fires = append(detail.Fires, timeOf(fire))
	}
	return detail, nil
}

// visible returns a copy of the job names that the caller may see.
func (c *call) visible(names []string) []string {
	return slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return !c.sees(name) })
}

func (s *Server) graph(c *call) (any, error) {
	var linked []standing
	edges, now := []api.Edge{}, time.Now().UnixMilli()
	err := s.readJob(c.name(), func(v View, first *state.Job) error {
		found := map[string]bool{first.Name: true}
		for queue := []*state.Job{first}; len(queue) > 0; queue = queue[1:] {
			j := queue[0]
			linked = append(linked, standingOf(v, j, now))
			for _, name := range c.visible(slices.Concat(j.Upstreams(), v.Dependents(j.Name))) {
				if next := v.LiveJob(name); next != nil && !found[name] && len(found) < maxGraph {
					found[name], queue = true, append(queue, next)
				}
			}
			for _, upstream := range j.Upstreams() {
				if found[upstream] {
					edges = append(edges, api.Edge{From: upstream, To: j.Name})
				}
			}
		}
		return nil
	})
	slices.SortFunc(linked, byName)
	return api.Graph{Jobs: summaries(linked), Edges: edges}, err
}

// definitions returns the kept versions of a job, oldest first.
func (s *Server) definitions(name string) (defs []*state.Definition, err error) {
	err = s.readJob(name, func(_ View, j *state.Job) error {
		defs = append(slices.Clone(j.Former), j.Latest)
		return nil
	})
	return defs, err
}

func (s *Server) versions(c *call) (any, error) {
	defs, err := s.definitions(c.name())
	var list api.VersionList
	for i, def := range defs {
		version := api.Version{Version: def.Version, Time: timeOf(def.Time), Author: def.Author, HCL: hclOf(def)}
		if i > 0 {
			version.Diff = diff(list.Versions[i-1].HCL, version.HCL)
		}
		list.Versions = append(list.Versions, version)
	}
	slices.Reverse(list.Versions)
	return list, err
}

func hclOf(def *state.Definition) string {
	if def == nil {
		return ""
	}
	return string(job.Format(def.Spec.Spec))
}

// diff is a unified diff without its headings.
func diff(before, after string) string {
	_, hunks, _ := strings.Cut(udiff.Unified("", "", before, after), " @@\n")
	return hunks
}

func (s *Server) export(c *call) (any, error) {
	prefix, err := c.narrow(c.query.Get("prefix"))
	if err != nil {
		return nil, err
	}
	var defs []*state.Definition
	for _, name := range slices.Compact(slices.Sorted(slices.Values(c.query["job"]))) {
		def, err := s.definition(name)
		if err = cmp.Or(c.mayTouch(name), err); err != nil {
			return nil, err
		}
		defs = append(defs, def)
	}
	if defs == nil {
		err = s.scan(prefix, func(_ View, j *state.Job) { defs = append(defs, j.Latest) })
	}
	specs, versions := make([]job.Spec, len(defs)), make(map[string]uint64, len(defs))
	for i, def := range defs {
		specs[i], versions[def.Spec.Name] = def.Spec.Spec, def.Version
	}
	return api.Export{HCL: string(job.Format(specs...)), Versions: versions}, err
}
