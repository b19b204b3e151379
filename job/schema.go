package job

import (
	"cmp"
	"slices"
	"time"
)

// This file lays out a job file. Parse, Format and Validate all walk it.

// block is a part of a spec that has its own braces.
type block interface{ keys() []key }

// key ties a name in a job file to a field.
type key struct {
	name string
	// value is a pointer to the field, or a nested for a block.
	value any
	// fallback is what the field's zero stands for, if that is something else.
	// A file cannot say zero for such a number, and Format leaves the fallback out.
	fallback any
}

// unset is the fallback of an interval, for which zero would turn the schedule off.
const unset = time.Duration(0)

type (
	// oneOrMore is a list that a file may give as a lone string.
	oneOrMore []string
	// negated is a flag that a file gives the other way round.
	negated bool
)

func (s *Spec) keys() []key {
	dates := s.calendar()
	actions := s.Action.keys()
	return []key{
		{"description", &s.Description, nil},
		{"cron", (*oneOrMore)(&s.Cron), nil},
		{"quartz", (*oneOrMore)(&s.Quartz), nil},
		{"every", &s.Every, unset},
		{"delay", &s.Delay, unset},
		{"at", (*oneOrMore)(&s.At), nil},
		{"timezone", &s.Timezone, nil},
		{"start", &dates.Start, nil},
		{"end", &dates.End, nil},
		{"exclude", &dates.Exclude, nil},
		{"jitter", &s.Jitter, nil},
		{"depends_on", &s.DependsOn, nil},
		{"start_paused", &s.StartPaused, nil},
		{"shards", &s.Shards, 1},
		{"shard_params", &s.ShardParams, nil},
		{"param", &s.Param, nil},
		{"strategy", &s.Strategy, defaultStrategy},
		{"require", &s.Require, nil},
		{"max_parallel", &s.MaxParallel, nil},
		{"misfire", (*string)(&s.Misfire), string(MisfireOnce)},
		{"catch_up", &s.CatchUp, defaultCatchUp},
		{"on_crash", (*string)(&s.OnCrash), string(OnCrashRerun)},
		{"max_recoveries", &s.MaxRecoveries, defaultMaxRecoveries},
		{"exclusive", (*negated)(&s.Overlap), nil},
		{"timeout", &s.Timeout, nil},
		{"blackout", repeated[Blackout]{&dates.Blackouts}, nil},
		{"retry", optional[Retry]{&s.Retry}, nil},
		{"before", optional[Hook]{&s.Before}, nil},
		{"setup", optional[Action]{&s.Setup}, nil},
		actions[0], actions[1], actions[2], actions[3],
		{"teardown", optional[Action]{&s.Teardown}, nil},
		{"after", optional[Hook]{&s.After}, nil},
		{"notify", repeated[Notify]{&s.Notify}, nil},
	}
}

func (b *Blackout) keys() []key {
	return []key{{"from", &b.From, nil}, {"to", &b.To, nil}, {"days", &b.Days, nil}}
}

func (r *Retry) keys() []key {
	return []key{
		{"attempts", &r.Attempts, nil},
		{"backoff", &r.Backoff, defaultBackoff},
		{"max_backoff", &r.MaxBackoff, max(defaultMaxBackoff, cmp.Or(r.Backoff, defaultBackoff))},
	}
}

func (a *Action) keys() []key {
	return []key{
		{"exec", optional[Exec]{&a.Exec}, nil},
		{"http", optional[HTTP]{&a.HTTP}, nil},
		{"handler", inline[handlerName]{(*handlerName)(&a.Handler)}, nil},
		{"dataflow", optional[Dataflow]{&a.Dataflow}, nil},
	}
}

func (h *Hook) keys() []key {
	return slices.Insert(h.Action.keys(), 0, key{"always", &h.Always, nil})
}

type handlerName string

func (h *handlerName) keys() []key { return []key{{"name", (*string)(h), nil}} }

func (e *Exec) keys() []key {
	return []key{
		{"command", &e.Command, nil},
		{"shell", &e.Shell, nil},
		{"dir", &e.Dir, nil},
		{"user", &e.User, nil},
		{"stdin", &e.Stdin, nil},
		{"success_codes", &e.SuccessCodes, nil},
		{"kill_grace", &e.KillGrace, defaultKillGrace},
		{"elasticjob_context", &e.ElasticJobContext, nil},
		{"env", &e.Env, nil},
		{"secret_env", &e.SecretEnv, nil},
	}
}

