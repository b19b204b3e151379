package keeper

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A session is the agent's dealings with one keeper process.
type session struct {
	keeper    *Keeper
	process   *os.Process
	wire      *wire
	outbox    *mailbox[request]
	processes sync.Map // of *Process, by tag
	running   atomic.Int64
	ended     chan struct{}
}

func launch(k *Keeper) (*session, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := SocketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// Other packages' init functions may run first, and may need the environment. In the keeper, the
	// first of two values counts.
	env := slices.Concat([]string{roleVariable + "=" + role, "GOMAXPROCS=2", "GOGC=25"}, os.Environ())
	process, err := os.StartProcess(path, []string{role}, &os.ProcAttr{
		Env:   env,
		Files: []*os.File{2: os.Stderr, wireFD: theirs, lockFD: k.lock},
		// Signals to the agent's group or from its terminal must miss the keeper.
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		ours.Close()
		return nil, err
	}
	s := &session{keeper: k, process: process, wire: newWire(ours), outbox: newMailbox[request](), ended: make(chan struct{})}
	go s.send()
	go s.receive()
	return s, nil
}

func (s *session) send() {
	for requests := s.outbox.wait(); requests != nil; requests = s.outbox.wait() {
		for _, r := range requests {
			r.LeaseEnd = instant(s.keeper.leaseEnd.Load())
			if err := s.wire.send(r, r.files...); err != nil {
				s.wire.closeWrite() // the keeper then exits, if it has not yet
			}
			closeAll(r.files)
		}
	}
}

func (s *session) receive() {
	for {
		var reports []report
		if err := s.wire.receive(&reports); err != nil {
			s.bury()
			return
		}
		for _, r := range reports {
			if r.Exit != nil {
				s.finish(r.Tag, *r.Exit)
			} else if p, ok := s.processes.Load(r.Tag); ok {
				p.(*Process).dequeue()
			}
		}
	}
}

func (s *session) finish(t tag, exit Exit) {
	if found, ok := s.processes.LoadAndDelete(t); ok {
		p := found.(*Process)
		p.dequeue()
		p.exit = exit
		s.running.Add(-1)
		close(p.done)
	}
}

// bury does a dead keeper's work. The next command starts a new one.
func (s *session) bury() {
	k := s.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	k.session.Store(nil)
	s.outbox.close()
	s.wire.close()
	_ = s.process.Kill()
	_, _ = s.process.Wait()
	// No exit may be reported while its processes live, however long that takes.
	for s.running.Load() > 0 && reap(k.owner, reapPatience) != nil {
		time.Sleep(time.Second)
	}
	for t := range s.processes.Range {
		s.finish(t.(tag), Exit{Interrupted: true, KeeperDied: true})
	}
	close(s.ended)
}
