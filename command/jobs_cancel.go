package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"

	"github.com/shoaljob/shoal/api"
)

type jobsCancel struct {
	remote
	request api.CancelRequest
}

func (*jobsCancel) help() help {
	return help{
		args:     "JOB",
		synopsis: "Stop a job's current runs",
		text: `Processes get SIGTERM and then SIGKILL. The runs are recorded as cancelled and not retried, and
			triggers that wait are dropped. Later fires go on, unless the job is paused. JOB may also be a run's ID.`,
		example: "shoal jobs cancel settle-orders\nshoal jobs cancel -shard 2 settle-orders",
	}
}

func (c *jobsCancel) flags(f *flag.FlagSet) {
	f.Var((*shardSet)(&c.request.Shards), "shard", "Only these `SHARDS`, as in 0,4-7.")
	f.StringVar(&c.request.Fire, "fire", "", "Only the fire with this `ID`.")
}

func (c *jobsCancel) run(ctx context.Context, t *terminal, args []string) error {
	name, rest, isRun := strings.Cut(args[0], ":")
	if isRun {
		if c.request.Fire != "" || len(c.request.Shards) > 0 {
			return errors.New("a run's ID names its fire and shard; leave out -fire and -shard")
		}
		fire, shard, _ := strings.Cut(rest, ":")
		c.request.Fire = fire
		if isHook := shard == "before" || shard == "after"; fire == "" || !isHook && (*shardSet)(&c.request.Shards).Set(shard) != nil {
			return fmt.Errorf("%q is neither a job nor a run's ID", args[0])
		}
	}
	if _, err := c.client.Cancel(ctx, name, c.request); err != nil {
		return err
	}
	what := "the current runs"
	if c.request.Fire != "" {
		what = "fire " + c.request.Fire
	}
	t.printf("Cancelled %s of %s.", what, shardSet(c.request.Shards).of(name))
	return nil
}
