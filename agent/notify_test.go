package agent_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

// A receiver notes the webhooks that it takes.
type receiver struct {
	*httptest.Server
	journal
	down atomic.Bool
}

func newReceiver(t *testing.T) *receiver {
	r := new(receiver)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var m struct {
			Job, Event string
			Shards     []int
			Runs       []struct{ Outcome, Output string }
		}
		if r.down.Load() || json.NewDecoder(req.Body).Decode(&m) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		r.note("%s %s %v %v", m.Job, m.Event, m.Shards, m.Runs[:min(1, len(m.Runs))])
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) block(settings ...string) string {
	return fmt.Sprintf("notify \"webhook\" {\nurl = %q\nthrottle = \"1ms\"\n%s\n}", r.URL, strings.Join(settings, "\n"))
}

// await waits for as many messages as are wanted, in any order.
func (r *receiver) await(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	rig.Eventually(t, func() error {
		if got = append(got, r.take()...); len(got) < len(want) {
			return fmt.Errorf("only %q have come", got)
		}
		return nil
	})
	wantLines(t, slices.Sorted(slices.Values(got)), want...)
}

func awaitNotifyProblem(a *rig.Agent, on string) {
	a.Await((*api.Client).Status, func(status *api.Status) error {
		i := slices.IndexFunc(status.Problems, func(p api.Problem) bool { return p.Code == "notify-failing" })
		if (i < 0) != (on == "") || (i >= 0 && status.Problems[i].Node != on) {
			return fmt.Errorf("the problems are %+v", status.Problems)
		}
		return nil
	})
}

func TestNotificationsOutliveTheLeader(t *testing.T) {
	t.Parallel()
	hook, cluster := newReceiver(t), rig.New(t, "-lease", "2s")
	agents := cluster.Start("a", "b", "c")
	a, b, c := agents[0], agents[1], agents[2]
	script := fmt.Sprintf(`[ -e %s/mended ] || [ $SHOAL_SHARD = 1 ] || { printf locked; exit 3; }`, cluster.Dir)
	a.Apply(rig.ShellJob("settle", script, "shards = 4", hook.block()))

	hook.down.Store(true)
	c.Try("jobs", "trigger", "-wait", "settle")
	awaitNotifyProblem(c, "a")
	outsider := strings.TrimSpace(a.Shoal("tokens", "create", "-role", "viewer", "-prefix", "other", "outsider"))
	if status := c.Shoal("status", "-token", outsider); strings.Contains(status, "settle") {
		t.Errorf("a token learns of a job outside its prefix:\n%s", status)
	}
	a.Kill()
	awaitNotifyProblem(c, "b")
	awaitSum(t, "shoal_notifications_failing", 1, b, c)

	hook.down.Store(false)
	hook.await(t, "settle failure [0 2 3] [{failed locked}]")
	awaitNotifyProblem(c, "")
	awaitSum(t, "shoal_notifications_waiting", 0, b, c)

	a.Start() // it leads again, from a log in which the message was still waiting
	cluster.Settle()
	cluster.Write("mended", "")
	c.Shoal("jobs", "trigger", "-wait", "-failed", "settle")
	hook.await(t, "settle recovery [] []")
	if audit := must(b.Client().Audit(t.Context(), "", 100)); len(audit.Entries) != 4 {
		t.Errorf("the audit should hold the apply, the token and two triggers: %+v", audit.Entries)
	}
}

func TestEveryEventIsRaised(t *testing.T) {
	t.Parallel()
	hook, cluster := newReceiver(t), rig.New(t, "-lease", "2s")
	a := cluster.Start("a")[0]
	a.Apply(rig.ShellJob("slow", "sleep 600", "shards = 2", hook.block(`overlong = "200ms"`)) +
		rig.ShellJob("stuck", "sleep 600", `timeout = "100ms"`, hook.block()) +
		rig.ShellJob("fragile", "sleep 600", `on_crash = "skip"`, hook.block(`overlong = "1ms"`)))
	for _, name := range []string{"slow", "stuck", "fragile"} {
		a.Shoal("jobs", "trigger", name)
	}
	hook.await(t, "fragile overlong [0] [{ }]", "slow overlong [0 1] [{ }]", "stuck timeout [0] [{failed }]")
	awaitSum(t, "shoal_notifications_waiting", 0, a)

	a.Kill()
	a.Start()
	hook.await(t, "fragile failure [0] [{lost }]")

	a.Apply(rig.ShellJob("behind", "sleep 2.1", `every = "1s"`, strings.Replace(hook.block(), "1ms", "1h", 1)))
	hook.await(t, "behind missed [0] [{skipped }]")
}
