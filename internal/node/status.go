package node

import (
	"fmt"
	"strings"
	"time"

	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/scheduler"
	"github.com/shoaljob/shoal/internal/state"
)

// Status is how the agent stands.
type Status struct {
	Leader string
	// Member is the agent's incarnation, or 0 while it is not admitted.
	Member uint64
	// Quorum says that a quorum of voters answers the agent.
	Quorum, Voter, Candidate bool
	// LeaseMargin is how long its lease has left to run.
	LeaseMargin time.Duration
	// Running counts the agent's runs, and Waiting those that are due but have no slot.
	Running, Waiting int
	// Departed says that a stopping agent has handed everything over.
	Departed bool
	// DiskDelay is how long its oldest write has been waiting.
	DiskDelay time.Duration
	// ClockSkew is how far its clock is ahead of the voter's that differs most.
	ClockSkew time.Duration
}

// Status says how the agent stood at its last input.
func (n *Node) Status() Status {
	skew, _ := n.leasing.clock.Skew(n.state.Voters)
	return Status{
		Leader: n.Leader(), Member: n.membership.id,
		Quorum: n.reachesQuorum(), Voter: n.state.Voters.Has(n.seat), Candidate: n.Candidate(),
		LeaseMargin: max(n.leasing.lease.Until()-n.now.Mono, 0), Running: n.scheduler.Running(),
		Waiting: n.scheduler.Waiting(), Departed: n.departed(),
		DiskDelay: n.diskDelay(), ClockSkew: time.Duration(skew) * time.Millisecond,
	}
}

// Activity lists what this agent's shards of the named job are doing.
func (n *Node) Activity(job string) []scheduler.Activity {
	if j := n.state.Job(job); j != nil {
		return n.scheduler.Activity(j)
	}
	return nil
}

// Overlong is [scheduler.Scheduler.Overlong].
func (n *Node) Overlong(since, now int64) []runs.Record { return n.scheduler.Overlong(since, now) }

// Heard returns the named agent's last renewal, which only voters get; or nil.
func (n *Node) Heard(name string) *Renew {
	if p := n.leasing.peers[name]; p != nil && n.now.Mono-p.renewedAt < n.state.Lease {
		return p.renew
	}
	return nil
}

// Problem is a reason why runs do not start, or soon may not.
type Problem struct {
	// Code is for programs, Cause says what is wrong, and Remedy what to do.
	Code, Cause, Remedy string
	// Blocking says that exclusive runs do not start on this agent.
	Blocking bool
}

// Problems lists what is wrong, as seen from this agent.
func (n *Node) Problems() []Problem {
	var problems []Problem
	for _, check := range []func() *Problem{n.quorumProblem, n.clockProblem, n.diskProblem, n.memberProblem, n.votersProblem, n.strategyProblem} {
		if problem := check(); problem != nil {
			problems = append(problems, *problem)
		}
	}
	return problems
}

func (n *Node) answers(seat quorum.Seat) bool { return seat == n.seat || n.replyFrom(seat) != nil }

// quorumAnswers goes by the last few renewals, where reachesQuorum waits for a whole lease.
func (n *Node) quorumAnswers() bool { return n.state.Voters.Quorum(n.answers) }

func (n *Node) silentVoters() (names []string) {
	for _, seat := range n.state.Voters {
		if !n.answers(seat) {
			names = append(names, seat.Name+n.successorNote(seat))
		}
	}
	return names
}

// successorNote explains how a voter can be silent while an agent of its name is alive.
func (n *Node) successorNote(seat quorum.Seat) string {
	if seat.Name == n.seat.Name || n.Heard(seat.Name) != nil && n.leasing.peers[seat.Name].seat != seat {
		return " (back without its data)"
	}
	return ""
}

func (n *Node) quorumProblem() *Problem {
	switch {
	case n.state.Revision == 0:
		return &Problem{
			Code: "no-cluster", Blocking: true, Cause: "this agent has not joined a cluster yet",
			Remedy: "check that the agents it joins are up and reachable on the gossip port and the next; with -bootstrap-expect, start them all",
		}
	case !n.reachesQuorum():
		return &Problem{
			Code: "no-quorum", Blocking: true,
			Cause: fmt.Sprintf("no quorum: of the voters %s, there is no answer from %s",
				strings.Join(n.state.Voters.Names(), ", "), strings.Join(n.silentVoters(), ", ")),
			Remedy: "start them with their data directories, or mend the network; if they are gone for good, " +
				"make sure that they are stopped and run `shoal force-leave -lost-quorum` on one surviving voter",
		}
	case !n.quorumAnswers():
		return &Problem{
			Code: "quorum-silent", Blocking: true,
			Cause: fmt.Sprintf("there is no quorum without %s, silent just now; exclusive runs end as their leases do",
				strings.Join(n.silentVoters(), ", ")),
			Remedy: "if this lasts, start them with their data directories, or mend the network",
		}
	case n.Leader() == "":
		return &Problem{
			Code: "no-leader", Blocking: true, Cause: "no voter leads, so nothing can be stored",
			Remedy: "this should pass within seconds; if not, run `shoal status` on each voter to check its disk and clock",
		}
	default:
		return nil
	}
}

