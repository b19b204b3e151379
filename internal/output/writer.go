package output

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	tailBytes     = 4096
	maxChunkBytes = 64 << 10
)

// Writer takes one attempt's output. It is safe for concurrent use.
// It stores the output up to the cap and, when closed, the tail of the rest.
type Writer struct {
	store *Store
	name  []byte
	log   int

	mu      sync.Mutex
	chunks  uint32
	room    int64
	skipped int64
	tail    []byte
	closed  bool
	err     error
}

// Writer returns a Writer for an attempt at one of a job's fires.
func (s *Store) Writer(key Key, job string, fire int64) *Writer {
	s.mu.Lock()
	on := s.shelver.choose(job, fire, time.Now())
	s.mu.Unlock()
	name := key.name()
	return &Writer{store: s, name: name, log: logOf(name, on), room: s.config.MaxAttemptBytes}
}

// Write never fails, since a full disk is no reason to fail a run. Close reports what went wrong.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return len(p), nil
	}
	w.remember(p)
	rest := p
	for len(rest) > 0 && w.room > 0 {
		n := min(int64(len(rest)), w.room, maxChunkBytes)
		w.append(rest[:n])
		rest = rest[n:]
	}
	if len(rest) > 0 && w.skipped == 0 {
		w.append([]byte("\n[shoal: the output has reached its cap; its end will follow]\n"))
	}
	w.skipped += int64(len(rest))
	return len(p), nil
}

func (w *Writer) remember(p []byte) {
	if len(w.tail) > 2*tailBytes {
		w.tail = slices.Delete(w.tail, 0, len(w.tail)-tailBytes)
	}
	w.tail = append(w.tail, last(p, tailBytes)...)
}

func (w *Writer) append(data []byte) {
	n, err := w.store.append(w.log, newChunk(w.name, w.chunks, data))
	if err != nil {
		w.err = err
	}
	w.chunks++
	w.room -= int64(n)
}

// Tail returns the last 4 KB that were written, as valid UTF-8.
func (w *Writer) Tail() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.ToValidUTF8(string(last(w.tail, tailBytes)), "?")
}

// Close ends the output, and reports whether any of it could not be stored.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.skipped > 0 && !w.closed {
		end := last(w.tail, min(w.skipped, tailBytes))
		w.append(fmt.Appendf(nil, "[shoal: %d bytes left out]\n%s", w.skipped-int64(len(end)), end))
	}
	w.closed = true
	return w.err
}

func last(b []byte, n int64) []byte { return b[max(0, int64(len(b))-n):] }
