package shoaltest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/shoaltest"
)

var counting = agent.Config{
	Handlers: map[string]job.Handler{"count": countToTen},
	Jobs:     []job.Spec{{Name: "count", Shards: 3, Handler: "count"}},
}

func inBubble(t *testing.T, test func(*testing.T)) {
	t.Parallel()
	synctest.Test(t, test)
}

func sockets() (n int) {
	entries, _ := os.ReadDir("/proc/self/fd") // none but on Linux
	for _, entry := range entries {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.HasPrefix(target, "socket:") {
			n++
		}
	}
	return n
}

func TestClusterRunsInRealTimeAndTouchesNothingOutside(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("SHOAL_KEY", "not a key")
	before := sockets()
	production := counting
	production.DataDir, production.Bind, production.Join = home, "127.0.0.1:1", []string{"localhost:1"}

	cluster := shoaltest.NewCluster(t, 3, production)
	if status := cluster.Wait(cluster.Trigger("count")); status.Outcome != api.Succeeded {
		t.Fatalf("%+v", status)
	}
	if files, _ := os.ReadDir(home); len(files) > 0 || sockets() != before {
		t.Errorf("the home directory has %v, and there are %d more sockets", files, sockets()-before)
	}
}

func TestAFailureInATestPagesNobody(t *testing.T) {
	t.Parallel()
	pager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close") // an open one would stop the virtual clock
		t.Error("a notification was sent")
	}))
	defer pager.Close()
	broken := job.HandlerFunc(func(context.Context, *job.Run) error { return errors.New("broken") })
	synctest.Test(t, func(t *testing.T) {
		cluster := shoaltest.NewCluster(t, 1, agent.Config{Handlers: map[string]job.Handler{"broken": broken}})
		cluster.Apply(job.Spec{Name: "broken", Handler: "broken", Notify: []job.Notify{{Type: "webhook", URL: pager.URL}}})
		if status := cluster.Wait(cluster.Trigger("broken")); status.Outcome != api.Failed {
			t.Errorf("%+v", status)
		}
		time.Sleep(5 * time.Second)
	})
}

func TestSchedulesFollowTheVirtualClock(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		cluster := shoaltest.NewCluster(t, 1, agent.Config{Handlers: counting.Handlers})
		cluster.Apply(job.Spec{Name: "often", Every: 20 * time.Second, Handler: "count"})
		time.Sleep(70 * time.Second)

		var fires []string
		for _, run := range cluster.History("often") {
			fires = append(fires, run.FireTime.UTC().Format("04:05 ")+run.Outcome)
		}
		if got := strings.Join(fires, ", "); got != "00:20 succeeded, 00:40 succeeded, 01:00 succeeded" {
			t.Error(got)
		}
	})
}

func TestHistoryIsWholeAndInOrder(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		const shards = api.MaxHistoryPage/2 + 1
		idle := job.HandlerFunc(func(context.Context, *job.Run) error { return nil })
		cluster := shoaltest.NewCluster(t, 1, agent.Config{Handlers: map[string]job.Handler{"idle": idle}})
		cluster.Apply(job.Spec{Name: "wide", Shards: shards, Handler: "idle"})
		fires := []api.Fire{cluster.Trigger("wide"), cluster.Trigger("wide")}
		cluster.Wait(fires[1])

		history := cluster.History("wide")
		if len(history) != 2*shards {
			t.Fatalf("%d records", len(history))
		}
		for i, run := range history {
			if run.Fire != fires[i/shards].ID || run.Shard != i%shards {
				t.Fatalf("record %d is %s", i, run.RunID)
			}
		}
	})
}

// stuck saves a checkpoint, and then ends only if it is cancelled, or has been recovered.
type stuck struct {
	started   chan string
	cause     chan error
	teardowns atomic.Int32
}

func startStuck(t *testing.T) (*shoaltest.Cluster, *stuck, agent.Config) {
	s := &stuck{started: make(chan string, 1), cause: make(chan error, 1)}
	teardown := job.HandlerFunc(func(context.Context, *job.Run) error { s.teardowns.Add(1); return nil })
	config := agent.Config{Handlers: map[string]job.Handler{"stuck": s, "teardown": teardown}}
	cluster := shoaltest.NewCluster(t, 3, config)
	cluster.Apply(job.Spec{Name: "stuck", Handler: "stuck", Teardown: &job.Action{Handler: "teardown"}})
	return cluster, s, config
}

func (s *stuck) Handle(ctx context.Context, run *job.Run) error {
	if run.Recovered {
		if run.Checkpoint() != "saved" {
			return fmt.Errorf("the checkpoint is %q", run.Checkpoint())
		}
		return nil
	}
	if err := run.SaveCheckpoint(ctx, "saved"); err != nil {
		return err
	}
	s.started <- run.Node
	<-ctx.Done()
	s.cause <- context.Cause(ctx)
	_ = run.SaveCheckpoint(context.Background(), "too late")
	return context.Cause(ctx)
}