func (n *Node) clockProblem() *Problem {
	if n.leasing.clock.Jumped(n.now) {
		return &Problem{
			Code: "clock-jumped", Blocking: true, Cause: "this agent's wall clock has just jumped, so it starts nothing",
			Remedy: "set the clock right; if it is right now, wait, or restart the agent",
		}
	}
	if skew, from := n.leasing.clock.Skew(n.state.Voters); !n.clockTrusted() && n.reachesQuorum() {
		return &Problem{
			Code: "clock-skew", Blocking: true,
			Cause: fmt.Sprintf("this agent's wall clock is %v off from %s's, beyond max_clock_skew (%v), so it starts nothing",
				(time.Duration(skew) * time.Millisecond).Abs(), from, n.config.MaxClockSkew),
			Remedy: "synchronise the clocks, as with NTP",
		}
	}
	return nil
}

func (n *Node) diskProblem() *Problem {
	if !n.diskStalled() {
		return nil
	}
	return &Problem{
		Code:   "disk",
		Cause:  fmt.Sprintf("this agent has stored nothing for %v, so it does not vote", n.diskDelay().Round(time.Second)),
		Remedy: "free space in its data directory, or mend the disk; it resumes by itself",
	}
}

func (n *Node) memberProblem() *Problem {
	switch listed := n.state.Member(n.seat.Name); {
	case n.membership.stopping:
		return &Problem{
			Code: "stopping", Blocking: true,
			Cause:  fmt.Sprintf("this agent is stopping, with %d runs to finish", n.scheduler.Running()),
			Remedy: "wait, or signal it again to fail them over",
		}
	case n.leased() || n.quorumProblem() != nil: // without a leader nobody is admitted
		return nil
	case listed != nil && n.membership.id == 0:
		return &Problem{
			Code: "not-admitted", Blocking: true, Cause: fmt.Sprintf("an earlier agent named %q may still hold a lease", listed.Name),
			Remedy: fmt.Sprintf("wait %v; if this lasts, another agent is running under the same name", n.state.Lease),
		}
	default:
		return &Problem{Code: "no-lease", Blocking: true, Cause: "this agent holds no lease yet", Remedy: "this should pass within seconds"}
	}
}

// votersProblem warns of what would cost the cluster its quorum.
func (n *Node) votersProblem() *Problem {
	voters := n.state.Voters
	var faulty []string
	for _, m := range n.state.Members {
		if m.Hold == state.BadClock || m.Hold == state.BadDisk {
			faulty = append(faulty, fmt.Sprintf("%s has a %s", m.Name, m.Hold))
		}
	}
	switch silent := n.silentVoters(); {
	case !n.reachesQuorum() || !n.quorumAnswers():
		return nil
	case len(faulty) > 0:
		return &Problem{Code: "faulty-agents", Cause: strings.Join(faulty, "; "), Remedy: "run `shoal status` on each for the details"}
	case len(silent) > 0:
		return &Problem{
			Code: "voters-down", Cause: "no answer from the voters " + strings.Join(silent, ", "),
			Remedy: "start them again, or add an agent to take each seat, or give the seats up with `shoal force-leave NAME`",
		}
	case len(voters) == 2:
		return &Problem{
			Code: "two-voters", Cause: fmt.Sprintf("two voters survive the loss of %s, but not of %s", voters[1].Name, voters[0].Name),
			Remedy: "add a third agent, or one with -witness",
		}
	default:
		return nil
	}
}

func (n *Node) strategyProblem() *Problem {
	if n.election.leader == nil {
		return nil
	}
	var first string
	for name := range n.election.leader.StrategyErrors {
		if first == "" || name < first {
			first = name
		}
	}
	if first == "" {
		return nil
	}
	return &Problem{
		Code:   "strategy",
		Cause:  fmt.Sprintf("job %q is placed as balanced: %v", first, n.election.leader.StrategyErrors[first]),
		Remedy: "register a working strategy of that name in every agent, since any voter may lead",
	}
}
