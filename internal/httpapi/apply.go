package httpapi

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/sharding"
)

const maxDiagnostics = 100

// submission is a request's jobs, checked and ready for the leader.
type submission struct {
	state.ApplyJobs
	check       string
	diagnostics []api.Diagnostic
}

// receive reads an ApplyRequest. Wrong jobs are no error, but leave diagnostics.
func (s *Server) receive(c *call) (*submission, error) {
	var request api.ApplyRequest
	if err := c.decodeUpTo(maxJobsBody, &request); err != nil {
		return nil, err
	}
	s.parsing <- struct{}{}
	defer func() { <-s.parsing }()
	sub := &submission{Expect: request.Expect, Prune: request.Prune, PrunePrefix: request.Prefix, check: request.Check}
	specs := request.Jobs
	for _, file := range request.Files {
		parsed, err := job.Parse(cmp.Or(file.Name, "job.hcl"), []byte(file.HCL))
		specs = append(specs, parsed...)
		sub.diagnose(err)
	}
	sub.Specs = make([]state.Spec, 0, len(specs))
	for _, spec := range specs {
		if ready, err := state.NewSpec(spec); err != nil {
			sub.diagnose(fmt.Errorf("job %.140q: %w", spec.Name, err))
		} else {
			sub.Specs = append(sub.Specs, ready)
		}
	}
	return sub, nil
}

func (sub *submission) diagnose(err error) {
	if err == nil {
		return
	}
	all, ok := errors.AsType[hcl.Diagnostics](err)
	if !ok {
		all = hcl.Diagnostics{{Summary: err.Error()}}
	}
	for _, d := range all[:min(len(all), maxDiagnostics-len(sub.diagnostics))] {
		diagnostic := api.Diagnostic{Severity: "error", Summary: d.Summary, Detail: d.Detail}
		if at := d.Subject; at != nil {
			diagnostic.File, diagnostic.Line, diagnostic.Column = at.Filename, at.Start.Line, at.Start.Column
			diagnostic.EndLine, diagnostic.EndColumn = at.End.Line, at.End.Column
		}
		sub.diagnostics = append(sub.diagnostics, diagnostic)
	}
}

// receiveValid reads an ApplyRequest that must be right, and within the caller's prefix.
func (s *Server) receiveValid(c *call) (*submission, error) {
	sub, err := s.receive(c)
	switch {
	case err != nil:
		return nil, err
	case len(sub.diagnostics) > 0:
		first := sub.diagnostics[0]
		message := strings.TrimSuffix(first.Summary+"; "+first.Detail, "; ")
		if first.File != "" {
			message = fmt.Sprintf("%s:%d: %s", first.File, first.Line, message)
		}
		return nil, &api.Error{Status: http.StatusBadRequest, Message: message, Diagnostics: sub.diagnostics}
	case len(sub.Specs) == 0:
		return nil, invalid("the request holds no job")
	}
	if sub.PrunePrefix, err = c.narrow(sub.PrunePrefix); err != nil {
		return nil, err
	}
	for name := range sub.Expect {
		err = cmp.Or(err, c.mayTouch(name))
	}
	for i := range sub.Specs {
		err = cmp.Or(err, s.permit(c, &sub.Specs[i]))
	}
	return sub, err
}

func (s *Server) permit(c *call, spec *state.Spec) error {
	if _, known := s.Strategies[spec.Strategy]; !known && spec.Strategy != sharding.Balanced {
		return invalid("job %q: there is no strategy %q; use one of %s, %s",
			spec.Name, spec.Strategy, sharding.Balanced, strings.Join(slices.Sorted(maps.Keys(s.Strategies)), ", "))
	}
	// Depending on a job changes how that job is run.
	for _, upstream := range spec.DependsOn {
		if err := c.mayTouch(upstream); err != nil {
			return err
		}
	}
	return c.mayTouch(spec.Name)
}

func (s *Server) validate(c *call) (any, error) {
	sub, err := s.receive(c)
	if err != nil {
		return nil, err
	}
	result := api.Validation{Valid: len(sub.diagnostics) == 0, Diagnostics: orEmpty(sub.diagnostics), Jobs: []api.Preview{}}
	for i := range sub.Specs {
		preview, err := api.PreviewOf(&sub.Specs[i].Spec, time.Now(), previewFires)
		if err != nil {
			return nil, err
		}
		result.Jobs = append(result.Jobs, preview)
	}
	return result, nil
}

