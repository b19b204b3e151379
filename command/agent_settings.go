package command

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/agent"
)

// agentSettings is all that `shoal agent` can be told. Its flags are also the keys of a config
// file, so each setting is declared once.
type agentSettings struct {
	agent.Config
	logLevel                choice
	logJSON                 bool
	configFiles, configDirs list
	flags                   *flag.FlagSet
}

func newAgentSettings() *agentSettings {
	f := flag.NewFlagSet("agent", flag.ContinueOnError)
	s := &agentSettings{flags: f, logLevel: choice{"info", []string{"trace", "debug", "info", "warn", "err", "error"}}}
	s.Drivers = []string{"exec", "http"}

	f.Var(&s.configFiles, "config-file", "An HCL `FILE` of settings. Repeatable; later files win.")
	f.Var(&s.configDirs, "config-dir", "A `DIR` of .hcl files, read in alphabetical order after any -config-file. Repeatable.")
	f.StringVar(&s.Node, "node", "", "The agent's `ID`. By default the one in the data directory, or else the host name.")
	f.StringVar(&s.DataDir, "data-dir", "", "The `DIR` for its vote, log, history and output. By default ~/.local/state/shoal/ID.")
	f.BoolVar(&s.Dev, "dev", false, "Throw the data away on exit.")
	f.StringVar(&s.KeyFile, "key-file", "", "The `FILE` with the cluster key. By default SHOAL_KEY, or else one that is made in your config directory.")

	f.StringVar(&s.Bind, "bind", agent.DefaultBind, "The gossip address. Agents also use the next port.")
	f.StringVar(&s.Advertise, "advertise", "", "The `ADDR` that other agents use, if not that of -bind.")
	f.StringVar(&s.HTTPAddr, "http-addr", agent.DefaultHTTPAddr, "The address of the API, console and metrics.")
	f.StringVar(&s.TLSCertFile, "tls-cert-file", "", "A PEM `FILE` with a certificate for -http-addr that browsers trust.")
	f.StringVar(&s.TLSKeyFile, "tls-key-file", "", "A PEM `FILE` with that certificate's key.")
	f.Var((*list)(&s.Join), "join", "The `ADDR` of an agent to join. Repeatable; one must answer at the first start.")
	f.Var((*list)(&s.RetryJoin), "retry-join", "Like -join, but it never gives up, and resolves each `ADDR` afresh.")
	f.IntVar(&s.BootstrapExpect, "bootstrap-expect", 0, "Found a cluster once `N` agents with this setting have met.")

	f.Var((*list)(&s.JobPaths), "jobs", "A job file or directory to apply at the start and on SIGHUP, unless the cluster has superseded it. Each `PATH` adds up.")
	f.Var((*pairMap)(&s.Tags), "tag", "A `KEY=VALUE` for jobs to require. Repeatable.")
	f.IntVar(&s.Slots, "slots", agent.DefaultSlots, "The most runs at once.")
	f.BoolVar(&s.Witness, "witness", false, "Vote, and run nothing.")
	f.Var((*commaList)(&s.Drivers), "drivers", "The drivers that may run here.")

	f.DurationVar(&s.Lease, "lease", agent.DefaultLease, "How long a lost agent's runs wait to fail over. The founder's value becomes the cluster's.")
	f.DurationVar(&s.MaxClockSkew, "max-clock-skew", agent.DefaultMaxClockSkew, "Start nothing while the clock is further than this from the voters', or after a greater jump.")
	f.DurationVar(&s.DrainTimeout, "drain-timeout", agent.DefaultDrainTimeout, "How long a stopping agent waits for its runs.")

	f.Func("history-age", "Keep run records for this `SPAN`. By default 30d.", setSpan(&s.History.Age))
	f.Int64Var(&s.History.Records, "history-records", 0, "Keep up to `N` run records. By default 1000000.")
	f.Func("history-size", "Keep up to this `SIZE` of run records. By default 256MiB.", setSize(&s.History.Bytes))
	f.Func("output-age", "Keep the output of runs for this `SPAN`. By default 35d.", setSpan(&s.Output.Age))
	f.Func("output-size", "Keep up to this `SIZE` of output. By default 512MiB.", setSize(&s.Output.Bytes))

	f.StringVar(&s.SMTP.Addr, "smtp-addr", "", "The `HOST:PORT` of the mail server, for jobs that notify by e-mail. Give it to every agent.")
	f.StringVar(&s.SMTP.From, "smtp-from", "", "The `ADDRESS` that such mail comes from.")
	f.StringVar(&s.SMTP.User, "smtp-user", "", "The `NAME` to log in to the mail server with.")
	f.StringVar(&s.SMTP.PasswordFile, "smtp-password-file", "", "A `FILE` with that user's password.")
	f.BoolVar(&s.SMTP.Plaintext, "smtp-plaintext", false, "Send mail without TLS, to a relay that has none.")

	f.Var(&s.logLevel, "log-level", "One of trace, debug, info, warn and error.")
	f.BoolVar(&s.logJSON, "log-json", false, "Log in JSON.")
	return s
}

