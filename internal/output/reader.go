package output

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/wait"
)

const (
	followInterval = 100 * time.Millisecond
	missingMarker  = "[shoal: some output is no longer stored]\n"
)

// Copy writes an attempt's output to w, and goes on with new output for as long as follow returns true.
// An attempt that printed nothing, or whose output has expired, gives nothing.
func (s *Store) Copy(ctx context.Context, w io.Writer, key Key, follow func() bool) error {
	var readers [shelfCount]reader
	for on := range shelfCount {
		readers[on] = reader{store: s, name: key.name(), log: logOf(key.name(), on), to: w}
	}
	for {
		// Asking first means that the last pass sees all that the attempt wrote.
		more := follow()
		for on := range readers {
			if err := readers[on].catchUp(); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
		if !wait.For(ctx, followInterval) {
			return context.Cause(ctx)
		}
	}
}

// A reader is a position in a log that may hold an attempt's output.
type reader struct {
	store          *Store
	name           []byte
	log            int
	to             io.Writer
	serial, offset int64
	next           uint32 // the index of the chunk that should follow
	buffer         []byte
}

func (r *reader) catchUp() error {
	for _, seg := range r.store.segmentsFrom(r.log, r.serial) {
		if seg.serial != r.serial {
			r.serial, r.offset = seg.serial, 0
		}
		data, err := r.read(r.store.path(&seg), seg.size)
		if err != nil {
			return err
		}
		if err := r.copyChunks(data); err != nil {
			return err
		}
		r.offset = seg.size
	}
	return nil
}

// read returns a segment's bytes from the reader's offset up to end.
func (r *reader) read(path string, end int64) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // retention got there first
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	size := int(end - r.offset)
	r.buffer = slices.Grow(r.buffer[:0], size)
	n, err := file.ReadAt(r.buffer[:size], r.offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return r.buffer[:n], err
}

func (r *reader) copyChunks(data []byte) error {
	for c, rest, ok := cutChunk(data); ok; c, rest, ok = cutChunk(rest) {
		if !bytes.Equal(c.name, r.name) || !c.intact() {
			continue
		}
		if c.index > r.next {
			c.data = append([]byte(missingMarker), c.data...)
		}
		r.next = c.index + 1
		if _, err := r.to.Write(c.data); err != nil {
			return err
		}
	}
	return nil
}

// segmentsFrom returns a snapshot of a log's segments, starting at a serial number.
func (s *Store) segmentsFrom(log int, serial int64) []segment {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []segment
	for _, seg := range s.segments {
		if seg.log == log && seg.serial >= serial {
			found = append(found, *seg)
		}
	}
	return found
}
