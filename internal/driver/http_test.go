package driver

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// echo answers with the request.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %v [%s]\r\n", r.Method, r.Host, r.TransferEncoding, body)
	_ = r.Header.Write(w)
}

func TestRequestIsToldItsRun(t *testing.T) {
	r := newRig(t)
	spec := httpJob(job.HTTP{URL: serve(t, echo).URL, Body: `{"a":1}`, Headers: map[string]string{"host": "example.test", "x-mine": "1"}})
	spec.Shards, spec.ShardParams = 2, []string{"beijing", "上海"}
	got := r.start(spec, func(task *runs.Task) { task.Shard, task.Param, task.Fence = 1, "a\r\nX-Evil: 1", 7 }).succeeds()
	equal(t, got.ExitCode, 200)
	equal(t, strings.ReplaceAll(got.logs(), "\r", ""), `POST example.test [] [{"a":1}]
Content-Length: 7
Content-Type: application/json
Idempotency-Key: j:1000:1
Shoal-Attempt: 1
Shoal-Fence: 7
Shoal-Fire-Time: 1970-01-01T00:00:01Z
Shoal-Job: j
Shoal-Node: a
Shoal-Param: =?utf-8?b?YQ0KWC1FdmlsOiAx?=
Shoal-Recovered: false
Shoal-Shard: 1
Shoal-Shard-Param: 上海
Shoal-Shards: 2
User-Agent: shoal
X-Mine: 1
`)
}

func TestRequestForms(t *testing.T) {
	r, url := newRig(t), serve(t, echo).URL
	contains(t, r.start(httpJob(job.HTTP{URL: url})).succeeds().logs(), "GET ", " [] []")
	contains(t, r.start(httpJob(job.HTTP{URL: url, Method: "POST"})).succeeds().logs(), "Content-Length: 0")
	contains(t, r.start(httpJob(job.HTTP{URL: url, Method: "GET", Body: "hi"})).succeeds().logs(), " [] [hi]", "text/plain")
	contains(t, r.start(httpJob(job.HTTP{URL: url, Body: "a=1", ElasticJobContext: true})).succeeds().logs(),
		"application/x-www-form-urlencoded", `Shardingcontext: {"jobName":"j",`, `"jobParameter":"","shardingItem":0}`)

	spec := r.shell("true")
	spec.Setup = &job.Action{HTTP: &job.HTTP{URL: url}}
	logs := r.start(spec).succeeds().logs()
	contains(t, logs, "Shoal-Run-Id: j:")
	equal(t, strings.Contains(logs, "Idempotency-Key"), false)
}

func TestStatuses(t *testing.T) {
	r := newRig(t)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		if status == 0 {
			<-r.Context().Done()
			return
		}
		http.Error(w, "sorry "+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), status)
	}).URL
	secret := map[string]job.Secret{"Authorization": {File: r.write("token", "Bearer hunter2\n")}}
	tr := r.start(httpJob(job.HTTP{URL: url + "/503", SecretHeaders: secret})).expect(runs.Failed, "status 503 Service Unavailable")
	equal(t, tr.ExitCode, 503)
	equal(t, tr.Output, "sorry [redacted]\n")
	r.start(httpJob(job.HTTP{URL: url + "/404", ExpectStatus: []int{404}})).succeeds()
	r.start(httpJob(job.HTTP{URL: url + "/200", ExpectStatus: []int{404}})).expect(runs.Failed, "status 200")

	hang := httpJob(job.HTTP{URL: url + "/hang"})
	hang.Timeout = 20 * time.Millisecond
	equal(t, r.start(hang).expect(runs.Failed, "timed out").ExitCode, -1)
}

func TestRedirects(t *testing.T) {
	r, elsewhere := newRig(t), serve(t, echo).URL
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if status, _ := strconv.Atoi(r.URL.Path[1:]); status != 0 {
			http.Redirect(w, r, r.URL.RawQuery, status)
		} else if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
		} else {
			echo(w, r)
		}
	}).URL
	secret := map[string]job.Secret{"X-Token": {File: r.write("token", "hunter2")}}
	contains(t, r.start(httpJob(job.HTTP{URL: url + "/307?" + elsewhere})).succeeds().logs(), "GET ")
	contains(t, r.start(httpJob(job.HTTP{URL: url + "/307?/here", Body: "hi", SecretHeaders: secret})).succeeds().logs(), "[hi]", "X-Token: [redacted]")
	r.start(httpJob(job.HTTP{URL: url + "/302?" + elsewhere, SecretHeaders: secret})).expect(runs.Failed, "credentials to another server")
	r.start(httpJob(job.HTTP{URL: url + "/301?/here", Body: "hi"})).expect(runs.Failed, "would turn POST into GET")
	seen := r.start(httpJob(job.HTTP{URL: url + "/303?/here", Body: "hi", Headers: map[string]string{"Content-Encoding": "gzip"}})).succeeds().logs()
	contains(t, seen, "GET ", " [] []")
	equal(t, strings.Contains(seen, "Content-"), false)
	r.start(httpJob(job.HTTP{URL: url + "/302?ftp://files"})).expect(runs.Failed, "not to an HTTP URL")
	plain := map[string]string{"authorization": "mine", "Cookie": "mine"}
	equal(t, strings.Count(r.start(httpJob(job.HTTP{URL: url + "/302?/here", Headers: plain})).succeeds().logs(), "mine"), 2)
	equal(t, strings.Count(r.start(httpJob(job.HTTP{URL: url + "/302?" + elsewhere, Headers: plain})).succeeds().logs(), "mine"), 0)
	r.start(httpJob(job.HTTP{URL: url + "/loop"})).expect(runs.Failed, "more than 10 redirects")
	equal(t, r.start(httpJob(job.HTTP{URL: url + "/302?/here", ExpectStatus: []int{302}})).succeeds().ExitCode, 302)
}

