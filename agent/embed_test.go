package agent_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/sharding"
	"github.com/shoaljob/shoal/test/rig"
)

// run fires a job, and returns the records of its runs.
func run(t *testing.T, client *api.Client, name string) []api.Run {
	t.Helper()
	fire := must(client.Trigger(t.Context(), name, api.TriggerRequest{}))
	if status := must(client.Fire(t.Context(), name, fire.ID, time.Minute)); status.Outcome != api.Succeeded {
		t.Fatalf("%+v", status)
	}
	return must(client.History(t.Context(), api.HistoryQuery{Job: name, Fire: fire.ID})).Runs
}

func TestAServiceJoinsStandAloneAgents(t *testing.T) {
	t.Parallel()
	cluster := rig.New(t)
	alone := cluster.Start("alone")[0]
	config := handlers{"in-go": succeed, "in-hcl": succeed}.config()
	config.Node, config.Join, config.KeyFile = "service", []string{alone.Addr}, cluster.Write("key", cluster.Key)
	config.Jobs = []job.Spec{calling("in-go", 2)}
	_, client := embed(t, config)
	alone.Shoal("jobs", "apply", cluster.Write("jobs.hcl", `
		job "command" {
		  shards = 2
		  exec { shell = "true" }
		}
		job "in-hcl" {
		  shards = 2
		  handler { name = "in-hcl" }
		}`))

	alone.Shoal("jobs", "trigger", "-wait", "in-go")
	for name, want := range map[string]string{"in-go": "service", "in-hcl": "service", "command": "alone"} {
		wantLines(t, nodes(run(t, client, name)), want, want)
	}
}

func TestCommandsRunOnlyWhereTheyAreAllowed(t *testing.T) {
	t.Parallel()
	mark := filepath.Join(t.TempDir(), "mark")
	first, client := embed(t, agent.Config{Node: "plain", Jobs: []job.Spec{
		{Name: "command", Exec: &job.Exec{Command: []string{"touch", mark}}},
	}})
	fire := must(client.Trigger(t.Context(), "command", api.TriggerRequest{}))
	status := must(client.Fire(t.Context(), "command", fire.ID, 200*time.Millisecond))
	if _, err := os.Stat(mark); err == nil || status.Done || !strings.Contains(status.Reason, "exec") {
		t.Fatalf("by default: %+v, and the mark: %v", status, err)
	}

	embed(t, agent.Config{Node: "trusting", Join: []string{first.Addr()}, Drivers: []string{"exec"}})
	wantLines(t, nodes(run(t, client, "command")), "trusting")
	must(os.Stat(mark))
}

func TestShutdownWaitsForRunsUntilItsContextEnds(t *testing.T) {
	t.Parallel()
	started, finish, causes := make(chan int, 2), make(chan struct{}), make(chan error, 2)
	config := handlers{"work": func(ctx context.Context, run *job.Run) error {
		started <- run.Shard
		select {
		case <-finish:
		case <-ctx.Done():
		}
		causes <- context.Cause(ctx)
		return ctx.Err()
	}}.config()
	config.Jobs = []job.Spec{calling("work", 2)}
	a, client := embed(t, config)
	must(client.Trigger(t.Context(), "work", api.TriggerRequest{}))
	<-started
	<-started

	patience, hurry := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- a.Shutdown(patience) }()
	rig.Eventually(t, func() error {
		if a.Ready(t.Context()) == nil {
			return errors.New("the agent is still ready")
		}
		return nil
	})
	time.Sleep(100 * time.Millisecond) // in which nothing must be cancelled
	finish <- struct{}{}
	if cause := <-causes; cause != nil {
		t.Errorf("while draining: %v", cause)
	}
	hurry()
	if cause := <-causes; !errors.Is(cause, job.ErrShutdown) {
		t.Errorf("once hurried: %v", cause)
	}
	rig.Check(t, <-stopped)
	<-a.Done()
}

