package httpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/failover"
	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

func jobNames(list *api.JobList) string {
	var all []string
	for _, j := range list.Jobs {
		all = append(all, j.Name)
	}
	return strings.Join(all, " ")
}

func due(ago time.Duration, phase failover.Phase) func(*state.Update) {
	return func(u *state.Update) {
		fire := time.Now().Add(-ago).UnixMilli()
		u.Progress.Next, u.Progress.Due, u.Progress.Phase = runs.Fire{Time: fire}, fire, phase
	}
}

func TestJobStates(t *testing.T) {
	b := newBench(t)
	const yearly = "\ncron = \"@yearly\""
	b.define("blocked\nrequire = { role = \"db\" }", "failing\nshards = 3", "late"+yearly, "running"+yearly, "scheduled"+yearly,
		"paused\nstart_paused = true"+yearly, "idle", "finished\nat = \"2020-01-01T00:00:00Z\"")
	b.finish("failing", 2, runs.Fire{Time: 1000}, runs.Lost)
	b.report("late", 0, due(time.Minute, failover.Held))
	b.report("running", 0, due(time.Second, failover.Armed))

	list := must(b.admin.Jobs(t.Context(), api.JobQuery{Sort: "state"}))
	if got := jobNames(list); got != strings.Join(jobStates, " ") {
		t.Errorf("by state: %s", got)
	}
	for _, j := range list.Jobs {
		reason := map[string]string{"blocked": "role=db", "failing": "shard 2 was lost", "late": "a has not started it"}[j.Name]
		if j.State != j.Name || !strings.Contains(j.Reason, reason) || j.NextFire != nil && j.NextFire.Before(time.Now()) {
			t.Errorf("got %+v", j)
		}
	}
	for want, query := range map[string]api.JobQuery{
		"finished idle":     {Offset: 2, Limit: 2},
		"late failing":      {States: []string{"Late", "failing"}, Sort: "-name"},
		"failing":           {Sort: "-shards", Limit: 1},
		"failing finished":  {Prefix: "f"},
		"running scheduled": {Sort: "next_fire", Offset: 1, Limit: 2},
		"":                  {Search: "block", Node: "a"},
	} {
		if got := jobNames(must(b.admin.Jobs(t.Context(), query))); got != want {
			t.Errorf("%+v: got %q, want %q", query, got, want)
		}
	}
}

func TestAScanResumesWhereItPaused(t *testing.T) {
	b := newBench(t)
	wide := fmt.Sprint("\nshards = ", scanBudget+1)
	b.define("a", "b"+wide, "c", "d")
	if list := must(b.admin.Jobs(t.Context(), api.JobQuery{})); jobNames(list) != "a b c d" || list.Total != 4 {
		t.Errorf("got %s of %d", jobNames(list), list.Total)
	}
}

func TestRerunRepeatsOnlyTheLatestFailedFire(t *testing.T) {
	b := newBench(t)
	b.define("j\nshards = 4")
	b.finish("j", 0, runs.Fire{Time: 1000}, runs.Failed)
	b.finish("j", 1, runs.Fire{Time: 2000}, runs.Failed)
	b.finish("j", 2, runs.Fire{Time: 2000}, runs.Succeeded)
	b.finish("j", 3, runs.Fire{Time: 2000}, runs.Lost)
	fire := must(b.admin.Trigger(t.Context(), "j", api.TriggerRequest{Failed: true}))
	if fire.ID != "2000.1" || !slices.Equal(fire.Shards, []int{1, 3}) {
		t.Fatalf("got %+v", fire)
	}
	b.finish("j", 1, runs.Fire{Time: 2000, Order: 1}, runs.Succeeded)
	if status := must(b.admin.Fire(t.Context(), "j", fire.ID, 0)); status.Done || status.Ended != 1 || status.Total != 2 {
		t.Errorf("halfway: %+v", status)
	}
	b.finish("j", 3, runs.Fire{Time: 2000, Order: 1}, runs.Succeeded)
	if status := must(b.admin.Fire(t.Context(), "j", fire.ID, time.Minute)); status.Outcome != api.Succeeded {
		t.Errorf("in the end: %+v", status)
	}
}

