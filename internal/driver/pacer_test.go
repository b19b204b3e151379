package driver

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhenTheLastOfABurstStarts(t *testing.T) {
	const rounds = 10
	for _, c := range []struct {
		name       string
		busy       bool
		each, want time.Duration
	}{
		{"quick attempts make room", true, 0, 0},
		{"slow attempts on an idle machine", false, time.Hour, (rounds - 1) * shortRound},
		{"slow attempts on a busy machine", true, time.Hour, (rounds - 1) * longRound},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := pacer{coresBusy: func() bool { return c.busy }}
				var started, ended sync.WaitGroup
				for range 2 { // the first burst, still running, must not hold up the second
					began := time.Now()
					started.Add(rounds * roundSize)
					ended.Add(rounds * roundSize)
					for range rounds * roundSize {
						p.start(func() {
							defer ended.Done()
							started.Done()
							time.Sleep(c.each)
						})
					}
					started.Wait()
					equal(t, time.Since(began), c.want)
					time.Sleep(time.Second)
				}
				ended.Wait()
			})
		})
	}
}

func TestRunnableThreads(t *testing.T) {
	equal(t, runnableThreads("0.20 0.18 0.12 13/80 11206\n"), 13)
	equal(t, runnableThreads(""), 0)
}
