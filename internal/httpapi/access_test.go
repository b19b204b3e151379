package httpapi

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/token"
)

// These only label requests that are handed straight to the handler.
const (
	loopback  = "127.0.0.1"
	elsewhere = "192.0.2.7"
)

func wantStatus(t *testing.T, what string, got *httptest.ResponseRecorder, want int) {
	t.Helper()
	if got.Code != want {
		t.Errorf("%s: got %d %s, want %d", what, got.Code, got.Body, want)
	}
}

func TestSecretsInClearAreAcceptedOnlyFromLoopback(t *testing.T) {
	b := newBench(t)
	for _, secret := range []string{b.token("t", api.Viewer, ""), b.key.Encode()} {
		bearer := []string{"Authorization", "Bearer " + secret, "X-Forwarded-For", loopback}
		wantStatus(t, "from loopback", b.send("[::1]", "GET", "/v1/jobs", nil, bearer...), 200)
		wantStatus(t, "from elsewhere", b.send(elsewhere, "GET", "/v1/jobs", nil, bearer...), 403)
		wantStatus(t, "sign-in from elsewhere", b.send(elsewhere, "POST", "/v1/session", api.SignIn{Token: secret}), 403)
	}
	wantStatus(t, "the console from elsewhere", b.send(elsewhere, "GET", "/", nil), 403)
	wantStatus(t, "a probe from elsewhere", b.send(elsewhere, "GET", "/v1/health", nil, "Host", "agent.example.com"), 200)
	wantStatus(t, "a claim meant for peers", b.send(loopback, "GET", "/v1/jobs", nil, callerHeader, "role=admin"), 401)
}

func TestTheOperatorsCertificateServesOtherClients(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	b := newBench(t, func(c *Config) { c.PublicTLS = &tls.Config{Certificates: donor.TLS.Certificates} })
	secret := b.token("t", api.Viewer, "")
	for bearer, want := range map[string]int{secret: 200, "": 401} {
		req := must(http.NewRequest(http.MethodGet, "https://"+b.addr+"/v1/jobs", nil))
		req.Header.Set("Authorization", "Bearer "+bearer)
		resp, err := donor.Client().Do(req)
		if err != nil {
			t.Fatal(err)
		}
		if resp.Body.Close(); resp.StatusCode != want {
			t.Errorf("got %s, want %d", resp.Status, want)
		}
	}
	if who := must(b.client(secret).Whoami(t.Context())); who.Name != "t" {
		t.Errorf("a client that verifies by its token is %+v", who)
	}
	if got := b.send(elsewhere, "GET", "/jobs", nil).Header().Get("Location"); got != "https://127.0.0.1:7648/jobs" {
		t.Errorf("a browser elsewhere is sent to %q", got)
	}
}

func TestASilentConnectionHoldsUpNobody(t *testing.T) {
	b := newBench(t)
	defer must(net.Dial("tcp", b.addr)).Close()
	if who := must(b.admin.Whoami(t.Context())); who.Role != api.Admin {
		t.Errorf("the key is %+v", who)
	}
}

// signIn returns the headers of a console that has signed in.
func (b *bench) signIn(request api.SignIn) (cookie, csrf string) {
	got := b.send(loopback, "POST", "/v1/session", request)
	var session api.Session
	if err := json.Unmarshal(got.Body.Bytes(), &session); err != nil || got.Code != http.StatusOK {
		b.Fatalf("sign-in: %d %s", got.Code, got.Body)
	}
	set := must(http.ParseSetCookie(got.Header().Get("Set-Cookie")))
	if !set.HttpOnly || set.SameSite != http.SameSiteStrictMode || set.Name != "shoal_session_7648" {
		b.Errorf("the cookie is %v", set)
	}
	return set.Name + "=" + set.Value, session.CSRF
}

func TestSessions(t *testing.T) {
	b := newBench(t)
	b.define("j")
	secret := b.token("op", api.Operator, "")
	cookie, csrf := b.signIn(api.SignIn{Token: secret})
	post := func(path string, headers ...string) *httptest.ResponseRecorder {
		return b.send(loopback, "POST", path, nil, append([]string{"Cookie", cookie, api.CSRFHeader, csrf}, headers...)...)
	}
	const pause = "/v1/jobs/j/pause"
	wantStatus(t, "a read", b.send(loopback, "GET", "/v1/jobs", nil, "Cookie", cookie, api.CSRFHeader, csrf), 200)
	wantStatus(t, "a read by the cookie alone", b.send(loopback, "GET", "/v1/jobs", nil, "Cookie", cookie), 403)
	wantStatus(t, "a write", post(pause, "Sec-Fetch-Site", "same-origin"), 200)
	wantStatus(t, "without the CSRF header", post(pause, api.CSRFHeader, ""), 403)
	wantStatus(t, "from another port", post(pause, "Sec-Fetch-Site", "same-site"), 403)
	wantStatus(t, "from another origin", post(pause, "Origin", "http://other.example"), 403)
	wantStatus(t, "under a rebound name", post(pause, "Host", "other.example:7648"), 403)
	wantStatus(t, "the console under a rebound name", b.send(loopback, "GET", "/", nil, "Host", "other.example:7648"), 403)
	wantStatus(t, "sign-in from another site", b.send(loopback, "POST", "/v1/session", api.SignIn{Token: secret}, "Sec-Fetch-Site", "cross-site"), 403)
	wantStatus(t, "in clear from elsewhere", b.send(elsewhere, "GET", "/v1/jobs", nil, "Cookie", cookie), 401)
	wantStatus(t, "beyond its role", post("/v1/apply"), 403)
	wantStatus(t, "opening another", post("/v1/session/codes"), 403)

	wantStatus(t, "sign-out", b.send(loopback, "DELETE", "/v1/session", nil, "Cookie", cookie, api.CSRFHeader, csrf), 204)
	wantStatus(t, "after sign-out", post(pause), 401)

	code := must(b.client(secret).SignInCode(t.Context())).Code
	wantStatus(t, "a code as a cookie", post(pause, "Cookie", "shoal_session_7648="+code), 401)
	cookie, csrf = b.signIn(api.SignIn{Code: code})
	wantStatus(t, "the code again", b.send(loopback, "POST", "/v1/session", api.SignIn{Code: code}), 401)
	wantStatus(t, "a write by the code's session", post(pause), 200)
	must(b.admin.RevokeToken(t.Context(), "op"))
	wantStatus(t, "after the token is revoked", post(pause), 401)
}

func TestTicketsExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s sessions
		issue := func(owner string) string {
			time.Sleep(time.Millisecond)
			return s.issue(ticket{owner: owner, expires: time.Now().Add(time.Hour)})
		}
		other, first := issue("other"), issue("busy")
		for range maxTickets {
			issue("busy")
		}
		_, otherLives := s.find(other, false)
		if _, firstLives := s.find(first, false); firstLives || !otherLives {
			t.Errorf("the busy caller's oldest lives: %v; the other's: %v", firstLives, otherLives)
		}
		time.Sleep(time.Hour)
		if _, lives := s.find(other, false); lives {
			t.Error("a session outlived its time")
		}
	})
}

func TestAnExpiredTokenSaysSo(t *testing.T) {
	b, secret := newBench(t), token.New()
	hash := token.HashOf(secret)
	must(b.Submit(t.Context(), &state.Request{AddToken: &state.Token{Name: "old", Role: "admin", Hash: hash[:], Expires: 1}}))
	if _, err := b.client(secret).Status(t.Context()); api.StatusOf(err) != 401 || !strings.Contains(err.Error(), "expired") {
		t.Errorf("got %v", err)
	}
}

func TestRevokingATokenEndsItsStreams(t *testing.T) {
	b := newBench(t)
	for _, err := range b.client(b.token("t", api.Viewer, "")).Events(t.Context(), api.EventQuery{}) {
		if err != nil {
			t.Fatal(err)
		}
		must(b.admin.RevokeToken(t.Context(), "t")) // a second event would fail this
	}
}

func TestAPrefixHidesAndProtectsOtherJobs(t *testing.T) {
	b := newBench(t)
	b.define("mine-1", "mine-2", "secret-1\ndepends_on = [\"mine-1\"]", "secret-2\nrequire = { no = \"agent\" }")
	b.finish("secret-1", 0, runs.Fire{Time: 1000}, runs.Failed)
	secret := b.token("t", api.Admin, "mine-")
	for _, path := range []string{"jobs", "jobs?prefix=m", "jobs/mine-1", "jobs/mine-1/graph", "status", "overview", "history", "export"} {
		resp := b.do("GET", "/v1/"+path, "", secret)
		if body := must(io.ReadAll(resp.Body)); resp.StatusCode != http.StatusOK || strings.Contains(string(body), "secret-") {
			t.Errorf("%s: %s %s", path, resp.Status, body)
		}
		resp.Body.Close()
	}
	for _, path := range []string{"jobs?prefix=s", "history?job=secret-1", "export?job=secret-1", "export?job=secret-9", "events?job=secret-1"} {
		wantStatus(t, path, b.send(loopback, "GET", "/v1/"+path, nil, "Authorization", "Bearer "+secret), 403)
	}
	client, probing := b.client(secret), files(hclFor("mine-1"))
	probing.Expect = map[string]uint64{"secret-1": 7}
	for _, request := range []api.ApplyRequest{files(hclFor("mine-3", "secret-2")), files(hclFor("mine-3\ndepends_on = [\"secret-2\"]")), probing} {
		_, planning := client.Plan(t.Context(), request)
		if _, applying := client.Apply(t.Context(), request); api.StatusOf(planning) != 403 || api.StatusOf(applying) != 403 {
			t.Errorf("%v: plan gave %v, and apply %v", request, planning, applying)
		}
	}
	pruning := files(hclFor("mine-1"))
	pruning.Prune = true
	must(client.Apply(t.Context(), pruning))
	if got := jobNames(must(b.admin.Jobs(t.Context(), api.JobQuery{}))); got != "mine-1 secret-1 secret-2" {
		t.Errorf("after a prune there are %s", got)
	}
}

func TestAnAgentThatKnowsNoTokensYetCallsNoneWrong(t *testing.T) {
	b := newBench(t)
	secret := b.token("t", api.Viewer, "")
	b.server.Agent = altered{b, func(v *View) { v.Follows, v.Admitted = false, false }}
	wantStatus(t, "a token", b.send(loopback, "GET", "/v1/whoami", nil, "Authorization", "Bearer "+secret), 503)
	wantStatus(t, "the list of tokens", b.send(loopback, "GET", "/v1/tokens", nil, "Authorization", "Bearer "+b.key.Encode()), 503)
}

// pipes is a listener that a virtual clock can drive.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestABodyThatNeverComesDoesNotKeepItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, listener := New(Config{Log: hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard})}), make(pipes)
		go func() { _ = server.http.Serve(listener) }()
		defer server.Shutdown(t.Context())
		near, far := net.Pipe()
		defer near.Close()
		listener <- far
		must(io.WriteString(near, "POST /v1/nothing HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n"))
		_ = near.SetReadDeadline(time.Now().Add(2 * bodyTimeout))
		if _, err := io.ReadAll(near); err != nil {
			t.Errorf("the connection is still open: %v", err)
		}
	})
}
