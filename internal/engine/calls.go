package engine

import (
	"context"
	"math/rand/v2"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/driver"
	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/state"
)

// Tell gives the node an input, without waiting.
func (e *Engine) Tell(input Input) { e.inbox.add(input) }

// Read shows the node, which stands still meanwhile. So read must be brief, and change nothing.
func (e *Engine) Read(read func(*node.Node)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	read(e.node)
}

// Status says how the node stands.
func (e *Engine) Status() (status node.Status) {
	e.Read(func(n *node.Node) { status = n.Status() })
	return status
}

// Snapshot copies the state, or returns nil if the agent follows only the map.
func (e *Engine) Snapshot() (snapshot *state.State) {
	e.Read(func(n *node.Node) {
		if n.Whole() {
			snapshot = n.State().Clone()
		}
	})
	return snapshot
}

// History holds the records of the revisions that the agent has followed.
func (e *Engine) History() *history.Store { return e.config.History }

// Runner runs the agent's attempts.
func (e *Engine) Runner() *driver.Runner { return e.runner }

// Submit makes a write, and returns its receipt once it is durable. If ctx ends first, the write
// may or may not take effect.
func (e *Engine) Submit(ctx context.Context, request state.Request) (*state.Receipt, error) {
	ctx, cancel := context.WithTimeout(ctx, state.RequestLife)
	defer cancel()
	request.ID = rand.Uint64()
	answer := make(chan *state.Receipt, 1)
	e.Tell(func(n *node.Node, now clock.Now) {
		e.receipts[request.ID] = answer
		n.Submit(&request, now)
	})
	receipt, err := e.await(ctx, answer)
	if err != nil {
		e.Tell(func(n *node.Node, _ clock.Now) {
			delete(e.receipts, request.ID)
			n.Withdraw(request.ID)
		})
	}
	return receipt, err
}

// DeclareQuorumLost is [node.Node.DeclareQuorumLost].
func (e *Engine) DeclareQuorumLost(ctx context.Context) error {
	answer := make(chan error, 1)
	e.Tell(func(n *node.Node, now clock.Now) { answer <- n.DeclareQuorumLost(now) })
	refusal, err := e.await(ctx, answer)
	if err != nil {
		return err
	}
	return refusal
}

func (e *Engine) checkpoint(ctx context.Context, handle uint64, value string) error {
	saved := make(chan struct{})
	e.Tell(func(n *node.Node, now clock.Now) {
		e.saves[handle] = saved
		n.Checkpoint(handle, value, now)
	})
	_, err := e.await(ctx, saved)
	return err
}

// answer wakes whoever waited for the output.
func (e *Engine) answer(out *node.Output) {
	for _, receipt := range out.Receipts {
		if waiter := e.receipts[receipt.Request]; waiter != nil {
			waiter <- receipt
			delete(e.receipts, receipt.Request)
		}
	}
	for _, handle := range out.Saved {
		if waiter := e.saves[handle]; waiter != nil {
			close(waiter)
			delete(e.saves, handle)
		}
	}
}

func (e *Engine) await[T any](ctx context.Context, answer <-chan T) (value T, err error) {
	select {
	case value = <-answer:
		return value, nil
	case <-ctx.Done():
		return value, context.Cause(ctx)
	case <-e.stopped.Done():
		return value, ErrStopped
	}
}
