package metrics

import (
	"runtime"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// These have the names that Prometheus's own client gives them, so dashboards know them.
var (
	goroutines = &family{name: "go_goroutines", help: "Goroutines that exist."}
	heapInUse  = &family{name: "go_memstats_heap_inuse_bytes", help: "Heap memory in use."}
	allocated  = &family{name: "go_memstats_alloc_bytes_total", help: "Heap memory ever allocated."}
	fromSystem = &family{name: "go_memstats_sys_bytes", help: "Memory obtained from the system."}
	gcPauses   = &family{name: "go_gc_duration_seconds", help: "Pauses for garbage collection."}
	cpuTime    = &family{name: "process_cpu_seconds_total", help: "User and system CPU time."}
	maxFiles   = &family{name: "process_max_fds", help: "The limit on open file descriptors."}
	openFiles  = &family{name: "process_open_fds", help: "Open file descriptors."}
	resident   = &family{name: "process_resident_memory_bytes", help: "Resident memory."}
	startTime  = &family{name: "process_start_time_seconds", help: "When the process started, in Unix time."}
)

var started = time.Now()

func (p page) process() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	p.gauge(goroutines, float64(runtime.NumGoroutine()))
	p.gauge(heapInUse, float64(memory.HeapInuse))
	p.counter(allocated, float64(memory.TotalAlloc))
	p.gauge(fromSystem, float64(memory.Sys))
	p.summary(gcPauses, uint64(memory.NumGC), time.Duration(memory.PauseTotalNs).Seconds())
	p.gauge(startTime, seconds(started.UnixMilli()))

	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		p.counter(cpuTime, time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds())
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		p.gauge(maxFiles, float64(limit.Cur))
	}
	self, err := procfs.Self()
	if err != nil {
		return // only Linux has it
	}
	if stat, err := self.Stat(); err == nil {
		p.gauge(resident, float64(stat.ResidentMemory()))
	}
	if open, err := self.FileDescriptorsLen(); err == nil {
		p.gauge(openFiles, float64(open))
	}
}
