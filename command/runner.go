package command

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// command is one thing that the binary does. It may embed remote, to be handed a client, and
// formatted, to take -format; and it may have a method flags(*flag.FlagSet), for flags of its own.
type command interface {
	help() help
	// run gets as many arguments as its help allows. An interrupt cancels ctx.
	run(ctx context.Context, t *terminal, args []string) error
}

// help documents a command.
type help struct {
	// args names the arguments, such as "JOB", "[JOB]" or "PATH...". It also decides how many
	// are accepted, and what the shell completes.
	args     string
	synopsis string
	text     string
	example  string
}

// exitCode ends a command that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// runner makes a command into what package cli expects.
type runner struct {
	name  string
	cmd   command
	t     *terminal
	flags *flag.FlagSet
	// own holds the names of the flags that are not about reaching an agent.
	own []string
}

func newRunner(name string, cmd command, t *terminal) *runner {
	r := &runner{name: name, cmd: cmd, t: t, flags: flag.NewFlagSet(name, flag.ContinueOnError)}
	r.flags.SetOutput(io.Discard)
	if c, ok := cmd.(interface{ flags(*flag.FlagSet) }); ok {
		c.flags(r.flags)
	}
	if c, ok := cmd.(interface{ formatFlag(*flag.FlagSet) }); ok {
		c.formatFlag(r.flags)
	}
	r.flags.VisitAll(func(f *flag.Flag) { r.own = append(r.own, f.Name) })
	if c, ok := cmd.(interface{ remoteFlags(*flag.FlagSet) }); ok {
		c.remoteFlags(r.flags)
	}
	return r
}

func (r *runner) Run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r.t.stdin = interruptible{ctx, r.t.stdin}
	err := r.run(ctx, args)
	r.t.endProgress()
	if err == nil {
		err = r.t.writeErr
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	}
	r.t.fail(err)
	return exitFailed
}

func (r *runner) run(ctx context.Context, args []string) error {
	if groups[r.name] != "" && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		r.t.fail(unknownCommand(r.name+" ", args[0]))
		return exitCode(exitUnknown)
	}
	args, err := parseAnywhere(r.flags, args)
	if err == nil {
		err = cmp.Or(checkCount(r.cmd.help().args, args), r.checkNoneEmpty(args))
	}
	if err != nil {
		return fmt.Errorf("%w; see `shoal %s -h`", err, r.name)
	}
	if c, ok := r.cmd.(interface{ connect() error }); ok {
		if err := c.connect(); err != nil {
			return err
		}
	}
	return r.cmd.run(ctx, r.t, args)
}

// parseAnywhere parses flags before, between and after the arguments, up to a "--".
func parseAnywhere(flags *flag.FlagSet, words []string) (args []string, err error) {
	for len(words) > 0 {
		if err := flags.Parse(words); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if used := len(words) - len(rest); len(rest) == 0 || used > 0 && words[used-1] == "--" {
			return append(args, rest...), nil
		}
		args, words = append(args, rest[0]), rest[1:]
	}
	return args, nil
}

func checkCount(usage string, args []string) error {
	names := strings.Fields(usage)
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("missing %s", strings.TrimSuffix(names[len(args)], "..."))
	}
	if len(args) > len(names) && !strings.Contains(usage, "...") {
		return fmt.Errorf("unexpected argument %q", args[len(names)])
	}
	return nil
}

// narrowing lists the flags without which a command reaches further, or another cluster.
var narrowing = []string{"check", "context", "fire", "http-addr", "prefix", "token"}

// checkNoneEmpty keeps a script's unset variable from passing for a flag or argument that was left out.
func (r *runner) checkNoneEmpty(args []string) (err error) {
	if slices.Contains(args, "") {
		err = errors.New("an argument is empty")
	}
	r.flags.Visit(func(f *flag.Flag) {
		if slices.Contains(narrowing, f.Name) && f.Value.String() == "" {
			err = fmt.Errorf("-%s is empty; give it a value, or leave it out", f.Name)
		}
	})
	return err
}

// unknownCommand names the nearest command to a word that followed group.
func unknownCommand(group, word string) error {
	const nearEnough = 2
	nearest, least := "", nearEnough+1
	for _, name := range slices.Sorted(maps.Keys(commands())) {
		distance := levenshtein.Distance(name, group+word, nil)
		if name == "jobs "+word {
			distance = 0
		}
		if distance < least {
			nearest, least = name, distance
		}
	}
	if nearest != "" {
		return fmt.Errorf("there is no command %q; did you mean `shoal %s`?", group+word, nearest)
	}
	return fmt.Errorf("there is no command %q; `shoal %s-h` lists them", group+word, group)
}
