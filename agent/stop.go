package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/wait"
)

const (
	drainPoll = 10 * time.Millisecond
	// handoverLimit bounds the wait for the cluster to note that an idle agent has departed. If it
	// cannot, the shards fail over.
	handoverLimit = 3 * time.Second
	// abortLimit bounds the wait for stopped runs, since a handler may ignore its context.
	abortLimit = 10 * time.Second
)

// stopping is the one shutdown that all who ask for it share.
type stopping struct {
	once sync.Once
	// started says that it has been asked for, and heard that the node knows.
	started, heard atomic.Bool
	// hurry ends the wait for runs.
	hurried context.Context
	hurry   context.CancelFunc
	// drained is closed when the agent has handed over, and done when it has stopped, with err.
	drained, done chan struct{}
	handedOver    bool
	err           error
}

func newStopping() *stopping {
	s := &stopping{drained: make(chan struct{}), done: make(chan struct{})}
	s.hurried, s.hurry = context.WithCancel(context.Background())
	return s
}

func (s *stopping) begun() bool { return s.started.Load() }

// Shutdown drains the agent and stops it: its runs finish, its shards move, and it keeps its voter's
// seat for when it is back. Once ctx ends or DrainTimeout passes, the runs are stopped and fail over.
func (a *Agent) Shutdown(ctx context.Context) error {
	a.beginStop(false, nil)
	defer context.AfterFunc(ctx, a.stop.hurry)()
	<-a.stop.done
	return a.stop.err
}

// Done is closed once the agent has stopped, which `shoal leave` can also bring about.
func (a *Agent) Done() <-chan struct{} { return a.stop.done }

// fail stops an agent that cannot go on. Shutdown returns the cause.
func (a *Agent) fail(cause error) {
	a.stop.hurry()
	a.beginStop(false, cause)
}

func (a *Agent) beginStop(leave bool, cause error) {
	a.stop.started.Store(true)
	a.engine.Load().Tell(func(n *node.Node, now clock.Now) {
		n.Stop(leave, now)
		a.stop.heard.Store(true)
	})
	a.stop.once.Do(func() {
		go func() {
			defer close(a.stop.done)
			a.stop.handedOver = a.drain()
			close(a.stop.drained)
			if err := a.links.gossip.Leave(); err != nil {
				a.log.Debug("cannot say goodbye", "error", err)
			}
			a.stop.err = errors.Join(cause, a.close())
		}()
	})
}

// drain reports whether the cluster has taken note that the agent is gone.
func (a *Agent) drain() (departed bool) {
	e := a.engine.Load()
	patient, cancel := context.WithTimeout(a.stop.hurried, a.config.DrainTimeout)
	defer cancel()

	// Until the node has heard of the stop, it may be idle and yet start a run.
	a.within(handoverLimit, func(*node.Node) bool { return a.stop.heard.Load() })
	if running := e.Status().Running; running > 0 {
		a.log.Info("waiting for runs to finish", "runs", running, "timeout", a.config.DrainTimeout)
	}
	idle := func(n *node.Node) bool { return n.Status().Running == 0 }
	if !a.until(patient, idle) {
		a.log.Warn("stopping the runs that are left; they will fail over", "runs", e.Status().Running)
		e.Tell(func(n *node.Node, _ clock.Now) { n.Abort() })
		a.within(abortLimit, idle)
	}
	a.within(handoverLimit, func(n *node.Node) bool { return n.Status().Departed || !n.Status().Quorum })
	departed = e.Status().Departed

	// When all are stopped together, the slowest still needs votes to keep its lease and store its runs.
	a.until(patient, func(n *node.Node) bool {
		status := n.Status()
		return !departed || !status.Voter || !status.Quorum ||
			!slices.ContainsFunc(n.State().Members, func(m *state.Member) bool { return m.Hold == state.Stopping })
	})
	return departed
}

func (a *Agent) within(limit time.Duration, holds func(*node.Node) bool) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	a.until(ctx, holds)
}

// until reports whether the condition came to hold before ctx ended.
func (a *Agent) until(ctx context.Context, holds func(*node.Node) bool) (held bool) {
	for {
		a.engine.Load().Read(func(n *node.Node) { held = holds(n) })
		if held || !wait.For(ctx, drainPoll) {
			return held
		}
	}
}
