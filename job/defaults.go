package job

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	defaultStrategy      = "balanced"
	defaultCatchUp       = 24 * time.Hour
	defaultMaxRecoveries = 3
	defaultBackoff       = time.Second
	defaultMaxBackoff    = time.Hour
	defaultKillGrace     = 10 * time.Second
	defaultBatch         = 100
	defaultProcessMethod = http.MethodPost
	defaultThrottle      = 5 * time.Minute
)

// WithDefaults returns the spec in its canonical form: every default filled in, and nil
// for whatever is empty. It leaves s as it was, and shares its lists and maps.
func (s Spec) WithDefaults() Spec {
	s.Timing = s.canonical()
	s.DependsOn, s.ShardParams, s.Require = listOrNil(s.DependsOn), listOrNil(s.ShardParams), mapOrNil(s.Require)
	s.Shards = cmp.Or(s.Shards, 1)
	s.Strategy = cmp.Or(s.Strategy, defaultStrategy)
	s.Misfire = cmp.Or(s.Misfire, MisfireOnce)
	s.CatchUp = cmp.Or(s.CatchUp, defaultCatchUp)
	s.OnCrash = cmp.Or(s.OnCrash, OnCrashRerun)
	s.MaxRecoveries = cmp.Or(s.MaxRecoveries, defaultMaxRecoveries)
	s.Retry = changed(s.Retry, Retry.withDefaults)
	s.Action = s.withDefaults()
	s.Setup, s.Teardown = changed(s.Setup, Action.withDefaults), changed(s.Teardown, Action.withDefaults)
	s.Before, s.After = changed(s.Before, Hook.withDefaults), changed(s.After, Hook.withDefaults)
	s.Notify = allChanged(s.Notify, Notify.withDefaults)
	return s
}

// Equal reports whether two specs are the same once their defaults are filled in.
func (s *Spec) Equal(other *Spec) bool {
	return reflect.DeepEqual(s.WithDefaults(), other.WithDefaults())
}

func (t Timing) canonical() Timing {
	t.Cron, t.Quartz, t.At = listOrNil(t.Cron), listOrNil(t.Quartz), listOrNil(t.At)
	if t.calendar().empty() {
		t.Calendar = nil
	}
	t.Calendar = changed(t.Calendar, func(c Calendar) Calendar {
		c.Exclude = listOrNil(c.Exclude)
		c.Blackouts = allChanged(c.Blackouts, func(b Blackout) Blackout {
			b.Days = listOrNil(b.Days)
			return b
		})
		return c
	})
	return t
}

func (r Retry) withDefaults() Retry {
	r.Backoff = cmp.Or(r.Backoff, defaultBackoff)
	r.MaxBackoff = cmp.Or(r.MaxBackoff, max(defaultMaxBackoff, r.Backoff))
	return r
}

// Wait returns the pause before the next attempt, after so many have failed. It is zero for a nil Retry.
func (r *Retry) Wait(failures int) time.Duration {
	if r == nil {
		return 0
	}
	retry, doublings := r.withDefaults(), max(failures, 1)-1
	if retry.Backoff > retry.MaxBackoff>>doublings {
		return retry.MaxBackoff
	}
	return retry.Backoff << doublings
}

func (a Action) withDefaults() Action {
	a.Exec = changed(a.Exec, Exec.withDefaults)
	a.HTTP = changed(a.HTTP, HTTP.withDefaults)
	a.Dataflow = changed(a.Dataflow, Dataflow.withDefaults)
	return a
}

func (h Hook) withDefaults() Hook {
	h.Action = h.Action.withDefaults()
	return h
}

func (e Exec) withDefaults() Exec {
	e.Command, e.SuccessCodes = listOrNil(e.Command), listOrNil(e.SuccessCodes)
	e.Env, e.SecretEnv = mapOrNil(e.Env), mapOrNil(e.SecretEnv)
	e.KillGrace = cmp.Or(e.KillGrace, defaultKillGrace)
	return e
}

func (h HTTP) withDefaults() HTTP {
	h.Headers, h.SecretHeaders, h.ExpectStatus = mapOrNil(h.Headers), mapOrNil(h.SecretHeaders), listOrNil(h.ExpectStatus)
	h.Method = cmp.Or(strings.ToUpper(h.Method), h.defaultMethod())
	if h.TLS != nil && *h.TLS == (TLS{}) {
		h.TLS = nil
	}
	return h
}

func (h *HTTP) defaultMethod() string {
	if h.Body != "" {
		return http.MethodPost
	}
	return http.MethodGet
}

func (d Dataflow) withDefaults() Dataflow {
	d.Process.HTTP = changed(d.Process.HTTP, func(h HTTP) HTTP {
		h.Method = cmp.Or(h.Method, defaultProcessMethod)
		return h
	})
	d.Fetch, d.Process = d.Fetch.withDefaults(), d.Process.withDefaults()
	d.Batch = cmp.Or(d.Batch, defaultBatch)
	d.Workers = cmp.Or(d.Workers, 1)
	d.Chunk = cmp.Or(d.Chunk, 1)
	return d
}

func (n Notify) withDefaults() Notify {
	if len(n.On) == 0 {
		n.On = n.defaultEvents()
	}
	n.Throttle = cmp.Or(n.Throttle, defaultThrottle)
	n.To = listOrNil(n.To)
	return n
}

func (n *Notify) defaultEvents() []string {
	return slices.DeleteFunc(slices.Clone(notifyEvents), func(event string) bool { return event == "overlong" && n.Overlong == 0 })
}

// changed returns a changed copy of *p, or nil for nil.
func changed[T any](p *T, change func(T) T) *T {
	if p == nil {
		return nil
	}
	return new(change(*p))
}

func allChanged[T, U any](list []T, change func(T) U) (result []U) {
	for _, element := range list {
		result = append(result, change(element))
	}
	return result
}

func listOrNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

func mapOrNil[V any](m map[string]V) map[string]V {
	if len(m) == 0 {
		return nil
	}
	return m
}
