package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/httpapi"
	"github.com/shoaljob/shoal/ui"
)

// requestGrace lets requests that are under way finish when the agent stops.
const requestGrace = 2 * time.Second

// front is the agent's HTTP port: the API, the console and the metrics.
type front struct {
	listener    net.Listener
	server      *httpapi.Server
	certificate atomic.Pointer[tls.Certificate]
	fail        func(error)
}

func openFront(a *Agent) (f *front, err error) {
	f = &front{fail: a.fail}
	var public *tls.Config
	if a.config.TLSCertFile != "" {
		public = &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.certificate.Load(), nil },
			// The port has no ticket keys, so a client that asked for a ticket would be cut off.
			SessionTicketsDisabled: true,
		}
	}
	if err := f.loadCertificate(&a.config); err != nil {
		return nil, err
	}
	if f.listener, err = a.config.listen(a.config.HTTPAddr, "-http-addr"); err != nil {
		return nil, err
	}
	f.server = httpapi.New(httpapi.Config{
		Name: a.config.Node, Agent: backend{a}, Keys: a.keys, Strategies: a.config.Strategies,
		History: func() *history.Store { return a.engine.Load().History() },
		Metrics: a.metrics, Console: ui.Handler(), PublicTLS: public, Log: a.log,
	})
	return f, nil
}

func (f *front) loadCertificate(c *Config) error {
	if c.TLSCertFile == "" {
		return nil
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCertFile, c.TLSKeyFile)
	if err != nil {
		return fmt.Errorf("cannot load the certificate in %s and %s: %w", c.TLSCertFile, c.TLSKeyFile, err)
	}
	f.certificate.Store(&certificate)
	return nil
}

func (f *front) serve() {
	go func() {
		if err := f.server.Serve(f.listener); err != nil && !errors.Is(err, net.ErrClosed) {
			f.fail(fmt.Errorf("cannot serve the API: %w", err))
		}
	}()
}

// dialAddr is where this machine reaches the port.
func (f *front) dialAddr() string {
	addr := f.listener.Addr().String()
	if ip, ok := ipOf(addr); ok && ip.IsUnspecified() {
		_, port, _ := net.SplitHostPort(addr)
		return net.JoinHostPort("127.0.0.1", port)
	}
	return addr
}

func (f *front) close() {
	ctx, cancel := context.WithTimeout(context.Background(), requestGrace)
	defer cancel()
	f.server.Shutdown(ctx)
	f.listener.Close() // in case it was never served
}
