package job_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoaljob/shoal/job"
)

// memoryRuntime stands in for the agent.
type memoryRuntime struct {
	checkpoint        string
	onSave            func(value string) error
	processed, failed int64
	yield             atomic.Bool
}

func (*memoryRuntime) ID() string           { return "test" }
func (*memoryRuntime) Logger() *slog.Logger { return slog.New(slog.DiscardHandler) }
func (m *memoryRuntime) Checkpoint() string { return m.checkpoint }
func (m *memoryRuntime) ShouldYield() bool  { return m.yield.Load() }

func (m *memoryRuntime) Count(processed, failed int64) {
	m.processed += processed
	m.failed += failed
}

func (m *memoryRuntime) SaveCheckpoint(ctx context.Context, value string) error {
	err := ctx.Err()
	if err == nil && m.onSave != nil {
		err = m.onSave(value)
	}
	if err == nil {
		m.checkpoint = value
	}
	return err
}

// handle runs a handler, and describes the result.
func (m *memoryRuntime) handle(ctx context.Context, handler job.Handler) string {
	err := handler.Handle(ctx, &job.Run{Runtime: m})
	return fmt.Sprintf("%d done, %d failed, at %q: %v", m.processed, m.failed, m.checkpoint, err)
}

func numbersUpTo(last int) func(context.Context, *job.Run, string, int) ([]int, error) {
	return func(_ context.Context, _ *job.Run, after string, limit int) ([]int, error) {
		from, _ := strconv.Atoi(after)
		items := make([]int, 0, limit)
		for n := from + 1; n <= min(from+limit, last); n++ {
			items = append(items, n)
		}
		return items, nil
	}
}

func atItem(n int, do func() error) func(context.Context, *job.Run, int) error {
	return func(_ context.Context, _ *job.Run, item int) error {
		if item == n {
			return do()
		}
		return nil
	}
}

var errBadItem = errors.New("bad item")

func TestDataflowEndings(t *testing.T) {
	type (
		flow  = job.Throughput[int]
		scene struct {
			*flow
			*memoryRuntime
			cancel context.CancelCauseFunc
		}
	)
	chunks := func(s scene, err error) {
		s.Process, s.Chunk = nil, 4
		s.ProcessChunk = func(_ context.Context, _ *job.Run, items []int) error {
			if items[0] == 15 {
				return err
			}
			return nil
		}
	}
	at15 := func(s scene, do func() error) { s.Process = atItem(15, do) }
	for name, test := range map[string]struct {
		arrange func(scene)
		want    string
	}{
		"stream":        {func(scene) {}, `35 done, 0 failed, at "35": <nil>`},
		"one batch":     {func(s scene) { s.Stream = false }, `10 done, 0 failed, at "10": <nil>`},
		"no checkpoint": {func(s scene) { s.Stream, s.flow.Checkpoint = false, nil }, `10 done, 0 failed, at "": <nil>`},
		"resumed":       {func(s scene) { s.checkpoint = "30" }, `5 done, 0 failed, at "35": <nil>`},
		"failed item": {
			func(s scene) { at15(s, func() error { return errBadItem }) },
			`19 done, 1 failed, at "14": 1 of a batch of 10 items failed, first item 5: bad item`,
		},
		"shared checkpoint": {func(s scene) {
			at15(s, func() error { return errBadItem })
			s.flow.Checkpoint = func(n int) string { return strconv.Itoa(map[bool]int{true: 15, false: n}[n == 14]) }
		}, `19 done, 1 failed, at "13"`},
		"panic":               {func(s scene) { at15(s, func() error { panic("boom") }) }, `14 done, 1 failed, at "14": 1 of a batch of 10 items failed, first item 5: panic: boom`},
		"Goexit":              {func(s scene) { at15(s, func() error { runtime.Goexit(); return nil }) }, `14 done, 1 failed, at "14"`},
		"cancelled":           {func(s scene) { at15(s, func() error { s.cancel(job.ErrTimeout); return nil }) }, `15 done, 0 failed, at "15": timed out`},
		"cancelled in a gap":  {func(s scene) { s.Batch = 15; at15(s, func() error { s.cancel(job.ErrTimeout); return nil }) }, `15 done, 0 failed, at "15": timed out`},
		"yield":               {func(s scene) { at15(s, func() error { s.yield.Store(true); return nil }) }, `20 done, 0 failed, at "20": ` + job.ErrYield.Error()},
		"failed chunk":        {func(s scene) { chunks(s, errBadItem) }, `16 done, 4 failed, at "14"`},
		"part of a chunk":     {func(s scene) { chunks(s, job.ItemErrors{2: errBadItem}) }, `19 done, 1 failed, at "16"`},
		"none of a chunk":     {func(s scene) { chunks(s, job.ItemErrors{}) }, `35 done, 0 failed, at "35": <nil>`},
		"index past a chunk":  {func(s scene) { chunks(s, job.ItemErrors{4: errBadItem}) }, `16 done, 4 failed, at "14"`},
		"wrapped part":        {func(s scene) { chunks(s, fmt.Errorf("a: %w", errors.Join(job.ItemErrors{2: errBadItem}))) }, `19 done, 1 failed, at "16"`},
		"joined with another": {func(s scene) { chunks(s, errors.Join(job.ItemErrors{}, errBadItem)) }, `16 done, 4 failed, at "14"`},
		"last page without a token": {func(s scene) {
			s.flow.Checkpoint = func(n int) string { return map[bool]string{true: strconv.Itoa(n)}[n%10 == 0] }
		}, `35 done, 0 failed, at "30": fetch: the same items again`},
		"failed fetch": {func(s scene) {
			s.Fetch = func(context.Context, *job.Run, string, int) ([]int, error) { return nil, errBadItem }
		}, `0 done, 0 failed, at "": fetch: bad item`},
		"stuck fetch": {func(s scene) { s.flow.Checkpoint = func(int) string { return "1" } }, `20 done, 0 failed, at "1": fetch: the last item has the checkpoint "1" again`},
		"unsaved yield": {func(s scene) {
			s.yield.Store(true)
			s.onSave = func(string) error { return errors.New("no quorum") }
		}, `10 done, 0 failed, at "": no quorum`},
		"no Process": {func(s scene) { s.Process = nil }, `0 done, 0 failed, at "": a dataflow needs`},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		s := scene{&flow{Fetch: numbersUpTo(35), Process: atItem(0, nil), Checkpoint: strconv.Itoa, Stream: true, Batch: 10}, &memoryRuntime{}, cancel}
		test.arrange(s)
		if got := s.handle(ctx, s.flow); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, test.want)
		}
		cancel(nil)
	}
}