func TestARedirectCostsNoConnection(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			http.Redirect(w, r, "/?"+r.RemoteAddr, http.StatusFound)
		} else {
			equal(t, r.RemoteAddr, r.URL.RawQuery)
		}
	}).URL
	newRig(t).start(httpJob(job.HTTP{URL: url})).succeeds()
}

func TestAReasonShowsNoTokenOfAURL(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	url := strings.Replace(server.URL, "//", "//token@", 1) + "/token?token"
	equal(t, newRig(t).start(httpJob(job.HTTP{URL: url})).expect(runs.Failed, "").Reason, "GET "+server.URL+": EOF")
}

func TestNoRequestIsRepeatedUnmarked(t *testing.T) {
	var mu sync.Mutex
	var marks []string
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/crash" {
			body, _ := io.ReadAll(r.Body)
			mu.Lock()
			defer mu.Unlock()
			marks = append(marks, r.Header.Get(recoveredHeader)+string(body))
			panic(http.ErrAbortHandler)
		}
	}).URL
	r := newRig(t)
	for _, request := range []job.HTTP{
		{}, {Method: "POST"}, {Body: "!"}, {Method: "GET", Body: "!"},
		{Method: "PUT", Headers: map[string]string{"Idempotency-Key": "mine"}},
	} {
		request.URL = url + "/crash"
		for onCrash, want := range map[job.OnCrash]string{job.OnCrashSkip: "false!", job.OnCrashRerun: "false! true!"} {
			r.start(httpJob(job.HTTP{URL: url})).succeeds() // leaves a connection to reuse
			spec := httpJob(request)
			spec.OnCrash = onCrash
			r.start(spec).expect(runs.Failed, "EOF")
			mu.Lock()
			equal(t, strings.Join(marks, " "), strings.ReplaceAll(want, "!", request.Body))
			marks = nil
			mu.Unlock()
		}
	}
}

func TestBurstsReuseConnections(t *testing.T) {
	const burst = 120
	var arrived sync.WaitGroup
	var peers sync.Map
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		peers.Store(r.RemoteAddr, true)
		arrived.Done()
		arrived.Wait()
	}).URL
	r := newRig(t)
	for range 3 {
		arrived.Add(burst)
		var trials []*trial
		for range burst {
			trials = append(trials, r.start(httpJob(job.HTTP{URL: url})))
		}
		for _, tr := range trials {
			tr.succeeds()
		}
	}
	connections := 0
	for range peers.Range {
		connections++
	}
	if connections > burst*3/2 {
		t.Errorf("three bursts of %d took %d connections", burst, connections)
	}
}

func TestCheckpointTravelsInAHeader(t *testing.T) {
	r := newRig(t)
	spec := httpJob(job.HTTP{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(checkpointHeader, encodeHeader(decodeHeader(r.Header.Get(checkpointHeader))+"é\n"))
	}).URL})
	r.start(spec).succeeds()
	r.start(spec).succeeds()
	equal(t, r.checkpoint(), "é\né\n")
}

func TestCustomCAAndClientCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, len(r.TLS.PeerCertificates))
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	r := newRig(t)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certFile := r.write("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	keyFile := r.write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	call := func(files job.TLS) *trial { return r.start(httpJob(job.HTTP{URL: server.URL, TLS: &files})) }

	call(job.TLS{}).expect(runs.Failed, "certificate")
	equal(t, call(job.TLS{CAFile: certFile}).succeeds().logs(), "0")
	equal(t, call(job.TLS{CAFile: certFile, CertFile: certFile, KeyFile: keyFile}).succeeds().logs(), "1")
	call(job.TLS{CAFile: keyFile}).expect(runs.Failed, "holds no PEM certificate")
	call(job.TLS{CertFile: keyFile, KeyFile: keyFile}).expect(runs.Failed, "cert_file and key_file")

	r.write("cert", "replaced")
	must(t, os.Chtimes(certFile, time.Time{}, time.Unix(1, 0)))
	call(job.TLS{CAFile: certFile}).expect(runs.Failed, "holds no PEM certificate")
}
