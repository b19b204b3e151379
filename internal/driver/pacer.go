package driver

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// roundSize is how many attempts of one round may be under way.
	roundSize = 64
	// A round lasts shortRound while the machine has a core to spare, and at most longRound.
	shortRound, longRound = time.Millisecond, 15 * time.Millisecond
)

// A pacer lets a burst of attempts start no faster than the machine gets through them. When all
// cores are busy, a thousand at once finish no sooner than a hundred, and each costs a quarter
// more, as they push each other out of the caches.
//
// Attempts start in rounds. One that ends within its round makes room for the next. One that
// outlasts its round stops counting, so slow attempts hold up nobody for long.
type pacer struct {
	coresBusy func() bool

	mu       sync.Mutex
	waiting  []func()
	round    time.Time // its start
	underWay int
	timer    *time.Timer // set while attempts wait
}

func (p *pacer) start(attempt func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil && time.Since(p.round) >= longRound {
		p.newRound()
	}
	p.waiting = append(p.waiting, attempt)
	p.release()
}

// run goes on with the attempts that each makes room for, which spares them the growing of a stack.
// A handler that ends the goroutine only keeps its room until the round is over.
func (p *pacer) run(attempt func(), round time.Time) {
	for ; attempt != nil; attempt = p.successor(round) {
		attempt()
	}
}

func (p *pacer) successor(round time.Time) func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case !round.Equal(p.round):
	case len(p.waiting) > 0:
		return p.next()
	default:
		p.underWay--
	}
	return nil
}

func (p *pacer) next() (attempt func()) {
	attempt, p.waiting[0], p.waiting = p.waiting[0], nil, p.waiting[1:]
	return attempt
}

func (p *pacer) tick() {
	busy := p.coresBusy()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer = nil; !busy || time.Since(p.round) >= longRound {
		p.newRound()
	}
	p.release()
}

func (p *pacer) newRound() { p.round, p.underWay = time.Now(), 0 }

func (p *pacer) release() {
	for ; len(p.waiting) > 0 && p.underWay < roundSize; p.underWay++ {
		go p.run(p.next(), p.round)
	}
	if len(p.waiting) > 0 && p.timer == nil {
		p.timer = time.AfterFunc(shortRound, p.tick)
	}
}

// loadFile is nil on any system but Linux, and then the cores never count as busy.
var loadFile = sync.OnceValue(func() *os.File {
	file, _ := os.Open("/proc/loadavg")
	return file
})

// coresBusy tells whether more threads want to run right now than there are cores.
func coresBusy() bool {
	var line [64]byte
	n, _ := loadFile().ReadAt(line[:], 0)
	return runnableThreads(string(line[:n])) > runtime.NumCPU()
}

// runnableThreads reads the 3 in "0.20 0.18 0.12 3/80 11206".
func runnableThreads(load string) int {
	head, _, _ := strings.Cut(load, "/")
	_, last, _ := strings.CutLast(head, " ")
	count, _ := strconv.Atoi(last)
	return count
}