func TestAFireWithRecordsMissingIsNotCalledASuccess(t *testing.T) {
	b := newBench(t)
	b.define("j\nshards = 2")
	must(b.Submit(t.Context(), &state.Request{Trigger: &state.TriggerJob{Job: "j", Times: []int64{1000}}}))
	fire, kept := runs.Fire{Time: 1000, Order: 1}, b.server.History
	lost := must(history.Open(filepath.Join(t.TempDir(), "lost"), history.Limits{}, b.server.Log))
	defer lost.Close()
	b.server.History = func() *history.Store { return lost }
	b.finish("j", 0, fire, runs.Failed)
	b.server.History = kept
	b.finish("j", 1, fire, runs.Succeeded)
	if status, err := b.admin.Fire(t.Context(), "j", "1000.1", 0); api.StatusOf(err) != http.StatusServiceUnavailable {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestAPlansCheckHoldsOnlyForWhatThePlanSaw(t *testing.T) {
	b := newBench(t)
	b.define("j")
	request := files(hclFor("j\nshards = 2"))
	request.Prune = true
	request.Check = must(b.admin.Plan(t.Context(), request)).Check
	b.define("newcomer")
	if _, err := b.admin.Apply(t.Context(), request); api.StatusOf(err) != http.StatusConflict {
		t.Errorf("with a job to prune that the plan did not show: %v", err)
	}
	request.Check = must(b.admin.Plan(t.Context(), request)).Check
	want := []api.Change{{Name: "j", Action: api.Update, Version: 2}, {Name: "newcomer", Action: api.Delete}}
	if got := must(b.admin.Apply(t.Context(), request)).Changes; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheOverviewCountsAllAndListsTheLatestFailures(t *testing.T) {
	b := newBench(t)
	const failing = 3 * maxListed
	for i := range failing {
		b.define(fmt.Sprint("j", i))
		b.finish(fmt.Sprint("j", i), 0, runs.Fire{Time: int64(1000 + i)}, runs.Failed)
	}
	b.define("a-yearly\ncron = \"@yearly\"", "b-often\nevery = \"1s\"")
	var got api.Overview
	if err := json.Unmarshal(b.send(loopback, "GET", "/v1/overview", nil, "Authorization", "Bearer "+b.key.Encode()).Body.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	if got.States[api.JobFailing] != failing || len(got.Failing) != maxListed || got.Failing[0].Name != fmt.Sprint("j", failing-1) {
		t.Errorf("the states are %v, and the failing %+v", got.States, got.Failing)
	}
	if len(got.Next) != 2 || got.Next[0].NextFire.After(*got.Next[1].NextFire) {
		t.Errorf("the next are %+v", got.Next)
	}
}

func TestLogsSplitNoCharacter(t *testing.T) {
	b := newBench(t)
	b.define("j")
	b.finish("j", 0, runs.Fire{Time: 1000}, runs.Succeeded)
	var text strings.Builder
	for chunk, err := range b.admin.Logs(t.Context(), "j", api.LogQuery{}) {
		text.WriteString(must(chunk, err).Text)
	}
	if text.String() != "上海 j:1000:0" {
		t.Errorf("got %q", text.String())
	}
}

func BenchmarkReads(b *testing.B) {
	bench := newBench(b)
	jobs := []string{"wide\nshards = 10000"}
	for i := range state.MaxJobs - 1 {
		jobs = append(jobs, fmt.Sprintf("job-%05d\ncron = \"%d * * * *\"", i, i%60))
	}
	bench.define(jobs...)
	for _, path := range []string{
		"jobs", "jobs?offset=5000&limit=50", "jobs?sort=next_fire&limit=50", "jobs?search=999&limit=50",
		"status", "overview", "jobs/wide/grid", "jobs/wide/shards",
	} {
		b.Run(strings.ReplaceAll(path, "/", "-"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				resp, err := bench.admin.RoundTrip(must(http.NewRequest(http.MethodGet, "/v1/"+path, nil)))
				if err != nil {
					b.Fatal(err)
				}
				must(io.Copy(io.Discard, resp.Body))
				if resp.Body.Close(); resp.StatusCode != http.StatusOK {
					b.Fatal(resp.Status)
				}
			}
		})
	}
}
