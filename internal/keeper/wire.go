package keeper

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxFiles bounds the descriptors of one command.
const maxFiles = 8

// An instant is a reading of a clock that all processes share and that never steps.
// It goes on while the machine is suspended.
type instant int64

func now() instant {
	var t unix.Timespec
	if err := unix.ClockGettime(steadyClock, &t); err != nil {
		panic(err)
	}
	return instant(t.Nano())
}

func (t instant) add(d time.Duration) instant { return t + instant(d) }

// A request goes from the agent to the keeper. It starts a command, stops one, or only renews the lease.
type request struct {
	LeaseEnd instant
	Tag      tag
	KillAt   instant
	Command  *Command
	// Descriptors holds, for each of the command's descriptors, an index into files, or -1.
	Descriptors []int
	FileCount   int
	files       []*os.File
}

func startRequest(t tag, command *Command, descriptors []*os.File) request {
	r := request{Tag: t, Command: command}
	for _, file := range descriptors {
		if file != nil && !slices.Contains(r.files, file) {
			r.files = append(r.files, file)
		}
		r.Descriptors = append(r.Descriptors, slices.Index(r.files, file))
	}
	r.FileCount = len(r.files)
	return r
}

// A report goes from the keeper to the agent. Without an Exit, it says that the command's turn is over.
type report struct {
	Tag  tag
	Exit *Exit
}

// SocketPair returns the two ends of a local connection. Ours supports deadlines; theirs is for a child.
func SocketPair() (ours, theirs *os.File, err error) {
	fds, err := socketPair()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return pollable(fds[0]), os.NewFile(uintptr(fds[1]), "socket"), nil
}

func pollable(fd int) *os.File {
	_ = unix.SetNonblock(fd, true) // it cannot fail on an open socket
	return os.NewFile(uintptr(fd), "socket")
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// A wire carries messages and open files over a socket, for one sender and one receiver at a time.
// It avoids package net, so that the keeper takes over before most other packages are initialised.
type wire struct {
	socket  *os.File
	raw     syscall.RawConn
	encoder *gob.Encoder
	encoded bytes.Buffer
	decoder *gob.Decoder
	// files have arrived, with or ahead of their messages.
	files []*os.File
}

func newWire(socket *os.File) *wire {
	w := &wire{socket: socket}
	w.raw, _ = socket.SyscallConn() // only a nil file fails
	w.encoder, w.decoder = gob.NewEncoder(&w.encoded), gob.NewDecoder(w)
	return w
}

func (w *wire) send(message any, files ...*os.File) error {
	defer w.encoded.Reset()
	if err := w.encoder.Encode(message); err != nil {
		return err
	}
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	for w.encoded.Len() > 0 {
		var n int
		if err := whenReady(w.raw.Write, func(fd int) (err error) {
			n, err = unix.SendmsgN(fd, w.encoded.Bytes(), rights, nil, 0)
			return err
		}); err != nil {
			return err
		}
		w.encoded.Next(n)
		rights = nil
	}
	return nil
}

func (w *wire) receive(message any) error { return w.decoder.Decode(message) }

// takeFiles returns the files that came with the last message.
func (w *wire) takeFiles(n int) []*os.File {
	taken := w.files[:n:n]
	w.files = w.files[n:]
	return taken
}

// Read feeds the decoder, and sets files aside.
func (w *wire) Read(p []byte) (n int, err error) {
	err = whenReady(w.raw.Read, func(fd int) (err error) {
		defer holdForks()()
		control := make([]byte, unix.CmsgSpace(4*maxFiles))
		var controlBytes, flags int
		if n, controlBytes, flags, _, err = unix.Recvmsg(fd, p, control, receiveFlags); err != nil {
			return err
		}
		if flags&unix.MSG_CTRUNC != 0 {
			return unix.EMFILE
		}
		return w.keepFiles(control[:controlBytes])
	})
	if err != nil || n == 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}

func (w *wire) keepFiles(control []byte) error {
	messages, err := unix.ParseSocketControlMessage(control)
	for _, message := range messages {
		fds, err := unix.ParseUnixRights(&message)
		if err != nil {
			return err
		}
		for _, fd := range fds {
			unix.CloseOnExec(fd)
			w.files = append(w.files, os.NewFile(uintptr(fd), "descriptor"))
		}
	}
	return err
}

// whenReady repeats a system call, through a RawConn's Read or Write, until it would not block.
func whenReady(poll func(func(uintptr) bool) error, call func(fd int) error) (err error) {
	pollErr := poll(func(fd uintptr) bool {
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			err = call(int(fd))
		}
		return !errors.Is(err, unix.EAGAIN)
	})
	return cmp.Or(pollErr, err)
}

func (w *wire) closeWrite() {
	_ = w.raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) })
}

func (w *wire) close() { w.socket.Close() }
