package notify

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

// A rig is a Notifier, and a cluster that is a real state with no agents.
type rig struct {
	*Notifier
	t   *testing.T
	log bytes.Buffer

	stateMu  sync.Mutex
	state    *state.State
	follows  bool
	overlong []runs.Record
	orders   uint64
	stored   int
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, state: state.Found("c", quorum.Seat{Name: "a"}, time.Second)}
	r.Notifier = New(Config{Cluster: r, Log: hclog.New(&hclog.LoggerOptions{Output: &r.log, Level: hclog.Trace})})
	t.Cleanup(r.client.CloseIdleConnections)
	return r
}

func (r *rig) locked(do func()) {
	r.stateMu.Lock()
	defer r.stateMu.Unlock()
	do()
}

func (r *rig) Lead(read func(*state.State)) {
	r.locked(func() {
		if !r.follows {
			read(r.state)
		}
	})
}

func (r *rig) Overlong(_, _ int64) (records []runs.Record) {
	r.locked(func() { records, r.overlong = r.overlong, nil })
	return records
}

func (r *rig) Store(_ context.Context, news *state.AlertNews) error {
	r.apply(&state.Revision{Alerts: news})
	r.locked(func() { r.stored++ })
	return nil
}

// apply also takes the revision through its encoding, as any other agent would get it.
func (r *rig) apply(revision *state.Revision) {
	decoded := new(state.Revision)
	must(decoded.UnmarshalMsg(must(revision.MarshalMsg(nil))))
	r.locked(func() { r.state.Apply(decoded) })
}

// define creates or edits a job of 8 shards. Its notify blocks have ";" for line breaks.
func (r *rig) define(name, blocks string) {
	text := fmt.Sprintf("job %q {\nshards = 8\nexec { shell = \"true\" }\n%s\n}", name, strings.ReplaceAll(blocks, ";", "\n"))
	spec := must(state.NewSpec(must(job.Parse("test.hcl", []byte(text)))[0]))
	change := state.JobChange{Name: name, Define: &state.Definition{Spec: spec, Time: time.Now().UnixMilli()}}
	change.Cut = change.Define.Time
	r.locked(func() { change.Renew = r.state.Job(name) == nil })
	r.apply(&state.Revision{Map: &state.Change{Jobs: []state.JobChange{change}}})
}

const fireTime = 1803866400000

// end stores a triggered fire that went the same way on all the shards.
func (r *rig) end(like runs.Record, shards ...int) {
	r.orders++
	revision := new(state.Revision)
	for _, shard := range shards {
		like.Shard, like.Fire, like.Ended = shard, runs.Fire{Time: fireTime, Order: r.orders}, time.Now().UnixMilli()
		revision.Records = append(revision.Records, like)
	}
	r.apply(revision)
}

func failure(name, output string) runs.Record {
	return runs.Record{Job: name, Output: output, Number: 1, Node: "b", Outcome: runs.Failed, ExitCode: 3, Reason: "exit status 3"}
}

// try has a job with those blocks fail, makes one try for each, and returns the cause of any failure.
func (r *rig) try(blocks, output string) (cause string) {
	r.define("settle", blocks)
	r.end(failure("settle", output), 2, 3, 4, 7)
	for _, e := range r.due(time.Now()) {
		_ = r.deliver(r.t.Context(), e) // the status tells
	}
	for _, f := range r.Status().Failures {
		cause += f.Cause
	}
	return cause
}

func (r *rig) waitingNow() int {
	r.due(time.Now())
	return r.Status().Waiting
}

func (r *rig) file(content string) string {
	path := filepath.Join(r.t.TempDir(), "secret")
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
