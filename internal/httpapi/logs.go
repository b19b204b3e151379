package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/output"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/wait"
)

const (
	// maxFollowed bounds the runs that one request follows at once. Others wait their turn.
	maxFollowed = 64
	// logsPoll is how often a follower looks for runs that have started.
	logsPoll = 200 * time.Millisecond
)

// logQuery chooses runs. A zero fire is the latest, and a nil step or shard any.
type logQuery struct {
	job    string
	fire   runs.Fire
	step   *runs.Step
	shard  *int
	follow bool
}

func (q *logQuery) wants(step runs.Step, shard int) bool {
	return (q.step == nil || *q.step == step) && (q.shard == nil || *q.shard == shard)
}

func (c *call) logQuery() (logQuery, error) {
	q := logQuery{job: c.name(), fire: c.fire("fire"), shard: c.shard(), follow: c.flag("follow")}
	if id := c.query.Get("run"); id != "" {
		fire, part, _ := strings.Cut(strings.TrimPrefix(id, q.job+":"), ":")
		q.fire, _ = parseFire(fire) // the ID is checked whole below
		shard, _ := strconv.Atoi(part)
		step := map[string]runs.Step{"before": runs.Before, "after": runs.After}[part]
		if q.step, q.shard = &step, &shard; runs.ID(q.job, q.fire, step, shard) != id {
			c.reject("run", "an ID such as "+q.job+":1772330400000:0")
		}
	}
	if q.shard != nil && q.step == nil {
		q.step = new(runs.Main)
	}
	return q, c.badQuery
}

// source is one attempt, whose output is on the agent that ran it.
type source struct {
	runs.Record
	// retried says that the run has other attempts.
	retried bool
}

func (src *source) key() output.Key { return output.Key{RunID: src.ID(), Attempt: src.Number} }

func (s *Server) logs(c *call) (any, error) {
	q, err := c.logQuery()
	if err == nil && q.fire == (runs.Fire{}) {
		q.fire, err = s.latestFire(c.Context(), q)
	}
	if err != nil {
		return nil, err
	}
	sources, done, err := s.sources(c.Context(), q)
	if err == nil && done && len(sources) == 0 {
		err = cmp.Or(s.everExisted(q.job), notFound("there is no such run of %s; `shoal jobs history %[1]s` lists them", q.job))
	}
	if err != nil {
		return nil, err
	}
	out := &chunkWriter{encoder: json.NewEncoder(c.beginStream("application/x-ndjson"))}
	if q.follow {
		err = s.followAll(c.Context(), q, out)
	} else {
		for _, src := range sources {
			s.copyOutput(c.Context(), src, false, out)
		}
	}
	if err != nil || c.Context().Err() != nil {
		panic(http.ErrAbortHandler) // so that the caller does not take a part for the whole
	}
	return nil, nil
}

// latestFire prefers a fire that is running, then one that is queued, then the last that ran.
func (s *Server) latestFire(ctx context.Context, q logQuery) (fire runs.Fire, err error) {
	if sv, err := s.survey(ctx, q.job); err == nil {
		var started int64
		for _, a := range sv.active {
			if a.Started > started && q.wants(a.Step, a.Shard) {
				fire, started = a.Fire, a.Started
			}
		}
		for i := range sv.Shards {
			if p := &sv.Shards[i].Progress; started == 0 && p.Past != nil && q.wants(sv.Step(i)) {
				fire = p.Next
			}
		}
		if fire == (runs.Fire{}) && len(sv.Control.Orders) > 0 && q.follow {
			fire = sv.Control.Orders[0].Fire()
		}
		if fire != (runs.Fire{}) {
			return fire, nil
		}
	}
	for record, err := range s.records(history.Filter{Job: q.job, Step: q.step, Shard: q.shard, Outcomes: ranOutcomes}, 1) {
		if err != nil {
			return fire, err
		}
		return record.Fire, nil
	}
	return fire, cmp.Or(s.everExisted(q.job), notFound("%s has not run yet; start it with `shoal jobs trigger %[1]s`", q.job))
}

// sources lists a fire's attempts so far, and reports whether more may come.
func (s *Server) sources(ctx context.Context, q logQuery) (sources []source, done bool, err error) {
	seen := map[output.Key]bool{}
	add := func(record runs.Record) {
		attempts := append(slices.Clone(record.Earlier), record.Attempt)
		for _, attempt := range slices.Backward(attempts) {
			record.Attempt = attempt
			if src := (source{record, len(attempts) > 1 || attempt.Number > 1}); q.wants(record.Step, record.Shard) && !seen[src.key()] {
				seen[src.key()], sources = true, append(sources, src)
			}
			record.Output = ""
		}
	}
	// The survey comes first, so that a run which ends meanwhile is in the history.
	sv, _ := s.survey(ctx, q.job) // a job that is gone has only history
	records, err := s.recordsOf(q.job, q.fire, q.shard)
	for _, record := range records {
		add(*record)
	}
	if done = sv == nil || q.step != nil && len(sources) > 0; !done {
		done = ended(&sv.Job, q.fire) || sv.Control.Order(q.fire.Order) == nil && q.fire.Order != 0
		for _, a := range sv.active {
			if a.Fire == q.fire && a.Started != 0 {
				done = false
				add(runs.Record{Job: q.job, Step: a.Step, Shard: a.Shard, Fire: a.Fire, Number: a.Attempt, Node: a.Node})
			}
		}
		for i := range sv.Shards {
			if p := &sv.Shards[i].Progress; p.Next == q.fire && p.Past != nil {
				add(sv.Stamp(runs.Record{Fire: q.fire, Attempt: p.Past.Latest(), Earlier: p.Past.Attempts[:len(p.Past.Attempts)-1]}, i))
			}
		}
	}
	slices.SortFunc(sources, func(a, b source) int {
		return cmp.Or(position(a.Step, a.Shard)-position(b.Step, b.Shard), a.Number-b.Number)
	})
	return sources, done, err
}

// followAll copies each attempt as it appears, those of one run in order, until the fire has ended.
func (s *Server) followAll(ctx context.Context, q logQuery, out *chunkWriter) error {
	var copying sync.WaitGroup
	defer copying.Wait()
	turns, started, previous := make(chan struct{}, maxFollowed), map[output.Key]bool{}, map[string]chan struct{}{}
	for {
		sources, done, err := s.sources(ctx, q)
		for _, src := range sources {
			if started[src.key()] {
				continue
			}
			earlier, copied := previous[src.ID()], make(chan struct{})
			started[src.key()], previous[src.ID()] = true, copied
			// What has ended is copied here and now, which keeps `before`, the shards and `after` in order.
			if src.Outcome != runs.None && earlier == nil {
				s.copyOutput(ctx, src, false, out)
				close(copied)
				continue
			}
			turns <- struct{}{}
			copying.Go(func() {
				if earlier != nil {
					<-earlier
				}
				s.copyOutput(ctx, src, true, out)
				close(copied)
				<-turns
			})
		}
		if done || err != nil || !wait.For(ctx, logsPoll) {
			return err
		}
	}
}
