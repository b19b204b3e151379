package command

import (
	"context"
	"flag"
	"os"
	"os/signal"
	"syscall"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/agent"
)

type agentCommand struct {
	// given holds the flags of the command line, which are set again over each reading of the files.
	given []givenFlag
}

func (*agentCommand) help() help {
	return help{
		synopsis: "Run an agent",
		text: `An agent that is told of no other founds a cluster. Every flag has a snake_case key in the config
			files, and flags override the files.

			SIGTERM and SIGINT drain the agent: its runs finish, its shards move, and it keeps its seat. A second
			signal stops the runs, and they fail over. SIGHUP reloads the log level, tags, job files and certificate.`,
		example: "shoal agent -dev -jobs examples/hello.hcl\nshoal agent -bind 10.0.0.2 -join 10.0.0.1 -data-dir /var/lib/shoal",
	}
}

func (c *agentCommand) flags(f *flag.FlagSet) {
	newAgentSettings().flags.VisitAll(func(setting *flag.Flag) {
		f.Var(&recordedFlag{Flag: setting, into: &c.given}, setting.Name, setting.Usage)
	})
}

// run reports its own failure: SIGINT is how an agent is stopped, and must not hide what goes wrong then.
func (c *agentCommand) run(_ context.Context, t *terminal, _ []string) error {
	if err := c.serve(t); err != nil {
		t.fail(err)
		return exitCode(exitFailed)
	}
	return nil
}

func (c *agentCommand) serve(t *terminal) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	// A log that nobody reads any more is no reason to die. Ignoring the signal would pass to jobs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	settings, err := loadAgentSettings(c.given)
	if err != nil {
		return err
	}
	log := hclog.NewInterceptLogger(&hclog.LoggerOptions{
		Name: "agent", Level: settings.level(), JSONFormat: settings.logJSON, Output: t.stderr,
	})
	settings.Logger = log
	a, err := agent.Start(settings.Config)
	if err != nil {
		return err
	}
	greet(t, a, log, settings.logJSON)

	patience, hurry := context.WithCancel(context.Background())
	defer hurry()
	go returnIdleMemory(a.Done())
	for stopping := false; ; {
		select {
		case <-a.Done():
			return a.Shutdown(patience)
		case received := <-signals:
			switch {
			case received == syscall.SIGHUP:
				c.reload(a, log)
			case stopping:
				hurry()
			default:
				stopping = true
				log.Info("draining; signal again to stop the runs now")
				go a.Shutdown(patience) //nolint:errcheck // the call above returns the same error
			}
		}
	}
}

func greet(t *terminal, a *agent.Agent, log hclog.Logger, asJSON bool) {
	info := a.Info()["agent"]
	if asJSON {
		log.Info("running", "node", info["name"], "gossip", info["gossip_addr"], "http", info["http_addr"], "data", info["data_dir"])
		return
	}
	t.printf("==> Shoal agent running")
	for _, line := range [][2]string{
		{"Node", info["name"]}, {"Gossip", info["gossip_addr"]}, {"HTTP", info["http_addr"]},
		{"Data", info["data_dir"]}, {"Key", info["key_source"]},
	} {
		t.printf("    %-7s %s", line[0]+":", line[1])
	}
}

func (c *agentCommand) reload(a *agent.Agent, log hclog.Logger) {
	settings, err := loadAgentSettings(c.given)
	if err == nil {
		err = a.Reload(settings.Config)
	}
	if err != nil {
		log.Error("not reloaded; the old settings stand", "error", err)
		return
	}
	log.SetLevel(settings.level())
	log.Info("reloaded")
}

type givenFlag struct{ name, value string }

// recordedFlag checks a flag's value, and keeps it for later.
type recordedFlag struct {
	*flag.Flag
	into *[]givenFlag
}

func (r *recordedFlag) String() string {
	if r.Flag == nil {
		return ""
	}
	return r.Value.String()
}

func (r *recordedFlag) Set(value string) error {
	*r.into = append(*r.into, givenFlag{r.Name, value})
	return explain(r.Flag, r.Value.Set(value))
}

func (r *recordedFlag) IsBoolFlag() bool {
	_, ok := r.Value.(interface{ IsBoolFlag() bool })
	return ok
}
