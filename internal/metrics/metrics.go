// Package metrics serves an agent's metrics to Prometheus.
//
// Each thing is counted by one agent, so that sums over a cluster are right: a run by the agent that
// had its record stored, a failover by the leader that made it, and the state of jobs by the leader.
// Nothing is counted from the log, so replaying that counts nothing again.
//
// It uses Prometheus's encoder but not its client, which imports expvar: that would publish the
// command line of a program that embeds an agent, on its default mux.
package metrics

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"

	"github.com/prometheus/common/expfmt"
	"golang.org/x/sync/semaphore"

	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/notify"
	"github.com/shoaljob/shoal/internal/state"
)

// maxScrapes bounds the scrapes that are served at once.
const maxScrapes = 4

// Agent is what a scrape asks of the agent.
type Agent interface {
	// Read shows the node, which stands still meanwhile.
	Read(read func(*node.Node))
	// EachJob visits every job, in order, with its state as the API names it.
	EachJob(visit func(j *state.Job, jobState string))
	Reading() Reading
}

// Reading is what an agent knows beside its node.
type Reading struct {
	Name, DataDir string
	Slots         int
	DiskError     error
	History       history.Stats
	Notify        notify.Status
}

// Metrics is the metrics of one agent. It is safe for concurrent use.
type Metrics struct {
	agent    Agent
	counters counters
	scrapes  *semaphore.Weighted
}

// New returns metrics that have counted nothing yet.
func New(agent Agent) *Metrics {
	return &Metrics{agent: agent, counters: counters{jobs: map[string]*jobCounts{}}, scrapes: semaphore.NewWeighted(maxScrapes)}
}

// ServeHTTP answers a scrape.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !m.scrapes.TryAcquire(1) {
		http.Error(w, "too many scrapes at once", http.StatusServiceUnavailable)
		return
	}
	defer m.scrapes.Release(1)
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	body := io.Writer(w)
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		body = zipped
	}
	_ = m.sample().write(body) // it fails only if the scraper has gone
}

func (m *Metrics) sample() page {
	p, reading := page{}, m.agent.Reading()
	var leads bool
	m.agent.Read(func(n *node.Node) {
		leads = p.node(n, &reading)
		m.counters.review(n.State(), n.Status().Member)
	})
	p.agent(&reading)
	p.process()
	m.counters.sample(p)
	if leads {
		p.jobs(m.agent)
	}
	return p
}
