package history

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
)

// round returns one record for each shard of each job, in no order.
func round(jobs, shards int) (records []runs.Record) {
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(jobs * shards) {
		r := record(fmt.Sprintf("team-%02d.report-%06d", i/shards%50, i/shards), runs.Succeeded)
		r.Shard, r.Node, r.Ended = i%shards, fmt.Sprint("node-", i%3), r.Ended+int64(i%1000)
		records = append(records, r)
	}
	return records
}

// feed appends a million records, a thousand to a revision, no faster than the store writes them.
func feed(s *Store, records []runs.Record) {
	for i := range 1000 {
		add(s, records[i*1000%len(records):][:1000]...)
		for s.Head().Revision-flushed(s) > 100 {
			time.Sleep(time.Millisecond)
		}
	}
}

func cpuTime(b *testing.B) time.Duration {
	var used syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// BenchmarkSteadyState passes a million records through a full store in each iteration.
// The file and the heap should be the same size however many it makes.
func BenchmarkSteadyState(b *testing.B) {
	for _, load := range []struct {
		name          string
		settled, busy []runs.Record
	}{
		{"100,000 jobs", round(100_000, 1), round(100_000, 1)},
		{"100,000 shards", round(1, 100_000), round(1, 100_000)},
		{"one busy job among 100,000", round(100_000, 1), round(1, 1000)},
	} {
		b.Run(load.name, func(b *testing.B) {
			heap, s := heapMB(), open(b, Limits{})
			feed(s, load.settled)
			feed(s, load.busy)
			start := cpuTime(b)
			for b.Loop() {
				feed(s, load.busy)
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N)/1e6, "cpu-ns/record")
			trim(b, s)
			info, err := os.Stat(s.file.db.Path())
			check(b, err)
			b.ReportMetric(float64(info.Size())/(1<<20), "file-MB")
			b.ReportMetric(float64(s.Stats().Bytes)/float64(s.Stats().Records), "B/record")
			b.ReportMetric(heapMB()-heap, "heap-MB")
			runtime.KeepAlive(load)
		})
	}
}

func heapMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkQuery reads a page from a million records, none of them mapped yet.
// The only rare one is the oldest, so a search for it passes all the others.
func BenchmarkQuery(b *testing.B) {
	s := open(b, Limits{Records: 1_000_001})
	rare := record("team-99.report-999999", runs.Cancelled)
	rare.Shard, rare.Node, rare.Fire = 5, "node-9", runs.Fire{Time: 1, Order: 1}
	add(s, rare)
	records := round(10_000, 10)
	for i := 0; i < len(records); i += 100 {
		records[i].Outcome, records[i+1].Outcome = runs.Failed, runs.Skipped
	}
	feed(s, records)
	check(b, s.Flush())

	for _, c := range []struct {
		name string
		Filter
	}{
		{"all", Filter{}},
		{"job", Filter{Job: records[0].Job}},
		{"rare job", Filter{Job: rare.Job}},
		{"rare prefix", Filter{JobPrefix: "team-99."}},
		{"rare outcome", Filter{Outcomes: []runs.Outcome{runs.Cancelled}}},
		{"rare node", Filter{Node: rare.Node}},
		{"rare fire", Filter{FireTime: 1, Order: 1}},
		{"many conditions", Filter{Job: rare.Job, Shard: new(5), Step: new(runs.Main), Since: 1}},
	} {
		b.Run(c.name, func(b *testing.B) {
			start := cpuTime(b)
			for b.Loop() {
				s.file.release()
				if page, err := s.Query(c.Filter, "", 100); err != nil || len(page.Entries) == 0 {
					b.Fatalf("%d records, error %v", len(page.Entries), err)
				}
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N)/1e6, "cpu-ms/op")
		})
	}
}