func wantRecovered(t *testing.T, cluster *shoaltest.Cluster, fire api.Fire, lost string) {
	t.Helper()
	cluster.Wait(fire)
	history := cluster.History(fire.Job)
	if run := history[len(history)-1]; run.Outcome != api.Succeeded || !run.Recovered || run.Node == lost {
		t.Errorf("after losing %s: %+v", lost, run)
	}
}

func TestACrashedAgentFailsOverAndCanComeBack(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		cluster, s, config := startStuck(t)
		for round := int32(1); round <= 3; round++ {
			fire := cluster.Trigger("stuck")
			config.Node = <-s.started
			cluster.Crash(config.Node)
			if cause := <-s.cause; cause == nil {
				t.Error("the crashed agent's run was stopped without a cause")
			}
			wantRecovered(t, cluster, fire, config.Node)
			if s.teardowns.Load() != round {
				t.Errorf("%d teardowns in %d rounds: a crashed agent ran one", s.teardowns.Load(), round)
			}
			cluster.Add(config)
		}
	})
}

func TestAnIsolatedAgentLosesItsLease(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		cluster, s, config := startStuck(t)
		fire := cluster.Trigger("stuck")
		owner := <-s.started
		cluster.Isolate(owner)
		if cause := <-s.cause; !errors.Is(cause, job.ErrLeaseLost) {
			t.Errorf("the cause is %v", cause)
		}
		wantRecovered(t, cluster, fire, owner)

		cluster.Add(config)
		cluster.Heal()
		if status, err := cluster.Client().Status(t.Context()); err != nil || len(status.Voters) != 4 {
			t.Errorf("%+v, %v", status, err)
		}
	})
}

func TestEveryAgentCanBeReplaced(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		cluster := shoaltest.NewCluster(t, 3, counting)
		cluster.Wait(cluster.Trigger("count"))
		for _, old := range []string{"agent-1", "agent-2", "agent-3"} {
			cluster.Add(counting)
			cluster.Stop(old)
		}
		cluster.Wait(cluster.Trigger("count"))

		// The checkpoints have followed the shards, so the second fire finds nothing to do.
		var processed []int64
		for _, run := range cluster.History("count") {
			processed = append(processed, run.Processed)
		}
		if got := fmt.Sprint(processed); got != "[10 10 10 0 0 0]" {
			t.Error(got)
		}
	})
}

func TestAStoppedClusterStartsAgain(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		cluster, config := shoaltest.NewCluster(t, 3, counting), counting
		cluster.Wait(cluster.Trigger("count"))
		names := []string{"agent-1", "agent-2", "agent-3"}
		for _, name := range names {
			cluster.Crash(name)
		}
		for _, config.Node = range names {
			cluster.Add(config)
		}
		cluster.Wait(cluster.Trigger("count"))
		if history := cluster.History("count"); len(history) != 6 {
			t.Errorf("%+v", history)
		}
	})
}

// failing catches what would fail a test.
type failing struct {
	testing.TB
	message chan string
}

func (f failing) Fatal(args ...any)                 { f.message <- fmt.Sprint(args...); runtime.Goexit() }
func (f failing) Fatalf(format string, args ...any) { f.Fatal(fmt.Sprintf(format, args...)) }

func TestMisuseFailsTheTestWithTheReason(t *testing.T) {
	for want, misuse := range map[string]func(testing.TB, *shoaltest.Cluster){
		"one agent at least":     func(t testing.TB, _ *shoaltest.Cluster) { shoaltest.NewCluster(t, 0, counting) },
		`no agent named "x"`:     func(_ testing.TB, c *shoaltest.Cluster) { c.Stop("x") },
		"running already":        func(_ testing.TB, c *shoaltest.Cluster) { c.Add(agent.Config{Node: "agent-1"}) },
		"every agent is stopped": func(_ testing.TB, c *shoaltest.Cluster) { c.Stop("agent-1"); c.Client() },
		"nonesuch":               func(_ testing.TB, c *shoaltest.Cluster) { c.Trigger("nonesuch") },
		"needs something to run": func(_ testing.TB, c *shoaltest.Cluster) { c.Apply(job.Spec{Name: "empty"}) },
		`the handler "none" is nil`: func(_ testing.TB, c *shoaltest.Cluster) {
			c.Add(agent.Config{Handlers: map[string]job.Handler{"none": nil}})
		},
		"typo cannot run": func(_ testing.TB, c *shoaltest.Cluster) {
			c.Apply(job.Spec{Name: "typo", Handler: "cuont"})
			c.Wait(c.Trigger("typo"))
		},
	} {
		t.Run(want, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				f := failing{t, make(chan string, 1)}
				cluster := shoaltest.NewCluster(f, 1, counting)
				go func() { misuse(f, cluster); f.message <- "no failure" }()
				if got := <-f.message; !strings.Contains(got, want) {
					t.Error(got)
				}
			})
		})
	}
}
