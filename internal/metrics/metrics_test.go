package metrics

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/failover"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

// A bench is an agent that holds some jobs, all of which are failing, and does nothing else.
type bench struct {
	*Metrics
	node *node.Node
}

func jobName(i int) string { return fmt.Sprintf("job-%06d", i) }

func newBench(jobs int) *bench {
	st := &state.State{Revision: 1, Lease: time.Second}
	for i := range jobs {
		shards := []state.Shard{{Progress: failover.Progress{Succeeded: 9000}}, {Progress: failover.Progress{Succeeded: 7500}}}
		st.Jobs = append(st.Jobs, &state.Job{Name: jobName(i), ID: uint64(i + 1), Shards: shards, Control: &state.Control{}})
	}
	b := &bench{node: node.New(node.Config{}, node.Saved{Snapshot: st}, clock.Now{})}
	b.Metrics = New(b)
	return b
}

func (b *bench) Read(read func(*node.Node)) { read(b.node) }

// Reading gives the name of the leader that a node alone knows of, which is none. So it leads.
func (b *bench) Reading() Reading { return Reading{DataDir: os.TempDir()} }

func (b *bench) EachJob(visit func(*state.Job, string)) {
	for _, j := range b.node.State().Jobs {
		visit(j, api.JobFailing)
	}
}

func (b *bench) scrape() string {
	w := httptest.NewRecorder()
	b.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return w.Body.String()
}

func wantLines(t *testing.T, page string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("there is no line %q", line)
		}
	}
}

// busyStep is one in which that many runs start, and as many are stored, spread over the jobs.
func busyStep(count, jobs int) *node.Output {
	out, report := new(node.Output), new(state.Report)
	for i := range count {
		out.Start = append(out.Start, runs.Task{Attempt: 1, Due: 1000})
		report.Records = append(report.Records, runs.Record{Job: jobName(i % jobs), Started: 1000, Ended: 1020, Outcome: runs.Succeeded})
	}
	out.Stored = []*state.Report{report}
	return out
}

