package history

import (
	"fmt"
	"slices"
)

// MaxLimit is the size of the largest page. Any limit outside 1 to MaxLimit means that.
const MaxLimit = 10_000

func pageSize(limit int) int {
	if limit < 1 || limit > MaxLimit {
		return MaxLimit
	}
	return limit
}

// Page is part of the answer to a query.
type Page struct {
	// Entries are newest first.
	Entries []Entry
	// Next is the cursor of the following page, which any voter accepts. It is empty on the last.
	Next string
}

// Query returns a page of the records that pass the filter. The first page's cursor is empty.
func (s *Store) Query(f Filter, cursor string, limit int) (Page, error) {
	before, limit := end, pageSize(limit)
	if cursor != "" {
		var err error
		if before, err = ParsePosition(cursor); err != nil {
			return Page{}, err
		}
	}
	var page Page
	var rows []int
	err := s.snapshot().backward(before, func(b *block, first, stop int) (bool, error) {
		rows = f.rows(b, first, stop, rows)
		for _, row := range slices.Backward(rows) {
			if len(page.Entries) == limit {
				page.Next = page.Entries[limit-1].Position.String()
				return false, nil
			}
			e, err := b.entry(row)
			if err != nil {
				return false, err
			}
			page.Entries = append(page.Entries, e)
		}
		return true, nil
	})
	if err != nil {
		return Page{}, fmt.Errorf("read the history: %w", err)
	}
	return page, nil
}

// Batch is what a follower gets at a time.
type Batch struct {
	// Entries are oldest first.
	Entries []Entry
	// Next is where to go on from, here or at another voter.
	Next Position
	// Incomplete says that records before Next may be missing, through retention or a gap.
	Incomplete bool
}

// Head is the position to follow from to get only the records that are yet to come.
func (s *Store) Head() Position {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Position{Revision: s.known.Through + 1}
}

// Follow returns the records that pass the filter, from a position on. It does not wait for any.
func (s *Store) Follow(f Filter, from Position, limit int) (Batch, error) {
	batch, limit := Batch{Next: from}, pageSize(limit)
	if !from.before(s.Head()) {
		return batch, nil
	}
	v := s.snapshot()
	batch.Next = v.head()
	var rows []int
	err := v.forward(from, v.head(), func(b *block, first, stop int) (bool, error) {
		rows = f.rows(b, first, stop, rows)
		for _, row := range rows {
			if len(batch.Entries) == limit {
				batch.Next = b.position(row)
				return false, nil
			}
			e, err := b.entry(row)
			if err != nil {
				return false, err
			}
			batch.Entries = append(batch.Entries, e)
		}
		return true, nil
	})
	if err != nil {
		return Batch{}, fmt.Errorf("read the history: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	read := span{max(from.Revision, 1), batch.Next.Revision}
	batch.Incomplete = v.Gaps.overlaps(read) || read.First <= s.known.Trimmed // a trim may have overtaken the snapshot
	return batch, nil
}
