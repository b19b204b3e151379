package sim

import (
	"fmt"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/sharding"
)

// stepLag is how long an agent takes to get round to its inputs.
const stepLag = 200 * time.Microsecond

var strategies = sharding.Builtin()

// machine is a host with its clocks and its disk, and the agent that runs there, if any.
type machine struct {
	*cluster
	// clusterID is the one that its agent belongs to.
	clusterID string
	profile   state.Profile
	disk      *disk
	process   *process

	// rate is the speed of the monotonic clock, and skew the error of the wall clock.
	rate     float64
	bootedAt time.Duration
	skew     time.Duration
	// beforeStep, if set, sees the agent before each of its steps.
	beforeStep func()

	// candidate is its tag in gossip.
	candidate   bool
	silentSince time.Duration
	// congestedUntil holds up all but the urgent messages to it.
	congestedUntil time.Duration
	// busy, if set, adds up the real time that its agent takes.
	busy *time.Duration
}

func (m *machine) timed(call func()) {
	if m.busy != nil {
		defer func(start time.Time) { *m.busy += time.Since(start) }(time.Now())
	}
	call()
}

func (m *machine) name() string     { return m.profile.Name }
func (m *machine) responsive() bool { return m.process != nil && !m.process.frozen }

func (m *machine) clock() clock.Now {
	return clock.Now{Mono: time.Duration(float64(m.now-m.bootedAt) * m.rate), Wall: genesis + (m.now + m.skew).Milliseconds()}
}

// trueTime is when the monotonic clock will have reached the reading.
func (m *machine) trueTime(mono time.Duration) time.Duration {
	return m.bootedAt + time.Duration(float64(mono)/m.rate) + 2
}

// process is one life of an agent. It does for a Node what the real agent does.
type process struct {
	*machine
	node *node.Node
	boot uint64

	dead, frozen bool
	// misled says that it started on a wrong clock, so that the correction was a jump to it.
	misled bool
	// backlog holds the inputs that came while it was frozen.
	backlog []func()

	stepDue          bool
	wakeAt, statusAt time.Duration
	onInput, onTimer func()

	unsynced []node.Write
	syncing  bool

	attempts []*attempt
	// leaseEnd is the true time at which the keeper kills the exclusive attempts.
	leaseEnd           time.Duration
	stopping, guessing bool
	requests           []uint64
	// frozenUntil is when it last thawed.
	frozenUntil time.Duration
}

// start runs an agent, unless one is running. It waits for the lock that an earlier keeper holds.
func (m *machine) start() {
	if m.process != nil {
		return
	}
	if wait := m.silentSince + maxKillDelay - m.now; wait >= 0 && m.profile.Boot != 0 {
		m.after(wait+1, m.start)
		return
	}
	m.logf("%s starts", m.name())
	m.profile.Boot, m.candidate = m.newID(), false
	config := node.Config{
		Cluster: m.clusterID, Profile: m.profile, Lease: m.lease, MaxClockSkew: maxClockSkew, Strategies: strategies,
	}
	p := &process{machine: m, node: node.New(config, m.load(), m.clock()), boot: m.profile.Boot, misled: m.skew.Abs() > maxClockSkew}
	p.onInput = func() {
		p.stepDue = false
		p.step()
	}
	p.onTimer = func() {
		if p.now == p.wakeAt {
			p.step()
		}
	}
	m.process = p
	m.spreadGossip()
	p.stepSoon()
}

// crash kills the agent. The keeper kills its runs, and some unsynced writes are lost.
func (m *machine) crash() {
	p := m.process
	if p == nil {
		return
	}
	m.logf("%s is down", m.name())
	m.fallSilent()
	p.dead, m.process = true, nil
	for _, w := range p.unsynced[:m.random.IntN(len(p.unsynced)+1)] {
		m.disk.save(w)
	}
	for _, a := range p.attempts {
		a.kill()
	}
}

func (m *machine) fallSilent() {
	m.silentSince = m.now
	m.after(verdictDelay, m.spreadGossip)
}

// powerOff loses all unsynced writes, and the lock file by which a successor knows the host.
func (m *machine) powerOff() {
	if m.process != nil {
		m.process.unsynced = nil
	}
	m.crash()
	m.profile.Host, m.bootedAt = fmt.Sprint("boot ", m.newID()), m.now
}

// wipe gives the machine an empty disk.
func (m *machine) wipe() {
	m.powerOff()
	m.logf("%s gets a new disk", m.name())
	m.profile.Disk = m.newID()
	m.disk = &disk{seat: m.profile.Seat()}
	m.check.disks[m.disk.seat] = m.disk
}

func (m *machine) holds(seat quorum.Seat) bool { return m.disk.seat == seat }

// freeze stops the agent, but not its keeper or its runs, for a while.
func (p *process) freeze(span time.Duration) {
	if p.frozen {
		return
	}
	p.logf("%s freezes for %v", p.name(), span)
	p.frozen, p.frozenUntil = true, p.now+span
	p.fallSilent()
	p.after(span, func() {
		p.frozen = false
		for _, input := range p.backlog {
			p.input(input)
		}
		p.backlog = nil
		p.stepSoon()
		p.spreadGossip()
	})
}

// stop drains the agent as a signal would: it exits once it has departed, or runs out of patience.
func (p *process) stop(leave bool, patience time.Duration) {
	p.logf("%s stops; leave=%t", p.name(), leave)
	p.stopping = true
	p.input(func() { p.node.Stop(leave, p.clock()) })
	p.after(patience, func() { p.input(p.node.Abort) })
	p.after(patience+time.Second, func() {
		if !p.dead {
			p.crash()
		}
	})
}

func (p *process) submit(request *state.Request) {
	request.ID, request.Author = p.newID(), "alice"
	p.requests = append(p.requests, request.ID)
	p.input(func() { p.node.Submit(request, p.clock()) })
}

func (p *process) input(give func()) {
	switch {
	case p.dead:
	case p.frozen:
		p.backlog = append(p.backlog, give)
	default:
		p.timed(give)
		p.stepSoon()
	}
}

func (p *process) stepSoon() {
	if !p.stepDue {
		p.stepDue = true
		p.after(stepLag, p.onInput)
	}
}

// step calls Step, and carries out its Output.
func (p *process) step() {
	if p.dead || p.frozen {
		return
	}
	if p.beforeStep != nil {
		p.beforeStep()
	}
	var out node.Output
	p.timed(func() { out = p.node.Step(p.clock()) })
	for _, revision := range out.Applied {
		p.check.applied(p, revision)
	}
	for _, receipt := range out.Receipts {
		p.check.acknowledged(receipt)
	}
	p.unsynced = append(p.unsynced, out.Writes...)
	p.sync()
	p.drive(&out)
	for _, envelope := range out.Send {
		p.send(p.machine, envelope)
	}
	for i := range out.Announce {
		p.announce(p.machine, &out.Announce[i])
	}
	if at := max(p.trueTime(out.Wake), p.now+stepLag); at < p.wakeAt || p.wakeAt <= p.now {
		p.wakeAt = at
		p.after(at-p.now, p.onTimer)
	}
	if p.now >= p.statusAt {
		p.statusAt = p.now + 50*ms
		p.publish()
	}
}

// publish acts on the agent's status.
func (p *process) publish() {
	if candidate := p.node.Candidate(); candidate != p.candidate {
		p.logf("%s: candidate=%t", p.name(), candidate)
		p.candidate = candidate
		p.spreadGossip()
	}
	if p.stopping && len(p.unsynced) == 0 && p.node.Status().Departed {
		p.crash()
	}
}
