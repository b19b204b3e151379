package job

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

const (
	// chunksPerWorker evens out the load when some items take longer than others.
	chunksPerWorker = 4
	// maxLoggedFailures keeps a batch that fails throughout from flooding the output.
	maxLoggedFailures = 20
)

// A batch is the items of one fetch, while they are processed.
type batch[T any] struct {
	flow[T]
	run     *Run
	items   []T
	chunk   int
	claimed atomic.Int64
	// halted stops the workers from claiming more.
	halted atomic.Bool

	mu          sync.Mutex
	failures    int
	firstFailed int
	firstErr    error
}

// process returns how many of the leading items succeeded, and an error unless that is all of them.
func (f flow[T]) process(ctx context.Context, run *Run, items []T) (done int, err error) {
	b := &batch[T]{flow: f, run: run, items: items, chunk: f.chunkSize(len(items)), firstFailed: len(items)}
	var workers sync.WaitGroup
	for range min(f.Workers, len(items)) {
		workers.Go(func() { b.work(ctx) })
	}
	workers.Wait()

	tried := min(int(b.claimed.Load()), len(items))
	run.Count(int64(tried-b.failures), int64(b.failures))
	switch {
	case b.failures > 0:
		err = fmt.Errorf("%d of a batch of %d items failed, first item %d: %w", b.failures, len(items), b.firstFailed+1, b.firstErr)
	case tried < len(items):
		err = context.Cause(ctx)
	}
	return min(tried, b.firstFailed), err
}

func (f flow[T]) chunkSize(items int) int {
	switch {
	case f.Process != nil:
		return 1
	case f.Chunk > 0:
		return f.Chunk
	case f.Workers == 1:
		return items
	}
	return max(1, items/(f.Workers*chunksPerWorker))
}

// work processes chunks until none is left. A panic fails its chunk and halts the batch.
func (b *batch[T]) work(ctx context.Context) {
	var from, to int
	defer func() {
		if value := recover(); value != nil {
			b.run.Logger().Error("panic", "value", value, "stack", string(debug.Stack()))
			b.abandon(from, to, fmt.Errorf("panic: %v", value))
		} else if from < to {
			b.abandon(from, to, errors.New("runtime.Goexit was called"))
		}
	}()
	for ctx.Err() == nil && !b.halted.Load() {
		from = int(b.claimed.Add(int64(b.chunk))) - b.chunk
		if to = min(from+b.chunk, len(b.items)); from >= to {
			return
		}
		var err error
		if b.Process != nil {
			err = b.Process(ctx, b.run, b.items[from])
		} else {
			err = b.ProcessChunk(ctx, b.run, b.items[from:to:to])
		}
		if err != nil {
			b.failChunk(from, to, err)
		}
		from = to
	}
}

func (b *batch[T]) abandon(from, to int, err error) {
	b.halted.Store(true)
	b.failChunk(from, to, err)
}

func (b *batch[T]) failChunk(from, to int, err error) {
	some, partial := onlyItemErrors(err)
	for index := range some {
		// An index that names no item leaves it open which did fail.
		partial = partial && index >= 0 && index < to-from
	}
	for i := from; i < to; i++ {
		if !partial {
			b.fail(i, err)
		} else if some[i-from] != nil {
			b.fail(i, some[i-from])
		}
	}
}

// onlyItemErrors unwraps an ItemErrors, unless it is joined with an error that may concern any item.
func onlyItemErrors(err error) (ItemErrors, bool) {
	switch err := err.(type) { //nolint:errorlint // errors.As would overlook the other errors of a join
	case ItemErrors:
		return err, true
	case interface{ Unwrap() error }:
		return onlyItemErrors(err.Unwrap())
	case interface{ Unwrap() []error }:
		if joined := err.Unwrap(); len(joined) == 1 {
			return onlyItemErrors(joined[0])
		}
	}
	return nil, false
}

func (b *batch[T]) fail(index int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ordered {
		b.halted.Store(true)
	}
	if index < b.firstFailed {
		b.firstFailed, b.firstErr = index, err
	}
	if b.failures++; b.failures <= maxLoggedFailures {
		b.run.Logger().Error("an item failed", "item", index+1, "error", err)
	}
}
