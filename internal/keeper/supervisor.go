package keeper

import (
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
)

const (
	// sweepInterval paces the checks on leftovers, whose deaths do not always raise SIGCHLD.
	sweepInterval = 20 * time.Millisecond
	// clockInterval bounds a sleep, because timers stand still while the machine is suspended.
	clockInterval = 250 * time.Millisecond
	// reportLinger is how long news gathers while commands are queued, as waking the agent is dear.
	reportLinger = 5 * time.Millisecond
	// idleDelay is how long the keeper has no children before it gives back the memory of a burst.
	idleDelay = 2 * time.Second
)

// A supervisor is the keeper's event loop. Nothing in it waits for the agent or for a child.
type supervisor struct {
	null    *os.File
	reports *mailbox[report]
	// news is to go to reports by newsDue.
	news    []report
	newsDue instant

	leaseEnd instant
	children map[tag]*child
	byPID    map[int]*child

	// Commands start one at a time, on another goroutine, since a start can be slow.
	queue    []*child
	starting *child
	started  chan spawned
	// unclaimed holds exits that came before the start under way had returned its process ID.
	unclaimed map[int]syscall.WaitStatus
}

type spawned struct {
	pid int
	err error
}

// A leftover is a group of processes whose parent has died.
type leftover struct {
	group int
	tag   tag
}

func newSupervisor(null *os.File, reports *mailbox[report]) *supervisor {
	return &supervisor{
		null: null, reports: reports,
		children: map[tag]*child{}, byPID: map[int]*child{},
		started: make(chan spawned, 1), unclaimed: map[int]syscall.WaitStatus{},
	}
}

// run returns once requests is closed and all children are dead.
func (s *supervisor) run(requests <-chan request) {
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	timer := time.NewTimer(idleDelay)
	for requests != nil || len(s.children) > 0 {
		select {
		case r, ok := <-requests:
			if ok {
				s.handle(r)
			} else {
				requests = nil
				s.killAll(func(*child) bool { return true })
			}
		case result := <-s.started:
			s.adopt(result)
		case <-exits:
			s.collectExits()
		case <-timer.C:
			if len(s.children) == 0 {
				debug.FreeOSMemory()
				continue
			}
		}
		if wake := min(s.advance(), s.sendNews()); len(s.children) > 0 {
			timer.Reset(time.Duration(wake - now()))
		} else {
			timer.Reset(idleDelay)
		}
	}
}

func (s *supervisor) handle(r request) {
	s.enforceLease() // a renewal that comes after the end saves nothing
	s.leaseEnd = max(s.leaseEnd, r.LeaseEnd)
	if r.Command != nil {
		c := &child{request: r, killAt: never}
		s.children[r.Tag] = c
		s.queue = append(s.queue, c)
	} else if c := s.children[r.Tag]; c != nil {
		s.collectExits() // what has finished was not interrupted
		c.killAt = min(c.killAt, r.KillAt)
	}
}

// advance does whatever is due, and returns when it next needs to be called.
func (s *supervisor) advance() instant {
	s.enforceLease()
	s.startNext()
	t := now()
	wake := t.add(clockInterval)
	var exited []*child
	for _, c := range s.children {
		c.interrupt(t)
		if c.exited {
			exited = append(exited, c)
		}
		if c.killAt > t {
			wake = min(wake, c.killAt)
		}
	}
	if len(exited) > 0 && !s.sweep(exited, t) {
		wake = min(wake, t.add(sweepInterval))
	}
	if s.leaseEnd > t {
		return min(wake, s.leaseEnd)
	}
	s.enforceLease() // it may have ended since the first look
	return wake
}

func (s *supervisor) enforceLease() {
	if now() < s.leaseEnd {
		return
	}
	s.killAll(func(c *child) bool {
		c.exit.LeaseEnded = c.Command.Leased && !c.exited
		return c.Command.Leased
	})
}

// killAll kills the chosen children at once.
func (s *supervisor) killAll(chosen func(*child) bool) {
	doomed := map[tag]bool{}
	for _, c := range s.children {
		if c.killAt > 0 && chosen(c) {
			c.killAt, doomed[c.Tag] = 0, true
		}
	}
	if len(doomed) == 0 {
		return
	}
	s.collectExits()
	for t := range doomed {
		s.children[t].interrupt(0)
	}
	// The sweep reaches a process outside the group only when its parent has finished dying,
	// which takes long if that has much memory. These cannot wait.
	go func() { _, _ = killTagged(func(t tag) bool { return doomed[t] }) }()
}

func (s *supervisor) startNext() {
	for s.starting == nil && len(s.queue) > 0 {
		c := s.queue[0]
		s.queue = s.queue[1:]
		if c.killAt != never {
			closeAll(c.files)
			c.exit.Interrupted = true
			s.finish(c)
			continue
		}
		s.starting = c
		go func() {
			pid, err := c.spawn(s.null)
			s.started <- spawned{pid, err}
		}()
	}
}

func (s *supervisor) adopt(result spawned) {
	c := s.starting
	c.pid, c.exit.Started = result.pid, result.err == nil
	s.tell(report{Tag: c.Tag})
	if result.err != nil {
		c.failed(result.err)
		s.finish(c)
	} else if status, ok := s.unclaimed[c.pid]; ok {
		c.ended(status)
	} else {
		s.byPID[c.pid] = c
	}
	s.starting = nil
	clear(s.unclaimed)
}

func (s *supervisor) collectExits() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if c := s.byPID[pid]; c != nil {
			delete(s.byPID, pid)
			c.ended(status)
		} else if s.starting != nil {
			s.unclaimed[pid] = status
		}
	}
}

// sweep signals what the exited children left behind, and reports those that have nothing left.
// It returns whether that was all of them.
func (s *supervisor) sweep(exited []*child, t instant) (clean bool) {
	leftovers, err := findLeftovers(exited, s.byPID)
	waiting := map[*child]bool{}
	unknown := err != nil
	for _, l := range leftovers {
		if c := s.children[l.tag]; c == nil {
			// Having shed its tag it could be anyone's, so all wait for it, if it can be killed.
			unknown = syscall.Kill(-l.group, syscall.SIGKILL) == nil || unknown
		} else if c.exited {
			waiting[c] = true
			c.signal(l.group, t)
		}
	}
	for _, c := range exited {
		if !unknown && !waiting[c] {
			s.finish(c)
		}
	}
	return !unknown && len(waiting) == 0
}

func (s *supervisor) finish(c *child) {
	delete(s.children, c.Tag)
	s.tell(report{Tag: c.Tag, Exit: &c.exit})
}

func (s *supervisor) tell(r report) {
	if s.news = append(s.news, r); len(s.news) == 1 {
		s.newsDue = now().add(reportLinger)
	}
}

// sendNews returns when it next needs to be called.
func (s *supervisor) sendNews() instant {
	if len(s.news) == 0 {
		return never
	} else if len(s.queue) > maxQueued/4 && now() < s.newsDue {
		return s.newsDue
	}
	s.reports.put(s.news...)
	s.news = s.news[:0]
	return never
}
