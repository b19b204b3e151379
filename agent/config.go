package agent

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/gossip"
	"github.com/shoaljob/shoal/internal/names"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/sharding"
)

// The defaults of a Config.
const (
	DefaultBind         = "127.0.0.1:7646"
	DefaultHTTPAddr     = "127.0.0.1:7648"
	DefaultSlots        = 1024
	DefaultLease        = 5 * time.Second
	DefaultMaxClockSkew = 3 * time.Second
	DefaultDrainTimeout = 5 * time.Minute
)

// Config sets up an agent. Its zero value founds a cluster of one, on this machine only.
type Config struct {
	// Node is the agent's ID. The default is the one in DataDir, or else the host name.
	Node string
	// DataDir holds the agent's vote, log and history. The default is under the user's state directory.
	DataDir string
	// Dev uses a DataDir that is thrown away when the agent stops.
	Dev bool
	// KeyFile holds the cluster key. By default that comes from SHOAL_KEY, or else from the user's
	// config directory, where it is made if there is none.
	KeyFile string

	// Bind is the gossip address. Other traffic between agents uses the next port. Port 0 takes any free pair.
	Bind string
	// Advertise is the address that other agents use, if that is not Bind.
	Advertise string
	// HTTPAddr serves the API, the console and the metrics.
	HTTPAddr string
	// TLSCertFile and TLSKeyFile hold a certificate for HTTPAddr that browsers trust.
	TLSCertFile, TLSKeyFile string

	// Join lists agents of the cluster, of which one must answer at the first start.
	// RetryJoin is the same, but never gives up.
	Join, RetryJoin []string
	// BootstrapExpect founds a cluster once that many agents with this setting have met.
	BootstrapExpect int

	// Tags are what a job's `require` matches.
	Tags map[string]string
	// Slots is the most runs at once.
	Slots int
	// Witness votes, and runs nothing.
	Witness bool
	// Drivers lists which of "exec" and "http" may run here. By default only Handlers do.
	Drivers []string
	// Handlers holds the Go handlers that jobs can name.
	Handlers map[string]job.Handler
	// Strategies holds sharding strategies that jobs can name. Any voter may lead, so give them to all.
	Strategies map[string]sharding.Strategy

	// Jobs and the job files in JobPaths are applied at the start, unless the cluster has superseded
	// or deleted that very content. They need Dev, a join, or BootstrapExpect.
	Jobs     []job.Spec
	JobPaths []string

	// Lease bounds the time to fail over. The founder's value becomes the cluster's.
	Lease time.Duration
	// MaxClockSkew is how far the wall clock may be from the voters', or jump, before the agent starts nothing.
	MaxClockSkew time.Duration
	// DrainTimeout is how long Shutdown waits for runs before it stops them, and they fail over.
	DrainTimeout time.Duration

	// History bounds the run records that a voter keeps, and Output what runs have printed here.
	History, Output Retention

	// SMTP is needed by jobs that notify by e-mail. Any voter may lead, and so send, so give it to all.
	SMTP SMTP

	// Logger gets the agent's log. By default that goes to standard error.
	Logger hclog.InterceptLogger

	hostSlot //nolint:unused // through seam.Of
}

// Retention bounds what is kept. A zero field takes its default.
type Retention struct {
	Age   time.Duration
	Bytes int64
	// Records applies to the history only.
	Records int64
}

func (r Retention) negative() bool { return r.Age < 0 || r.Bytes < 0 || r.Records < 0 }

var drivers = []string{"exec", "http"}

func (c Config) withDefaults() Config {
	c.Bind, c.HTTPAddr = cmp.Or(c.Bind, DefaultBind), cmp.Or(c.HTTPAddr, DefaultHTTPAddr)
	if _, _, err := net.SplitHostPort(c.Bind); err != nil {
		c.Bind = net.JoinHostPort(strings.Trim(c.Bind, "[]"), strconv.Itoa(gossip.DefaultPort))
	}
	c.Slots, c.Lease = cmp.Or(c.Slots, DefaultSlots), cmp.Or(c.Lease, DefaultLease)
	c.MaxClockSkew, c.DrainTimeout = cmp.Or(c.MaxClockSkew, DefaultMaxClockSkew), cmp.Or(c.DrainTimeout, DefaultDrainTimeout)
	c.Tags, c.Handlers = maps.Clone(c.Tags), maps.Clone(c.Handlers)
	strategies := sharding.Builtin()
	maps.Copy(strategies, c.Strategies)
	c.Strategies = strategies
	if c.Logger == nil {
		c.Logger = hclog.NewInterceptLogger(&hclog.LoggerOptions{Name: "shoal"})
	}
	return c
}

