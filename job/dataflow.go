package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Throughput is a Handler that fetches a batch of items and processes it with several workers,
// in no particular order. An item that fails does not stop the rest of its batch, but the
// attempt then fails, and the checkpoint stays before that item.
type Throughput[T any] struct {
	// Fetch returns up to limit of the shard's items that follow the checkpoint after,
	// which is empty at first.
	Fetch func(ctx context.Context, run *Run, after string, limit int) ([]T, error)
	// Process handles one item. Set either this or ProcessChunk.
	Process func(ctx context.Context, run *Run, item T) error
	// ProcessChunk handles several items. An error fails them all, unless it is an ItemErrors.
	ProcessChunk func(ctx context.Context, run *Run, items []T) error
	// Checkpoint returns the value that makes Fetch go on after item, or "" if there is none.
	// Without Checkpoint, Fetch itself must leave out what has been processed.
	Checkpoint func(item T) string

	// Stream fetches again and again, until a fetch is empty. If the shard has to move,
	// the run stops between batches and goes on at the new owner.
	Stream bool
	// Batch is Fetch's limit. The default is 100.
	Batch int
	// Workers is how many calls of Process or ProcessChunk may run at once. The default is 1.
	Workers int
	// Chunk is the most items for one call of ProcessChunk. By default a batch is spread over the workers.
	Chunk int
}

// Handle runs the dataflow for one shard.
func (t Throughput[T]) Handle(ctx context.Context, run *Run) error {
	return flow[T]{Throughput: t}.handle(ctx, run)
}

// Ordered is a Handler that processes a shard's items strictly in the order fetched, and stops at
// the first failure. Its fields are those of Throughput.
type Ordered[T any] struct {
	Fetch        func(ctx context.Context, run *Run, after string, limit int) ([]T, error)
	Process      func(ctx context.Context, run *Run, item T) error
	ProcessChunk func(ctx context.Context, run *Run, items []T) error
	Checkpoint   func(item T) string

	Stream       bool
	Batch, Chunk int
}

// Handle runs the dataflow for one shard.
func (o Ordered[T]) Handle(ctx context.Context, run *Run) error {
	return flow[T]{ordered: true, Throughput: Throughput[T]{
		Fetch: o.Fetch, Process: o.Process, ProcessChunk: o.ProcessChunk, Checkpoint: o.Checkpoint,
		Stream: o.Stream, Batch: o.Batch, Chunk: o.Chunk,
	}}.handle(ctx, run)
}

// ItemErrors is the error that ProcessChunk returns when only some items failed.
// Its keys are their indexes in the chunk. Joined with another error, it fails the whole chunk.
type ItemErrors map[int]error

func (e ItemErrors) Error() string {
	if len(e) == 0 {
		return "no item failed"
	}
	first := slices.Min(slices.Collect(maps.Keys(e)))
	return fmt.Sprintf("%d of a chunk's items failed, first number %d: %v", len(e), first, e[first])
}

// A flow is the engine of both kinds of dataflow.
type flow[T any] struct {
	Throughput[T]
	ordered bool
}

func (f flow[T]) handle(ctx context.Context, run *Run) (err error) {
	if f.Fetch == nil || (f.Process == nil) == (f.ProcessChunk == nil) || min(f.Batch, f.Workers, f.Chunk) < 0 {
		return errors.New("a dataflow needs Fetch, either Process or ProcessChunk, and no negative size")
	}
	f.Batch, f.Workers = cmp.Or(f.Batch, defaultBatch), cmp.Or(f.Workers, 1)
	saver := startSaver(ctx, run)
	// An unsaved checkpoint outweighs a yield, which would promise the next owner that it was saved.
	defer func() {
		if saveErr := saver.close(); saveErr != nil && (err == nil || errors.Is(err, ErrYield)) {
			err = saveErr
		}
	}()
	// unmarked is the last batch, if it followed a checkpoint and had none of its own.
	var unmarked []T
	for after := run.Checkpoint(); ; {
		items, err := f.Fetch(ctx, run, after, f.Batch)
		if err != nil {
			return fmt.Errorf("fetch: %w", err)
		}
		if len(unmarked) > 0 && reflect.DeepEqual(items, unmarked) {
			return fmt.Errorf("fetch: the same items again after %q; give the last one a checkpoint, on the final page too", after)
		}
		done, err := f.process(ctx, run, items)
		reached := f.checkpointAfter(items, done)
		if unmarked = nil; f.Checkpoint != nil && after != "" && reached == "" {
			unmarked = slices.Clone(items)
		}
		if reached != "" && reached != after {
			after, err = reached, cmp.Or(err, saver.offer(reached))
		} else if reached != "" && f.Stream && err == nil {
			err = fmt.Errorf("fetch: the last item has the checkpoint %q again; give only the items after it", after)
		}
		switch {
		case err != nil || !f.Stream || len(items) == 0:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case run.ShouldYield():
			return ErrYield
		}
	}
}

// checkpointAfter returns the latest checkpoint among the first items, which are done.
// It passes over one that the next item shares, since Fetch would then skip that item.
func (f flow[T]) checkpointAfter(items []T, done int) string {
	if f.Checkpoint == nil {
		return ""
	}
	next := ""
	if done < len(items) {
		next = f.Checkpoint(items[done])
	}
	for _, item := range slices.Backward(items[:done]) {
		if checkpoint := f.Checkpoint(item); checkpoint != "" && checkpoint != next {
			return checkpoint
		}
	}
	return ""
}
