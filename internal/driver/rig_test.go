package driver

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/output"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

const patience = 30 * time.Second

// A rig is a Runner with a real keeper and output store, and a stand-in for the cluster.
type rig struct {
	*Runner
	t       testing.TB
	dir     string // for the jobs' files
	handles atomic.Uint64
	results sync.Map // of channels, by handle

	mu      sync.Mutex
	saved   []string
	saveErr error
}

func newRig(t testing.TB, changes ...func(*Config)) *rig {
	r := unleasedRig(t, changes...)
	r.Lease(time.Now().Add(time.Hour))
	return r
}

func unleasedRig(t testing.TB, changes ...func(*Config)) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	dataDir := t.TempDir()
	store, err := output.Open(output.Config{Dir: filepath.Join(dataDir, "output"), MaxAttemptBytes: 1 << 20})
	must(t, err)
	config := Config{
		Node: "a", DataDir: dataDir, Drivers: []string{"exec", "http"}, Output: store,
		Done: func(handle uint64, result runs.Result) {
			done, _ := r.results.LoadAndDelete(handle)
			done.(chan runs.Result) <- result
		},
		Checkpoint: func(_ context.Context, _ uint64, value string) error {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.saveErr == nil {
				r.saved = append(r.saved, value)
			}
			return r.saveErr
		},
	}
	for _, change := range changes {
		change(&config)
	}
	r.Runner, err = New(config)
	must(t, err)
	t.Cleanup(func() {
		must(t, r.Close())
		must(t, store.Close())
	})
	return r
}

func withHandlers(handlers map[string]job.HandlerFunc) func(*Config) {
	return func(c *Config) {
		c.Handlers = map[string]job.Handler{}
		for name, handler := range handlers {
			c.Handlers[name] = handler
		}
	}
}

func (r *rig) checkpoint() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.saved) == 0 {
		return ""
	}
	return r.saved[len(r.saved)-1]
}

// A trial is an attempt that a test has started.
type trial struct {
	runs.Task
	runs.Result
	rig  *rig
	done chan runs.Result
}

func (r *rig) start(spec job.Spec, changes ...func(*runs.Task)) *trial {
	spec.Name = "j"
	spec = spec.WithDefaults()
	tr := &trial{rig: r, done: make(chan runs.Result, 1)}
	tr.Task = runs.Task{Handle: r.handles.Add(1), Spec: &spec, Attempt: 1, Checkpoint: r.checkpoint()}
	tr.Fire.Time = int64(tr.Handle) * 1000
	for _, change := range changes {
		change(&tr.Task)
	}
	r.results.Store(tr.Handle, tr.done)
	r.Start(tr.Task)
	return tr
}

// expect waits for the attempt's end, and checks its outcome and a part of its reason.
func (tr *trial) expect(outcome runs.Outcome, reason string) *trial {
	t := tr.rig.t
	t.Helper()
	select {
	case tr.Result = <-tr.done:
	case <-time.After(patience):
		t.Fatal("the attempt did not end")
	}
	if tr.Outcome != outcome || !strings.Contains(tr.Reason, reason) {
		t.Fatalf("got %s (%s), want %s (%s); output: %s", tr.Outcome, tr.Reason, outcome, reason, tr.logs())
	}
	return tr
}

func (tr *trial) succeeds() *trial {
	tr.rig.t.Helper()
	return tr.expect(runs.Succeeded, "")
}

func (tr *trial) key() output.Key { return output.Key{RunID: tr.ID(), Attempt: tr.Attempt} }

func (tr *trial) logs() string {
	var text strings.Builder
	must(tr.rig.t, tr.rig.Logs(context.Background(), &text, tr.key(), false))
	return text.String()
}

// printed waits until the attempt has printed some text.
func (tr *trial) printed(text string) *trial {
	t := tr.rig.t
	t.Helper()
	for deadline := time.Now().Add(patience); !strings.Contains(tr.logs(), text); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no %q in the output: %s", text, tr.logs())
		}
	}
	return tr
}

func (tr *trial) stop(cause error) *trial {
	tr.rig.Stop(tr.Handle, cause)
	return tr
}

func (r *rig) sh(script string) *job.Action {
	return &job.Action{Exec: &job.Exec{Shell: script, Dir: r.dir, KillGrace: time.Hour}}
}

func (r *rig) shell(script string) job.Spec { return job.Spec{Action: *r.sh(script)} }

func execJob(spec job.Exec) job.Spec { return job.Spec{Exec: &spec} }

func httpJob(spec job.HTTP) job.Spec { return job.Spec{HTTP: &spec} }

func handlerJob(name string) job.Spec { return job.Spec{Handler: name} }

func (r *rig) write(name, content string) string {
	path := filepath.Join(r.dir, name)
	must(r.t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func (r *rig) read(name string) string {
	data, err := os.ReadFile(filepath.Join(r.dir, name))
	must(r.t, err)
	return string(data)
}

func (r *rig) pid(file string) int {
	pid, err := strconv.Atoi(strings.TrimSpace(r.read(file)))
	must(r.t, err)
	return pid
}

func exists(pid int) bool { return syscall.Kill(pid, 0) == nil }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}
