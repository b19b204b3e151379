package command

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// returnIdleMemory gives the system back what a burst of work has left behind, such as a large
// apply. An idle Go program collects so rarely that it would keep that for many minutes. The
// runtime is the whole process's, so this is for `shoal agent` alone, and not for an embedded one.
func returnIdleMemory(done <-chan struct{}) {
	const (
		period = 2 * time.Second
		// settling outlasts the time for which an agent keeps recent revisions for others.
		settling = 3
		// quietBytes is well above what gossip takes in a period, at 64 KB a packet.
		quietBytes = 6 << 20
		worthBytes = 8 << 20
	)
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var atTick, atReturn uint64
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for quiet := 0; ; {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		metrics.Read(heap)
		total, live := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		if quiet++; total-atTick > quietBytes {
			quiet = 0
		}
		// A large heap is dear to collect, so it waits for more garbage.
		if atTick = total; quiet >= settling && total-atReturn > max(worthBytes, live/4) {
			debug.FreeOSMemory()
			debug.FreeOSMemory() // pools give up their contents only at the second collection
			atReturn = total
		}
	}
}
