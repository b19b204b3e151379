package driver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shoaljob/shoal/internal/output"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

const (
	// shutdownGrace is what an action, and then its teardown, get when the agent has to exit.
	shutdownGrace = 2 * time.Second
	// teardownGrace is what a teardown gets after a cancellation.
	teardownGrace = 30 * time.Second
	// saveGrace is what the saving of a checkpoint gets once its attempt is stopping.
	saveGrace     = 3 * time.Second
	closePatience = 3*shutdownGrace + 2*saveGrace

	maxReasonBytes = 512
	noExitCode     = -1
)

var errGoexit = errors.New("the handler called runtime.Goexit")

// An attempt is one start of a run. It is also the job.Runtime of that run.
type attempt struct {
	runner  *Runner
	task    runs.Task
	run     job.Run
	awaited bool // by Close

	// These belong to the attempt's own goroutine.
	err      error
	exitCode int

	yield               atomic.Bool
	processed, rejected atomic.Int64
	saving              sync.Mutex

	mu     sync.Mutex
	ctx    context.Context // of the action, and then of the teardown
	cancel context.CancelCauseFunc
	// cause is the weightiest reason for which the attempt was stopped.
	cause error
	// fenced is set once the attempt may start and save nothing more.
	fenced     error
	abortSave  context.CancelCauseFunc
	processes  []*process
	checkpoint string
	secrets    []string
	output     *output.Writer
	logger     *slog.Logger
}

func newAttempt(r *Runner, task *runs.Task) *attempt {
	a := &attempt{runner: r, task: *task, exitCode: noExitCode, checkpoint: task.Checkpoint}
	a.ctx, a.cancel = context.WithCancelCause(context.Background())
	a.run = job.Run{
		Job: task.Spec.Name, Node: r.config.Node,
		Shard: task.Shard, Shards: max(task.Spec.Shards, 1),
		Param:    task.Param,
		FireTime: time.UnixMilli(task.Fire.Time).UTC(),
		Attempt:  task.Attempt, Recovered: task.Recovered, Fence: task.Fence,
		Outcome: task.Upshot.String(),
		Runtime: a,
	}
	if task.Shard < len(task.Spec.ShardParams) {
		a.run.ShardParam = task.Spec.ShardParams[task.Shard]
	}
	return a
}

func (a *attempt) exclusive() bool { return !a.task.Spec.Overlap }

// live takes the attempt from start to report. The later parts are deferred, and each error is
// set ahead of its call, because a handler may end the goroutine with runtime.Goexit.
func (a *attempt) live() {
	defer a.finish()
	if a.err = a.mayStart(a.ctx); a.err != nil {
		return
	}
	spec := a.task.Spec
	if a.task.Step == runs.Main && spec.Teardown != nil {
		defer a.tearDown()
	}
	if spec.Timeout > 0 {
		defer a.stopAfter(spec.Timeout, job.ErrTimeout).Stop()
	}
	a.err = errGoexit
	a.err = a.work()
}

func (a *attempt) work() (err error) {
	spec := a.task.Spec
	action := &spec.Action
	switch {
	case a.task.Step == runs.Before && spec.Before != nil:
		action = &spec.Before.Action
	case a.task.Step == runs.After && spec.After != nil:
		action = &spec.After.Action
	case a.task.Step != runs.Main:
		return nil // an edit has removed the hook
	case spec.Setup != nil:
		if a.exitCode, err = a.perform(a.ctx, spec.Setup, step{name: "setup", run: &a.run}); err != nil {
			return fmt.Errorf("setup: %w", err)
		}
	}
	a.exitCode, err = a.perform(a.ctx, action, step{run: &a.run})
	return err
}

// tearDown runs the teardown however the action ended, unless the shard may be another's by now.
func (a *attempt) tearDown() {
	a.mu.Lock()
	run := a.run
	run.Outcome = outcome(a.err, a.cause).String()
	if a.fenced == nil {
		a.cancel(nil)
		a.ctx, a.cancel = context.WithCancelCause(context.Background())
	}
	cause := a.cause
	a.mu.Unlock()

	switch {
	case errors.Is(cause, job.ErrShutdown):
		defer a.stopAfter(shutdownGrace, cause).Stop()
	case cause != nil:
		defer a.stopAfter(teardownGrace, cause).Stop()
	case a.task.Spec.Timeout > 0:
		defer a.stopAfter(a.task.Spec.Timeout, job.ErrTimeout).Stop()
	}
	exitCode, err := noExitCode, errGoexit
	defer func() {
		if err != nil && a.err == nil {
			a.exitCode, a.err = exitCode, fmt.Errorf("teardown: %w", err)
		} else if err != nil {
			a.note("teardown: %v", err)
		}
	}()
	exitCode, err = a.perform(a.ctx, a.task.Spec.Teardown, step{name: "teardown", run: &run})
}