func TestWhatIsCounted(t *testing.T) {
	b, out := newBench(2), busyStep(3, 2)
	out.Start = append(out.Start, runs.Task{Attempt: 2, Due: 1}, runs.Task{Attempt: 1}) // a retry and a trigger are not late
	out.Stored[0].Records = append(out.Stored[0].Records,
		runs.Record{Job: jobName(0), Started: 1000, Ended: 1e8, Outcome: runs.Failed, TimedOut: true},
		runs.Record{Job: jobName(1), Missed: true, Count: -4096, Outcome: runs.Skipped},
		runs.Record{Job: "deleted", Outcome: runs.Lost})
	interrupted := failover.Progress{Past: &failover.Past{Attempts: []runs.Attempt{{Outcome: runs.Lost}}}}
	revision := &state.Revision{
		Records: []runs.Record{{Job: jobName(1), Count: 2, Outcome: runs.Skipped}},
		Map: &state.Change{
			Evict:  []state.Eviction{{}, {Stopped: true}},
			Assign: []state.Assignment{{Owner: 1}, {Owner: 1, Progress: interrupted}, {Progress: interrupted}},
		},
	}
	out.Composed = []*state.Revision{revision}
	b.Observe(b.node.State(), out, 1005)
	b.Observe(b.node.State(), &node.Output{Applied: out.Composed}, 1005) // as on any other voter, or in a replay

	page := b.scrape()
	wantLines(t, page,
		`shoal_runs_total{outcome="succeeded"} 3`, `shoal_runs_total{outcome="failed"} 1`, `shoal_runs_total{outcome="missed"} 4096`,
		`shoal_runs_total{outcome="skipped"} 2`, `shoal_runs_total{outcome="lost"} 1`, `shoal_runs_total{outcome="cancelled"} 0`,
		`shoal_run_timeouts_total 1`, `shoal_failovers_total 1`, `shoal_agents_lost_total 1`,
		`shoal_run_lateness_seconds_bucket{le="0.001"} 0`, `shoal_run_lateness_seconds_bucket{le="0.005"} 3`, `shoal_run_lateness_seconds_count 3`,
		`shoal_run_duration_seconds_bucket{le="14400"} 3`, `shoal_run_duration_seconds_count 4`,
		`shoal_job_runs_total{job_name="job-000000",outcome="succeeded"} 2`, `shoal_job_run_duration_seconds_sum{job_name="job-000001"} 0.02`,
		`shoal_job_last_success_timestamp_seconds{job_name="job-000001"} 7.5`, `shoal_shards_unowned 4`, `shoal_problem{code="no-quorum"} 1`)
	if strings.Contains(page, "deleted") {
		t.Error("a deleted job still has series")
	}
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); len(problems) > 0 || err != nil {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

func TestTheProcessIsMeasured(t *testing.T) {
	names := []string{"go_goroutines", "go_memstats_heap_inuse_bytes", "process_cpu_seconds_total", "process_max_fds", "process_start_time_seconds"}
	if runtime.GOOS == "linux" {
		names = append(names, "process_open_fds", "process_resident_memory_bytes")
	}
	page := newBench(0).scrape()
	for _, name := range names {
		if !regexp.MustCompile(`(?m)^` + name + ` [0.]*[1-9]`).MatchString(page) {
			t.Errorf("%s is missing, or zero", name)
		}
	}
}

func TestAScrapeIsCompressedAndTooManyAreRefused(t *testing.T) {
	b := newBench(1)
	server := httptest.NewServer(b)
	defer server.Close()
	for _, want := range []int{http.StatusOK, http.StatusServiceUnavailable} {
		resp, err := server.Client().Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		page, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if served := resp.Uncompressed && strings.Contains(string(page), "shoal_slots"); err != nil || resp.StatusCode != want || served != (want == http.StatusOK) {
			t.Errorf("%s, %v:\n%s", resp.Status, err, page)
		}
		if want == http.StatusOK && b.scrapes.Acquire(t.Context(), maxScrapes) != nil {
			t.Fatal("a scrape has kept its place")
		}
	}
}

func TestSeriesAreBounded(t *testing.T) {
	b := newBench(state.MaxJobs)
	b.Observe(b.node.State(), busyStep(state.MaxJobs, state.MaxJobs), 1000)
	page := b.scrape()
	wantLines(t, page, `shoal_runs_total{outcome="succeeded"} 100000`, `shoal_jobs{state="failing"} 100000`, `shoal_jobs_unlabelled 99000`)
	if got := strings.Count(page, jobLabel+"="); got != 10*maxLabelled || strings.Contains(page, jobName(maxLabelled)) {
		t.Errorf("%d series name a job", got)
	}

	unscraped := newBench(1)
	unscraped.Observe(unscraped.node.State(), busyStep(3*maxLabelled, state.MaxJobs), 1000)
	if kept := len(unscraped.counters.jobs); kept != 1 {
		t.Errorf("%d jobs are remembered, of which one exists", kept)
	}
}

func TestCountingAllocatesNothing(t *testing.T) {
	b, out := newBench(2*maxLabelled), busyStep(5000, 2*maxLabelled)
	if allocs := testing.AllocsPerRun(10, func() { b.Observe(b.node.State(), out, 1001) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestRulesAndDocsMatchTheMetrics(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile("../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	b := newBench(1)
	b.Observe(b.node.State(), busyStep(1, 1), 1000)
	page, rules, reference, operations := b.scrape(), read("examples/prometheus/rules.yml"), read("docs/alerts.md"), read("docs/operations.md")

	for _, name := range regexp.MustCompile(`\bshoal_\w+`).FindAllString(rules+reference+operations, -1) {
		if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `[ {]`).MatchString(page) {
			t.Errorf("there is no metric %s", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (shoal_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(reference, "`"+match[1]) {
			t.Errorf("docs/alerts.md lacks %s", match[1])
		}
	}
	for _, match := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1) {
		if !strings.Contains(operations, "`"+match[1]+"`") {
			t.Errorf("docs/operations.md does not say what to do about %s", match[1])
		}
	}
}

func BenchmarkObserve(b *testing.B) {
	const count = 1000
	agent, out := newBench(10_000), busyStep(count, maxLabelled)
	for b.Loop() {
		agent.Observe(agent.node.State(), out, 1001)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/run")
}

func BenchmarkScrape(b *testing.B) {
	agent := newBench(state.MaxJobs)
	agent.Observe(agent.node.State(), busyStep(maxLabelled, maxLabelled), 1001)
	for b.Loop() {
		agent.scrape()
	}
}