func TestOrderedStopsAtAFailure(t *testing.T) {
	var seen []int
	got := new(memoryRuntime).handle(t.Context(), job.Ordered[int]{
		Fetch: numbersUpTo(99), Checkpoint: strconv.Itoa, Stream: true, Batch: 3,
		Process: func(ctx context.Context, run *job.Run, item int) error {
			seen = append(seen, item)
			return atItem(5, func() error { return errBadItem })(ctx, run, item)
		},
	})
	if !strings.HasPrefix(got, `4 done, 1 failed, at "4"`) || !slices.Equal(seen, []int{1, 2, 3, 4, 5}) {
		t.Errorf("got %s, after %v", got, seen)
	}
}

func TestCheckpointNeverPassesAnUnprocessedItem(t *testing.T) {
	const last = 300
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var mu sync.Mutex
			var done [last + 1]bool
			var cancel context.CancelFunc
			agent := &memoryRuntime{onSave: func(value string) error {
				mu.Lock()
				defer mu.Unlock()
				if n, _ := strconv.Atoi(value); slices.Contains(done[1:n+1], false) {
					t.Errorf("seed %d: %d was saved too early", seed, n)
				}
				return nil
			}}
			flow := job.Throughput[int]{
				Fetch: numbersUpTo(last), Checkpoint: strconv.Itoa, Stream: true,
				Batch: 1 + random.IntN(60), Workers: 1 + random.IntN(6), Chunk: random.IntN(4),
				ProcessChunk: func(_ context.Context, _ *job.Run, items []int) error {
					time.Sleep(time.Duration(items[0]*7%50) * time.Millisecond)
					mu.Lock()
					defer mu.Unlock()
					failed := job.ItemErrors{}
					for i, item := range items {
						switch random.IntN(100) {
						case 0:
							cancel()
							return errBadItem
						case 1, 2:
							failed[i] = errBadItem
						default:
							done[item] = true
						}
					}
					return failed
				},
			}
			for agent.checkpoint != strconv.Itoa(last) {
				var ctx context.Context
				ctx, cancel = context.WithCancel(t.Context())
				agent.handle(ctx, flow)
				cancel()
			}
		})
	}
}

func TestSlowSavesDoNotHoldUpAStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agent, start := &memoryRuntime{onSave: func(string) error { time.Sleep(time.Second); return nil }}, time.Now()
		got := agent.handle(t.Context(), job.Throughput[int]{Fetch: numbersUpTo(1e5), Process: atItem(0, nil), Checkpoint: strconv.Itoa, Stream: true})
		if took := time.Since(start); got != `100000 done, 0 failed, at "100000": <nil>` || took > 2*time.Second {
			t.Errorf("got %s, in %s", got, took)
		}
	})
}

func TestFailedSaveEndsAStream(t *testing.T) {
	agent := &memoryRuntime{onSave: func(string) error { return errors.New("fenced") }}
	got := agent.handle(t.Context(), job.Throughput[int]{Fetch: numbersUpTo(1e12), Process: atItem(0, nil), Checkpoint: strconv.Itoa, Stream: true})
	if !strings.HasSuffix(got, `at "": fenced`) {
		t.Error(got)
	}
}

func BenchmarkDataflow(b *testing.B) {
	for _, workers := range []int{1, 8} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			agent := &memoryRuntime{}
			agent.handle(b.Context(), job.Throughput[int]{
				Fetch: numbersUpTo(b.N), Process: atItem(0, nil), Checkpoint: strconv.Itoa, Stream: true, Workers: workers,
			})
			b.ReportMetric(float64(agent.processed)/b.Elapsed().Seconds(), "items/s")
		})
	}
}

func ExampleThroughput() {
	orders := []string{"a17", "b02", "c41"}
	settle := job.Throughput[string]{
		Fetch: func(_ context.Context, _ *job.Run, after string, limit int) ([]string, error) {
			rest := orders[slices.Index(orders, after)+1:]
			return rest[:min(limit, len(rest))], nil
		},
		Process: func(_ context.Context, _ *job.Run, order string) error {
			fmt.Println("settled", order)
			return nil
		},
		Checkpoint: func(order string) string { return order },
		Stream:     true,
	}

	run := &job.Run{Runtime: &memoryRuntime{checkpoint: "a17"}}
	fmt.Println(settle.Handle(context.Background(), run), run.Checkpoint())
	// Output:
	// settled b02
	// settled c41
	// <nil> c41
}
