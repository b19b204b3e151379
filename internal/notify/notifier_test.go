package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

// A switchboard stands in for the network, so that tests can use the virtual clock. The host of a
// URL says how it answers.
type switchboard struct {
	mu       sync.Mutex
	tries    map[string]int
	messages []message
}

func (s *switchboard) RoundTrip(req *http.Request) (*http.Response, error) {
	var m message
	_ = json.NewDecoder(req.Body).Decode(&m) // a robot's has other fields
	s.mu.Lock()
	s.tries[req.Host]++
	answer := httptest.NewRecorder()
	switch {
	case req.Host == "up.test", req.Host == "picky.test" && m.Job != "a":
		s.messages = append(s.messages, m)
		fmt.Fprint(answer, `{"errcode":0}`)
	case req.Host == "limited.test":
		answer.Header().Set("Retry-After", "120")
		answer.WriteHeader(http.StatusTooManyRequests)
	case req.Host == "dated.test":
		answer.Header().Set("Retry-After", time.Now().Add(2*time.Minute).UTC().Format(http.TimeFormat))
		answer.WriteHeader(http.StatusServiceUnavailable)
	default:
		answer.WriteHeader(http.StatusInternalServerError)
	}
	s.mu.Unlock()
	if req.Host == "hung.test" {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	return answer.Result(), nil
}

// after lets time pass, and returns the messages that have been taken since the last call.
func (s *switchboard) after(d time.Duration) (messages []message) {
	synctest.Sleep(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	messages, s.messages = s.messages, nil
	return messages
}

func (s *switchboard) triesOf(host string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tries[host]
}

func running(t *testing.T, test func(*testing.T, *rig, *switchboard)) {
	synctest.Test(t, func(t *testing.T) {
		r, board := newRig(t), &switchboard{tries: map[string]int{}}
		r.client.Transport = board
		ctx, stop := context.WithCancel(t.Context())
		var notifier sync.WaitGroup
		notifier.Go(func() { r.Run(ctx) })
		defer notifier.Wait()
		defer stop()
		test(t, r, board)
	})
}

func hook(host string) string {
	return fmt.Sprintf(`notify "webhook" { url = "http://%s.test" };`, host)
}

func summary(messages []message) string {
	var lines []string
	for _, m := range messages {
		lines = append(lines, fmt.Sprintf("%s %s +%d", m.Job, m.Event, m.HeldBack))
	}
	return strings.Join(lines, ", ")
}

func TestRetriesUntilTheBlockIsMended(t *testing.T) {
	running(t, func(t *testing.T, r *rig, board *switchboard) {
		r.define("a", hook("down"))
		for range 3 {
			r.end(failure("a", ""), 0)
			board.after(20 * time.Minute)
		}
		tries := board.triesOf("down.test")
		equal(t, 60 < tries && tries < 70, true)
		status := r.Status()
		equal(t, fmt.Sprint(status.Waiting, status.Counts, status.Failures[0].Tries), fmt.Sprintf("1 map[webhook:{0 %d}] %[1]d", tries))
		equal(t, strings.Count(r.log.String(), "cannot send"), 1)

		r.end(runs.Record{Job: "a", Outcome: runs.Succeeded}, 0)
		r.define("a", hook("up"))
		messages := board.after(time.Second)
		equal(t, summary(messages), "a failure +2")
		contains(t, messages[0].Text, "Held back: 2 more")
		equal(t, len(r.Status().Failures), 0)
		equal(t, summary(board.after(4*time.Minute)), "")
		equal(t, summary(board.after(time.Hour)), "a recovery +0")
	})
}

func TestOnlyTheLeaderSendsAndASnapshotLosesNothing(t *testing.T) {
	running(t, func(t *testing.T, r *rig, board *switchboard) {
		r.locked(func() { r.follows = true })
		for _, name := range []string{"a", "deleted", "muted"} {
			r.define(name, hook("up"))
			r.end(failure(name, ""), 0)
		}
		r.define("muted", "")
		r.apply(&state.Revision{Map: &state.Change{Jobs: []state.JobChange{{Name: "deleted", Delete: true}}}})
		equal(t, summary(board.after(time.Hour)), "")
		r.locked(func() {
			decoded := new(state.State)
			must(decoded.UnmarshalMsg(must(r.state.MarshalMsg(nil))))
			r.state, r.follows = decoded.Clone(), false
		})
		equal(t, summary(board.after(time.Hour)), "a failure +0")
	})
}

func TestOneBadReceiverHoldsUpNoOther(t *testing.T) {
	running(t, func(t *testing.T, r *rig, board *switchboard) {
		for name, blocks := range map[string]string{"a": hook("picky"), "b": hook("picky"), "c": hook("hung") + hook("limited") + hook("dated") + hook("up")} {
			r.define(name, blocks)
			r.end(failure(name, ""), 0)
		}
		equal(t, summary(board.after(time.Second)), "c failure +0, b failure +0")
		equal(t, summary(board.after(time.Minute)), "")
		equal(t, board.triesOf("limited.test"), 1)
		equal(t, board.triesOf("dated.test"), 1)
		equal(t, board.triesOf("hung.test"), 3)
		equal(t, len(r.Status().Failures), 4)

		r.locked(func() { r.follows = true })
		board.after(time.Minute)
		equal(t, len(r.Status().Failures), 0)
	})
}

func TestJobsThatShareARobotKeepToItsRate(t *testing.T) {
	running(t, func(t *testing.T, r *rig, board *switchboard) {
		for i := range 30 {
			name := fmt.Sprint("job", i)
			r.define(name, `notify "dingtalk" { url = "http://up.test" }`)
			r.end(failure(name, ""), 0)
		}
		equal(t, len(board.after(time.Minute)), 20)
		equal(t, len(board.after(time.Hour)), 10)
	})
}

func TestWhatEachEventSays(t *testing.T) {
	running(t, func(t *testing.T, r *rig, board *switchboard) {
		r.define("a", `notify "webhook" {; url = "http://up.test"; overlong = "30m"; throttle = "1s"; }`)
		says := func(event string, parts ...string) {
			t.Helper()
			messages := board.after(time.Minute)
			if equal(t, summary(messages), "a "+event+" +0"); len(messages) == 1 {
				contains(t, messages[0].Text, parts...)
			}
		}
		now, fire := time.Now().UnixMilli(), runs.Fire{Time: fireTime}
		r.locked(func() {
			r.overlong = []runs.Record{{Job: "a", Fire: fire, Node: "b", Started: now - 1_800_020, Ended: now}}
		})
		says("overlong", "a is running too long", "shard 0 on b: still running after 30m0s", "shoal jobs cancel a:1803866400000:0")

		timedOut := failure("a", "")
		timedOut.TimedOut, timedOut.Fire, timedOut.Ended = true, fire, time.Now().UnixMilli()
		r.apply(&state.Revision{Records: []runs.Record{timedOut}}) // a scheduled fire, which no other shard settles
		equal(t, summary(board.after(29*time.Second)), "")
		says("timeout", "a timed out", "Other runs of this fire have not ended yet.")

		r.end(runs.Record{Job: "a", Missed: true, Through: fireTime + 60_000, Outcome: runs.Skipped, Reason: "missed"}, 5)
		says("missed", "a missed a fire", "shard 5: missed, as was every fire up to 2027-03-01T02:01:00Z")

		r.end(runs.Record{Job: "a", Outcome: runs.Succeeded}, 0)
		says("recovery", "a has recovered")
	})
}

func TestAJobThatNoAgentCanRunIsMissed(t *testing.T) {
	running(t, func(t *testing.T, r *rig, board *switchboard) {
		control := func(name string, c state.Control) {
			r.apply(&state.Revision{Map: &state.Change{Jobs: []state.JobChange{{Name: name, Control: &c}}}})
		}
		r.apply(&state.Revision{Map: &state.Change{Admit: []state.Profile{{Name: "b", Offers: []string{"exec"}}}}})
		const hourly, choosy = `every = "1h";`, `require = { role = "gone" };`
		for name, settings := range map[string]string{
			"a": hourly + choosy, "paused": hourly + choosy, "about-to-be-placed": hourly, "on-demand": choosy,
			"linked": choosy + `before {; exec { shell = "true" }; };`,
		} {
			r.define(name, settings+hook("up"))
		}
		control("paused", state.Control{Pauses: []state.Pause{{Shard: state.AllShards, Until: clock.Never}}})
		control("linked", state.Control{Orders: []state.Order{{ID: 1, Time: time.Now().Add(2 * time.Hour).UnixMilli()}}})

		equal(t, summary(board.after(time.Hour+50*time.Second)), "")
		messages := board.after(21 * time.Second)
		equal(t, summary(messages), "a missed +0")
		contains(t, messages[0].Text, "Shards: 0-7", "- shard 0: no live agent can run it")
		equal(t, summary(board.after(2*time.Hour)), "linked missed +0")
		r.locked(func() { equal(t, r.stored, 4) }) // two reports, and two deliveries
	})
}
