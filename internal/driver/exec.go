package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/shoaljob/shoal/internal/keeper"
	"github.com/shoaljob/shoal/job"
)

var errKeeperDied = errors.New("the keeper process died")

// runExec runs a command to its end.
func (a *attempt) runExec(ctx context.Context, spec *job.Exec, s step) (int, error) {
	p, err := a.startProcess(ctx, spec, s, func(p *process) {
		p.feed(spec.Stdin)
		p.captureOutput(stdout, stderr)
		p.serveCheckpoints(ctx)
	})
	if err != nil {
		return noExitCode, err
	}
	return p.wait()
}

// A process is a running command, and the goroutines that serve its descriptors.
type process struct {
	attempt *attempt
	spec    *job.Exec
	// theirs are the command's ends of the pipes, by descriptor.
	theirs     [checkpointFD + 1]*os.File
	ours       []*os.File
	tasks      []func() error
	connectErr error

	program string
	kept    *keeper.Process
	exit    keeper.Exit
	serving sync.WaitGroup
	errs    []error
}

// startProcess starts a command, whose descriptors connect sets up. The caller must call wait.
func (a *attempt) startProcess(ctx context.Context, spec *job.Exec, s step, connect func(*process)) (*process, error) {
	command, err := a.command(spec, s)
	if err != nil {
		return nil, err
	}
	p := &process{attempt: a, spec: spec, program: command.Path}
	p.kept, err = a.runner.keeper.Start(ctx, command, func() ([]*os.File, error) { return p.open(ctx, command.Credential, connect) })
	if err != nil {
		p.disconnect()
		return nil, err
	}
	p.attend(ctx)
	return p, nil
}

// attend sets the tasks going, and lets the attempt stop the command.
func (p *process) attend(ctx context.Context) {
	a := p.attempt
	a.mu.Lock()
	a.processes = append(a.processes, p)
	if ctx.Err() != nil {
		p.stop(errors.Join(context.Cause(ctx), a.fenced))
	}
	a.mu.Unlock()

	p.errs = make([]error, len(p.tasks))
	for i, task := range p.tasks {
		p.serving.Go(func() {
			if p.errs[i] = task(); p.errs[i] != nil {
				p.stop(nil)
			}
		})
	}
	p.serving.Go(p.awaitExit)
}

// stop gives the command the grace that the cause allows.
func (p *process) stop(cause error) {
	switch {
	case abrupt(cause):
		p.kept.Stop(0)
	case errors.Is(cause, job.ErrShutdown):
		p.kept.Stop(min(p.spec.KillGrace, shutdownGrace))
	default:
		p.kept.Stop(p.spec.KillGrace)
	}
}

func (p *process) awaitExit() {
	a := p.attempt
	p.exit = p.kept.Wait()
	a.mu.Lock()
	a.processes = slices.DeleteFunc(a.processes, func(other *process) bool { return other == p })
	a.mu.Unlock()
	switch {
	case p.exit.KeeperDied:
		a.runner.config.Logger.Error("the keeper process died, so a run was killed", "run", a.ID())
		a.stop(errKeeperDied)
	case p.exit.Interrupted && p.exit.LeaseEnded:
		a.stop(job.ErrLeaseLost)
	}
	for _, file := range p.ours {
		_ = file.SetDeadline(time.Unix(1, 0)) // see drain
	}
}

// wait returns the exit code, once the command's processes are dead and its output is read.
func (p *process) wait() (int, error) {
	p.serving.Wait()
	p.disconnect()
	code := noExitCode
	if p.exit.Started {
		code = p.exit.Status.ExitStatus()
	}
	if err := errors.Join(p.errs...); err != nil {
		return code, err
	}
	return code, p.verdict(code)
}

func (p *process) verdict(code int) error {
	switch exit := p.exit; {
	case exit.Errno != 0:
		return startError(p.program, exit.Errno)
	case exit.Interrupted:
		// A command that catches SIGTERM and exits with 0 has not done its work.
		return errors.New("the command was stopped")
	case exit.Status.Signaled():
		return fmt.Errorf("signal: %s", exit.Status.Signal())
	case slices.Contains(p.spec.SuccessCodes, code), code == 0 && len(p.spec.SuccessCodes) == 0:
		return nil
	}
	return fmt.Errorf("exit status %d", code)
}

func startError(program string, errno syscall.Errno) error {
	hint := ""
	switch errno {
	case syscall.ENOENT:
		hint = " (the file is there; check its #! line, and that it does not end in CRLF)"
	case syscall.ENOEXEC:
		hint = " (a script needs a #! line, with no byte order mark before it)"
	case syscall.EINVAL:
		hint = " (no argument, parameter or checkpoint may hold a NUL byte)"
	}
	return fmt.Errorf("start %s: %w%s", program, errno, hint)
}
