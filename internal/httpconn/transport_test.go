package httpconn

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

func newTransport(t *testing.T, proxy string) *Transport {
	transport := &Transport{TLS: &tls.Config{}, Proxy: func(*url.URL) (via *url.URL, err error) {
		if proxy != "" {
			via, err = url.Parse(proxy)
		}
		return via, err
	}}
	t.Cleanup(transport.Close)
	return transport
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// answering serves each request with the given bytes.
func answering(t *testing.T, answer string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, answer)
	}).URL
}

func tellPeer(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) }

func get(address string) *Request {
	u, err := url.Parse(address)
	if err != nil {
		panic(err)
	}
	return &Request{Method: http.MethodGet, URL: u}
}

func fetch(ctx context.Context, transport *Transport, request *Request) (string, error) {
	response, err := transport.Send(ctx, request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func mustFetch(t *testing.T, transport *Transport, request *Request) string {
	t.Helper()
	body, err := fetch(t.Context(), transport, request)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func mustFail(t *testing.T, transport *Transport, request *Request, want string) {
	t.Helper()
	if _, err := fetch(t.Context(), transport, request); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestEncoding(t *testing.T) {
	for _, c := range []struct {
		method, url string
		header      Header
		body, want  string
	}{
		{"GET", "http://h", nil, "", "GET / HTTP/1.1|Host: h||"},
		{"POST", "http://h:81/a b/é?q=a b#top", nil, "", "POST /a%20b/%C3%A9?q=a%20b HTTP/1.1|Host: h:81|Content-Length: 0||"},
		{"GET", "http://bücher.example", nil, "hi", "GET / HTTP/1.1|Host: xn--bcher-kva.example|Content-Length: 2||hi"},
		{"GET", "http://BÜCHER.example:81", nil, "", "GET / HTTP/1.1|Host: xn--bcher-kva.example:81||"},
		{"GET", "http://[fe80::1%25eth0]:81", nil, "", "GET / HTTP/1.1|Host: [fe80::1]:81||"},
		{"GET", "http://h", Header{{"Host", "bücher.example"}}, "", "GET / HTTP/1.1|Host: xn--bcher-kva.example||"},
		{"GET", "http://h", Header{{"Host", ""}, {"User-Agent", ""}, {"X-Empty", ""}}, "", "GET / HTTP/1.1|Host: h|X-Empty: ||"},
		{"GET", "http://u:p@[::1]", nil, "", "GET / HTTP/1.1|Host: [::1]|Authorization: Basic dTpw||"},
		{"GET", "http://u:p@h", Header{{"host", "other"}, {"authorization", "mine"}}, "", "GET / HTTP/1.1|Host: other|authorization: mine||"},
		{"PUT", "http://h", Header{{"content-length", "9"}, {"Transfer-Encoding", "chunked"}}, "hi", "PUT / HTTP/1.1|Host: h|Content-Length: 2||hi"},
	} {
		request := get(c.url)
		request.Method, request.Header, request.Body = c.method, c.header, c.body
		message, err := request.encode(nil, nil)
		if got := strings.ReplaceAll(string(message), "\r\n", "|"); err != nil || got != c.want {
			t.Errorf("%s %s gave %q, %v; want %q", c.method, c.url, got, err, c.want)
		}
	}
}

func TestAddresses(t *testing.T) {
	for from, want := range map[string]string{
		"https://BÜCHER.example":     "xn--bcher-kva.example:443",
		"http://my_service:":         "my_service:80",
		"http://[fe80::1%25eth0]:81": "[fe80::1%eth0]:81",
	} {
		if got := address(get(from).URL); got != want {
			t.Errorf("%s is at %s, want %s", from, got, want)
		}
	}
}

func TestAValueCannotAddAHeader(t *testing.T) {
	request := get(serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request was sent") }).URL)
	request.Header.Set("X-Token", "a\r\nX-Other: 1")
	mustFail(t, newTransport(t, ""), request, `header "X-Token" has a character that HTTP forbids`)
}

func TestResponses(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\nConnection: close\r\n"
	transport := newTransport(t, "")
	for answer, want := range map[string]string{
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n\r\n" + ok + "Content-Length: 2\r\n\r\nhi": "hi",
		ok + "Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\n\r\n":                               "hi",
		"HTTP/1.0 200 OK\r\n\r\n" + strings.Repeat("x", 2*maxHeaderBytes):                                    strings.Repeat("x", 2*maxHeaderBytes),
		"HTTP/1.1 101 Switching Protocols\r\n\r\nnot HTTP":                                                   "",
	} {
		if got := mustFetch(t, transport, get(answering(t, answer))); got != want {
			t.Errorf("%.40q gave %.40q", answer, got)
		}
	}
	mustFail(t, transport, get(answering(t, ok+"Content-Length: 9\r\n\r\nhi")), "unexpected EOF")
	mustFail(t, transport, get(answering(t, "SSH-2.0\r\n")), "malformed HTTP")
	mustFail(t, transport, get(answering(t, ok+strings.Repeat("X: y\r\n", maxHeaderBytes))), "more than 1 MB of headers")

	head := get(answering(t, ok+"Content-Length: 9\r\n\r\n"))
	head.Method = http.MethodHead
	if got := mustFetch(t, transport, head); got != "" {
		t.Errorf("HEAD gave the body %q", got)
	}
}

func TestAConnectionIsReusedUntilItIsClosedOrOld(t *testing.T) {
	transport, server := newTransport(t, ""), serve(t, tellPeer)
	request := get(server.URL)
	first := mustFetch(t, transport, request)
	if mustFetch(t, transport, request) != first {
		t.Error("an idle connection was not reused")
	}

	idle := func() *conn { return transport.idle.conns[originOf(request.URL)][0] }
	server.CloseClientConnections()
	awaitReadable(t, idle())
	second := mustFetch(t, transport, request)

	transport.idle.expire()
	idle().idleSince = time.Now().Add(-idleLife)
	transport.idle.expire()
	if third := mustFetch(t, transport, request); second == first || third == second {
		t.Errorf("the requests came from %s, %s and %s", first, second, third)
	}
}

func TestASurplusResponseGoesToNoOtherRequest(t *testing.T) {
	// The first response is too long for the reader's buffer, so the surplus stays in the layer below.
	body := strings.Repeat("x", 10_000)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/twice" {
			fmt.Fprint(w, "mine")
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		const response = "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s"
		fmt.Fprintf(client, response+response, len(body), body, len("surplus"), "surplus")
		_, _ = io.Copy(io.Discard, client)
	})
	secure := httptest.NewUnstartedServer(handler)
	secure.TLS = &tls.Config{DynamicRecordSizingDisabled: true}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	transport := newTransport(t, "")
	transport.TLS = trusting(secure)
	for _, server := range []*httptest.Server{serve(t, handler), secure} {
		response, err := transport.Send(t.Context(), get(server.URL+"/twice"))
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.ReadFull(response.Body, make([]byte, len(body)))
		response.Body.Close()
		if got := mustFetch(t, transport, get(server.URL)); err != nil || got != "mine" {
			t.Errorf("%s gave %v, and then %q", server.URL, err, got)
		}
	}
}

func TestASecureConnectionIsReused(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(tellPeer))
	defer server.Close()
	transport := newTransport(t, "")
	transport.TLS = trusting(server)
	if first, second := mustFetch(t, transport, get(server.URL)), mustFetch(t, transport, get(server.URL)); first != second {
		t.Errorf("the requests came from %s and %s", first, second)
	}
}

func trusting(server *httptest.Server) *tls.Config {
	return server.Client().Transport.(*http.Transport).TLSClientConfig
}

func awaitReadable(t *testing.T, c *conn) {
	if _, err := c.socket.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
}

func TestOnlyAReusedConnectionIsUnanswered(t *testing.T) {
	transport := newTransport(t, "")
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/crash" {
			panic(http.ErrAbortHandler)
		}
	}).URL
	mustFetch(t, transport, get(address))
	for _, reused := range []bool{true, false} {
		if _, err := fetch(t.Context(), transport, get(address+"/crash")); err == nil || errors.Is(err, ErrUnanswered) != reused {
			t.Errorf("reused: %v, error: %v", reused, err)
		}
	}
}

