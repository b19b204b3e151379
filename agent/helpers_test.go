package agent_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/clusterkey"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/shoaltest"
	"github.com/shoaljob/shoal/test/rig"
)

// TestMain keeps the examples from making a key in the user's config directory.
func TestMain(m *testing.M) {
	if os.Getenv(hostVariable) != "" {
		host()
	}
	check(os.Setenv(clusterkey.EnvVar, clusterkey.Generate().Encode()))
	rig.Main(m)
}

func inBubble(t *testing.T, test func(*testing.T)) {
	t.Parallel()
	synctest.Test(t, test)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(hcl string) []job.Spec { return must(job.Parse("test.hcl", []byte(hcl))) }

// handlers makes an agent's config of functions.
type handlers map[string]job.HandlerFunc

func (h handlers) config() agent.Config {
	config := agent.Config{Handlers: map[string]job.Handler{}}
	for name, handler := range h {
		config.Handlers[name] = handler
	}
	return config
}

func succeed(context.Context, *job.Run) error { return nil }

func calling(name string, shards int) job.Spec {
	return job.Spec{Name: name, Shards: shards, Handler: name}
}

// embed starts an agent on real ports, and shuts it down at the end.
func embed(tb testing.TB, config agent.Config) (*agent.Agent, *api.Client) {
	tb.Helper()
	config.Bind, config.HTTPAddr, config.DataDir = "127.0.0.1:0", "127.0.0.1:0", tb.TempDir()
	config.Logger = hclog.NewInterceptLogger(&hclog.LoggerOptions{Level: hclog.Off})
	if len(config.Join) == 0 {
		config.BootstrapExpect = 1
	}
	a, err := agent.Start(config)
	rig.Check(tb, err)
	tb.Cleanup(func() { rig.Check(tb, a.Shutdown(context.Background())) })
	ctx, cancel := context.WithTimeout(tb.Context(), rig.Patience)
	defer cancel()
	rig.Check(tb, a.Ready(ctx))
	return a, must(a.Client())
}

// A journal notes what handlers did, in order.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) note(format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

// take returns the notes since the last call.
func (j *journal) take() (lines []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	lines, j.lines = j.lines, nil
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n\t%s\nwant:\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

// records sums up the histories of some jobs, a line for each run.
func records(cluster *shoaltest.Cluster, jobs ...string) (lines []string) {
	for _, name := range jobs {
		for _, run := range cluster.History(name) {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s", name, run.Step, run.Outcome, run.Reason), ": "))
		}
	}
	return lines
}
