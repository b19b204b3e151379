package keeper

import "sync"

// A mailbox is a queue that never blocks its sender, so that neither a frozen agent nor a busy
// keeper can hold up the other. The agent's slots bound its length.
type mailbox[T any] struct {
	mu      sync.Mutex
	changed sync.Cond
	items   []T
	closed  bool
}

func newMailbox[T any]() *mailbox[T] {
	m := &mailbox[T]{}
	m.changed.L = &m.mu
	return m
}

func (m *mailbox[T]) put(items ...T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.closed {
		m.items = append(m.items, items...)
		m.changed.Signal()
	}
}

func (m *mailbox[T]) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.changed.Signal()
}

// wait takes all items, once there are any. It returns nil when the mailbox is closed and empty.
func (m *mailbox[T]) wait() []T {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.items == nil && !m.closed {
		m.changed.Wait()
	}
	items := m.items
	m.items = nil
	return items
}
