package command

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/clusterkey"
)

const rotation = `(umask 077; shoal keygen > new.key)
shoal keys install new.key
shoal keys use new.key
shoal keys remove -key-file new.key old.key`

// keyCommand is what the commands about keys share.
type keyCommand struct {
	remote
	formatted
}

// report prints who holds which key, and fails if a member did not answer.
func (c *keyCommand) report(t *terminal, ring *api.Keyring, err error) error {
	if err != nil {
		return err
	}
	err = c.print(t, ring, func() {
		rows := table{{"KEY", "ACCEPTED BY", "USED BY"}}
		for _, key := range ring.Keys {
			rows.add(key.Fingerprint, fmt.Sprintf("%d of %d", len(key.Installed), ring.Members), fmt.Sprintf("%d of %d", len(key.Primary), ring.Members))
		}
		t.table(rows)
	})
	if err != nil || len(ring.Failures) == 0 {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(ring.Failures)) {
		t.notef("%s: %s", name, ring.Failures[name])
	}
	return fmt.Errorf("%d of %d members failed; start them and repeat this, or give them up with `shoal force-leave`", len(ring.Failures), ring.Members)
}

// readKey reads a key from a file or stdin, since other users can see a command's arguments.
func readKey(t *terminal, path string) (clusterkey.Key, error) {
	if _, err := clusterkey.Parse(path); err == nil {
		return clusterkey.Key{}, fmt.Errorf("name a file that holds the key, or %s for stdin: other users can see arguments", standardStream)
	}
	if path != standardStream {
		key, _, err := clusterkey.Load(path)
		return key, err
	}
	const ample = 4096
	text, err := io.ReadAll(io.LimitReader(t.stdin, ample))
	if err != nil {
		return clusterkey.Key{}, err
	}
	return clusterkey.Parse(string(text))
}

var fingerprintForm = regexp.MustCompile(`^[0-9a-f]{16}$`)

// byFingerprint takes a step for the key that arg is the fingerprint or the file of.
func (c *keyCommand) byFingerprint(ctx context.Context, t *terminal, arg string, step func(context.Context, string) (*api.Keyring, error)) error {
	if !fingerprintForm.MatchString(arg) {
		key, err := readKey(t, arg)
		if err != nil {
			return err
		}
		arg = key.Fingerprint()
	}
	ring, err := step(ctx, arg)
	return c.report(t, ring, err)
}

type keysList struct{ keyCommand }

func (*keysList) help() help {
	return help{
		synopsis: "Show which members hold which cluster keys",
		text: `To replace the key with no downtime: install the new one, use it, put it where your agents and
			commands read their key, and remove the old one. Each step can be repeated.`,
		example: "shoal keys list\n" + rotation,
	}
}

func (c *keysList) run(ctx context.Context, t *terminal, _ []string) error {
	ring, err := c.client.Keys(ctx)
	return c.report(t, ring, err)
}

type keysInstall struct{ keyCommand }

func (*keysInstall) help() help {
	return help{
		args:     "FILE",
		synopsis: "Have every member accept another key",
		text:     "The new key travels sealed with the present one, so a token will not do. A FILE of - is stdin.",
		example:  rotation,
	}
}

func (c *keysInstall) run(ctx context.Context, t *terminal, args []string) error {
	key, err := readKey(t, args[0])
	if err != nil {
		return err
	}
	ring, err := c.client.InstallKey(ctx, key.Encode())
	return c.report(t, ring, err)
}

type keysUse struct{ keyCommand }

func (*keysUse) help() help {
	return help{
		args:     "FILE",
		synopsis: "Have every member use an installed key",
		text:     "It is refused unless every member accepts the key. A fingerprint may stand for the file.",
		example:  rotation,
	}
}

func (c *keysUse) run(ctx context.Context, t *terminal, args []string) error {
	return c.byFingerprint(ctx, t, args[0], c.client.UseKey)
}

type keysRemove struct{ keyCommand }

func (*keysRemove) help() help {
	return help{
		args:     "FILE",
		synopsis: "Have every member forget a key",
		text:     "It is refused while any member uses the key. A fingerprint may stand for the file.",
		example:  rotation,
	}
}

func (c *keysRemove) run(ctx context.Context, t *terminal, args []string) error {
	return c.byFingerprint(ctx, t, args[0], c.client.RemoveKey)
}
