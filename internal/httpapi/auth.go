package httpapi

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/clusterkey"
	"github.com/shoaljob/shoal/internal/names"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/token"
	"github.com/shoaljob/shoal/internal/wait"
)

// accessRecheck is how long a stream may outlive its caller's access.
const accessRecheck = time.Second

// credential says who a caller is now. Sessions and streams ask again, so that they end with it.
type credential func() (api.Identity, error)

// tlsConfig proves the agent to each kind of client: by its token, by the key, or by the
// operator's certificate.
func (s *Server) tlsConfig() *tls.Config {
	config := s.Keys.APIServerTLS(s.PublicTLS)
	forOthers := config.GetConfigForClient
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if token.IsServerName(hello.ServerName) {
			tokens, _ := s.tokens() // a handshake cannot say why there are none
			for _, t := range tokens {
				if hash := token.Hash(t.Hash); hash.ServerName() == hello.ServerName {
					return hash.ServerTLS()
				}
			}
		}
		return forOthers(hello)
	}
	return config
}

func (s *Server) tokens() (tokens []state.Token, err error) {
	err = s.read(func(v View) error {
		// What others have on disk may be old enough to hold tokens that were revoked long ago.
		if !v.Follows && !v.Admitted {
			return unavailable("%s is not a member of its cluster at present, so it knows no tokens; ask another agent", s.Name)
		}
		tokens = v.Tokens
		return nil
	})
	return tokens, err
}

func (s *Server) authenticate(c *call) (err error) {
	scheme, secret, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	switch {
	case strings.EqualFold(scheme, "Bearer"):
		c.proof, err = s.bySecret(c.Request, strings.TrimSpace(secret))
	case s.Keys.Trusts(c.TLS):
		connection := c.TLS
		c.proof = byKey(c.Request, func() bool { return s.Keys.Trusts(connection) })
	default:
		c.proof, err = s.bySession(c)
	}
	if err == nil {
		c.who, err = c.proof()
	}
	return err
}

// bySecret takes a token, or the cluster key itself.
func (s *Server) bySecret(r *http.Request, secret string) (credential, error) {
	if !confidential(r) {
		return nil, forbidden("tokens are not accepted in clear from other hosts; use TLS on this same port, and revoke the token that was just exposed")
	}
	if key, err := clusterkey.Parse(secret); err == nil {
		if !fromLoopback(r) {
			return nil, forbidden("the cluster key must not cross the network; use the shoal command, or a token from `shoal tokens create`")
		}
		fingerprint := key.Fingerprint() // compared first, so that timing tells nothing of the key
		return byKey(r, func() bool {
			return slices.ContainsFunc(s.Keys.Keys(), func(k clusterkey.Key) bool { return k.Fingerprint() == fingerprint && k == key })
		}), nil
	}
	hash := token.HashOf(secret)
	return func() (api.Identity, error) { return s.holderOf(hash) }, nil
}

func (s *Server) holderOf(hash token.Hash) (api.Identity, error) {
	tokens, err := s.tokens()
	if err != nil {
		return api.Identity{}, err
	}
	for _, stored := range tokens {
		if subtle.ConstantTimeCompare(stored.Hash, hash[:]) == 0 {
			continue
		}
		t := tokenOf(stored)
		if !t.Expires.IsZero() && time.Now().After(t.Expires) {
			return api.Identity{}, unauthorized("the token %s expired at %s; an admin can run `shoal tokens create`", t.Name, t.Expires.Format(time.RFC3339))
		}
		return t.Identity, nil
	}
	return api.Identity{}, unauthorized("the token is wrong or revoked; an admin can run `shoal tokens create`")
}

// byKey takes the word of a key's holder, who may do anything anyway, for who it is.
func byKey(r *http.Request, accepted func() bool) credential {
	who := api.Identity{Name: "cluster key", Role: api.Admin}
	if user := r.Header.Get(api.UserHeader); names.Valid(user) {
		who.Name = user + " (key)"
	}
	return func() (api.Identity, error) {
		if !accepted() {
			return api.Identity{}, unauthorized("that is not a key of this cluster")
		}
		return who, nil
	}
}

// watchAccess ends a call's context once its caller would be refused, or the server closes.
func (s *Server) watchAccess(c *call) (stop func()) {
	ctx, cancel := context.WithCancel(c.Context())
	c.Request = c.WithContext(ctx)
	release := context.AfterFunc(s.closing, cancel)
	if proof := c.proof; proof != nil {
		go func() {
			for err := error(nil); err == nil && wait.For(ctx, accessRecheck); {
				_, err = proof()
			}
			cancel()
		}()
	}
	return func() { release(); cancel() }
}

// confidential reports whether no network saw the request in clear.
func confidential(r *http.Request) bool { return r.TLS != nil || fromLoopback(r) }

func fromLoopback(r *http.Request) bool {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return api.IsLoopback(host)
}

// checkHost defeats DNS rebinding, by which a web page has its own name lead to this agent.
// Over TLS the certificate does that.
func checkHost(r *http.Request) error {
	host := cmp.Or((&url.URL{Host: r.Host}).Hostname(), "localhost")
	if _, err := netip.ParseAddr(host); err == nil || r.TLS != nil || api.IsLoopback(host) {
		return nil
	}
	return forbidden("without TLS the console answers only to localhost or an IP address, not to %.100q", host)
}

func (s *Server) whoami(c *call) (any, error) { return c.who, nil }
