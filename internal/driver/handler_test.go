package driver

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

func TestHandlerFailsAlone(t *testing.T) {
	r := newRig(t, withHandlers(map[string]job.HandlerFunc{
		"error":  func(context.Context, *job.Run) error { return errors.New("no" + strings.Repeat("ö", 1000)) },
		"panic":  func(context.Context, *job.Run) error { panic("boom") },
		"goexit": func(context.Context, *job.Run) error { runtime.Goexit(); return nil },
		"log": func(_ context.Context, run *job.Run) error {
			run.Logger().Info("hello", "outcome", run.Outcome)
			run.Count(2, 1)
			return nil
		},
	}))
	if reason := r.start(handlerJob("error")).expect(runs.Failed, "noöö").Reason; len(reason) > maxReasonBytes+10 {
		t.Errorf("the reason has %d bytes", len(reason))
	}
	contains(t, r.start(handlerJob("panic")).expect(runs.Failed, "panic: boom").Output, "handler_test.go")
	r.start(handlerJob("absent")).expect(runs.Failed, `no handler named "absent"`)

	spec := handlerJob("goexit")
	spec.Teardown = &job.Action{Handler: "log"}
	tr := r.start(spec).expect(runs.Failed, "Goexit")
	contains(t, tr.Output, "msg=hello outcome=failed")
	equal(t, [2]int64{tr.Processed, tr.Rejected}, [2]int64{2, 1})
	spec.Handler, spec.Teardown.Handler = "log", "goexit"
	r.start(spec).expect(runs.Failed, "teardown: the handler called runtime.Goexit")
}

func TestHandlerLearnsWhyItIsStopped(t *testing.T) {
	r := unleasedRig(t, withHandlers(map[string]job.HandlerFunc{"wait": func(ctx context.Context, run *job.Run) error {
		run.Logger().Info("ready")
		<-ctx.Done()
		run.Logger().Info(context.Cause(ctx).Error())
		if run.Param == "finish" {
			return nil
		}
		return ctx.Err()
	}}))
	spec := handlerJob("wait")
	r.Lease(time.Now().Add(50 * time.Millisecond))
	r.start(spec).expect(runs.Lost, "lease")

	r.Lease(time.Now().Add(time.Hour))
	for cause, outcome := range map[error]runs.Outcome{job.ErrCancelled: runs.Cancelled, job.ErrLeaseLost: runs.Lost, job.ErrShutdown: runs.Lost} {
		contains(t, r.start(spec).printed("ready").stop(cause).expect(outcome, cause.Error()).logs(), cause.Error())
	}
	r.start(spec, func(task *runs.Task) { task.Param = "finish" }).printed("ready").stop(job.ErrCancelled).succeeds()
	spec.Timeout = time.Millisecond
	equal(t, r.start(spec).expect(runs.Failed, "timed out").TimedOut, true)
}

func TestHandlerYieldsWithItsCheckpoint(t *testing.T) {
	var leaked *job.Run
	r := newRig(t, withHandlers(map[string]job.HandlerFunc{"long": func(ctx context.Context, run *job.Run) error {
		for leaked = run; !run.ShouldYield(); {
			time.Sleep(time.Millisecond)
		}
		if run.SaveCheckpoint(ctx, strings.Repeat("x", job.MaxCheckpoint+1)) == nil {
			return errors.New("a huge checkpoint was saved")
		}
		return errors.Join(run.SaveCheckpoint(ctx, "here"), job.ErrYield)
	}}))
	tr := r.start(handlerJob("long"))
	r.Yield(tr.Handle)
	tr.expect(runs.Moved, "moving")
	equal(t, leaked.Checkpoint(), "here")
	equal(t, errors.Is(leaked.SaveCheckpoint(t.Context(), "late"), errEnded), true)
	equal(t, r.checkpoint(), "here")
}

func TestLostLeaseAbortsASave(t *testing.T) {
	saving := make(chan struct{})
	r := newRig(t, withHandlers(map[string]job.HandlerFunc{"save": func(_ context.Context, run *job.Run) error {
		return run.SaveCheckpoint(context.Background(), "x")
	}}), func(c *Config) {
		c.Checkpoint = func(ctx context.Context, _ uint64, _ string) error {
			close(saving)
			<-ctx.Done()
			return ctx.Err()
		}
	})
	tr := r.start(handlerJob("save"))
	<-saving
	tr.stop(job.ErrLeaseLost).expect(runs.Lost, "lease")
}

func TestLostOutputIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	r := newRig(t, func(c *Config) {
		c.Logger = hclog.New(&hclog.LoggerOptions{Output: &log})
		must(t, c.Output.Close())
	})
	for range 3 {
		r.start(r.shell("echo hello")).succeeds()
	}
	equal(t, strings.Count(log.String(), "cannot store the output"), 1)
}
