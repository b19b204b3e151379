package shoaltest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/gossip"
	"github.com/shoaljob/shoal/internal/clusterkey"
	"github.com/shoaljob/shoal/internal/memnet"
	"github.com/shoaljob/shoal/internal/state"
)

const (
	// patience bounds each wait for the cluster itself, as opposed to a wait for runs.
	patience = time.Minute
	// lease is the shortest there is, so that failover takes little of a test's time.
	lease     = time.Second
	pollEvery = 10 * time.Millisecond
)

// A Cluster is real agents on a network in memory. It opens no port, sends no notification, and
// keeps its key and data in the test's temporary directory. In a [testing/synctest] bubble, its
// leases and schedules follow the virtual clock.
//
// Call its methods on the test's goroutine: they fail the test rather than return errors.
type Cluster struct {
	t       testing.TB
	dir     string
	network *memnet.Network
	members map[string]*member
}

// NewCluster starts that many agents, named agent-1 and so on, and stops them when the test ends.
// The lowest name leads. See Add for what it takes from config.
func NewCluster(t testing.TB, agents int, config agent.Config) *Cluster {
	t.Helper()
	if agents < 1 || agents > 1 && config.Node != "" {
		t.Fatal("shoaltest: a cluster needs one agent at least, and only one can be named by Config.Node")
	}
	c := &Cluster{t: t, dir: t.TempDir(), network: memnet.New(), members: map[string]*member{}}
	c.check(os.WriteFile(c.keyFile(), []byte(clusterkey.Generate().Encode()), 0o600))
	t.Cleanup(c.close)
	for range agents {
		c.start(config)
	}
	c.settle()
	return c
}

// Add starts an agent, and returns its name once it takes runs. If config.Node names an agent that
// was stopped or crashed, that one comes back with its data. While too few are back for a quorum,
// Add does not wait.
//
// The cluster sets the addresses, the key and the data directory. By default the Lease is one
// second, and the Logger writes warnings to the test's output.
func (c *Cluster) Add(config agent.Config) (name string) {
	c.t.Helper()
	name = c.start(config)
	c.settle()
	return name
}

// Stop shuts an agent down as a deployment would: it waits for the runs in hand, and hands over the shards.
func (c *Cluster) Stop(name string) {
	c.t.Helper()
	m := c.running(name)
	m.client.Close()
	err := m.agent.Shutdown(c.t.Context())
	m.agent = nil
	c.check(err)
}

// Crash ends an agent without a word to the others, who take its shards once its lease has run out.
// No goroutine can be killed, so its handlers are cancelled, and what they save or return is lost.
func (c *Cluster) Crash(name string) {
	c.t.Helper()
	c.running(name).crash()
}

// Isolate cuts an agent off from the others until Heal. It loses its lease, and they take its shards.
func (c *Cluster) Isolate(name string) {
	c.t.Helper()
	m := c.running(name)
	m.isolated = true
	for _, other := range c.members {
		c.separate(m, other)
	}
}

// Heal ends every isolation, and returns once all agents take runs again.
func (c *Cluster) Heal() {
	c.t.Helper()
	c.network.Heal()
	for _, m := range c.members {
		m.isolated = false
	}
	c.settle()
}

// Client offers the whole API, through an agent that runs now and is not isolated.
func (c *Cluster) Client() *api.Client {
	c.t.Helper()
	connected := c.connected()
	if len(connected) == 0 {
		c.t.Fatal("shoaltest: every agent is stopped or isolated")
	}
	return c.members[connected[0]].client
}

func (c *Cluster) keyFile() string { return filepath.Join(c.dir, "key") }

func (c *Cluster) start(config agent.Config) (name string) {
	c.t.Helper()
	name = cmp.Or(config.Node, fmt.Sprintf("agent-%d", len(c.members)+1))
	m := c.machine(name)
	if m.agent != nil {
		c.t.Fatalf("shoaltest: the agent %q is running already", name)
	}
	config.Node = name
	c.check(m.start(c.placed(config, m)))
	return name
}