func (s *agentSettings) level() hclog.Level {
	if s.logLevel.value == "err" { // as Serf spells it
		return hclog.Error
	}
	return hclog.LevelFromString(s.logLevel.value)
}

// loadAgentSettings puts the files over the defaults, and the flags over the files.
func loadAgentSettings(given []givenFlag) (*agentSettings, error) {
	s := newAgentSettings()
	if err := s.set(given); err != nil {
		return nil, err
	}
	files := s.configFiles
	for _, dir := range s.configDirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, fmt.Errorf("cannot read -config-dir: %w", err)
		}
		for _, entry := range entries {
			if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".hcl") && !strings.HasPrefix(name, ".") {
				files = append(files, filepath.Join(dir, name))
			}
		}
	}
	s = newAgentSettings()
	for _, file := range files {
		if err := s.readFile(file); err != nil {
			return nil, err
		}
	}
	return s, s.set(given)
}

// set applies the flags of one source. A list replaces that of an earlier source; tags add up.
func (s *agentSettings) set(given []givenFlag) error {
	for _, g := range given {
		s.clearList(g.name)
	}
	for _, g := range given {
		if err := s.flags.Set(g.name, g.value); err != nil {
			return fmt.Errorf("%q is not valid: %w", g.value, explain(s.flags.Lookup(g.name), err))
		}
	}
	return nil
}

// explain says what a flag wants where package flag says only "parse error".
func explain(f *flag.Flag, err error) error {
	if getter, ok := f.Value.(flag.Getter); ok && err != nil {
		switch getter.Get().(type) {
		case time.Duration:
			return errors.New("write a duration, such as 5s")
		case int, int64:
			return errors.New("write a whole number")
		case bool:
			return errors.New("write true or false")
		}
	}
	return err
}

func (s *agentSettings) clearList(name string) (isList bool) {
	switch value := s.flags.Lookup(name).Value.(type) {
	case *list:
		*value = nil
	case *commaList:
		*value = nil
	default:
		return false
	}
	return true
}

// commaList is a list flag that also takes a,b.
type commaList []string

func (l *commaList) String() string { return strings.Join(*l, ",") }

func (l *commaList) Set(text string) error {
	*l = append(*l, strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' })...)
	return nil
}

func setSpan(span *time.Duration) func(string) error {
	return func(text string) (err error) {
		*span, err = parseSpan(text)
		return err
	}
}

func setSize(size *int64) func(string) error {
	return func(text string) error {
		bytes, err := humanize.ParseBytes(text)
		if err != nil || bytes < 1<<20 || bytes > math.MaxInt64 {
			return errors.New("write a size of 1MiB or more, as 256MiB or 2GB")
		}
		*size = int64(bytes)
		return nil
	}
}
