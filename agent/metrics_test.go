package agent_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/test/rig"
)

func scrape(t *testing.T, client *http.Client, agentURL, token string) string {
	t.Helper()
	req := must(http.NewRequestWithContext(t.Context(), http.MethodGet, agentURL+"/metrics", nil))
	req.Header.Set("Authorization", "Bearer "+token)
	req.Close = true
	resp, err := client.Do(req)
	rig.Check(t, err)
	defer resp.Body.Close()
	page := string(must(io.ReadAll(resp.Body)))
	if resp.StatusCode != http.StatusOK {
		t.Fatalf("%s answers %s: %s", agentURL, resp.Status, page)
	}
	return page
}

// sum adds up one series over the agents.
func sum(t *testing.T, series string, agents ...*rig.Agent) (total float64) {
	t.Helper()
	for _, a := range agents {
		for line := range strings.Lines(scrape(t, http.DefaultClient, "http://"+a.HTTPAddr, a.Key)) {
			if value, ok := strings.CutPrefix(line, series+" "); ok {
				total += must(strconv.ParseFloat(strings.TrimSpace(value), 64))
			}
		}
	}
	return total
}

func awaitSum(t *testing.T, series string, want float64, agents ...*rig.Agent) {
	t.Helper()
	rig.Eventually(t, func() error {
		if got := sum(t, series, agents...); got != want {
			return fmt.Errorf("%s adds up to %v, want %v", series, got, want)
		}
		return nil
	})
}

func TestMetricsCountEachRunOnce(t *testing.T) {
	t.Parallel()
	const succeeded, lastSuccess = `shoal_runs_total{outcome="succeeded"}`, `shoal_job_last_success_timestamp_seconds{job_name="quick"}`
	cluster := rig.New(t, "-lease", "2s")
	agents := cluster.Start("a", "b", "c")
	a, b, c := agents[0], agents[1], agents[2]
	began := time.Now()
	a.Apply(rig.ShellJob("quick", "true", "shards = 6") +
		rig.ShellJob("gated", "true", "shards = 2", "before {\nexec { shell = \"false\" }\n}") +
		rig.ShellJob("long", "sleep 600", "shards = 3"))
	a.Shoal("jobs", "trigger", "-wait", "quick")
	a.Try("jobs", "trigger", "-wait", "gated")
	a.Shoal("jobs", "trigger", "long")
	for series, want := range map[string]float64{
		succeeded: 6, `shoal_job_runs_total{job_name="quick",outcome="succeeded"}`: 6, "shoal_run_duration_seconds_count": 7,
		`shoal_runs_total{outcome="failed"}`: 1, `shoal_runs_total{outcome="skipped"}`: 2, `shoal_job_trouble{job_name="gated",state="failing"}`: 1,
		"shoal_leader": 1, "shoal_quorum": 3, "shoal_voters": 3, "shoal_runs_running": 3, "shoal_disk_writable": 3, "shoal_slots": 3 * agent.DefaultSlots,
	} {
		awaitSum(t, series, want, agents...)
	}
	success := sum(t, lastSuccess, agents...)
	if at := time.UnixMilli(int64(success * 1000)); at.Before(began) || at.After(time.Now()) {
		t.Errorf("the last success was at %v", at)
	}

	counted, interrupted := sum(t, succeeded, b, c), sum(t, "shoal_runs_running", a)
	a.Kill()
	awaitSum(t, "shoal_agents_lost_total", 1, b, c)
	awaitSum(t, "shoal_failovers_total", interrupted, b, c)
	a.Start()
	cluster.Settle()
	awaitSum(t, lastSuccess, success, agents...)
	awaitSum(t, succeeded, counted, agents...) // the replay of its log has counted nothing
	awaitSum(t, `shoal_runs_total{outcome="skipped"}`, 0, agents...)
}

func TestLatenessCountsScheduledStarts(t *testing.T) {
	t.Parallel()
	a := rig.New(t).Start("a")[0]
	a.Apply(rig.ShellJob("plain", "true", `every = "1s"`) + rig.ShellJob("root", "true", `every = "1s"`) +
		rig.ShellJob("leaf", "true", `depends_on = ["root"]`) + rig.ShellJob("asked", "true"))
	a.Shoal("jobs", "trigger", "-wait", "asked")
	ran := func(job string) float64 {
		return sum(t, fmt.Sprintf("shoal_job_run_duration_seconds_count{job_name=%q}", job), a)
	}
	rig.Eventually(t, func() error {
		if ran("leaf") == 0 || ran("plain") == 0 {
			return errors.New("nothing has run")
		}
		return nil
	})
	a.Shoal("jobs", "pause", "plain", "root")
	rig.Eventually(t, func() error {
		if got, want := sum(t, "shoal_run_lateness_seconds_count", a), ran("plain")+ran("root"); got != want {
			return fmt.Errorf("%v starts are counted, want %v", got, want)
		}
		return nil
	})
}

func TestMetricsOverTLSForAClientThatResumesSessions(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer lender.Close()
	key := must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))
	cluster := rig.New(t)
	file := cluster.Write("tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	cluster.Flags = []string{"-tls-cert-file", file, "-tls-key-file", file}
	a := cluster.Start("a")[0]

	client := lender.Client()
	client.Transport.(*http.Transport).TLSClientConfig.ClientSessionCache = tls.NewLRUClientSessionCache(1) // as curl and browsers have
	page := scrape(t, client, "https://"+a.HTTPAddr, strings.TrimSpace(a.Shoal("tokens", "create", "-role", "viewer", "prometheus")))
	if !strings.Contains(page, "\nshoal_leader 1\n") {
		t.Errorf("the page is:\n%s", page)
	}
}
