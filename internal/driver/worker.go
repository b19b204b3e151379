package driver

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/shoaljob/shoal/job"
)

// silenceHint is how long a new worker may be silent before its output says what may be wrong.
const silenceHint = 30 * time.Second

// A workerPool holds a dataflow's process commands, which live as long as the attempt.
// It starts one whenever none is idle, so the engine's workers bound their number.
type workerPool struct {
	attempt *attempt
	spec    *job.Exec

	mu   sync.Mutex
	idle []*worker
}

// A worker is a command that reads items on stdin, and answers each on stdout.
type worker struct {
	*process
	items   *os.File
	stdout  io.Reader
	answers *bufio.Scanner
}

func (pool *workerPool) process(ctx context.Context, run *job.Run, items []item) error {
	w := pool.take()
	if w == nil {
		var err error
		if w, err = pool.start(ctx, run); err != nil {
			return err
		}
		defer time.AfterFunc(silenceHint, func() {
			pool.attempt.note("still waiting for the process command; it must answer each item with a line, and flush it")
		}).Stop()
	}
	failed, answered, err := w.exchange(items)
	if err == nil {
		pool.mu.Lock()
		pool.idle = append(pool.idle, w)
		pool.mu.Unlock()
	}
	return chunkError(failed, answered, len(items), err)
}

func (pool *workerPool) take() (w *worker) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if last := len(pool.idle) - 1; last >= 0 {
		w, pool.idle = pool.idle[last], pool.idle[:last]
	}
	return w
}

func (pool *workerPool) start(ctx context.Context, run *job.Run) (*worker, error) {
	var w *worker
	_, err := pool.attempt.startProcess(ctx, pool.spec, step{name: processStep, run: run}, func(p *process) {
		w = &worker{process: p, items: p.input(), stdout: p.output(stdout)}
		w.answers = bufio.NewScanner(w.stdout)
		p.captureOutput(stderr)
	})
	return w, err
}

// exchange sends items and reads their answers. After an error the worker is dead.
func (w *worker) exchange(items []item) (failed job.ItemErrors, answered int, err error) {
	// A failed write shows as a missing answer.
	send := func() { _, _ = w.items.Write(joinLines(items)) }
	var sending sync.WaitGroup
	defer sending.Wait()
	if len(items) == 1 {
		send()
	} else {
		sending.Go(send) // or both pipes could fill up
	}
	failed, answered, err = readAnswers(w.answers, len(items))
	if errors.Is(err, errNoAnswer) {
		err = fmt.Errorf("the process command ended without an answer: %w", cmp.Or(w.close(), errors.New("exit status 0")))
	} else if err != nil {
		w.stop(nil)
		_ = w.close()
	}
	return failed, answered, err
}

// close ends the worker's input, and waits for its exit. An answer too many means that
// others were taken for the wrong items, so it is an error.
func (w *worker) close() error {
	w.items.Close()
	_, surplus, _ := readAnswers(w.answers, 1)
	_, _ = io.Copy(io.Discard, w.stdout)
	if _, err := w.wait(); err != nil || surplus == 0 {
		return err
	}
	return errors.New("the command gave more answers than it had items")
}

func (pool *workerPool) close() (err error) {
	for _, w := range pool.idle {
		w.items.Close() // so that all wind up at once
	}
	for _, w := range pool.idle {
		if closeErr := w.close(); closeErr != nil {
			err = fmt.Errorf("process: %w", closeErr)
		}
	}
	return err
}
