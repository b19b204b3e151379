package httpapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

// follower is an agent that has only the map, and reaches the bench as its voter.
type follower struct {
	altered
	voter *httptest.Server
}

func (f follower) CallPeer(_ string, req *http.Request) (*http.Response, error) {
	req.URL.Scheme, req.URL.Host = "http", f.voter.Listener.Addr().String()
	return f.voter.Client().Transport.RoundTrip(req)
}

// addFollower starts a follower, at which the bench's clients are aimed from then on.
func (b *bench) addFollower() (voter *httptest.Server) {
	voter = httptest.NewServer(b.server.PeerHandler())
	b.Cleanup(voter.Close)
	agent := follower{altered{b, func(v *View) { v.Follows = false }}, voter}
	b.addr = b.serve(New(Config{Name: "f", Agent: agent, Keys: b.server.Keys, Log: b.server.Log}))
	return voter
}

func TestAnAgentThatIsNoVoterPassesRequestsOn(t *testing.T) {
	b := newBench(t)
	secret, voter := b.token("t", api.Admin, "mine"), b.addFollower()
	b.define("other")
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

func TestOutputThatAFollowerCutsShortIsAnError(t *testing.T) {
	b := newBench(t)
	b.define("j\nshards = 2")
	must(b.Submit(t.Context(), &state.Request{Trigger: &state.TriggerJob{Job: "j", Times: []int64{1000}}}))
	b.finish("j", 0, runs.Fire{Time: 1000, Order: 1}, runs.Succeeded)
	secret := b.token("t", api.Viewer, "")
	b.addFollower()
	for _, err := range b.client(secret).Logs(t.Context(), "j", api.LogQuery{Fire: "1000.1", Follow: true}) {
		if err != nil {
			return
		}
		_, _ = b.admin.RevokeToken(t.Context(), "t") // only the first time succeeds
	}
	t.Error("the output ended as if it were whole")
}

func TestAVoterAcknowledgesAWriteOnceItShowsIt(t *testing.T) {
	b := newBench(t)
	b.define("j")
	// The leader's receipt overtakes the revision, which this voter applies a few looks later.
	before, looks := b.state.Clone(), 3
	b.server.Agent = altered{b, func(v *View) {
		if v.Revision > before.Revision && looks > 0 {
			v.State, looks = before, looks-1
		}
	}}
	fire := must(b.admin.Trigger(t.Context(), "j", api.TriggerRequest{}))
	if _, err := b.admin.Fire(t.Context(), "j", fire.ID, 0); err != nil {
		t.Error(err)
	}
}

func TestNoKeyIsChangedWhileAVoterIsAway(t *testing.T) {
	for what, gossip := range map[string][]api.Member{"stopped": {{Name: "b", Status: statusLeft}}, "unknown to gossip": nil} {
		b := newBench(t)
		b.others = slices.Concat(gossip, []api.Member{{Name: "gone-for-good", Status: statusLeft}})
		b.state.Voters = append(b.state.Voters, b.state.Voters[0])
		b.state.Voters[1].Name = "b"
		got := b.send(loopback, "POST", "/v1/keys/use", fmt.Sprintf(`{"fingerprint": %q}`, b.key.Fingerprint()), "Authorization", "Bearer "+b.key.Encode())
		if got.Code != http.StatusConflict || !strings.Contains(got.Body.String(), `"b did not answer`) {
			t.Errorf("with a voter that is %s: %d %s", what, got.Code, got.Body)
		}
	}
}
