package sim

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/job"
)

const (
	second       = time.Second
	defaultLease = 5 * second
)

// scene is a scripted simulation. The checker watches it as it does a storm.
type scene struct {
	*cluster
	t testing.TB
}

// newScene starts an agent for each letter, and returns one second after genesis. The first five vote.
func newScene(t testing.TB, lease time.Duration, names string) scene {
	s := scene{newCluster(1, lease), t}
	s.trace, s.fail = traceOutput(), func(reason string) { t.Fatal(reason) }
	for i, name := range names {
		if i == state.MaxVoters {
			s.until(0.5)
		}
		s.add(string(name)).start()
	}
	s.until(1)
	return s
}

func (s scene) agent(name string) *machine { return s.named[name][0] }

func (s scene) each(names string, do func(*machine)) {
	for _, name := range names {
		do(s.agent(string(name)))
	}
}

// until runs to a time, given in seconds since genesis.
func (s scene) until(seconds float64) { s.run(time.Duration(seconds*1000)*ms - s.now) }

// within runs until something holds, which it must by the limit.
func (s scene) within(limit time.Duration, what string, holds func() bool) {
	s.t.Helper()
	start := s.now
	for !holds() {
		if s.run(10 * ms); s.now > start+limit {
			s.t.Fatalf("at %v: not within %v: %s", s.now, limit, what)
		}
	}
}

func (s scene) recovers() { s.settle(time.Minute) }

// ask makes a write through the last agent that is up, and returns the answer.
func (s scene) ask(request *state.Request) *state.Receipt {
	s.t.Helper()
	up := s.up()
	up[len(up)-1].process.submit(request)
	s.within(10*second, "an answer", func() bool { return s.check.answers[request.ID] != nil })
	return s.check.answers[request.ID]
}

func (s scene) write(request *state.Request) *state.Receipt {
	s.t.Helper()
	receipt := s.ask(request)
	if receipt.Refusal != nil {
		s.t.Fatalf("%s was refused: %v", receipt.Action, receipt.Refusal)
	}
	return receipt
}

// apply defines a job whose runs take the given time.
func (s scene) apply(spec job.Spec, takes time.Duration) {
	s.t.Helper()
	s.work[spec.Name] = work{takes: takes}
	s.write(s.applyRequest(spec))
}

func (s scene) trigger(name string, shards ...int) {
	s.t.Helper()
	s.write(&state.Request{Trigger: &state.TriggerJob{Job: name, Shards: shards}})
}

func (s scene) pause(name string, shards ...int) {
	s.t.Helper()
	s.write(&state.Request{Pause: &state.PauseJob{Job: name, Shards: shards}})
}

func (s scene) resume(name string, shards ...int) {
	s.t.Helper()
	s.write(&state.Request{Pause: &state.PauseJob{Job: name, Shards: shards, Resume: true}})
}

func every(name string, seconds int) job.Spec {
	return job.Spec{Name: name, Every: time.Duration(seconds) * second}
}

func sharded(spec job.Spec, shards int) job.Spec {
	spec.Shards = shards
	return spec
}

func pinned(spec job.Spec, agent string) job.Spec {
	spec.Require = map[string]string{"node": agent}
	return spec
}

// owners names the owner of each shard, or gives "-".
func (s scene) owners(name string) (owners string) {
	for _, shard := range s.check.state.Job(name).Shards {
		if m := s.check.state.MemberByID(shard.Owner); m != nil {
			owners += m.Name
		} else {
			owners += "-"
		}
	}
	return owners
}

func (s scene) voters() string { return strings.Join(s.check.state.Voters.Names(), "") }

func (s scene) attempts(name string) []*attempt { return s.check.ledger(name).attempts }

func sinceGenesis(wall int64) int64 { return (wall - genesis) / 1000 }

// starts lists the attempts of a job as FIRE@START, in whole seconds, with * for a recovered one.
func (s scene) starts(name string) string {
	var list []string
	for _, a := range s.attempts(name) {
		list = append(list, fmt.Sprintf("%d@%d%s", sinceGenesis(a.Fire.Time), a.started/second, mark(a.Recovered)))
	}
	return strings.Join(list, " ")
}

// history lists a shard's records as FIRE:OUTCOME or FIRE..FIRE:OUTCOME(COUNT).
func (s scene) history(name string, shard int) string {
	var list []string
	for _, r := range s.check.ledger(name).records {
		outcome := r.Outcome.String()
		if r.Missed {
			outcome = "missed"
		}
		switch {
		case r.Step != runs.Main || r.Shard != shard:
		case r.Through > r.Fire.Time:
			list = append(list, fmt.Sprintf("%d..%d:%s(%d)", sinceGenesis(r.Fire.Time), sinceGenesis(r.Through), outcome, r.Count))
		default:
			list = append(list, fmt.Sprintf("%d:%s%s", sinceGenesis(r.Fire.Time), outcome, mark(r.Recovered)))
		}
	}
	return strings.Join(list, " ")
}

func mark(recovered bool) string {
	if recovered {
		return "*"
	}
	return ""
}

func (s scene) lastRecord(name string) runs.Record {
	records := s.check.ledger(name).records
	return records[len(records)-1]
}

func (s scene) problems(agent string) string {
	var codes []string
	for _, problem := range s.agent(agent).process.node.Problems() {
		if problem.Cause == "" || problem.Remedy == "" {
			s.t.Errorf("the problem %+v lacks a cause or a remedy", problem)
		}
		codes = append(codes, problem.Code)
	}
	return strings.Join(codes, " ")
}

// onTime reports whether each attempt was a first one, and started within the given time of its fire.
func (s scene) onTime(name string, slack time.Duration) bool {
	return len(s.attempts(name)) > 0 && !slices.ContainsFunc(s.attempts(name), func(a *attempt) bool {
		return a.Attempt > 1 || a.started-time.Duration(a.Fire.Time-genesis)*ms > slack
	})
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}
