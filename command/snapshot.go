package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
)

type snapshot struct{}

func (*snapshot) help() help {
	return help{
		synopsis: "Save or restore jobs, checkpoints and tokens",
		text:     "A snapshot holds no run history, no members and no cluster key.",
		example:  "shoal snapshot save backup.snap",
	}
}

func (*snapshot) run(context.Context, *terminal, []string) error {
	return errors.New("say `shoal snapshot save FILE` or `shoal snapshot restore FILE`")
}

type snapshotSave struct {
	remote
	stale bool
}

func (*snapshotSave) help() help {
	return help{
		args:     "FILE",
		synopsis: "Save the cluster's jobs, checkpoints and tokens",
		text:     "The file is replaced whole or not at all, and only you can read it. A FILE of - is stdout.",
		example:  "shoal snapshot save backup.snap",
	}
}

func (c *snapshotSave) flags(f *flag.FlagSet) {
	f.BoolVar(&c.stale, "stale", false, "Save it without a quorum, though it may lack the latest writes.")
}

func (c *snapshotSave) run(ctx context.Context, t *terminal, args []string) error {
	path := args[0]
	if path == standardStream && t.stdoutIsScreen {
		return errors.New("a snapshot is not text; name a file, or pipe it somewhere")
	}
	body, err := c.client.SaveSnapshot(ctx, c.stale)
	if err != nil {
		return err
	}
	defer body.Close()
	var size int64
	save := func(w io.Writer) (err error) {
		if size, err = io.Copy(w, body); err != nil {
			return fmt.Errorf("the snapshot was cut short: %w", err)
		}
		return nil
	}
	if path == standardStream {
		return save(t.stdout)
	}
	if err := writePrivate(path, save); err != nil {
		return err
	}
	t.printf("Saved %s (%s).", path, count(int(size), "byte"))
	return nil
}

type snapshotRestore struct {
	remote
	formatted
}

func (*snapshotRestore) help() help {
	return help{
		args:     "FILE",
		synopsis: "Restore a snapshot into a cluster that has no jobs",
		text: `Stop the old cluster first, or both will run the jobs. Fires since the snapshot count as missed,
			and each job's misfire policy decides which are made up. A FILE of - is stdin.`,
		example: "shoal snapshot restore backup.snap",
	}
}

func (c *snapshotRestore) run(ctx context.Context, t *terminal, args []string) error {
	file, err := t.open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	t.progress("Restoring…")
	restored, err := c.client.RestoreSnapshot(ctx, file)
	if err != nil {
		return err
	}
	return c.print(t, restored, func() {
		t.printf("Restored %s and %s.", count(restored.Jobs, "job"), count(restored.Tokens, "token"))
	})
}
