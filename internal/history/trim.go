package history

import (
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"
)

const (
	// rewriteBlocks bounds one transaction of a trim, and so its memory and the room that it needs on disk.
	rewriteBlocks = 64
	// mappedBytes bounds the part of the file that a trim, which reads all of it, has in memory.
	mappedBytes = 2 << 20
)

// trim applies the limits, and removes damaged blocks. The caller holds s.writing.
func (s *Store) trim() error {
	if err := s.flush(finish); err != nil {
		return err
	}
	t := trimmer{retention: newRetention(s.limits, s.file.used.Records)}
	if err := s.file.view(t.countAll); err != nil {
		return fmt.Errorf("read the history: %w", err)
	}
	if err := s.discard(t.damaged, t.lost); err != nil {
		return err
	}
	s.file.used = t.used
	t.plan(time.Now())
	for t.next != end {
		if err := s.file.view(t.rewriteSome); err != nil {
			return fmt.Errorf("read the history: %w", err)
		}
		if len(t.replaced) == 0 {
			continue
		}
		s.amend(func(c *coverage) { c.Trimmed = max(c.Trimmed, t.trimmed) })
		if err := s.write(edit{remove: t.replaced, store: t.out.full}); err != nil {
			return err
		}
		t.replaced, t.out.full = nil, nil
	}
	return s.flush(keepOpen)
}

// discard removes damaged blocks, and leaves gaps for Backfill to mend.
func (s *Store) discard(damaged []Position, lost spans) error {
	if len(damaged) == 0 {
		return nil
	}
	s.log.Error("dropped damaged blocks of run records; check the disk", "blocks", len(damaged))
	var stored coverage
	s.amend(func(c *coverage) {
		for _, gap := range lost {
			c.Gaps = c.Gaps.with(span{gap.First, min(gap.Last, s.flushed)})
		}
		stored = coverage{s.flushed, c.Gaps, c.Trimmed}
	})
	return s.write(edit{remove: damaged, known: &stored})
}

// trimmer takes retention through the file.
type trimmer struct {
	*retention
	damaged []Position
	lost    spans

	next     Position // of the block to go on from
	replaced []Position
	out      builder // the survivors of the replaced blocks
	trimmed  uint64
	mapped   int
}

// pass moves on from a block to the next.
func (t *trimmer) pass(c *bolt.Cursor, block []byte) (key, data []byte) {
	if t.mapped += len(block); t.mapped > mappedBytes {
		release(c.Bucket().Tx())
		t.mapped = 0
	}
	return c.Next()
}

func (t *trimmer) countAll(c *bolt.Cursor) error {
	var b block
	for key, data := c.First(); key != nil; {
		first, err := keyPosition(key), b.loadVerified(data)
		key, data = t.pass(c, data)
		if err == nil {
			t.count(&b)
			continue
		}
		t.damaged = append(t.damaged, first)
		t.lost = t.lost.with(span{first.Revision, positionOrEnd(key).Revision})
	}
	return nil
}

func positionOrEnd(key []byte) Position {
	if key == nil {
		return end
	}
	return keyPosition(key)
}

// rewriteSome goes on through the file until it has enough for a transaction.
func (t *trimmer) rewriteSome(c *bolt.Cursor) error {
	var b block
	var kept []int
	key, data := c.Seek(t.next.key())
	for ; key != nil && len(t.out.full) < rewriteBlocks; key, data = t.pass(c, data) {
		if err := b.load(data); err != nil {
			return err
		}
		kept = t.survivors(&b, kept)
		// A small block is rewritten even if whole, so that it joins its neighbours.
		if small := len(data) < blockText/4; len(kept) == b.rows && !small {
			t.out.seal()
			continue
		}
		if len(kept) < b.rows {
			t.trimmed = b.position(lastMissing(kept, b.rows)).Revision
		}
		t.replaced = append(t.replaced, keyPosition(key))
		for _, row := range kept {
			t.out.copyRow(&b, row)
		}
	}
	t.out.seal()
	t.next = positionOrEnd(key)
	return nil
}

// lastMissing returns the greatest number below n that a sorted list lacks.
func lastMissing(sorted []int, n int) int {
	for i := len(sorted) - 1; i >= 0 && sorted[i] == n-1; i-- {
		n--
	}
	return n - 1
}
