package agent

import (
	"context"
	"net"

	"github.com/hashicorp/memberlist"

	"github.com/shoaljob/shoal/internal/seam"
)

// A testHost is the machine that shoaltest runs an agent on, in place of this one.
type testHost interface {
	Gossip(port int) (memberlist.Transport, error)
	Listen(port int) (net.Listener, error)
	Dial(ctx context.Context, network, address string) (net.Conn, error)
	// OnCrash is given the way to end the agent.
	OnCrash(crash func())
}

type hostSlot = seam.Slot[testHost] //nolint:unused // through seam.Of

// host is nil outside tests.
func (c *Config) host() testHost { return *seam.Of(c) }

// dial is nil on the machine's own network.
func (c *Config) dial() func(context.Context, string, string) (net.Conn, error) {
	if c.host() == nil {
		return nil
	}
	return c.host().Dial
}

// crash stops the agent with no drain and no goodbye. The engine stops deciding before its runs
// are cancelled, so how they end is never reported.
func (a *Agent) crash() {
	a.stop.started.Store(true)
	a.stop.once.Do(func() {
		close(a.stop.drained)
		a.stop.err = a.close()
		close(a.stop.done)
	})
}
