package command

import (
	"cmp"
	"context"
	"flag"
	"regexp"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
)

type jobsPlan struct {
	applyFlags
	exitCode bool
}

func (*jobsPlan) help() help {
	return help{
		args:     "PATH...",
		synopsis: "Show what applying job files would do",
		text:     "Shows the difference, the coming fires and the shards that would move. It changes nothing. " + pathsHelp,
		example:  "shoal jobs plan jobs/",
	}
}

func (c *jobsPlan) flags(f *flag.FlagSet) {
	c.applyFlags.flags(f)
	f.BoolVar(&c.exitCode, "exit-code", false, "Exit 2 if anything would change.")
}

func (c *jobsPlan) run(ctx context.Context, t *terminal, paths []string) error {
	if err := c.load(t, paths); err != nil {
		return err
	}
	plan, err := c.client.Plan(ctx, c.request)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for _, change := range plan.Changes {
		if change.Action != api.Unchanged {
			counts["to "+change.Action]++
		}
	}
	err = c.print(t, plan, func() {
		for _, change := range plan.Changes {
			printChange(t, change)
		}
		if len(counts) == 0 {
			t.printf("No changes.")
			return
		}
		t.printf("Plan: %s.\nTo apply it only if these jobs stay as they are now:\n  shoal jobs apply %s", tally(counts), c.applyArgs(plan, paths))
	})
	if err == nil && c.exitCode && len(counts) > 0 {
		return exitCode(exitChanges)
	}
	return err
}

func (c *jobsPlan) applyArgs(plan *api.Plan, paths []string) string {
	words := []string{"-check", plan.Check}
	if c.request.Prune {
		words = append(words, "-prune")
	}
	for _, option := range [][]string{
		{"-prefix", c.request.Prefix}, {"-context", c.context}, {"-http-addr", c.given.Addr},
		{"-key-file", c.given.KeyFile}, {"-ca-file", c.given.CAFile},
	} {
		if option[1] != "" {
			words = append(words, option...)
		}
	}
	words = append(words, paths...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// plainWord matches what a shell takes as it stands.
var plainWord = regexp.MustCompile(`^[\w./:=@+-]+$`)

func printChange(t *terminal, change api.PlannedChange) {
	const shownMoves = 10
	if change.Action == api.Unchanged {
		return
	}
	t.printf("%s: %s\n%s", change.Name, change.Action, indent(strings.TrimSuffix(change.Diff, "\n"), 2))
	for _, fire := range change.Fires {
		t.printf("  Fires %s", bothZones(fire.In(zoneOf(change.Timezone))))
	}
	for _, move := range change.Moves[:min(len(change.Moves), shownMoves)] {
		if move.From == "" {
			t.printf("  Shard %d goes to %s", move.Shard, move.To)
		} else {
			t.printf("  Shard %d moves from %s to %s", move.Shard, move.From, cmp.Or(move.To, "no agent"))
		}
	}
	if change.Moved > shownMoves {
		t.printf("  …and %s", count(change.Moved-shownMoves, "more shard"))
	}
	for _, warning := range change.Warnings {
		t.printf("  Warning: %s", warning)
	}
	t.printf("")
}

// zoneOf returns a job's zone by name, which JSON's offsets do not carry.
func zoneOf(name string) *time.Location {
	schedule, err := (&job.Timing{Timezone: name}).Schedule()
	if err != nil {
		return time.UTC
	}
	return schedule.Location()
}
