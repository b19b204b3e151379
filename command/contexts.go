package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/shoaljob/shoal/api"
)

// savedContexts holds the user's named clusters.
type savedContexts struct {
	Current  string                `json:"current,omitempty"`
	Contexts map[string]api.Config `json:"contexts"`
	path     string
}

func loadContexts() (*savedContexts, error) {
	saved := &savedContexts{}
	// A user without a config directory has no contexts, and needs none.
	if dir, err := os.UserConfigDir(); err == nil {
		saved.path = filepath.Join(dir, "shoal", "contexts.json")
	}
	data, err := os.ReadFile(saved.path)
	if err == nil {
		err = json.Unmarshal(data, saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the contexts in %s: %w; mend or delete that file", saved.path, err)
	}
	if saved.Contexts == nil {
		saved.Contexts = map[string]api.Config{}
	}
	return saved, nil
}

func (s *savedContexts) find(name string) (api.Config, error) {
	config, ok := s.Contexts[name]
	if !ok {
		return config, fmt.Errorf("there is no context %q; `shoal contexts` lists them", name)
	}
	return config, nil
}

// editContexts saves what edit makes of the contexts, unless it fails.
func editContexts(edit func(*savedContexts) error) error {
	saved, err := loadContexts()
	if err != nil {
		return err
	}
	if saved.path == "" {
		return errors.New("there is no directory to keep contexts in; set HOME")
	}
	if err := edit(saved); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(saved.path), 0o700); err != nil {
		return err
	}
	return writePrivate(saved.path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(saved)
	})
}

// writePrivate replaces a file, whole or not at all, with one that only its owner can read.
func writePrivate(path string, write func(io.Writer) error) error {
	// A rename would replace a link or a device, rather than write to it.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

type contextsList struct{ formatted }

func (*contextsList) help() help {
	return help{
		synopsis: "List your named clusters",
		text: `A context holds an agent's address and what to sign in with. Commands use the current one,
			marked *, unless they are given -context or an address.`,
		example: "shoal contexts list",
	}
}

func (c *contextsList) run(_ context.Context, t *terminal, _ []string) error {
	saved, err := loadContexts()
	if err != nil {
		return err
	}
	type entry struct {
		Name    string `json:"name"`
		Addr    string `json:"http_addr"`
		Access  string `json:"access"`
		Current bool   `json:"current"`
	}
	entries, rows := []entry{}, table{}
	for _, name := range slices.Sorted(maps.Keys(saved.Contexts)) {
		config := saved.Contexts[name]
		e, mark := entry{name, cmp.Or(config.Addr, api.DefaultAddr), cmp.Or(config.KeyFile, "default key"), name == saved.Current}, " "
		if config.Token != "" {
			e.Access = "token"
		}
		if e.Current {
			mark = "*"
		}
		entries = append(entries, e)
		rows.add(mark+" "+name, e.Addr, e.Access)
	}
	return c.print(t, map[string]any{"contexts": entries}, func() {
		if t.table(rows); len(rows) == 0 {
			t.notef("No contexts. Name a cluster with `shoal contexts set NAME -http-addr ADDR`.")
		}
	})
}

type contextsSet struct{ given api.Config }

func (*contextsSet) help() help {
	return help{
		args:     "CONTEXT",
		synopsis: "Name a cluster, or change how it is reached",
		text:     "Contexts are kept in your config directory, in a file that only you can read.",
		example:  "shoal contexts set prod -http-addr shoal.example.com:7648 -token \"$TOKEN\"",
	}
}

func (c *contextsSet) flags(f *flag.FlagSet) { configFlags(f, &c.given) }

func (c *contextsSet) run(_ context.Context, t *terminal, args []string) (err error) {
	name := args[0]
	if c.given == (api.Config{}) {
		return errors.New("a context needs -http-addr, -token or -key-file")
	}
	for _, path := range []*string{&c.given.KeyFile, &c.given.CAFile} {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	err = editContexts(func(saved *savedContexts) error {
		saved.Contexts[name] = overlay(saved.Contexts[name], c.given)
		_, err := api.NewClient(saved.Contexts[name])
		return err
	})
	if err == nil {
		t.printf("Saved %s. Use it with -context %[1]s, or from now on with `shoal contexts use %[1]s`.", name)
	}
	return err
}

type contextsUse struct{}

func (*contextsUse) help() help {
	return help{
		args:     "[CONTEXT]",
		synopsis: "Choose the cluster that commands go to",
		text:     "Without a name, commands go to the agent on this machine again.",
		example:  "shoal contexts use prod",
	}
}

func (*contextsUse) run(_ context.Context, t *terminal, args []string) error {
	name := cmp.Or(args...)
	err := editContexts(func(saved *savedContexts) (err error) {
		if saved.Current = name; name != "" {
			_, err = saved.find(name)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, variable := range []string{"SHOAL_CONTEXT", "SHOAL_HTTP_ADDR"} {
		if value := os.Getenv(variable); value != "" {
			t.printf("Saved, but commands go to %s until you unset %s.", value, variable)
			return nil
		}
	}
	t.printf("Commands now go to %s.", cmp.Or(name, api.DefaultAddr))
	return nil
}

type contextsDelete struct{}

func (*contextsDelete) help() help {
	return help{
		args:     "CONTEXT",
		synopsis: "Forget a named cluster",
		text:     "Its token stays valid until it is revoked.",
		example:  "shoal contexts delete staging",
	}
}

func (*contextsDelete) run(_ context.Context, t *terminal, args []string) error {
	name := args[0]
	err := editContexts(func(saved *savedContexts) error {
		_, err := saved.find(name)
		delete(saved.Contexts, name)
		if saved.Current == name {
			saved.Current = ""
		}
		return err
	})
	if err == nil {
		t.printf("Forgot %s.", name)
	}
	return err
}
