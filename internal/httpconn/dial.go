package httpconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/proxy"
)

// dialPatience covers the handshakes too.
const dialPatience = 30 * time.Second

// dial connects to a URL's server, or to the proxy for it.
func (t *Transport) dial(ctx context.Context, target *url.URL) (*conn, error) {
	via, err := t.Proxy(target)
	if err != nil {
		return nil, err
	}
	c, err := t.connect(ctx, via, target)
	if err != nil && via != nil {
		err = fmt.Errorf("through the proxy %s: %w", via.Host, err)
	}
	return c, err
}

func (t *Transport) connect(ctx context.Context, via, target *url.URL) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address(cmp.Or(via, target)))
	if err != nil {
		return nil, err
	}
	c := &conn{origin: originOf(target), pool: &t.idle, socket: socket.(*net.TCPConn)}
	c.speakOver(socket)
	unwatch := context.AfterFunc(ctx, c.close)
	if via == nil {
		err = t.secure(c, target)
	} else {
		err = t.passProxy(c, via, target)
	}
	if !unwatch() {
		return nil, fmt.Errorf("connect: %w", context.Cause(ctx))
	} else if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (t *Transport) passProxy(c *conn, via, target *url.URL) error {
	if err := t.secure(c, via); err != nil {
		return err
	}
	tunnel := c.tunnelByConnect
	if via.Scheme != "http" && via.Scheme != "https" {
		tunnel = c.tunnelBySOCKS
	} else if target.Scheme == "http" {
		c.relay = via
		return nil
	}
	if err := tunnel(via, target); err != nil {
		return err
	}
	return t.secure(c, target)
}

func (c *conn) tunnelByConnect(via, target *url.URL) error {
	if err := c.write(encodeConnect(via, target)); err != nil {
		return err
	}
	response, err := c.read(http.MethodConnect) //nolint:bodyclose // what follows is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("status %s", response.Status)
	}
	return err
}

func (c *conn) tunnelBySOCKS(via, target *url.URL) error {
	socks, err := proxy.FromURL(via, connected{c.socket})
	if err == nil {
		_, err = socks.Dial("tcp", address(target))
	}
	return err
}

// connected is a dialer that has dialled already.
type connected struct{ socket net.Conn }

func (c connected) Dial(_, _ string) (net.Conn, error) { return c.socket, nil }

// secure adds TLS to the connection, if the scheme of its far end asks for that.
func (t *Transport) secure(c *conn, to *url.URL) error {
	if to.Scheme != "https" {
		return nil
	}
	config := t.TLS.Clone()
	config.ServerName = asciiName(to.Hostname())
	client := tls.Client(c.stream, config)
	c.speakOver(client)
	return client.Handshake()
}
