package command

import (
	"context"
	"flag"

	"github.com/shoaljob/shoal/api"
)

type jobsTrigger struct {
	remote
	formatted
	request api.TriggerRequest
	wait    bool
}

func (*jobsTrigger) help() help {
	return help{
		args:     "JOB",
		synopsis: "Run a job now",
		text:     "A trigger is durable once acknowledged, waits for a shard's run in hand, and runs even while the job is paused.",
		example:  "shoal jobs trigger -wait -param full settle-orders\nshoal jobs trigger -failed settle-orders",
	}
}

func (c *jobsTrigger) flags(f *flag.FlagSet) {
	f.BoolVar(&c.wait, "wait", false, "Wait for the runs to end, and exit 0 only if every one succeeded.")
	f.Func("param", "Use this `TEXT` instead of the job's param.", optionalText(&c.request.Param))
	f.Var((*shardSet)(&c.request.Shards), "shard", "Only these `SHARDS`, as in 0,4-7.")
	f.BoolVar(&c.request.Failed, "failed", false, "Repeat the latest failed fire, with its fire time and param, on the shards where it failed or was lost.")
}

func (c *jobsTrigger) run(ctx context.Context, t *terminal, args []string) error {
	fire, err := c.client.Trigger(ctx, args[0], c.request)
	if err != nil {
		return err
	}
	what := shardSet(fire.Shards).of(fire.Job)
	if !c.wait {
		return c.print(t, fire, func() {
			t.printf("Triggered %s. Follow it with `shoal jobs logs -f -fire %s %s`.", what, fire.ID, fire.Job)
		})
	}
	status, err := awaitFire(ctx, t, c.client, *fire, what)
	if err != nil {
		return err
	}
	if err := c.print(t, status, func() { reportFire(t, status, what) }); err != nil {
		return err
	}
	return fireError(status)
}
