package httpapi

import (
	"slices"
	"strings"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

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

// Tokens outlive a restore into a new cluster, whose revisions count from 1 again.
func TestAnEventIDOfAnotherClusterGivesAReset(t *testing.T) {
	old, restored := newBench(t), newBench(t, func(c *Config) {
		c.Agent.Read(func(v View) { v.Cluster = "restored" })
	})
	old.define("j")
	_, last := take(t, old.admin, api.EventQuery{}, 0)
	if seen, _ := take(t, restored.admin, api.EventQuery{After: last, Types: []string{"run"}}, 1); seen[0] != api.EventReset {
		t.Errorf("got %q", seen)
	}
}