func (c *Cluster) machine(name string) *member {
	if c.members[name] == nil {
		number := len(c.members) + 1
		ip := netip.AddrFrom4([4]byte{10, 0, byte(number >> 8), byte(number)})
		m := &member{Host: c.network.Host(ip.String()), ip: ip}
		for _, other := range c.members {
			if other.isolated {
				c.separate(m, other)
			}
		}
		c.members[name] = m
	}
	return c.members[name]
}

func (c *Cluster) separate(a, b *member) {
	if a != b {
		c.network.Partition([]string{a.ip.String()}, []string{b.ip.String()})
	}
}

// placed replaces all that ties a config to a real machine.
func (c *Cluster) placed(config agent.Config, m *member) agent.Config {
	config.Dev, config.DataDir, config.KeyFile = false, filepath.Join(c.dir, m.ip.String()), c.keyFile()
	config.Bind, config.Advertise = netip.AddrPortFrom(m.ip, gossip.DefaultPort).String(), ""
	config.HTTPAddr, config.TLSCertFile, config.TLSKeyFile = netip.AddrPortFrom(m.ip, gossip.DefaultPort+2).String(), "", ""
	config.Join, config.RetryJoin, config.BootstrapExpect = nil, nil, 0
	switch connected := c.connected(); {
	case len(c.members) == 1:
		config.BootstrapExpect = 1
	case len(connected) > 0:
		config.Join = []string{c.members[connected[0]].agent.Addr()}
	default:
		for _, other := range c.members {
			config.RetryJoin = append(config.RetryJoin, other.ip.String())
		}
	}
	config.Lease = cmp.Or(config.Lease, lease)
	if config.Logger == nil {
		config.Logger = hclog.NewInterceptLogger(&hclog.LoggerOptions{Name: config.Node, Level: hclog.Warn, Output: c.t.Output()})
	}
	return config
}

// settle waits until the connected agents take runs, and hold as many seats as they can. Before
// that, the cluster might not survive a crash.
func (c *Cluster) settle() {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	connected := c.connected()
	seesQuorum := func(name string) bool {
		status, seated := c.seats(ctx, name)
		return status.Quorum || 2*seated > len(status.Voters)
	}
	if !slices.ContainsFunc(connected, seesQuorum) {
		return
	}
	for _, name := range connected {
		c.check(c.members[name].agent.Ready(ctx))
		for _, seated := c.seats(ctx, name); seated < min(len(connected), state.MaxVoters); _, seated = c.seats(ctx, name) {
			time.Sleep(pollEvery)
		}
	}
}

// seats counts the voters that are connected, among those that one agent knows of.
func (c *Cluster) seats(ctx context.Context, name string) (status *api.Status, seated int) {
	c.t.Helper()
	status, err := c.members[name].client.Status(ctx)
	c.check(err)
	for _, other := range c.connected() {
		if slices.Contains(status.Voters, other) {
			seated++
		}
	}
	return status, seated
}

// connected lists, sorted, the agents that run and are not isolated.
func (c *Cluster) connected() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.members)), func(name string) bool {
		return c.members[name].agent == nil || c.members[name].isolated
	})
}

func (c *Cluster) running(name string) *member {
	c.t.Helper()
	m := c.members[name]
	if m == nil || m.agent == nil {
		c.t.Fatalf("shoaltest: no agent named %q is running", name)
	}
	return m
}

func (c *Cluster) close() {
	c.network.Heal()
	for _, m := range c.members {
		if m.agent != nil {
			m.crash()
		}
	}
	// A bubble's clock starts in 2000, and stops with the test: gossip's last timeouts must pass first.
	if time.Now().Year() == 2000 {
		time.Sleep(patience)
	}
}

func (c *Cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("shoaltest: %v", err)
	}
}
