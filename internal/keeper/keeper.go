package keeper

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// reapPatience bounds the wait for an earlier agent's processes to die.
	reapPatience = 30 * time.Second
	// maxQueued is enough to keep the keeper busy. Each start copies and closes the descriptors of
	// all commands in its queue, so the rest wait their turn with none.
	maxQueued = 16
)

// Command describes a process to start.
type Command struct {
	Path       string
	Args, Env  []string
	Dir        string
	Credential *syscall.Credential
	// Leased says that the command may run only while the lease lasts.
	Leased bool
}

// Exit is how a command ended.
type Exit struct {
	// Status is that of the command's first process, if Started.
	Status  syscall.WaitStatus
	Started bool
	// Errno says why the command could not start.
	Errno syscall.Errno
	// Interrupted says that it was stopped before it had finished, whatever its Status.
	Interrupted bool
	// LeaseEnded and KeeperDied give the reason for that, unless it was Process.Stop.
	LeaseEnded, KeeperDied bool
}

// Keeper is the agent's side of the keeper process, which it starts when a command needs one.
// It is safe for concurrent use.
type Keeper struct {
	dir   *os.File // held open, so that no other directory takes its inode and with it its tags
	owner tag
	lock  *os.File

	leaseEnd atomic.Int64 // an instant
	session  atomic.Pointer[session]
	// queued has a token for each command that the keeper has yet to start.
	queued chan struct{}

	// mu is held while a keeper process is started, or the processes of a dead one are killed.
	mu     sync.Mutex
	serial tag
	closed bool
}

// Open kills whatever an earlier agent on dataDir left running, and returns a Keeper.
// The keeper process shares lock, if there is one, until all of its children are dead.
func Open(dataDir string, lock *os.File) (*Keeper, error) {
	dir, err := os.Open(dataDir)
	if err != nil {
		return nil, err
	}
	k := &Keeper{dir: dir, lock: lock, queued: make(chan struct{}, maxQueued)}
	if k.owner, err = ownerOf(dir); err == nil {
		err = reap(k.owner, reapPatience)
	}
	if err != nil {
		dir.Close()
		return nil, fmt.Errorf("kill what an earlier agent on %s left running: %w", dataDir, err)
	}
	return k, nil
}

// Start waits for the command's turn, and hands it to the keeper. Only then does it call open, for
// the command's descriptors from 0 up, of which nil is the null device. Start closes those files.
func (k *Keeper) Start(ctx context.Context, command Command, open func() ([]*os.File, error)) (p *Process, err error) {
	select {
	case k.queued <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	files, err := open()
	if err == nil {
		p, err = k.handOver(command, files)
	}
	if err != nil {
		closeAll(files)
		<-k.queued
	}
	return p, err
}

func (k *Keeper) handOver(command Command, files []*os.File) (*Process, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	s, err := k.currentSession()
	if err != nil {
		return nil, fmt.Errorf("start the keeper process: %w", err)
	}
	p := &Process{session: s, done: make(chan struct{})}
	for taken := true; taken; _, taken = s.processes.LoadOrStore(p.tag, p) {
		k.serial++
		p.tag = k.owner | k.serial&serialMask
	}
	s.running.Add(1)
	s.outbox.put(startRequest(p.tag, &command, files))
	return p, nil
}

func (k *Keeper) currentSession() (*session, error) {
	if k.closed {
		return nil, os.ErrClosed
	}
	if s := k.session.Load(); s != nil {
		return s, nil
	}
	s, err := launch(k)
	k.session.Store(s)
	return s, err
}

// Lease lets leased commands run until the given time. It never blocks.
func (k *Keeper) Lease(until time.Time) {
	// The clock is read first, so that a pause between the two readings only shortens the lease.
	start := now()
	k.leaseEnd.Store(int64(start.add(time.Until(until))))
	if s := k.session.Load(); s != nil && s.running.Load() > 0 {
		s.outbox.put(request{})
	}
}

// Close kills all commands, and waits for the keeper process to exit.
func (k *Keeper) Close() error {
	k.mu.Lock()
	k.closed = true
	s := k.session.Load()
	k.mu.Unlock()
	defer k.dir.Close()
	if s == nil {
		return nil
	}
	s.wire.closeWrite()
	select {
	case <-s.ended:
		return nil
	case <-time.After(reapPatience):
		return fmt.Errorf("keeper process %d still has children that it cannot kill", s.process.Pid)
	}
}

// Process is a command that has been handed to the keeper, with all of its descendants.
type Process struct {
	session *session
	tag     tag
	done    chan struct{}
	exit    Exit
	// dequeued is for the session's receiver alone.
	dequeued bool
}

func (p *Process) dequeue() {
	if !p.dequeued {
		p.dequeued = true
		<-p.session.keeper.queued
	}
}

// Stop sends SIGTERM, and SIGKILL after grace. A second call can only hasten that. It never blocks.
func (p *Process) Stop(grace time.Duration) {
	p.session.outbox.put(request{Tag: p.tag, KillAt: now().add(grace)})
}

// Wait returns once the command and all of its descendants are dead.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}
