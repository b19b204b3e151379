package httpapi

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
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

// take reads n events after the hello, and returns them with the last ID.
func take(t *testing.T, client *api.Client, query api.EventQuery, n int) (seen []string, last string) {
	for event, err := range client.Events(t.Context(), query) {
		if last = must(event, err).ID; event.Run != nil {
			seen = append(seen, event.Run.RunID)
		} else if event.Type != api.EventHello {
			seen = append(seen, strings.TrimSpace(event.Type+" "+event.Job))
		}
		if len(seen) == n {
			break
		}
	}
	return seen, last
}

func TestEventsResume(t *testing.T) {
	b := newBench(t)
	b.define("mine", "other")
	scoped := b.client(b.token("t", api.Viewer, "mi"))
	_, start := take(t, b.admin, api.EventQuery{}, 0)
	must(b.admin.Drain(t.Context(), "a"))
	must(b.admin.Pause(t.Context(), "other"))
	must(b.admin.Pause(t.Context(), "mine"))
	for fire := range int64(3) {
		b.finish("other", 0, runs.Fire{Time: fire + 1}, runs.Succeeded)
		b.finish("mine", 0, runs.Fire{Time: fire + 1}, runs.Succeeded)
	}
	var all []string
	for after := start; len(all) < 5; {
		var seen []string
		seen, after = take(t, scoped, api.EventQuery{After: after}, 1)
		all = append(all, seen...)
	}
	if want := []string{"cluster", "job mine", "mine:1:0", "mine:2:0", "mine:3:0"}; !slices.Equal(all, want) {
		t.Errorf("got %q, want %q", all, want)
	}
	for range keptChanges {
		must(b.Submit(t.Context(), &state.Request{Pause: &state.PauseJob{Job: "other"}}))
	}
	if seen, _ := take(t, scoped, api.EventQuery{After: start, Types: []string{"job"}}, 1); seen[0] != api.EventReset {
		t.Errorf("from too far back: %q", seen)
	}
}

// follower is an agent that has only the map, and reaches the bench as its voter.
type follower struct {
	*bench
	voter *httptest.Server
}

func (f follower) Read(read func(View)) {
	f.bench.Read(func(v View) {
		v.Follows = false
		read(v)
	})
}

func (f follower) CallPeer(_ string, req *http.Request) (*http.Response, error) {
	req.URL.Scheme, req.URL.Host = "http", f.voter.Listener.Addr().String()
	return f.voter.Client().Transport.RoundTrip(req)
}

func TestAnAgentThatIsNoVoterPassesRequestsOn(t *testing.T) {
	b := newBench(t)
	secret, voter := b.token("t", api.Admin, "mine"), httptest.NewServer(b.server.PeerHandler())
	defer voter.Close()
	b.define("other")
	b.addr = b.serve(New(Config{Name: "f", Agent: follower{b, voter}, Keys: b.server.Keys, Log: b.server.Log}))
	client := b.client(secret)

	_, start := take(t, client, api.EventQuery{}, 0)
	must(client.Apply(t.Context(), files(hclFor("mine"))))
	b.finish("mine", 0, runs.Fire{Time: 1000}, runs.Failed)
	if j := must(client.Job(t.Context(), "mine")); j.UpdatedBy != "t" || jobNames(must(client.Jobs(t.Context(), api.JobQuery{}))) != "mine" {
		t.Errorf("the voter lost track of the caller: %+v", j)
	}
	if problems := must(client.Status(t.Context())).Problems; len(problems) != 1 || problems[0].Job != "mine" {
		t.Errorf("the problems are %+v", problems)
	}
	if seen, _ := take(t, client, api.EventQuery{After: start, Types: []string{"run"}}, 1); seen[0] != "mine:1000:0" {
		t.Errorf("the events are %q", seen)
	}
	voter.Close()
	if _, err := client.Jobs(t.Context(), api.JobQuery{}); api.StatusOf(err) != http.StatusServiceUnavailable {
		t.Errorf("with no voter: %v", err)
	}
}

func BenchmarkReads(b *testing.B) {
	bench := newBench(b)
	jobs := []string{"wide\nshards = 10000"}
	for i := range 10_000 {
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
