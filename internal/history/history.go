// Package history keeps a voter's run records, in a file of their own.
//
// Records are stored in the order of the log, packed by column into blocks. There is no index: a
// search scans the columns that it needs, and retention counts each job's records when it runs.
// So writes are sequential, and a job costs no memory.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/internal/runs"
)

const (
	// flushEvery can be long, since the log keeps each revision until it is flushed here.
	flushEvery = 5 * time.Second
	// flushBlocks in memory, about a megabyte, cause a flush before its time.
	flushBlocks = 32
	// maxBlocks bounds memory while the disk takes nothing. Past it the oldest records are lost.
	maxBlocks = 1024
	trimEvery = time.Hour
)

// Entry is a record and its place in the log.
type Entry struct {
	Position Position
	runs.Record
}

// Stats describes a store.
type Stats struct {
	// Records and Bytes measure what is on disk.
	Records, Bytes int64
	// Err is why the last flush or trim failed, if it did.
	Err error
	// dropped counts the records that the disk could not take. Backfill gets them back.
	dropped int64
}

// Store is one voter's history. It is safe for concurrent use.
type Store struct {
	limits Limits
	log    hclog.Logger
	series series

	// writing is held for each use of the disk that changes it, and taken before mu.
	writing sync.Mutex
	file    *file

	// mu is never held while waiting for the disk.
	mu      sync.Mutex
	known   coverage
	recent  builder // the newest records, which the file may lack
	dirty   bool
	flushed uint64 // the revision through which the store is durable
	stats   Stats

	nudge, stop chan struct{}
	background  sync.WaitGroup
}

// Open opens or creates the history at path. Revision numbers belong to one cluster, so an agent that
// moves to another must start a new file.
func Open(path string, limits Limits, log hclog.Logger) (*Store, error) {
	if limits.Age < 0 || limits.Records < 0 || limits.Bytes < 0 {
		return nil, errors.New("the history's limits must not be negative")
	}
	f, known, err := openFile(path)
	if _, isSystem := errors.AsType[*fs.PathError](err); isSystem {
		return nil, fmt.Errorf("open the history: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("open the history in %s: %w; if you move the file aside, "+
			"the agent copies the records from the other voters", path, err)
	}
	s := &Store{
		limits: Limits{
			Age:     cmp.Or(limits.Age, DefaultLimits.Age),
			Records: cmp.Or(limits.Records, DefaultLimits.Records),
			Bytes:   cmp.Or(limits.Bytes, DefaultLimits.Bytes),
		},
		log:     log,
		series:  series{countedFrom: Position{Revision: known.Through + 1}},
		file:    f,
		known:   known,
		flushed: known.Through,
		stats:   Stats{Records: f.used.Records, Bytes: f.used.Bytes},
		nudge:   make(chan struct{}, 1),
		stop:    make(chan struct{}),
	}
	s.background.Go(s.maintain)
	return s, nil
}

// Close flushes the store and closes its file.
func (s *Store) Close() error {
	close(s.stop)
	s.background.Wait()
	return errors.Join(s.Flush(), s.file.close())
}

// Append adds the records of a revision, without waiting for the disk. Call it for every revision in
// order, with records or without: one that is passed over is a gap. One seen before is ignored.
func (s *Store) Append(revision uint64, records []runs.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision <= s.known.Through {
		return
	}
	if revision > s.known.Through+1 {
		s.known.Gaps = s.known.Gaps.with(span{s.known.Through + 1, revision - 1})
	}
	s.known.Through, s.dirty = revision, true
	if len(records) == 0 {
		return
	}
	for i := range records {
		s.recent.add(Position{revision, uint32(i)}, &records[i])
	}
	s.series.count(records...)
	s.shed()
	if len(s.recent.full) >= flushBlocks {
		select {
		case s.nudge <- struct{}{}:
		default:
		}
	}
}

// shed drops the oldest blocks that memory has no room for, and notes the gap.
func (s *Store) shed() {
	excess := len(s.recent.full) - maxBlocks
	if excess <= 0 {
		return
	}
	dropped := s.recent.full[:excess]
	s.known.Gaps = s.known.Gaps.with(span{dropped[0].first.Revision, dropped[excess-1].last.Revision})
	for _, p := range dropped {
		s.stats.dropped += int64(p.rows)
	}
	s.recent.full = slices.Delete(s.recent.full, 0, excess)
}

// Stats reports the store's size and health.
func (s *Store) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// Flush makes all that was appended durable.
func (s *Store) Flush() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.flush(keepOpen)
}

// What a flush does with the unfinished block.
const (
	// keepOpen stores it again when it has grown, so that a quiet cluster makes no tiny blocks.
	keepOpen = false
	// finish leaves no block in both memory and the file, so that the caller may rewrite any.
	finish = true
)

func (s *Store) flush(seal bool) error {
	s.mu.Lock()
	if seal {
		s.recent.seal()
	}
	if !s.dirty && len(s.recent.full) == 0 {
		s.mu.Unlock()
		return nil
	}
	e, finished := edit{store: s.recent.blocks(), known: new(s.known)}, len(s.recent.full)
	s.dirty = false
	s.mu.Unlock()

	err := s.write(e)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.dirty = true
		return err
	}
	s.flushed = e.known.Through
	if finished > 0 {
		last := e.store[finished-1].last
		s.recent.full = slices.DeleteFunc(s.recent.full, func(p packed) bool { return !last.before(p.first) })
	}
	return nil
}

// amend changes the coverage. The next flush stores it.
func (s *Store) amend(change func(*coverage)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.known)
	s.dirty = true
}

func (s *Store) write(e edit) error {
	if err := s.file.apply(e); err != nil {
		return fmt.Errorf("write the history: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Records, s.stats.Bytes = s.file.used.Records, s.file.used.Bytes
	return nil
}

// maintain flushes and trims until the store closes.
func (s *Store) maintain() {
	tick := time.NewTicker(flushEvery)
	defer tick.Stop()
	var trimmed time.Time
	var reported Stats
	for {
		nudge := s.nudge
		if reported.Err != nil {
			nudge = nil // a failing disk is tried once a tick
		}
		select {
		case <-s.stop:
			return
		case <-nudge:
		case <-tick.C:
			s.file.release()
		}
		s.writing.Lock()
		err := s.flush(keepOpen)
		if err == nil && (s.limits.exceededBy(s.file.used) || time.Since(trimmed) >= trimEvery) {
			err, trimmed = s.trim(), time.Now()
		}
		s.writing.Unlock()
		reported = s.report(err, reported)
	}
}

// report logs what has gone wrong since the last report.
func (s *Store) report(err error, last Stats) Stats {
	s.mu.Lock()
	s.stats.Err = err
	now := s.stats
	s.mu.Unlock()
	if err != nil && last.Err == nil {
		s.log.Error("cannot keep run history on disk", "error", err)
	}
	if now.dropped > last.dropped {
		s.log.Error("dropped run records that the disk could not take", "records", now.dropped-last.dropped)
	}
	return now
}
