package driver

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

// benchmarkRuns keeps a number of runs going at once.
func benchmarkRuns(b *testing.B, spec job.Spec, slots int) {
	busy := make(chan struct{}, slots)
	r := newRig(b, withHandlers(map[string]job.HandlerFunc{"empty": func(context.Context, *job.Run) error { return nil }}),
		func(c *Config) {
			c.Done = func(_ uint64, result runs.Result) {
				if result.Outcome != runs.Succeeded {
					b.Error(result.Reason)
				}
				<-busy
			}
		})
	spec.Name = "bench"
	spec = spec.WithDefaults()
	b.ReportAllocs()
	b.ResetTimer()
	for i := range b.N {
		busy <- struct{}{}
		r.Start(runs.Task{Handle: uint64(i), Spec: &spec, Attempt: 1, Fire: runs.Fire{Time: int64(i)}})
	}
	for range slots {
		busy <- struct{}{}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
}

// benchmarkBare is the yardstick: the same call with no driver around it.
func benchmarkBare(b *testing.B, workers int, call func() error) {
	var all sync.WaitGroup
	b.ReportAllocs()
	for w := range workers {
		all.Go(func() {
			for i := w; i < b.N; i += workers {
				if err := call(); err != nil {
					b.Error(err)
				}
			}
		})
	}
	all.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
}

func BenchmarkHandler(b *testing.B) { benchmarkRuns(b, handlerJob("empty"), 1024) }

func BenchmarkHTTP(b *testing.B) {
	url := serve(b, func(http.ResponseWriter, *http.Request) {}).URL
	b.Run("driver", func(b *testing.B) { benchmarkRuns(b, httpJob(job.HTTP{URL: url}), 64) })
	b.Run("driver-1024", func(b *testing.B) { benchmarkRuns(b, httpJob(job.HTTP{URL: url}), 1024) })
	slow := serve(b, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(10 * time.Millisecond)
		_, _ = io.WriteString(w, `{"status":"done"}`)
	}).URL
	b.Run("driver-1024-slow-server", func(b *testing.B) { benchmarkRuns(b, httpJob(job.HTTP{URL: slow}), 1024) })
	b.Run("bare", func(b *testing.B) {
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
		defer client.CloseIdleConnections()
		benchmarkBare(b, 64, func() error {
			response, err := client.Get(url)
			if err != nil {
				return err
			}
			return response.Body.Close()
		})
	})
}

func BenchmarkShell(b *testing.B) {
	b.Run("driver", func(b *testing.B) { benchmarkRuns(b, execJob(job.Exec{Shell: "true"}), 64) })
	b.Run("driver-1024", func(b *testing.B) { benchmarkRuns(b, execJob(job.Exec{Shell: "true"}), 1024) })
	b.Run("bare", func(b *testing.B) {
		benchmarkBare(b, 4, func() error {
			command := exec.Command(shell, "-c", "true")
			command.Stdout, command.Stderr = io.Discard, io.Discard
			return command.Run()
		})
	})
}

func BenchmarkDataflowCommands(b *testing.B) {
	const worker = `exec python3 -c 'import os, sys
for item in sys.stdin.buffer: os.write(1, b"{\"ok\":true}\n")'`
	for name, ordered := range map[string]bool{"throughput": false, "ordered": true} {
		b.Run(name, func(b *testing.B) {
			flow := job.Dataflow{Stream: true, Batch: 5000, Ordered: ordered}
			tr := newRig(b).flow(flow, countTo(b.N), worker).succeeds()
			equal(b, tr.Processed, int64(b.N))
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "items/s")
		})
	}
}
