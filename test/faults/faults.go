package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

// A fault is one kind of harm.
type fault struct {
	name string
	// inject gets the hosts in a random order, and the first is its victim.
	inject func(tr *trial, hosts []*host) (heal func())
	effect effect
}

// An effect is what a fault must lead to, beyond the promises that always hold.
type effect int

const (
	unknown effect = iota
	// failover: if the fault lasts, the others take over the victim's shards.
	failover
	// harmless: no run is interrupted.
	harmless
)

const busyCPU = "saturate-cpu"

var faults = []fault{
	{"kill-agent", (*trial).killAgent, failover},
	{"kill-keeper", (*trial).killKeeper, unknown},
	{"kill-both", (*trial).killBoth, unknown},
	{"kill-all", (*trial).killAll, unknown},
	{"wipe-disk", (*trial).wipeDisk, failover},
	{"freeze", (*trial).freeze, failover},
	{"isolate", func(_ *trial, h []*host) func() { return cut(h[:1], h[1:], "") }, failover},
	{"split", func(_ *trial, h []*host) func() { return cut(h[:len(h)/2], h[len(h)/2:], "") }, unknown},
	{"cut-one-link", func(_ *trial, h []*host) func() { return cut(h[:1], h[1:2], "") }, unknown},
	{"deaf", func(_ *trial, h []*host) func() { return drop(h[1:], h[:1], "") }, failover},
	{"mute", func(_ *trial, h []*host) func() { return drop(h[:1], h[1:], "") }, failover},
	{"lose-packets", func(_ *trial, h []*host) func() { return drop(h[:2], h, "numgen random mod 100 < 30") }, unknown},
	{"block-udp", func(_ *trial, h []*host) func() { return drop(h, h, "ip protocol udp") }, harmless},
	{"block-tcp", func(_ *trial, h []*host) func() { return cut(h[:1], h[1:], "ip protocol tcp") }, failover},
	{"freeze-and-kill", (*trial).freezeAndKill, unknown},
	{"rolling-restart", (*trial).restartInTurn, harmless},
	{"full-disk", (*trial).fillDisk, unknown},
	{busyCPU, (*trial).saturateBriefly, unknown},
}

// deal draws from shuffled decks, so that even a short run has every kind. Busy cores disturb the
// whole machine, and are in every fourth deck only.
func deal(random *rand.Rand, count int, only string) (plan []fault) {
	for n := 0; len(plan) < count; n++ {
		deck := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
			return f.name != only && (only != "" || (f.name == busyCPU && n%4 != 0))
		})
		if len(deck) == 0 {
			return nil
		}
		plan = append(plan, shuffled(random, deck)...)
	}
	return plan[:count]
}

func shuffled[T any](random *rand.Rand, list []T) []T {
	list = slices.Clone(list)
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func (tr *trial) killAgent(hosts []*host) func() { return tr.killAll(hosts[:1]) }

func (tr *trial) killAll(hosts []*host) func() {
	for _, h := range hosts {
		h.Signal(syscall.SIGKILL)
	}
	return func() {
		for _, h := range hosts {
			h.Wait()
			h.Launch()
		}
	}
}

func (tr *trial) killKeeper(hosts []*host) func() {
	rig.Check(tr, syscall.Kill(hosts[0].keeper(), syscall.SIGKILL))
	return nil
}

// killBoth tests that the next agent kills what the two have left. Until it starts nothing can, and
// no promise holds if that takes longer than the lease. So the cluster stands still meanwhile.
func (tr *trial) killBoth(hosts []*host) func() {
	keeper := hosts[0].keeper()
	for _, h := range hosts {
		h.Signal(syscall.SIGSTOP)
		defer h.Signal(syscall.SIGCONT)
	}
	rig.Check(tr, syscall.Kill(keeper, syscall.SIGKILL))
	hosts[0].Kill()
	hosts[0].Start()
	return nil
}

func (tr *trial) wipeDisk(hosts []*host) func() {
	hosts[0].Kill()
	rig.Check(tr, os.RemoveAll(hosts[0].DataDir))
	return func() { hosts[0].Launch() }
}

func (tr *trial) freeze(hosts []*host) func() {
	hosts[0].Signal(syscall.SIGSTOP)
	return func() { hosts[0].Signal(syscall.SIGCONT) }
}

// freezeAndKill kills one agent while the cluster is about to evict another.
func (tr *trial) freezeAndKill(hosts []*host) func() {
	thaw := tr.freeze(hosts)
	rig.Sleep(tr, *lease)
	return both(tr.killAgent(hosts[1:]), thaw)
}

func (tr *trial) restartInTurn(hosts []*host) func() {
	for _, h := range hosts {
		h.Stop()
		h.Start()
		tr.cluster.Settle()
	}
	return nil
}

func (tr *trial) fillDisk(hosts []*host) func() {
	h := hosts[slices.IndexFunc(hosts, func(h *host) bool { return h.disk != "" })]
	ballast := h.fillDisk()
	if !tr.outgrowsItsFiles(h) {
		fmt.Printf("%s: %s has room inside its files, and goes on voting\n", tr.name, h.Name)
	} else {
		h.Await((*api.Client).Status, func(s *api.Status) error {
			if !slices.ContainsFunc(s.Problems, func(p api.Problem) bool { return p.Code == "disk" && strings.Contains(p.Message, "no space left") }) {
				return fmt.Errorf("%s does not say that its disk is full: %+v", h.Name, s.Problems)
			}
			return nil
		})
	}
	return func() { rig.Check(tr, os.Remove(ballast)) }
}

// outgrowsItsFiles makes large writes until the agent fails to store one. That may never be: a
// compacted log leaves room in its file, and an agent that is no voter stores nothing.
func (tr *trial) outgrowsItsFiles(h *host) bool {
	before := len(h.Log())
	for range 80 { // more than a log grows before it is compacted
		_ = apply(tr.Context(), h.Client(), "large", fmt.Sprint(": ", time.Now().UnixNano(), strings.Repeat(" large", 10_000)))
		if strings.Contains(h.Log()[before:], "cannot write to the data directory") {
			return true
		}
	}
	return false
}

func (tr *trial) saturateBriefly([]*host) func() {
	defer tr.saturateCPU()()
	rig.Sleep(tr, 3*time.Second)
	return nil
}

// saturateCPU runs four busy loops for each core.
func (tr *trial) saturateCPU() (relieve func()) {
	var loops []*exec.Cmd
	for range 4 * runtime.NumCPU() {
		loop := exec.Command("sh", "-c", "while :; do :; done")
		// Linux may share the cores out by session, and each agent has one of its own.
		loop.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		rig.Check(tr, loop.Start())
		loops = append(loops, loop)
	}
	return func() {
		for _, loop := range loops {
			rig.Check(tr, loop.Process.Kill())
			_ = loop.Wait() // it reports the kill
		}
	}
}

// drop loses packets in one direction.
func drop(from, to []*host, match string) (heal func()) {
	for _, h := range to {
		h.drop(from, match)
	}
	return func() {
		for _, h := range to {
			h.dropNothing()
		}
	}
}

// cut loses them in both.
func cut(some, others []*host, match string) (heal func()) {
	return both(drop(some, others, match), drop(others, some, match))
}

func both(first, second func()) func() { return func() { first(); second() } }