func (a *attempt) mayStart(ctx context.Context) error {
	if a.exclusive() && !a.runner.leased() {
		a.stop(job.ErrLeaseLost)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return nil
}

// perform runs one action, and returns its exit code or status.
func (a *attempt) perform(ctx context.Context, action *job.Action, s step) (int, error) {
	if err := a.mayStart(ctx); err != nil {
		return noExitCode, err
	}
	switch {
	case action.Exec != nil:
		return a.runExec(ctx, action.Exec, s)
	case action.Dataflow != nil:
		return a.runDataflow(ctx, action.Dataflow, s.run)
	case action.HTTP != nil:
		return a.runHTTP(ctx, action.HTTP, s)
	default:
		return noExitCode, a.runHandler(ctx, action.Handler, s.run)
	}
}

func (a *attempt) runHandler(ctx context.Context, name string, run *job.Run) (err error) {
	handler := a.runner.config.Handlers[name]
	if handler == nil {
		return fmt.Errorf("agent %s has no handler named %q", run.Node, name)
	}
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			a.note("%v\n%s", err, debug.Stack())
		}
	}()
	return handler.Handle(ctx, run)
}

func (a *attempt) allow(driver string) error {
	if !slices.Contains(a.runner.config.Drivers, driver) {
		return fmt.Errorf("agent %s does not allow the %s driver", a.run.Node, driver)
	}
	return nil
}

func (a *attempt) stopAfter(d time.Duration, cause error) *time.Timer {
	return time.AfterFunc(d, func() { a.stop(cause) })
}

// stopOnce ignores the repeat of a cause, which would cut the teardown short.
func (a *attempt) stopOnce(cause error) {
	a.mu.Lock()
	repeat := errors.Is(a.cause, cause)
	a.mu.Unlock()
	if !repeat {
		a.stop(cause)
	}
}

// stop ends the step in hand. A second call may hasten that.
func (a *attempt) stop(cause error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	// A cancellation outweighs the rest, or the run would be tried again.
	if a.cause == nil || errors.Is(cause, job.ErrCancelled) {
		a.cause = cause
	}
	a.cancel(cause)
	for _, p := range a.processes {
		p.stop(cause)
	}
	if abrupt(cause) {
		a.fence(cause)
	}
}

// abrupt tells the causes that allow no grace and no teardown.
func abrupt(cause error) bool {
	return errors.Is(cause, job.ErrLeaseLost) || errors.Is(cause, errKeeperDied)
}

func (a *attempt) fence(cause error) {
	a.fenced = cause
	if a.abortSave != nil {
		a.abortSave(cause)
	}
}

func (a *attempt) finish() {
	a.mu.Lock()
	a.cancel(nil)
	a.fence(errEnded)
	cause, out := a.cause, a.output
	a.mu.Unlock()
	// A goroutine that a handler left behind may be saving. The fence has cut that short.
	a.saving.Lock()
	defer a.saving.Unlock()

	result := runs.Result{
		Outcome: outcome(a.err, cause), ExitCode: a.exitCode,
		Processed: a.processed.Load(), Rejected: a.rejected.Load(),
	}
	if a.err != nil {
		result.TimedOut = result.Outcome == runs.Failed && errors.Is(cause, job.ErrTimeout)
		result.Reason = a.reason(cause)
	}
	if out != nil {
		a.runner.noteStored(out.Close())
		if result.Outcome == runs.Failed {
			result.Output = out.Tail()
		}
	}
	a.runner.report(a, result)
}

// outcome judges an attempt by the error that it ended with, and by why it was stopped, if it was.
func outcome(err, cause error) runs.Outcome {
	switch {
	case err == nil:
		return runs.Succeeded
	case errors.Is(cause, job.ErrCancelled):
		return runs.Cancelled
	case errors.Is(cause, job.ErrTimeout):
		return runs.Failed
	case errors.Is(err, job.ErrYield):
		return runs.Moved
	case cause != nil:
		return runs.Lost
	}
	return runs.Failed
}

func (a *attempt) reason(cause error) string {
	err := a.err
	if errors.Is(cause, job.ErrTimeout) {
		err = fmt.Errorf("%w after %s", cause, a.task.Spec.Timeout)
	} else if cause != nil {
		err = cause
	}
	// Sprint survives an Error method that panics, as that of a nil pointer may.
	text := a.redact(fmt.Sprint(err))
	if len(text) > maxReasonBytes {
		text = text[:maxReasonBytes] + "…"
	}
	return strings.ToValidUTF8(text, "?")
}
