package shoaltest

import (
	"context"
	"maps"
	"net/netip"
	"sync/atomic"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/memnet"
	"github.com/shoaljob/shoal/internal/seam"
	"github.com/shoaljob/shoal/job"
)

// A member is one name's machine. It outlasts its agents.
type member struct {
	memnet.Host
	ip       netip.Addr
	isolated bool

	// These are set while an agent runs.
	agent   *agent.Agent
	client  *api.Client
	halt    func()
	crashed *atomic.Bool
}

func (m *member) start(config agent.Config) (err error) {
	m.crashed = new(atomic.Bool)
	config.Handlers = mortal(config.Handlers, m.crashed)
	*seam.Of(&config) = m
	if m.agent, err = agent.Start(config); err == nil {
		m.client, err = m.agent.Client()
	}
	return err
}

// OnCrash is called by the agent as it starts.
func (m *member) OnCrash(halt func()) { m.halt = halt }

func (m *member) crash() {
	m.crashed.Store(true)
	m.client.Close()
	m.halt()
	m.agent = nil
}

// mortal keeps a crashed agent from calling anything more, such as a teardown.
func mortal(handlers map[string]job.Handler, crashed *atomic.Bool) map[string]job.Handler {
	wrapped := maps.Clone(handlers)
	for name, handler := range handlers {
		if handler != nil { // which is for the agent to refuse
			wrapped[name] = job.HandlerFunc(func(ctx context.Context, run *job.Run) error {
				if crashed.Load() {
					<-ctx.Done() // until then the agent might still record a failure
					return context.Cause(ctx)
				}
				return handler.Handle(ctx, run)
			})
		}
	}
	return wrapped
}
