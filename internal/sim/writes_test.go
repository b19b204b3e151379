package sim

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

func TestWrongWritesAreRefusedAndChangeNothing(t *testing.T) {
	s := newScene(t, defaultLease, "abcdef")
	s.write(s.applyRequest(job.Spec{Name: "up", Shards: 2}, following("down", "up")))
	s.write(&state.Request{AddToken: &state.Token{Name: "ci"}})
	s.pause("up")
	s.recovers()

	var wide []job.Spec
	for i := range 10 {
		wide = append(wide, job.Spec{Name: fmt.Sprint("wide", i), Shards: 100_000})
	}
	stale, crowd := s.applyRequest(job.Spec{Name: "up"}), s.applyRequest(job.Spec{Name: "x"})
	stale.Apply.Expect = map[string]uint64{"up": 7}
	for i := range state.MaxJobs {
		crowd.Apply.Specs = append(crowd.Apply.Specs, crowd.Apply.Specs[0])
		crowd.Apply.Specs[i+1].Name = fmt.Sprint("x", i)
	}

	for _, test := range []struct {
		request *state.Request
		kind    state.RefusalKind
		message string
	}{
		{s.applyRequest(following("up", "down")), state.Invalid, "depends_on forms a cycle: up -> down -> up"},
		{s.applyRequest(job.Spec{Name: "fine"}, following("x", "none")), state.Invalid, `job "x" depends on "none", which does not exist`},
		{s.applyRequest(job.Spec{Name: "x"}, job.Spec{Name: "x"}), state.Invalid, `job "x" is defined twice`},
		{s.applyRequest(wide...), state.Invalid, "would hold 1000003 shards"},
		{crowd, state.Invalid, "would hold 100003 jobs"},
		{stale, state.Conflict, "it is at version 1, not 7"},
		{&state.Request{Apply: &state.ApplyJobs{Prune: true, PrunePrefix: "u"}}, state.Conflict, `job "up" is needed by "down"`},
		{&state.Request{Delete: &state.DeleteJobs{Names: []string{"up"}}}, state.Conflict, `job "up" is needed by "down"`},
		{&state.Request{Delete: &state.DeleteJobs{Names: []string{"down", "none"}}}, state.NotFound, `no job named "none"`},
		{&state.Request{Pause: &state.PauseJob{Job: "up", Shards: []int{2}}}, state.Invalid, "its shards are 0 to 1"},
		{&state.Request{Pause: &state.PauseJob{Job: "up", Shards: []int{1}, Resume: true}}, state.Conflict, "the whole of job"},
		{&state.Request{Trigger: &state.TriggerJob{Job: "none"}}, state.NotFound, `no job named "none"`},
		{&state.Request{Trigger: &state.TriggerJob{Job: "up", Times: make([]int64, 1001)}}, state.Invalid, "1001 fires waiting"},
		{&state.Request{Cancel: &state.CancelRuns{Job: "none"}}, state.NotFound, `no job named "none"`},
		{&state.Request{Drain: &state.DrainAgent{Name: "z"}}, state.NotFound, `no live agent named "z"`},
		{&state.Request{AddToken: &state.Token{Name: "ci"}}, state.Conflict, "already a token"},
		{&state.Request{RevokeToken: new("none")}, state.NotFound, `no token named "none"`},
		{&state.Request{Restore: s.check.state.Clone()}, state.Conflict, "already holds jobs"},
		{&state.Request{}, state.Invalid, "finish upgrading"},
	} {
		before := s.check.state.MapRevision
		if r := s.ask(test.request).Refusal; r == nil || r.Kind != test.kind || !strings.Contains(r.Error(), test.message) {
			t.Errorf("got the refusal %+v, want %q", r, test.message)
		}
		expect(t, "the map's revision", s.check.state.MapRevision, before)
	}
}

func TestAnAgentsOwnFilesNeverBringBackWhatWasSuperseded(t *testing.T) {
	s := newScene(t, defaultLease, "a")
	seed := func() string {
		request := s.applyRequest(job.Spec{Name: "kept"}, job.Spec{Name: "edited"}, job.Spec{Name: "deleted"})
		request.Apply.Seed = true
		return fmt.Sprintf("%v", s.write(request).Effects)
	}
	expect(t, "effects", seed(), "[created created created]")

	prune := s.applyRequest(job.Spec{Name: "kept"}, job.Spec{Name: "edited", Param: "new"})
	prune.Apply.Prune, prune.Apply.Expect = true, map[string]uint64{"edited": 1, "none": 0}
	receipt := s.write(prune)
	expect(t, "effects", fmt.Sprintf("%v %v", receipt.Effects, receipt.Pruned), "[unchanged updated] [deleted]")

	expect(t, "effects", seed(), "[unchanged superseded superseded]")
	expect(t, "version", s.check.state.Job("edited").Latest.Version, 2)
}

func TestAWriteThatIsSentAgainTakesEffectOnce(t *testing.T) {
	s := newScene(t, defaultLease, "abcdef")
	s.apply(job.Spec{Name: "once"}, 0)
	mend := s.cut(func(_, to *machine) bool { return to.name() == "f" })
	s.after(2*second, mend)
	s.trigger("once")
	s.recovers()
	expect(t, "attempts", len(s.attempts("once")), 1)
}

func TestTokensAreAddedUpToALimitAndRevoked(t *testing.T) {
	s := newScene(t, defaultLease, "a")
	for i := range state.MaxTokens {
		s.write(&state.Request{AddToken: &state.Token{Name: fmt.Sprint(i)}})
	}
	expect(t, "refusal", s.ask(&state.Request{AddToken: &state.Token{Name: "more"}}).Refusal.Kind, state.Invalid)
	s.write(&state.Request{RevokeToken: new("0")})
	expect(t, "tokens", len(s.check.state.Tokens), state.MaxTokens-1)
	expect(t, "author", s.check.state.Tokens[0].Author, "alice")
}

func TestARestoredClusterGoesOnWithHigherFences(t *testing.T) {
	old := newScene(t, defaultLease, "abc")
	old.work["stream"] = work{takes: 20 * second, batch: second}
	old.write(old.applyRequest(every("stream", 10), following("next", "stream")))
	old.write(&state.Request{AddToken: &state.Token{Name: "ci"}})
	old.until(15.5)
	interrupted := old.attempts("stream")[0]

	s := newScene(t, defaultLease, "xy")
	s.until(16)
	s.write(&state.Request{Restore: old.recode(old.check.state)})
	s.until(25)
	expect(t, "starts", s.starts("stream"), "10@16* 20@20")
	expect(t, "the dependent", s.starts("next"), "10@16 20@20")
	expect(t, "checkpoint", s.attempts("stream")[0].Checkpoint, checkpoint(0, interrupted.saving))
	expect(t, "a higher fence", s.attempts("stream")[0].Fence > interrupted.Fence, true)
	expect(t, "token", s.check.state.Tokens[0].Name, "ci")
}

func TestAnUnknownStrategyIsReportedAndPlacedAsBalanced(t *testing.T) {
	s := newScene(t, defaultLease, "abc")
	s.apply(job.Spec{Name: "odd", Shards: 3, Strategy: "homemade"}, 0)
	s.until(2)
	expect(t, "unplaced", strings.Contains(s.owners("odd"), "-"), false)
	expect(t, "problems", s.problems("a"), "strategy")
	s.apply(job.Spec{Name: "odd", Shards: 3}, 0)
	expect(t, "problems", s.problems("a"), "")
}