func TestAServerMayAnswerAsItReads(t *testing.T) {
	request := get(serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(w, r.Body)
	}).URL)
	request.Method, request.Body = http.MethodPost, strings.Repeat("item\n", 4<<20)
	if got := mustFetch(t, newTransport(t, ""), request); got != request.Body {
		t.Errorf("%d of %d bytes came back", len(got), len(request.Body))
	}
}

func TestAnEndlessResponseCanBeLeft(t *testing.T) {
	transport := newTransport(t, "")
	request := get(serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}).URL)
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	var responses [2]*http.Response
	for i := range responses {
		response, err := transport.Send(ctx, request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		responses[i] = response
	}
	responses[0].Body.Close()
	cause := errors.New("enough")
	cancel(cause)
	if _, err := io.ReadAll(responses[1].Body); !errors.Is(err, cause) || transport.idle.count > 0 {
		t.Errorf("got %v, with %d idle connections", err, transport.idle.count)
	}
}

func TestAHandshakeEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	address := listen(t, func(client net.Conn) {
		cancel()
		_, _ = io.Copy(io.Discard, client)
	})
	if _, err := fetch(ctx, newTransport(t, ""), get("https://"+address)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestProxies(t *testing.T) {
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "secure", r.Header.Get("Proxy-Authorization"))
	}))
	defer secure.Close()
	// The name is in the test certificate, and only the proxies know where it is.
	const host = "example.com"
	tunnel := func(client net.Conn) {
		if server, err := net.Dial("tcp", secure.Listener.Addr().String()); err == nil {
			defer server.Close()
			go io.Copy(client, server) //nolint:errcheck // it ends with the server
			_, _ = io.Copy(server, client)
		}
	}
	relay := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic dTpw":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect && r.RequestURI == host+":443":
			client, _, _ := http.NewResponseController(w).Hijack()
			defer client.Close()
			fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
			tunnel(client)
		default:
			fmt.Fprint(w, r.RequestURI)
		}
	})
	plainProxy, secureProxy := serve(t, relay), httptest.NewTLSServer(relay)
	defer secureProxy.Close()
	socksProxy := listen(t, func(client net.Conn) {
		in := bufio.NewReader(client)
		_, _ = in.Discard(3)
		_, _ = client.Write([]byte{5, 0})
		if asked, _ := in.Peek(7 + len(host)); strings.Contains(string(asked), host) {
			_, _ = client.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
			tunnel(client)
		}
	})

	through := func(proxy string) *Transport {
		transport := newTransport(t, proxy)
		transport.TLS = trusting(secure)
		return transport
	}
	signedIn := func(proxy string) string { return strings.Replace(proxy, "//", "//u:p@", 1) }
	for _, c := range [][3]string{
		{signedIn(plainProxy.URL), "http://" + host + "/a?b", "http://" + host + "/a?b"},
		{signedIn(secureProxy.URL), "http://" + host + "/a?b", "http://" + host + "/a?b"},
		{signedIn(plainProxy.URL), "https://" + host, "secure"},
		{signedIn(secureProxy.URL), "https://" + host, "secure"},
		{"socks5://" + socksProxy, "https://" + host, "secure"},
	} {
		if got := mustFetch(t, through(c[0]), get(c[1])); got != c[2] {
			t.Errorf("%s through %s gave %q", c[1], c[0], got)
		}
	}
	mustFail(t, through(plainProxy.URL), get("https://"+host), "407 Proxy Authentication Required")
	mustFail(t, through("http://127.0.0.1:0"), get("https://"+host), "through the proxy 127.0.0.1:0: dial")
}

func TestAProxysConnectionIsReusedOnlyOnItsWord(t *testing.T) {
	for header, want := range map[string]bool{"Via": false, "Connection": true, "Proxy-Connection": true} {
		transport := newTransport(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(header, "Keep-Alive")
			tellPeer(w, r)
		}).URL)
		first := mustFetch(t, transport, get("http://example.com"))
		if reused := mustFetch(t, transport, get("http://example.com")) == first; reused != want {
			t.Errorf("with %s, reused: %v", header, reused)
		}
	}
}

// listen serves one connection.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		if client, err := listener.Accept(); err == nil {
			defer client.Close()
			serve(client)
		}
	}()
	return listener.Addr().String()
}
