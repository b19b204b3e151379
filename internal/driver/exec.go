package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/shoaljob/shoal/internal/keeper"
	"github.com/shoaljob/shoal/job"
)

// A command's descriptors.
const (
	stdin = iota
	stdout
	stderr
	checkpointFD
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

// input connects the command's stdin to a pipe.
func (p *process) input() *os.File {
	theirs, ours, err := os.Pipe()
	p.connect(ours, theirs, err, stdin)
	return ours
}

// output connects descriptors to one pipe.
func (p *process) output(descriptors ...int) io.Reader {
	ours, theirs, err := os.Pipe()
	p.connect(ours, theirs, err, descriptors...)
	return &drain{file: ours}
}

func (p *process) connect(ours, theirs *os.File, err error, descriptors ...int) {
	if err != nil {
		p.connectErr = err
		return
	}
	p.ours = append(p.ours, ours)
	for _, fd := range descriptors {
		p.theirs[fd] = theirs
	}
}

func (p *process) disconnect() {
	for _, file := range p.ours {
		file.Close()
	}
}

// serve has a task run while the command does.
func (p *process) serve(task func() error) { p.tasks = append(p.tasks, task) }

func (p *process) feed(text string) {
	if text == "" {
		return
	}
	pipe := p.input()
	p.serve(func() error {
		_, _ = pipe.WriteString(text) // a command need not read its input
		pipe.Close()
		return nil
	})
}

func (p *process) captureOutput(descriptors ...int) {
	pipe := p.output(descriptors...)
	p.serve(func() error { return p.attempt.capture(pipe) })
}

// open makes the command's descriptors, now that its turn has come.
func (p *process) open(ctx context.Context, user *syscall.Credential, connect func(*process)) ([]*os.File, error) {
	connect(p)
	if user != nil {
		for _, file := range p.theirs {
			_ = file.Chown(int(user.Uid), int(user.Gid)) // so that it can open /dev/stdout
		}
	}
	return p.theirs[:], cmp.Or(p.connectErr, p.attempt.mayStart(ctx))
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

// A drain reads a pipe from a command. It ends with the command, which sets the file's deadline,
// even if the other end was passed to a process that lives on, such as an SSH control master.
type drain struct {
	file *os.File
	// late counts the bytes read since the command's end. No pipe holds more than maxLateBytes.
	late int
}

const maxLateBytes = 1 << 20

func (d *drain) Read(p []byte) (int, error) {
	n, err := d.file.Read(p)
	if errors.Is(err, syscall.ECONNRESET) { // a socket's way to end, when answers went unread
		return 0, io.EOF
	} else if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if raw, err := d.file.SyscallConn(); err == nil && d.late < maxLateBytes {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	}
	if n <= 0 {
		return 0, io.EOF
	}
	d.late += n
	return n, nil
}
