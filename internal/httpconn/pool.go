package httpconn

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxIdle is well above an agent's default slots, all of which may call one host every second.
	maxIdle = 4096
	// idleLife is under the 60 s of common load balancers.
	idleLife = 50 * time.Second
)

// A pool holds idle connections, the latest last.
type pool struct {
	mu     sync.Mutex
	conns  map[origin][]*conn
	count  int
	expiry *time.Timer // set while count > 0
	closed bool
}

// take returns a connection that the server has not closed, or nil.
func (p *pool) take(to origin) *conn {
	for {
		c := p.pop(to)
		if c == nil || c.silent() {
			return c
		}
		c.close()
	}
}

func (p *pool) pop(to origin) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	conns := p.conns[to]
	last := len(conns) - 1
	if last < 0 {
		return nil
	}
	c := conns[last]
	p.conns[to] = slices.Delete(conns, last, last+1)
	p.count--
	return c
}

func (p *pool) put(c *conn) {
	c.idleSince = time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.count == maxIdle {
		c.close()
		return
	}
	if p.expiry == nil {
		p.conns, p.expiry = map[origin][]*conn{}, time.AfterFunc(idleLife, p.expire)
	}
	p.conns[c.origin] = append(p.conns[c.origin], c)
	p.count++
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.expire()
}

// expire closes the connections that have been idle too long, and sets the timer for the next.
func (p *pool) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := idleLife
	for to, conns := range p.conns {
		for len(conns) > 0 && (p.closed || time.Since(conns[0].idleSince) >= idleLife) {
			conns[0].close()
			conns[0], conns = nil, conns[1:]
			p.count--
		}
		if p.conns[to] = conns; len(conns) == 0 {
			delete(p.conns, to)
		} else {
			next = min(next, idleLife-time.Since(conns[0].idleSince))
		}
	}
	if p.count > 0 {
		p.expiry.Reset(max(next, time.Second))
	} else if p.expiry != nil {
		p.expiry.Stop()
		p.expiry = nil
	}
}
