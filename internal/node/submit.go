package node

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/state"
)

// maxOwed bounds the answers that a voter remembers to send. Whoever is forgotten asks again.
const maxOwed = 4096

// outgoing gets reports, requests and applications into revisions.
type outgoing struct {
	// to is where they were last sent first, so that a new leader gets them at once.
	to          string
	report      *state.Report
	reportRetry retry
	applyRetry  retry
	requests    []*pendingRequest

	// owedAcks and owedReceipts name, by member and by request, the agents that wait to hear from
	// this voter, since they do not follow the log themselves.
	owedAcks, owedReceipts map[uint64]string
}

type pendingRequest struct {
	request *state.Request
	retry   retry
}

type retry struct {
	at    time.Duration
	tries int
}

// Submit sends a user's write to the leader, until Output.Receipts answers it or it is withdrawn.
func (n *Node) Submit(request *state.Request, now clock.Now) {
	n.at(now)
	n.outgoing.requests = append(n.outgoing.requests, &pendingRequest{request: request})
}

// Withdraw stops sending a request, which may take effect all the same.
func (n *Node) Withdraw(id uint64) bool {
	o := &n.outgoing
	count := len(o.requests)
	o.requests = slices.DeleteFunc(o.requests, func(p *pendingRequest) bool { return p.request.ID == id })
	return len(o.requests) < count
}

// route names where the given try goes: to the leader, and every other time through each voter in
// turn, in case only the way to the leader is cut.
func (n *Node) route(try int) string {
	if n.election.leader != nil {
		return n.seat.Name
	}
	_, via := n.reportedLeader(true)
	if via == "" {
		_, via = n.reportedLeader(false)
	}
	voters := n.state.Voters
	switch {
	case via != "" && try%2 == 0:
		return via
	case len(voters) == 0:
		return ""
	case via != "":
		return voters[try/2%len(voters)].Name
	default:
		return voters[try%len(voters)].Name
	}
}

func (n *Node) submit() {
	o := &n.outgoing
	if to := n.route(0); to != o.to {
		o.to, o.reportRetry, o.applyRetry = to, retry{}, retry{}
		for _, pending := range o.requests {
			pending.retry = retry{}
		}
	}
	if report := n.scheduler.Report(); report != nil {
		if report != o.report {
			o.report, o.reportRetry = report, retry{}
		}
		n.try(&o.reportRetry, Submission{Report: report})
	} else {
		o.report = nil
	}
	for _, pending := range o.requests {
		n.try(&pending.retry, Submission{Request: pending.request})
	}
	if application := n.application(); application != nil {
		n.try(&o.applyRetry, Submission{Application: application})
	} else {
		o.applyRetry = retry{}
	}
}

func (n *Node) try(r *retry, submission Submission) {
	if n.now.Mono < r.at {
		return
	}
	n.send(n.route(r.tries), Message{Submission: new(submission)})
	r.tries++
	r.at = n.now.Mono + time.Duration(min(r.tries+1, 5))*tick + time.Duration(submission.weight())*perItem
}

func (s *Submission) weight() int {
	switch {
	case s.Report != nil:
		return s.Report.Weight()
	case s.Request != nil:
		return s.Request.Weight()
	default:
		return 0
	}
}

func (n *Node) takeSubmission(from quorum.Seat, s *Submission) {
	if !n.whole || n.answered(from.Name, s) {
		return
	}
	if !s.Relayed && !n.state.Follows(from) {
		n.owe(from.Name, s)
	}
	switch leader := n.election.leader; {
	case leader == nil:
		if !s.Relayed {
			relayed := *s
			relayed.Relayed = true
			n.send(n.knownLeader(), Message{Submission: &relayed})
		}
	case s.Report != nil:
		leader.Report(s.Report)
	case s.Request != nil:
		leader.Request(s.Request)
	case s.Application != nil:
		leader.Application(s.Application)
	}
}

// answered replies to a submission that is in a revision already.
func (n *Node) answered(from string, s *Submission) bool {
	if s.Report != nil {
		if m := n.state.MemberByID(s.Report.Member); m != nil && m.Reported >= s.Report.Number {
			n.send(m.Name, Message{Ack: &Ack{Member: m.ID, Report: m.Reported}})
			return true
		}
	}
	if s.Request != nil {
		if receipt := n.state.Receipt(s.Request.ID); receipt != nil {
			n.send(from, Message{Receipt: receipt})
			return true
		}
	}
	return false
}

func (n *Node) owe(to string, s *Submission) {
	o := &n.outgoing
	if len(o.owedAcks)+len(o.owedReceipts) > maxOwed {
		clear(o.owedAcks)
		clear(o.owedReceipts)
	}
	if s.Report != nil {
		o.owedAcks[s.Report.Member] = to
	}
	if s.Request != nil {
		o.owedReceipts[s.Request.ID] = to
	}
}

// acknowledge tells whoever waits for a revision that it is decided.
func (n *Node) acknowledge(revision *state.Revision) {
	o := &n.outgoing
	for _, report := range revision.Reports {
		n.scheduler.Acknowledged(report.Member, report.Number, n.now)
		if to, owed := o.owedAcks[report.Member]; owed {
			n.send(to, Message{Ack: &Ack{Member: report.Member, Report: report.Number}})
			delete(o.owedAcks, report.Member)
		}
	}
	if receipt := revision.Receipt; receipt != nil {
		n.takeReceipt(receipt)
	}
}

func (n *Node) takeReceipt(receipt *state.Receipt) {
	if n.Withdraw(receipt.Request) {
		n.out.Receipts = append(n.out.Receipts, receipt)
	}
	if to, owed := n.outgoing.owedReceipts[receipt.Request]; owed {
		n.send(to, Message{Receipt: receipt})
		delete(n.outgoing.owedReceipts, receipt.Request)
	}
}
