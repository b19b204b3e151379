package peer

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"
)

const (
	maxQueued  = 4096      // messages for one peer and lane
	batchBytes = 256 << 10 // written at once, unless one message is larger
	minBackoff = 100 * time.Millisecond
	maxBackoff = 800 * time.Millisecond
)

// A remote is what is known of one peer, under Transport.mu. It lasts as long
// as one of its links.
type remote[M any] struct {
	links [Bulk + 1]*link[M]
	err   error
}

// A link is a goroutine that sends one lane's messages to one peer.
type link[M any] struct {
	*Transport[M]
	addr   string
	lane   Lane
	remote *remote[M]
	wake   chan struct{}
	queue  []M // under Transport.mu

	stream  *stream
	buf     []byte
	backoff time.Duration
}

// Send queues m for the agent at addr, and never blocks. Messages of one lane
// arrive in order while the connection lasts, and never twice. They are dropped
// when the peer cannot be reached, and the oldest go when the queue is full.
func (t *Transport[M]) Send(addr string, lane Lane, m M) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return
	}
	l := t.linkTo(addr, lane)
	if supersedes := t.config.Supersedes; supersedes != nil && lane == Bulk {
		l.queue = slices.DeleteFunc(l.queue, func(older M) bool { return supersedes(m, older) })
	}
	if len(l.queue) == maxQueued {
		clear(l.queue[:1])
		l.queue = l.queue[1:]
	}
	l.queue = append(l.queue, m)
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// LastError says why messages are not reaching addr. It is nil if they are, or
// if none was sent lately.
func (t *Transport[M]) LastError(addr string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.peers[addr]; r != nil {
		return r.err
	}
	return nil
}

func (t *Transport[M]) linkTo(addr string, lane Lane) *link[M] {
	r := t.peers[addr]
	if r == nil {
		r = &remote[M]{}
		t.peers[addr] = r
	}
	if r.links[lane] == nil {
		r.links[lane] = &link[M]{Transport: t, addr: addr, lane: lane, remote: r, wake: make(chan struct{}, 1)}
		t.running.Go(r.links[lane].run)
	}
	return r.links[lane]
}

func (l *link[M]) run() {
	defer l.hangUp()
	idle := time.NewTimer(idleAfter)
	defer idle.Stop()
	for {
		select {
		case <-l.wake:
			l.flush()
		case <-idle.C:
			if l.retire() {
				return
			}
		case <-l.ctx.Done():
			return
		}
		idle.Reset(idleAfter)
	}
}

// flush sends what is queued. If it cannot, it drops all that, since it would
// be stale by the time that the peer is back.
func (l *link[M]) flush() {
	began := time.Now()
	err := l.connect()
	if err == nil {
		err = l.write(l.take())
	}
	if err == nil || l.ctx.Err() != nil {
		l.backoff = 0
		return
	}
	l.take()
	l.report(err)
	l.backoff = min(max(2*l.backoff, minBackoff), maxBackoff)
	select {
	case <-time.After(l.backoff - time.Since(began)):
	case <-l.ctx.Done():
	}
}

func (l *link[M]) connect() (err error) {
	pool := l.pool.Load()
	if l.stream != nil && (l.stream.pool != pool || l.stream.err() != nil) {
		l.hangUp()
	}
	if l.stream != nil {
		return nil
	}
	if l.stream, err = l.openStream(l.addr); err != nil {
		return err
	}
	l.stream.pool = pool
	l.report(nil)
	return nil
}

func (l *link[M]) hangUp() {
	if l.stream != nil {
		l.stream.finish()
		l.stream = nil
	}
}

func (l *link[M]) take() []M {
	l.mu.Lock()
	defer l.mu.Unlock()
	batch := l.queue
	l.queue = nil
	return batch
}

func (l *link[M]) write(batch []M) error {
	for i, m := range batch {
		if err := l.appendFrame(m); err != nil {
			l.config.Logger.Error("dropped a message that cannot be encoded", "peer", l.addr, "error", err)
		}
		if len(l.buf) < batchBytes && i < len(batch)-1 {
			continue
		}
		err := l.stream.write(l.buf)
		if l.buf = l.buf[:0]; cap(l.buf) > 2*batchBytes {
			l.buf = nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *link[M]) appendFrame(m M) error {
	start := len(l.buf)
	buf, err := l.config.Encode(append(l.buf, make([]byte, headerBytes)...), m)
	if err != nil {
		return err
	}
	size := uint64(len(buf) - start - headerBytes)
	if size > maxMessageBytes {
		return fmt.Errorf("%d bytes is over the limit of %d", size, maxMessageBytes)
	}
	binary.BigEndian.PutUint64(buf[start:], size)
	l.buf = buf
	return nil
}

// report records the outcome of a try. It logs changes, not every retry.
func (l *link[M]) report(err error) {
	l.mu.Lock()
	before := l.remote.err
	l.remote.err = err
	l.mu.Unlock()
	switch {
	case err == nil && before != nil:
		l.config.Logger.Info("reached an agent again", "peer", l.addr)
	case err != nil && (before == nil || isRefusal(err) != isRefusal(before)):
		l.config.Logger.Warn("cannot reach an agent", "peer", l.addr, "error", err)
	}
}

// retire removes an idle link, unless a message has just come.
func (l *link[M]) retire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) > 0 {
		return false
	}
	l.remote.links[l.lane] = nil
	if l.remote.links[Urgent] == nil && l.remote.links[Bulk] == nil {
		delete(l.peers, l.addr)
	}
	return true
}
