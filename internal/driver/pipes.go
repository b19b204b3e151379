package driver

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"syscall"
)

// A command's descriptors.
const (
	stdin = iota
	stdout
	stderr
	checkpointFD
)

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
