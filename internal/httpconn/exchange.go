package httpconn

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// A smallMessage fits into a socket's buffer, so that writing it never waits for the server.
type smallMessage [4 << 10]byte

var smallMessages = sync.Pool{New: func() any { return new(smallMessage) }}

// An exchange is a request under way, and then the body of its response. Its end frees the connection.
type exchange struct {
	conn    *conn // nil after the end
	ctx     context.Context
	unwatch func() bool
	// written is nil unless the request is written beside the reading.
	written  chan error
	body     io.Reader
	reusable bool
	err      error
}

func (c *conn) exchange(ctx context.Context, request *Request) (*http.Response, error) {
	e := &exchange{conn: c, ctx: ctx, unwatch: context.AfterFunc(ctx, c.close)}
	if err := e.send(request); err != nil {
		return nil, e.fail(err)
	}
	response, err := c.read(request.Method)
	if err != nil {
		return nil, e.fail(err)
	}
	// Closing net/http's own body would read it to its end, however far off that is.
	e.body, e.reusable, response.Body = response.Body, c.staysOpen(response), e
	return response, nil
}

func (e *exchange) send(request *Request) error {
	c, buffer := e.conn, smallMessages.Get().(*smallMessage)
	defer smallMessages.Put(buffer)
	message, err := request.encode(buffer[:0], c.relay)
	if err = cmp.Or(err, e.ctx.Err()); err != nil {
		return err
	}
	if len(message) <= len(buffer) {
		return c.write(message)
	}
	// A server may answer as it reads, and read no more until its answers are taken.
	written := make(chan error, 1)
	go func() { written <- c.write(message) }()
	e.written = written
	return nil
}

func (e *exchange) Read(p []byte) (n int, err error) {
	if e.conn == nil {
		return 0, e.err
	}
	if n, err = e.body.Read(p); errors.Is(err, io.EOF) {
		e.end(err)
	} else if err != nil {
		err = e.fail(err)
	}
	return n, err
}

func (e *exchange) Close() error {
	if e.conn != nil {
		e.reusable = e.reusable && e.body == http.NoBody
		e.end(http.ErrBodyReadAfterClose)
	}
	return nil
}

func (e *exchange) fail(err error) error {
	e.reusable = false
	e.end(cmp.Or(context.Cause(e.ctx), err))
	return e.err
}

func (e *exchange) end(err error) {
	if e.unwatch() && e.reusable && e.wholeRequestSent() {
		e.conn.pool.put(e.conn)
	} else {
		e.conn.close()
	}
	e.conn, e.err = nil, err
}

func (e *exchange) wholeRequestSent() bool {
	// The writer may not yet have said so, although the server has answered.
	const patience = 50 * time.Millisecond
	if e.written == nil {
		return true
	}
	select {
	case err := <-e.written:
		return err == nil
	case <-time.After(patience):
		return false
	}
}