func (h *HTTP) keys() []key {
	return []key{
		{"url", &h.URL, nil},
		{"method", &h.Method, h.defaultMethod()},
		{"body", &h.Body, nil},
		{"expect_status", &h.ExpectStatus, nil},
		{"elasticjob_context", &h.ElasticJobContext, nil},
		{"headers", &h.Headers, nil},
		{"secret_headers", &h.SecretHeaders, nil},
		{"tls", optional[TLS]{&h.TLS}, nil},
	}
}

func (t *TLS) keys() []key {
	return []key{{"ca_file", &t.CAFile, nil}, {"cert_file", &t.CertFile, nil}, {"key_file", &t.KeyFile, nil}}
}

func (s *Secret) keys() []key {
	return []key{{"file", &s.File, nil}, {"env", &s.Env, nil}}
}

func (d *Dataflow) keys() []key {
	return []key{
		{"ordered", &d.Ordered, nil},
		{"stream", &d.Stream, nil},
		{"batch", &d.Batch, defaultBatch},
		{"workers", &d.Workers, 1},
		{"chunk", &d.Chunk, 1},
		{"fetch", inline[Action]{&d.Fetch}, nil},
		{"process", inline[Action]{&d.Process}, nil},
	}
}

// keys leaves out Type, which is the block's label.
func (n *Notify) keys() []key {
	return []key{
		{"url", &n.URL, nil},
		{"secret_url", &n.SecretURL, nil},
		{"signing_secret", &n.SigningSecret, nil},
		{"keyword", &n.Keyword, nil},
		{"to", &n.To, nil},
		{"on", &n.On, n.defaultEvents()},
		{"overlong", &n.Overlong, nil},
		{"throttle", &n.Throttle, defaultThrottle},
	}
}

// label returns the field that a block's label fills, or nil if it takes none.
func label(b block) *string {
	switch b := b.(type) {
	case *Spec:
		return &b.Name
	case *Notify:
		return &b.Type
	}
	return nil
}

// nested is a field that holds blocks.
type nested interface {
	blocks() []block
	// add makes room for a block and returns it.
	add() block
	repeats() bool
}

// The ways that a field holds blocks. In each, *T is a block.
type (
	optional[T any]      struct{ field **T }
	inline[T comparable] struct{ field *T }
	repeated[T any]      struct{ field *[]T }
)

func (o optional[T]) repeats() bool { return false }
func (i inline[T]) repeats() bool   { return false }
func (r repeated[T]) repeats() bool { return true }

func (o optional[T]) add() block {
	*o.field = new(T)
	return any(*o.field).(block)
}

func (i inline[T]) add() block { return any(i.field).(block) }

func (r repeated[T]) add() block {
	*r.field = append(*r.field, *new(T))
	return any(&(*r.field)[len(*r.field)-1]).(block)
}

func (o optional[T]) blocks() []block {
	if *o.field == nil {
		return nil
	}
	return []block{any(*o.field).(block)}
}

func (i inline[T]) blocks() []block {
	if *i.field == *new(T) {
		return nil
	}
	return []block{any(i.field).(block)}
}

func (r repeated[T]) blocks() (blocks []block) {
	for i := range *r.field {
		blocks = append(blocks, any(&(*r.field)[i]).(block))
	}
	return blocks
}

// eachText visits the text in the value of a key.
func eachText(value any, visit func(string)) {
	switch v := value.(type) {
	case *string:
		if *v != "" {
			visit(*v)
		}
	case *oneOrMore:
		eachText((*[]string)(v), visit)
	case *[]string:
		for _, text := range *v {
			visit(text)
		}
	case *map[string]string:
		for name, text := range *v {
			visit(name + "=" + text)
		}
	case **Secret:
		if *v != nil {
			visit((*v).File + "=" + (*v).Env)
		}
	case *map[string]Secret:
		for name, secret := range *v {
			visit(name + "=" + secret.File + "=" + secret.Env)
		}
	}
}
