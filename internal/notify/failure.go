package notify

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/internal/state"
)

const (
	// A message is tried again for ever, at first soon and then this often.
	minBackoff, maxBackoff = time.Second, time.Minute
	maxRetryAfter          = 10 * time.Minute
	maxCause               = 300
)

// Types lists the types of notify block.
var Types = append(slices.Sorted(maps.Keys(services)), "email")

// Count counts tries to send a message.
type Count struct{ Delivered, Failed uint64 }

// Failure is a notify block whose latest try failed.
type Failure struct {
	Job, Type string
	// Cause holds no secret.
	Cause string
	Tries int

	retryAt time.Time
	// final says that the message will not be tried again.
	final bool
	// id and reached are those of the message.
	id      string
	reached []string
}

func (f *Failure) tries() int {
	if f == nil {
		return 0
	}
	return f.Tries
}

// Status is how sending goes. All but Counts is empty on an agent that does not lead.
type Status struct {
	// Counts is by type of block.
	Counts map[string]Count
	// Waiting counts the notices that have not been told, for whatever reason.
	Waiting int
	// Failures is sorted by job.
	Failures []Failure
}

// Status says how sending goes.
func (n *Notifier) Status() Status {
	n.mu.Lock()
	status := Status{Counts: maps.Clone(n.counts), Waiting: n.waiting}
	for _, failure := range n.failures {
		status.Failures = append(status.Failures, *failure)
	}
	n.mu.Unlock()
	slices.SortFunc(status.Failures, func(a, b Failure) int { return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Type, b.Type)) })
	return status
}

// recall tells a message whom its earlier tries have reached.
func (n *Notifier) recall(e errand, m *message) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if failure := n.failures[e]; failure != nil && failure.id == m.ID && !failure.final {
		m.reached = failure.reached
	}
}

// note takes the result of a try.
func (n *Notifier) note(e errand, m *message, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	kind := e.block().Type
	count := n.counts[kind]
	defer func() { n.counts[kind] = count }()
	if err == nil {
		count.Delivered++
		delete(n.failures, e)
		n.Log.Info("sent a notification", "job", m.Job, "event", m.Event, "type", kind)
		return
	}
	count.Failed++
	failure := &Failure{
		Job: m.Job, Type: kind, Tries: n.failures[e].tries() + 1, final: errors.Is(err, errSomeRecipients),
		id: m.ID, reached: m.reached,
		Cause: head(strings.Join(strings.Fields(printable(err.Error())), " "), maxCause),
	}
	if !failure.final {
		failure.retryAt = time.Now().Add(min(minBackoff<<min(failure.Tries-1, 16), maxBackoff))
	}
	if n.failures[e] = failure; failure.Tries == 1 {
		n.Log.Warn("cannot send a notification", "job", m.Job, "event", m.Event, "type", kind, "error", failure.Cause)
	}
}

// forgetMended drops the failures of jobs that were edited, and of messages that no longer wait.
func (n *Notifier) forgetMended(st *state.State) {
	maps.DeleteFunc(n.failures, func(e errand, failure *Failure) bool {
		j := e.job(st)
		return j == nil || (!failure.final && j.Alerts.Outboxes[e.index].Waiting() == 0)
	})
}
