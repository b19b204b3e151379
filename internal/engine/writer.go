package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/wait"
)

const (
	writeRetry   = 500 * time.Millisecond
	compactRetry = 10 * time.Second
)

// writer makes the node's writes durable, in order, and keeps the log short.
type writer struct {
	engine *Engine
	signal chan struct{}

	mu      sync.Mutex
	queue   []node.Write
	failure error

	compacting atomic.Bool
}

func (w *writer) add(writes []node.Write) {
	if len(writes) == 0 {
		return
	}
	w.mu.Lock()
	w.queue = append(w.queue, writes...)
	w.mu.Unlock()
	notify(w.signal)
}

func (w *writer) loop() {
	e := w.engine
	for {
		select {
		case <-w.signal:
		case <-e.stopped.Done():
			w.flush()
			return
		}
		for !w.flush() {
			if !wait.For(e.stopped, writeRetry) {
				return
			}
		}
		if e.config.Store.Overgrown() && w.compacting.CompareAndSwap(false, true) {
			e.done.Go(w.compact)
		}
	}
}

// flush writes what is queued. What fails stays queued: a full disk may be cleared, and until
// then the node simply casts no votes.
func (w *writer) flush() bool {
	e := w.engine
	w.mu.Lock()
	writes := w.queue
	w.mu.Unlock()
	if len(writes) == 0 {
		return true
	}
	err := e.config.Store.Save(writes)

	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case err != nil && w.failure == nil:
		e.config.Log.Error("cannot write to the data directory; this agent stops voting until it can", "error", err)
	case err == nil && w.failure != nil:
		e.config.Log.Info("the data directory can be written again")
	}
	if w.failure = err; err != nil {
		return false
	}
	for _, write := range writes {
		if write.Snapshot != nil {
			e.config.Log.Debug("saved a snapshot in place of the log", "revision", write.Snapshot.Revision)
		}
	}
	w.queue = append([]node.Write(nil), w.queue[len(writes):]...)
	count := len(writes)
	e.Tell(func(n *node.Node, now clock.Now) { n.Stored(count, now) })
	return true
}

func (w *writer) compact() {
	defer w.compacting.Store(false)
	e := w.engine
	snapshot := e.Snapshot()
	if snapshot == nil {
		return
	}
	// The log is the only durable copy of its records until the history has them.
	if err := e.config.History.Flush(); err != nil {
		// Compact all the same: that frees space, and other voters have the records.
		e.config.Log.Warn("cannot write the history", "error", err)
	}
	if err := e.config.Store.Compact(snapshot); err != nil {
		e.config.Log.Warn("cannot compact the log", "error", err)
		wait.For(e.stopped, compactRetry)
		return
	}
	e.config.Log.Debug("compacted the log", "revision", snapshot.Revision)
}

// DiskError is why the data directory cannot be written, or nil.
func (e *Engine) DiskError() error {
	e.writer.mu.Lock()
	defer e.writer.mu.Unlock()
	return e.writer.failure
}
