package httpconn

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"syscall"
	"time"

	"golang.org/x/net/http/httpguts"
)

const maxHeaderBytes = 1 << 20

// A conn carries one request at a time.
type conn struct {
	origin origin
	pool   *pool
	socket *net.TCPConn
	// stream is the socket, or TLS on top of it.
	stream net.Conn
	limit  io.LimitedReader
	reader *bufio.Reader
	// relay is the proxy at the other end, if that reads the requests.
	relay     *url.URL
	idleSince time.Time
}

func (c *conn) speakOver(stream net.Conn) {
	c.stream, c.limit.R, c.reader = stream, stream, bufio.NewReader(&c.limit)
}

func (c *conn) close() { c.socket.Close() }

// silent tells whether nothing has come since the last response. Whatever did, such as the server's
// farewell, must not be taken for the answer to the next request.
func (c *conn) silent() bool {
	raw, err := c.socket.SyscallConn()
	if err == nil {
		_ = raw.Control(func(fd uintptr) { _, err = syscall.Read(int(fd), make([]byte, 1)) })
	}
	return errors.Is(err, syscall.EAGAIN) && !c.buffered()
}

// buffered tells whether anything has left the socket and is yet to be read.
func (c *conn) buffered() bool {
	if c.stream == c.socket {
		return c.reader.Buffered() > 0
	}
	// TLS has buffers of its own, which only a read can look into.
	_ = c.socket.SetReadDeadline(time.Unix(1, 0))
	_, err := c.reader.Peek(1)
	_ = c.socket.SetReadDeadline(time.Time{})
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

func (c *conn) write(message []byte) error {
	_, err := c.stream.Write(message)
	return c.unanswered(err)
}

// read returns the final response, after any such as "100 Continue".
func (c *conn) read(method string) (*http.Response, error) {
	c.limit.N = maxHeaderBytes
	if _, err := c.reader.Peek(1); err != nil {
		return nil, c.unanswered(err)
	}
	var asked *http.Request // nil stands for any method whose response may have a body
	if method == http.MethodHead {
		asked = &http.Request{Method: method}
	}
	for {
		response, err := http.ReadResponse(c.reader, asked)
		switch {
		case err != nil && c.limit.N == 0:
			return nil, fmt.Errorf("the response has more than %d MB of headers", maxHeaderBytes>>20)
		case err != nil:
			return nil, err
		case response.StatusCode == http.StatusSwitchingProtocols:
			response.Close = true
		case response.StatusCode < http.StatusOK:
			continue
		}
		c.limit.N = math.MaxInt64
		return response, nil
	}
}

// staysOpen asks a proxy for its word, since some close after each response without saying so.
func (c *conn) staysOpen(response *http.Response) bool {
	promises := func(header string) bool {
		return httpguts.HeaderValuesContainsToken(response.Header[header], "keep-alive")
	}
	return !response.Close && (c.relay == nil || promises("Connection") || promises("Proxy-Connection"))
}

func (c *conn) unanswered(err error) error {
	if reused := !c.idleSince.IsZero(); reused && err != nil {
		return fmt.Errorf("%w: %w", ErrUnanswered, err)
	}
	return err
}
