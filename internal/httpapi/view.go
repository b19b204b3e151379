package httpapi

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/wait"
)

const (
	// scanBudget is how many shards a scan looks at before it lets the agent get on.
	scanBudget = 20_000
	// A wait for the state looks again after minPoll at first, and maxPoll at the least often.
	minPoll, maxPoll = 2 * time.Millisecond, 100 * time.Millisecond
)

// read fails if the agent has no cluster yet.
func (s *Server) read(read func(View) error) (err error) {
	s.Agent.Read(func(v View) {
		if v.State == nil {
			err = unavailable("%s has not joined a cluster yet; see `shoal status`", s.Name)
		} else {
			err = read(v)
		}
	})
	return err
}

func (s *Server) readJob(name string, read func(View, *state.Job) error) error {
	return s.read(func(v View) error {
		j := v.LiveJob(name)
		if j == nil {
			return noSuchJob(name)
		}
		return read(v, j)
	})
}

// definition returns a job's newest, which is never changed and so may be kept.
func (s *Server) definition(name string) (def *state.Definition, err error) {
	err = s.readJob(name, func(_ View, j *state.Job) error {
		def = j.Latest
		return nil
	})
	return def, err
}

func noSuchJob(name string) error {
	return notFound("there is no job named %.140q; `shoal jobs` lists them", name)
}

// scan visits the jobs whose names start with prefix, in order. It reads a few at a time, so that
// a million shards never hold up a lease.
func (s *Server) scan(prefix string, visit func(View, *state.Job)) (err error) {
	for from, more := prefix, true; more && err == nil; {
		more = false
		err = s.read(func(v View) error {
			first, _ := v.FindJob(from)
			budget := scanBudget
			for _, j := range v.Jobs[first:] {
				if !strings.HasPrefix(j.Name, prefix) {
					break
				}
				if budget < 0 {
					from, more = j.Name, true
					break
				}
				budget -= len(j.Shards)
				if j.Latest != nil {
					visit(v, j)
				}
			}
			return nil
		})
	}
	return err
}

func (s *Server) follows() (follows bool) {
	s.Agent.Read(func(v View) { follows = v.Follows && v.State != nil })
	return follows
}

// await reports whether a condition came to hold in time.
func (s *Server) await(ctx context.Context, patience time.Duration, holds func(View) bool) (held bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := minPoll; ; pause = min(pause*3/2, maxPoll) {
		s.Agent.Read(func(v View) { held = v.State != nil && holds(v) })
		if held || s.closing.Err() != nil || !wait.For(ctx, pause) {
			return held
		}
	}
}

func timeOf(ms int64) time.Time {
	if ms == 0 || ms == clock.Never {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

func stamp(ms int64) string { return timeOf(ms).Format(time.RFC3339) }

func nameOf(v View, member uint64) string {
	if m := v.MemberByID(member); m != nil {
		return m.Name
	}
	return ""
}

// some lists the first few names.
func some(names []string) string {
	const few = 5
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