func (c *Config) seeds() []string { return slices.Concat(c.Join, c.RetryJoin) }

func (c *Config) check() error {
	switch {
	case c.Node != "" && !names.Valid(c.Node):
		return fmt.Errorf("the node name %q must be %s", c.Node, names.Rule)
	case c.Lease < time.Second || c.Lease > time.Hour:
		return fmt.Errorf("the lease must be from 1s to 1h, not %v", c.Lease)
	case c.MaxClockSkew < 100*time.Millisecond:
		return fmt.Errorf("max_clock_skew must be 100ms at least, not %v", c.MaxClockSkew)
	case c.Slots < 0 || c.BootstrapExpect < 0 || c.DrainTimeout < 0:
		return errors.New("slots, bootstrap_expect and drain_timeout cannot be negative")
	case c.History.negative() || c.Output.negative():
		return errors.New("the limits of history and output cannot be negative")
	case c.Dev && c.DataDir != "":
		return errors.New("-dev throws its data away, so it takes no -data-dir; leave one of them out")
	case (c.TLSCertFile == "") != (c.TLSKeyFile == ""):
		return errors.New("tls_cert_file and tls_key_file go together; set both")
	case len(c.Jobs)+len(c.JobPaths) > 0 && !c.Dev && c.BootstrapExpect == 0 && len(c.seeds()) == 0:
		return errors.New("an agent that brings jobs needs -join, -retry-join or -bootstrap-expect (1 for a lone agent), " +
			"or it would found a rival cluster if it lost its data directory")
	}
	for _, driver := range c.Drivers {
		if !slices.Contains(drivers, driver) {
			return fmt.Errorf(`there is no driver %q; the drivers are "exec" and "http"`, driver)
		}
	}
	for _, seed := range c.seeds() {
		if err := gossip.CheckJoin(cmp.Or(c.Advertise, c.Bind), seed); err != nil {
			return err
		}
	}
	return cmp.Or(checkTags(c.Tags), c.SMTP.Check(), c.checkRegistered())
}

// checkRegistered refuses the handlers and strategies that no job could use.
func (c *Config) checkRegistered() error {
	for name, handler := range c.Handlers {
		if handler == nil {
			return fmt.Errorf("the handler %q is nil", name)
		}
		if err := (&job.Spec{Name: "any", Handler: name}).Validate(); err != nil {
			return fmt.Errorf("no job could name the handler %q: %w", name, err)
		}
	}
	for name, strategy := range c.Strategies {
		if strategy == nil || name == sharding.Balanced {
			return fmt.Errorf("the strategy %q must not be nil, nor be named %q", name, sharding.Balanced)
		}
	}
	return nil
}

func checkTags(tags map[string]string) error {
	if _, ok := tags["node"]; ok {
		return errors.New(`the tag "node" is always the agent's name; set that with -node`)
	}
	return gossip.CheckTags(tags)
}

func ipOf(address string) (netip.Addr, bool) {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	ip, err := netip.ParseAddr(address)
	return ip, err == nil
}

// offers lists what the agent can run, as job.Spec.Needs names it.
func (c *Config) offers() []string {
	offers := slices.Clone(c.Drivers)
	for name := range c.Handlers {
		offers = append(offers, job.HandlerPrefix+name)
	}
	slices.Sort(offers)
	return slices.Compact(offers)
}

func (c *Config) chooseDataDir() (string, error) {
	switch {
	case c.DataDir != "":
		return c.DataDir, nil
	case c.Dev:
		return os.MkdirTemp("", "shoal-dev-")
	}
	states := os.Getenv("XDG_STATE_HOME")
	if states == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; name a data directory with -data-dir", err)
		}
		states = filepath.Join(home, ".local", "state")
	}
	name, err := nameOrHost(c.Node)
	return filepath.Join(states, "shoal", name), err
}

func nameOrHost(name string) (string, error) {
	if name != "" {
		return name, nil
	}
	host, err := os.Hostname()
	if err != nil || !names.Valid(host) {
		return "", fmt.Errorf("the host name %q cannot name an agent; choose a name with -node", host)
	}
	return host, nil
}
