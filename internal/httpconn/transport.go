// Package httpconn sends the requests of HTTP jobs. It stands in for http.Transport, which may send
// a request twice without saying so, and which costs more than all the rest of a run. Here a request
// is written once, on the caller's goroutine, and net/http parses the response.
package httpconn

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
)

// ErrUnanswered says that a reused connection broke before any reply. The server may have acted
// on the request, or may have been closing the connection as idle.
var ErrUnanswered = errors.New("the server closed the connection without a reply")

// Transport makes HTTP/1.1 requests. It is safe for concurrent use.
type Transport struct {
	TLS *tls.Config
	// Proxy returns the HTTP, HTTPS or SOCKS5 proxy for a URL, or nil.
	Proxy func(*url.URL) (*url.URL, error)

	idle pool
}

// Send sends a request, on an idle connection if there is one. The caller closes the response's body.
func (t *Transport) Send(ctx context.Context, request *Request) (*http.Response, error) {
	if c := t.idle.take(originOf(request.URL)); c != nil {
		return c.exchange(ctx, request)
	}
	return t.SendAfresh(ctx, request)
}

// SendAfresh sends a request on a new connection.
func (t *Transport) SendAfresh(ctx context.Context, request *Request) (*http.Response, error) {
	c, err := t.dial(ctx, request.URL)
	if err != nil {
		return nil, err
	}
	return c.exchange(ctx, request)
}

// Close closes the idle connections, and the others as their responses end.
func (t *Transport) Close() { t.idle.close() }

// An origin is what the requests on one connection have in common.
type origin struct{ scheme, host string }

func originOf(u *url.URL) origin { return origin{u.Scheme, u.Host} }