// touched returns the present definition of each job that the submission names or would prune.
func (sub *submission) touched(v View) map[string]*state.Definition {
	defs := make(map[string]*state.Definition, len(sub.Specs))
	for i := range sub.Specs {
		name := sub.Specs[i].Name
		defs[name] = nil
		if j := v.LiveJob(name); j != nil {
			defs[name] = j.Latest
		}
	}
	if !sub.Prune {
		return defs
	}
	for _, j := range v.Jobs {
		if j.Latest != nil && strings.HasPrefix(j.Name, sub.PrunePrefix) {
			defs[j.Name] = j.Latest
		}
	}
	return defs
}

// checkCode stands for the submission and the definitions that it would replace.
func (sub *submission) checkCode(touched map[string]*state.Definition) string {
	lines := make([]string, 0, len(touched)+len(sub.Specs))
	for name, def := range touched {
		if def != nil {
			lines = append(lines, fmt.Sprintln(name, def.Version, def.Time))
		}
	}
	for i := range sub.Specs {
		lines = append(lines, fmt.Sprintln(sub.Specs[i].Digest()))
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "")))
	return fmt.Sprintf("%x", sum[:6])
}

func versionOf(def *state.Definition) uint64 {
	if def == nil {
		return 0
	}
	return def.Version
}

// pin turns the code of a plan into versions, which the leader checks as it writes.
func (s *Server) pin(sub *submission) error {
	var touched map[string]*state.Definition
	if err := s.read(func(v View) error { touched = sub.touched(v); return nil }); err != nil {
		return err
	}
	if sub.checkCode(touched) != sub.check {
		return conflict("the jobs or their files have changed since that plan, so nothing was applied; plan again")
	}
	pinned := map[string]uint64{}
	for name, def := range touched {
		pinned[name] = versionOf(def)
	}
	maps.Copy(pinned, sub.Expect)
	sub.Expect = pinned
	return nil
}

func (s *Server) apply(c *call) (any, error) {
	sub, err := s.receiveValid(c)
	if err == nil && sub.check != "" {
		err = s.pin(sub)
	}
	if err != nil {
		return nil, err
	}
	return s.applyJobs(c, &sub.ApplyJobs)
}

var actions = map[state.Effect]string{state.Created: api.Create, state.Updated: api.Update, state.Unchanged: api.Unchanged}

func (s *Server) applyJobs(c *call, apply *state.ApplyJobs) (any, error) {
	receipt, err := s.submit(c, state.Request{Apply: apply})
	if err != nil {
		return nil, err
	}
	applied := api.Applied{Revision: receipt.Revision}
	err = s.read(func(v View) error {
		for i, effect := range receipt.Effects {
			change := api.Change{Name: apply.Specs[i].Name, Action: actions[effect]}
			if j := v.LiveJob(change.Name); j != nil {
				change.Version = j.Latest.Version
			}
			applied.Changes = append(applied.Changes, change)
		}
		return nil
	})
	for _, name := range receipt.Pruned {
		applied.Changes = append(applied.Changes, api.Change{Name: name, Action: api.Delete})
	}
	return applied, err
}

func (s *Server) revert(c *call) (any, error) {
	var request api.RevertRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	defs, err := s.definitions(c.name())
	if err != nil {
		return nil, err
	}
	present := defs[len(defs)-1].Version
	wanted := cmp.Or(request.Version, present-1)
	i := slices.IndexFunc(defs, func(def *state.Definition) bool { return def.Version == wanted })
	switch {
	case wanted == 0:
		return nil, conflict("%s has only one version", c.name())
	case i < 0:
		return nil, notFound("%s has no version %d; those from %d to %d are kept", c.name(), wanted, defs[0].Version, present)
	}
	if err := s.permit(c, &defs[i].Spec); err != nil {
		return nil, err
	}
	return s.applyJobs(c, &state.ApplyJobs{Specs: []state.Spec{defs[i].Spec}, Expect: map[string]uint64{c.name(): present}})
}
