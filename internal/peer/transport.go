// Package peer carries traffic between agents, on one TCP port, under mutual TLS
// from the cluster key. It offers one-way messages, which may be lost, and HTTP.
//
// Each side of a connection shows signs of life whatever the application is
// doing, so a dead or cut-off peer is noticed in two seconds and a slow one is
// left alone. TCP's own timeout cannot tell those apart: it also ends a
// connection whose reader has paused.
package peer

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/internal/clusterkey"
)

// A Lane is a queue and a connection of its own to each peer.
type Lane int

const (
	// Urgent is for small messages that must not wait, such as leases.
	Urgent Lane = iota
	// Bulk is for revisions and snapshots.
	Bulk
)

// maxMessageBytes leaves room for the snapshot of a cluster that has all the shards that it may,
// each with a full checkpoint. Without that snapshot no new voter could catch up.
const maxMessageBytes uint64 = 8 << 30

const (
	heartbeatEvery = 500 * time.Millisecond
	deadAfter      = 2 * time.Second  // of silence
	idleAfter      = 30 * time.Second // with nothing to send
	// spareFor keeps a connection for a further call. A spare one is pinged too, and one `status`
	// leaves one to every agent, so it stays only until its pings have cost what a handshake would.
	spareFor       = 4 * time.Second
	connectTimeout = time.Second // a fresh try is quicker than TCP's retransmissions
)

// Config describes a [Transport] for messages of type M.
type Config[M any] struct {
	Ring *clusterkey.Ring
	// Listener accepts other agents' connections. The transport closes it.
	Listener net.Listener
	// Dial opens connections to other agents. Nil means TCP.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// Version numbers the encoding of M. Agents that differ exchange no messages.
	Version int
	// Encode appends m to buf. It runs after Send has returned, so a message must
	// not change once sent.
	Encode func(buf []byte, m M) ([]byte, error)
	// Decode may keep its argument.
	Decode func([]byte) (M, error)
	// Deliver takes each message received. Calls for different connections
	// overlap, and one that blocks holds up only its own.
	Deliver func(M)
	// Supersedes reports whether a Bulk message makes one that still waits
	// needless. Nil means that none does.
	Supersedes func(newer, older M) bool
	Logger     hclog.Logger
}

// A Transport is one agent's end of the traffic. It is safe for concurrent use.
type Transport[M any] struct {
	config Config[M]
	mux    *http.ServeMux
	server *http.Server
	pool   atomic.Pointer[http.Transport] // replaced when the ring changes

	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	peers map[string]*remote[M]
}

// Start serves config.Listener until Close.
func Start[M any](config Config[M]) *Transport[M] {
	if config.Dial == nil {
		config.Dial = new(net.Dialer).DialContext
	}
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	t := &Transport[M]{config: config, mux: http.NewServeMux(), peers: map[string]*remote[M]{}}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	config.Ring.Watch(t.replacePool)
	t.mux.HandleFunc("GET "+streamPath+"{version}", t.serveStream)
	t.server = &http.Server{
		Handler:           http.HandlerFunc(t.serveTrusted),
		ReadHeaderTimeout: 2 * deadAfter,
		IdleTimeout:       2 * idleAfter,
		HTTP2:             pingAfter(deadAfter), // a live caller pings first
		ErrorLog:          config.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	secure := config.Ring.ServerTLS()
	secure.NextProtos = []string{"h2", "http/1.1"}
	t.running.Go(func() {
		if err := t.server.Serve(tls.NewListener(config.Listener, secure)); t.ctx.Err() == nil {
			config.Logger.Error("no longer accepting other agents", "error", err)
		}
	})
	return t
}

// Close ends every connection and drops what is queued. It does not wait for
// handlers, or for a Deliver that is under way.
func (t *Transport[M]) Close() error {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	err := t.server.Close()
	t.pool.Load().CloseIdleConnections()
	t.running.Wait()
	return err
}

// Handle serves a pattern, as [http.ServeMux] reads it, to other agents.
func (t *Transport[M]) Handle(pattern string, handler http.Handler) { t.mux.Handle(pattern, handler) }

// Client returns a client for other agents' handlers, at "https://" + addr.
// It sets no limit on a request's time, but gives up on a peer that goes silent.
func (t *Transport[M]) Client() *http.Client { return &http.Client{Transport: t} }

// RoundTrip makes the transport an [http.RoundTripper], for a reverse proxy.
func (t *Transport[M]) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" {
		return nil, fmt.Errorf("agents call each other over https, not %s", r.URL.Scheme)
	}
	return t.pool.Load().RoundTrip(r)
}

// serveTrusted checks each request, since a connection can outlive its key.
func (t *Transport[M]) serveTrusted(w http.ResponseWriter, r *http.Request) {
	if !t.config.Ring.Trusts(r.TLS) {
		w.Header().Set("Connection", "close")
		http.Error(w, clusterkey.ErrWrongKey.Error(), http.StatusForbidden)
		return
	}
	t.mux.ServeHTTP(w, r)
}

// replacePool moves new requests off connections made with an older ring,
// before their key is removed. Links watch the pool, and do the same.
func (t *Transport[M]) replacePool() {
	old := t.pool.Swap(&http.Transport{
		DialContext:         t.dial,
		TLSClientConfig:     t.config.Ring.ClientTLS(),
		TLSHandshakeTimeout: deadAfter,
		IdleConnTimeout:     spareFor,
		DisableCompression:  true,
		ForceAttemptHTTP2:   true,
		HTTP2:               pingAfter(heartbeatEvery),
	})
	if old != nil {
		old.CloseIdleConnections()
	}
}

func pingAfter(silence time.Duration) *http.HTTP2Config {
	return &http.HTTP2Config{SendPingTimeout: silence, PingTimeout: deadAfter}
}

func (t *Transport[M]) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return t.config.Dial(ctx, network, addr)
}
