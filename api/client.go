package api

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/shoaljob/shoal/internal/clusterkey"
	"github.com/shoaljob/shoal/internal/seam"
	"github.com/shoaljob/shoal/internal/token"
)

// DefaultAddr is where an agent serves its API unless told otherwise.
const DefaultAddr = "127.0.0.1:" + defaultPort

const (
	defaultPort    = "7648"
	connectTimeout = 5 * time.Second
)

// Config says how to reach an agent. Its zero value reaches the one on this machine.
type Config struct {
	// Addr is host:port. The client speaks TLS, and the agent proves that it knows the key or the
	// token before it is sent anything. With a token, an https:// address is verified by its
	// certificate instead, and an http:// address, which must be loopback, is not verified.
	Addr string `json:"http_addr,omitempty"`
	// Token is an API token, or the cluster key.
	Token string `json:"token,omitempty"`
	// KeyFile holds the cluster key, which is used if there is no Token. By default the key is
	// taken from SHOAL_KEY, or else from the user's config directory.
	KeyFile string `json:"key_file,omitempty"`
	// CAFile holds the certificates to trust for an https:// address, in place of the system's.
	CAFile string `json:"ca_file,omitempty"`

	dialerSlot //nolint:unused // seam.Of reaches it
}

// dialerSlot holds the network of an agent that shoaltest runs.
//
//nolint:unused // as above
type dialerSlot = seam.Slot[interface {
	Dial(ctx context.Context, network, address string) (net.Conn, error)
}]

// Client calls one agent. It is safe for concurrent use.
type Client struct {
	base      *url.URL
	transport *http.Transport
	// Either token is set, or key and keySource are.
	token     string
	key       clusterkey.Key
	keySource string
}

// NewClient checks the config and finds the key. It does not connect yet.
func NewClient(config Config) (*Client, error) {
	base, err := parseAddr(cmp.Or(config.Addr, DefaultAddr))
	if err != nil {
		return nil, err
	}
	c := &Client{base: base, transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     time.Minute,
		MaxIdleConnsPerHost: 16,
	}}
	if dialer := *seam.Of(&config); dialer != nil {
		c.transport.DialContext = dialer.Dial
	}
	if secret := strings.TrimSpace(config.Token); token.Is(secret) {
		err = c.useToken(secret, config.CAFile)
	} else {
		err = c.useKey(secret, config.KeyFile)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// parseAddr leaves the scheme empty if the address has none.
func parseAddr(addr string) (*url.URL, error) {
	text := strings.TrimSpace(addr)
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	base, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || base.Host == "" || base.Path != "" || base.User != nil || base.RawQuery != "" ||
		base.Scheme != "" && base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an agent's address; write it as %s or https://shoal.example.com", addr, DefaultAddr)
	}
	if base.Scheme == "" {
		base.Host = net.JoinHostPort(cmp.Or(base.Hostname(), "127.0.0.1"), cmp.Or(base.Port(), defaultPort))
	}
	return base, nil
}

func (c *Client) useKey(text, file string) (err error) {
	if text == "" {
		if c.key, c.keySource, err = clusterkey.Load(file); errors.Is(err, clusterkey.ErrNoKey) {
			return fmt.Errorf("%w; or pass -token, or start an agent here with `shoal agent -dev`", err)
		}
	} else if c.key, err = clusterkey.Parse(text); err != nil {
		return errors.New("the token is neither an API token, which starts with shoal_, nor a cluster key; check -token and SHOAL_TOKEN")
	}
	c.keySource = cmp.Or(c.keySource, "-token or SHOAL_TOKEN")
	c.base.Scheme, c.transport.TLSClientConfig = "https", c.key.ClientTLS()
	return err
}

func (c *Client) useToken(secret, caFile string) error {
	c.token = secret
	switch {
	case c.base.Scheme == "http":
		if !IsLoopback(c.base.Hostname()) {
			return fmt.Errorf("refusing to send a token in clear to %s; leave out the http://", c.base.Host)
		}
	case caFile != "":
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return fmt.Errorf("cannot read the CA file: %w", err)
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no PEM certificate", caFile)
		}
		c.base.Scheme, c.transport.TLSClientConfig = "https", &tls.Config{RootCAs: roots}
	case c.base.Scheme == "":
		c.base.Scheme, c.transport.TLSClientConfig = "https", token.HashOf(secret).ClientTLS()
	}
	return nil
}

// IsLoopback reports whether a host name or IP address can only mean this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// RoundTrip sends a request to the client's agent, with the client's credentials, whatever host
// it names. So a Client can be the transport of a proxy, or reach endpoints that it has no method for.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host, req.Host = c.base.Scheme, c.base.Host, ""
	req.Header.Del("Authorization")
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	} else {
		req.Header.Set(UserHeader, localUser())
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, c.explain(err)
	}
	return resp, nil
}

var localUser = sync.OnceValue(func() string {
	name := strconv.Itoa(os.Getuid())
	if me, err := user.Current(); err == nil {
		name = me.Username
	}
	host, _ := os.Hostname() // the user alone will do
	return strings.TrimSuffix(name+"@"+host, "@")
})

// Addr is the agent's host and port.
func (c *Client) Addr() string { return c.base.Host }

// Close closes the connections that are not in use.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// explained is an error in a user's terms.
type explained struct {
	message string
	cause   error
}

func (e *explained) Error() string { return e.message }
func (e *explained) Unwrap() error { return e.cause }

// explain names the cause of a failure to talk to the agent, and the way out.
func (c *Client) explain(err error) error {
	say := func(format string, args ...any) error {
		return &explained{fmt.Sprintf(format, append([]any{c.base.Host}, args...)...), err}
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return say("no agent is listening at %s; start one with `shoal agent`, or set -http-addr or SHOAL_HTTP_ADDR")
	case errors.Is(err, clusterkey.ErrWrongKey):
		return say("the agent at %s does not hold the cluster key from %s; set SHOAL_KEY or -key-file to the agent's key, or pass -token", c.keySource)
	case errors.Is(err, token.ErrImpostor):
		return say("the agent at %s does not know this token: it is wrong, revoked or another cluster's; an admin can run `shoal tokens create`")
	case untrusted:
		return say("cannot verify the certificate of %s (%v); pass -ca-file, or leave out the https:// to verify the agent by the token", err)
	case notTLS:
		return say("%s is not an agent's API; -http-addr must name the agent's -http-addr, not its -bind")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return say("%s closed the connection; check that it is an agent's -http-addr, and that the agent still runs")
	}
	return say("cannot reach the agent at %s (%v); check -http-addr, or try another agent", err)
}
