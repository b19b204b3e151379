// Package notify delivers the notices that wait in the replicated state: by webhook, Slack,
// DingTalk, WeCom and e-mail. Package alert decides what they are.
//
// Only the leader sends. It stores each delivery afterwards, so a message is never lost, and is
// sent twice only if the leader changes in between.
package notify

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/internal/alert"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/secret"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/wait"
	"github.com/shoaljob/shoal/job"
)

const (
	pollEvery   = 250 * time.Millisecond
	sendTimeout = 20 * time.Second
	// maxLanes bounds the destinations that are served at once.
	maxLanes = 64
)

// Cluster is what a Notifier needs of its agent.
type Cluster interface {
	// Lead shows the state, which stands still meanwhile, if this agent leads.
	Lead(read func(*state.State))
	// Overlong lists this agent's runs that have become overlong between two times.
	Overlong(since, now int64) []runs.Record
	// Store returns once the news is durable, or ctx ends.
	Store(ctx context.Context, news *state.AlertNews) error
}

// Config sets up a Notifier.
type Config struct {
	Cluster Cluster
	Secrets secret.Reader
	SMTP    SMTP
	Log     hclog.Logger
}

// Notifier is one agent's part in sending notices. It is safe for concurrent use.
type Notifier struct {
	Config
	client *http.Client
	tasks  sync.WaitGroup

	// mu is taken inside Cluster.Lead, never around it.
	mu sync.Mutex
	// lanes holds the destinations that are being served. Each gets one message at a time.
	lanes    map[string]bool
	failures map[errand]*Failure
	counts   map[string]Count
	waiting  int
}

// errand is one notify block of one definition, so an edit of the job starts afresh.
type errand struct {
	def   *state.Definition
	index int
}

func (e errand) block() *job.Notify { return &e.def.Spec.Notify[e.index] }

// job returns the errand's job, or nil if that has since been edited or deleted.
func (e errand) job(st *state.State) *state.Job {
	if j := st.Job(e.def.Spec.Name); j != nil && j.Latest == e.def && j.Alerts != nil {
		return j
	}
	return nil
}

// New returns a Notifier, which does nothing until Run.
func New(config Config) *Notifier {
	return &Notifier{Config: config, client: newClient(), lanes: map[string]bool{}, failures: map[errand]*Failure{}, counts: map[string]Count{}}
}

// Run reports the runs that leave no record in time and, while the agent leads, sends what is due.
// It returns when ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	defer n.client.CloseIdleConnections()
	defer n.tasks.Wait()
	n.tasks.Go(func() { n.reportOverlong(ctx) })
	n.tasks.Go(func() { n.reportStranded(ctx) })
	for wait.For(ctx, pollEvery) {
		n.dispatch(ctx, n.due(time.Now()))
	}
}

// due lists the blocks that have something to tell, and are not waiting to try again.
func (n *Notifier) due(now time.Time) (errands []errand) {
	leads := false
	n.Cluster.Lead(func(st *state.State) {
		n.mu.Lock()
		defer n.mu.Unlock()
		leads, n.waiting = true, 0
		n.forgetMended(st)
		for j := range st.Alerting() {
			n.waiting += j.Alerts.Waiting()
			for index := range j.Alerts.Outboxes {
				e := errand{j.Latest, index}
				if failure := n.failures[e]; failure != nil && now.Before(failure.retryAt) {
					continue
				}
				if _, found := j.Alerts.Outboxes[index].Due(&e.def.Spec.Spec, index, now.UnixMilli(), j.FireEnded); found {
					errands = append(errands, e)
				}
			}
		}
	})
	if !leads {
		n.mu.Lock()
		defer n.mu.Unlock()
		clear(n.failures)
		n.waiting = 0
	}
	return errands
}

// dispatch starts a lane for each destination that has none. Errands that have failed least go
// first, so that one which is always refused holds up no other.
func (n *Notifier) dispatch(ctx context.Context, errands []errand) {
	n.mu.Lock()
	defer n.mu.Unlock()
	slices.SortFunc(errands, func(a, b errand) int {
		return cmp.Or(n.failures[a].tries()-n.failures[b].tries(), cmp.Compare(a.def.Spec.Name, b.def.Spec.Name))
	})
	queues := map[string][]errand{}
	for _, e := range errands {
		destination := alert.Destination(e.block())
		if queue := queues[destination]; queue != nil || (!n.lanes[destination] && len(n.lanes) < maxLanes) {
			n.lanes[destination], queues[destination] = true, append(queue, e)
		}
	}
	for destination, queue := range queues {
		n.tasks.Go(func() { n.serve(ctx, destination, queue) })
	}
}

// serve works through the errands of one destination, until one fails.
func (n *Notifier) serve(ctx context.Context, destination string, queue []errand) {
	for _, e := range queue {
		err := n.deliver(ctx, e)
		rest := services[e.block().Type].pace
		if refusal, ok := errors.AsType[*postError](err); ok {
			rest = max(rest, min(refusal.retryAfter, maxRetryAfter))
		}
		if !wait.For(ctx, rest) || err != nil {
			break
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.lanes, destination)
}

func (n *Notifier) deliver(ctx context.Context, e errand) error {
	m, delivery := n.compose(e)
	if m == nil {
		return nil
	}
	n.recall(e, m)
	err := n.send(ctx, e.block(), m)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	n.note(e, m, err)
	if err != nil && !errors.Is(err, errSomeRecipients) {
		return err
	}
	delivery.Time = time.Now().UnixMilli()
	return n.Cluster.Store(ctx, &state.AlertNews{Delivered: &state.Delivered{Job: m.Job, Defined: e.def.Time, Delivery: delivery}})
}

// compose makes the errand's message from the state as it is now, if there still is one.
func (n *Notifier) compose(e errand) (m *message, delivery alert.Delivery) {
	n.Cluster.Lead(func(st *state.State) {
		j := e.job(st)
		if j == nil {
			return
		}
		outbox := &j.Alerts.Outboxes[e.index]
		if kind, found := outbox.Due(&e.def.Spec.Spec, e.index, time.Now().UnixMilli(), j.FireEnded); found {
			topic := &outbox.Topics[kind]
			m = newMessage(j.Name, e.block(), kind, topic, j.FireEnded(topic.Waiting.Fire))
			delivery = alert.Delivery{Block: e.index, Kind: kind, Raised: topic.Raised}
		}
	})
	return m, delivery
}

func (n *Notifier) send(ctx context.Context, block *job.Notify, m *message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if block.Type == "email" {
		return n.mail(ctx, block.To, m)
	}
	return n.post(ctx, block, m)
}
