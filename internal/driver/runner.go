// Package driver runs single attempts: a command, an HTTP request, a Go handler or a dataflow,
// with its setup, teardown, timeout, secrets, output and checkpoint.
//
// It decides nothing about when to run, or whether to run again. It promises that an attempt of an
// exclusive job is stopped by the end of the lease, and that an attempt is reported only when
// nothing is left of it.
package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/internal/keeper"
	"github.com/shoaljob/shoal/internal/output"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/secret"
	"github.com/shoaljob/shoal/job"
)

// Config is what a Runner needs of its agent.
type Config struct {
	Node string
	// IP is the agent's advertised address. Only ElasticJob's context shows it.
	IP      string
	DataDir string
	// Lock is the data directory's lock. The keeper shares it, so that it is held until all
	// children are dead. Release it by closing the file, never by unlocking it.
	Lock *os.File
	// Drivers lists those that may run here, of "exec" and "http".
	Drivers  []string
	Handlers map[string]job.Handler
	Logger   hclog.Logger
	Output   *output.Store
	Secrets  secret.Reader

	// Done is called once for each Start, on another goroutine. It must not block.
	Done func(handle uint64, result runs.Result)
	// Checkpoint returns once value is durable, or ctx ends. An attempt makes one call at a time.
	Checkpoint func(ctx context.Context, handle uint64, value string) error
}

// Runner runs an agent's attempts. It is safe for concurrent use, and only Close and Logs block.
type Runner struct {
	config       Config
	keeper       *keeper.Keeper
	transports   transports
	pacer        pacer
	running      sync.WaitGroup
	losingOutput atomic.Bool

	mu         sync.Mutex
	attempts   map[uint64]*attempt
	leaseEnd   time.Time
	leaseTimer *time.Timer
	closed     bool
}

// New returns a Runner, once the processes that an earlier agent left in config.DataDir are dead.
func New(config Config) (*Runner, error) {
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	k, err := keeper.Open(config.DataDir, config.Lock)
	if err != nil {
		return nil, err
	}
	r := &Runner{config: config, keeper: k, pacer: pacer{coresBusy: coresBusy}, attempts: map[uint64]*attempt{}}
	r.leaseTimer = time.AfterFunc(0, func() { r.Lease(time.Time{}) })
	return r, nil
}

// Start begins an attempt.
func (r *Runner) Start(task runs.Task) {
	a := newAttempt(r, &task)
	r.mu.Lock()
	r.attempts[task.Handle] = a
	if r.closed {
		a.stop(job.ErrShutdown)
	} else {
		a.awaited = true
		r.running.Add(1)
	}
	r.mu.Unlock()
	r.pacer.start(a.live)
}

// Stop ends an attempt early, with job.ErrCancelled, job.ErrLeaseLost or job.ErrShutdown.
func (r *Runner) Stop(handle uint64, cause error) {
	if a := r.find(handle); a != nil {
		a.stopOnce(cause)
	}
}

// Yield asks a streaming attempt to stop between batches. Others ignore it.
func (r *Runner) Yield(handle uint64) {
	if a := r.find(handle); a != nil {
		a.yield.Store(true)
	}
}

// Lease lets attempts of exclusive jobs run until the given time, which has a monotonic reading.
func (r *Runner) Lease(until time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A renewal that comes after the end, as when the agent thaws, saves nothing.
	if !r.leaseEnd.IsZero() && time.Until(r.leaseEnd) <= 0 {
		for _, a := range r.attempts {
			if a.exclusive() {
				a.stop(job.ErrLeaseLost)
			}
		}
		r.leaseEnd = time.Time{}
	}
	if until.After(r.leaseEnd) {
		r.leaseEnd = until
		r.keeper.Lease(until)
		r.leaseTimer.Reset(time.Until(until))
	}
}

// Logs writes an attempt's output to w. With follow, it goes on until the attempt ends.
func (r *Runner) Logs(ctx context.Context, w io.Writer, key output.Key, follow bool) error {
	return r.config.Output.Copy(ctx, w, key, func() bool { return follow && r.isRunning(key) })
}

// Close stops all attempts with job.ErrShutdown and waits for them, though not for ever:
// a handler may ignore its context.
func (r *Runner) Close() error {
	r.mu.Lock()
	r.closed = true
	for _, a := range r.attempts {
		a.stopOnce(job.ErrShutdown)
	}
	r.mu.Unlock()

	idle := make(chan struct{})
	go func() {
		r.running.Wait()
		close(idle)
	}()
	var err error
	select {
	case <-idle:
		r.leaseTimer.Stop()
	case <-time.After(closePatience):
		err = fmt.Errorf("some runs were still going %s after they were stopped", closePatience)
	}
	r.transports.close()
	return errors.Join(err, r.keeper.Close())
}

func (r *Runner) find(handle uint64) *attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.attempts[handle]
}

func (r *Runner) leased() bool {
	r.mu.Lock()
	end := r.leaseEnd
	r.mu.Unlock()
	return time.Until(end) > 0
}

func (r *Runner) isRunning(key output.Key) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range r.attempts {
		if a.task.Attempt == key.Attempt && strings.HasPrefix(key.RunID, a.task.Spec.Name) && a.ID() == key.RunID {
			return true
		}
	}
	return false
}

// noteStored logs when output starts and stops being lost, since a full disk fails every run alike.
func (r *Runner) noteStored(err error) {
	switch losing := err != nil; {
	case r.losingOutput.Swap(losing) == losing:
	case losing:
		r.config.Logger.Warn("cannot store the output of runs", "error", err)
	default:
		r.config.Logger.Info("the output of runs is stored again")
	}
}

func (r *Runner) report(a *attempt, result runs.Result) {
	r.mu.Lock()
	delete(r.attempts, a.task.Handle)
	r.mu.Unlock()
	r.config.Done(a.task.Handle, result)
	if a.awaited {
		r.running.Done()
	}
}