func TestShutdownLeavesNoGoroutineFileOrPort(t *testing.T) {
	dir, addrs := t.TempDir(), []string{}
	t.Setenv("TMPDIR", dir)
	// Goroutines inherit labels, so this marks all that the agents start.
	pprof.Do(t.Context(), pprof.Labels("test", "leaks"), func(ctx context.Context) {
		config := handlers{"work": func(ctx context.Context, run *job.Run) error {
			run.Logger().Info("working")
			return run.SaveCheckpoint(ctx, "done")
		}}.config()
		config.Dev, config.Bind, config.HTTPAddr, config.Jobs = true, "127.0.0.1:0", "127.0.0.1:0", []job.Spec{calling("work", 4)}
		for _, config.Node = range []string{"a", "b"} {
			a := must(agent.Start(config))
			defer func() { rig.Check(t, a.Shutdown(ctx)) }()
			rig.Check(t, a.Ready(ctx))
			run(t, must(a.Client()), "work")
			info := a.Info()["agent"]
			config.Join, addrs = []string{a.Addr()}, append(addrs, info["gossip_addr"], info["peer_addr"], info["http_addr"])
		}
	})

	for _, addr := range addrs {
		rig.Eventually(t, func() error { // another test may have had the port for a moment
			listener, err := net.Listen("tcp", addr)
			if err != nil {
				return err
			}
			return listener.Close()
		})
	}
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
	descriptors, _ := filepath.Glob("/proc/self/fd/*") // none but on Linux
	for _, descriptor := range descriptors {
		if file, _ := os.Readlink(descriptor); strings.HasPrefix(file, dir) {
			t.Errorf("%s is still open", file)
		}
	}
	rig.Eventually(t, func() error {
		var profile strings.Builder
		rig.Check(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
		for stack := range strings.SplitSeq(profile.String(), "\n\n") {
			if strings.Contains(stack, `"test":"leaks"`) {
				return fmt.Errorf("a goroutine is left:\n%s", stack)
			}
		}
		return nil
	})
}

func TestStartRefusesABadConfig(t *testing.T) {
	t.Parallel()
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	unplaced := calling("work", 1)
	unplaced.Strategy = "typo"
	for want, spoil := range map[string]func(*agent.Config){
		`the handler "work" is nil`:     func(c *agent.Config) { c.Handlers = map[string]job.Handler{"work": nil} },
		`name the handler "two words"`:  func(c *agent.Config) { c.Handlers = handlers{"two words": succeed}.config().Handlers },
		`the strategy "mine"`:           func(c *agent.Config) { c.Strategies = map[string]sharding.Strategy{"mine": nil} },
		`no strategy named "typo"`:      func(c *agent.Config) { c.Jobs = []job.Spec{unplaced} },
		"needs something to run":        func(c *agent.Config) { c.Jobs = []job.Spec{{Name: "empty"}} },
		`"work" is declared twice`:      func(c *agent.Config) { c.Jobs = []job.Spec{calling("work", 1), calling("work", 2)} },
		"nonesuch.hcl":                  func(c *agent.Config) { c.JobPaths = []string{"nonesuch.hcl"} },
		"would found a rival cluster":   func(c *agent.Config) { c.Dev, c.DataDir, c.Jobs = false, t.TempDir(), []job.Spec{calling("work", 1)} },
		`there is no driver "shell"`:    func(c *agent.Config) { c.Drivers = []string{"shell"} },
		"is not one host or host:port":  func(c *agent.Config) { c.RetryJoin = []string{"127.0.0.1:1,127.0.0.1:2"} },
		"output cannot be negative":     func(c *agent.Config) { c.History.Age = -time.Hour },
		"needs a port up to 65534":      func(c *agent.Config) { c.Bind = "127.0.0.1:65535" },
		"choose another with -http-add": func(c *agent.Config) { c.HTTPAddr = taken.Addr().String() },
	} {
		config := agent.Config{Dev: true, Bind: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0"}
		spoil(&config)
		a, err := agent.Start(config)
		if err == nil {
			err = a.Shutdown(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestAReloadTakesEffectWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	config := handlers{"work": succeed}.config()
	a, client := embed(t, config)
	config.BootstrapExpect, config.Tags, config.Jobs = 1, map[string]string{"role": "billing"}, []job.Spec{calling("work", 1)}
	for want, spoil := range map[string]func(*agent.Config){
		"takes a restart": func(c *agent.Config) { c.TLSCertFile, c.TLSKeyFile = "cert.pem", "key.pem" },
		"nonesuch.hcl":    func(c *agent.Config) { c.JobPaths = []string{"nonesuch.hcl"} },
	} {
		spoilt := config
		spoil(&spoilt)
		if err := a.Reload(spoilt); !strings.Contains(fmt.Sprint(err), want) || len(a.Info()["tags"]) > 0 {
			t.Errorf("want an error with %q, got %v, and the tags %v", want, err, a.Info()["tags"])
		}
	}
	rig.Check(t, a.Reload(config))
	rig.Eventually(t, func() error { _, err := client.Job(t.Context(), "work"); return err })
	wantLines(t, []string{a.Info()["tags"]["role"]}, "billing")
}

func TestReadySaysWhyNot(t *testing.T) {
	t.Parallel()
	orphan := calling("orphan", 1)
	orphan.DependsOn = []string{"nonesuch"}
	for want, test := range map[string]struct {
		config   agent.Config
		patience time.Duration
	}{
		"nonesuch":                 {agent.Config{Jobs: []job.Spec{orphan}}, rig.Patience},
		"has not joined a cluster": {agent.Config{BootstrapExpect: 3}, 50 * time.Millisecond},
	} {
		test.config.Dev, test.config.Bind, test.config.HTTPAddr = true, "127.0.0.1:0", "127.0.0.1:0"
		a := must(agent.Start(test.config))
		ctx, cancel := context.WithTimeout(t.Context(), test.patience)
		if err := a.Ready(ctx); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
		cancel()
		rig.Check(t, a.Shutdown(t.Context()))
	}
}
