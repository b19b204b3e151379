package history

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	bolt "go.etcd.io/bbolt"

	"github.com/shoaljob/shoal/internal/runs"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.600s, want %.600s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "history.db") }

// openAt opens a store that the caller closes.
func openAt(t testing.TB, path string, limits Limits) *Store {
	t.Helper()
	s, err := Open(path, limits, hclog.NewNullLogger())
	check(t, err)
	return s
}

func open(t testing.TB, limits Limits) *Store {
	t.Helper()
	s := openAt(t, tempPath(t), limits)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// record is a run that has just ended.
func record(job string, outcome runs.Outcome) runs.Record {
	now := time.Now().UnixMilli()
	return runs.Record{
		Job:    job,
		Fire:   runs.Fire{Time: now - 10},
		Number: 1, Node: "node-1", Started: now - 7, Ended: now, Outcome: outcome,
	}
}

// noisy is a failure that fills a block by itself.
func noisy(job string) runs.Record {
	r := record(job, runs.Failed)
	r.Output = strings.Repeat("x", blockText)
	return r
}

// add appends the next revision.
func add(s *Store, records ...runs.Record) { s.Append(s.Head().Revision, records) }

func flushed(s *Store) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flushed
}

func queryAll(t testing.TB, s *Store, f Filter, limit int) (all []Entry) {
	t.Helper()
	for cursor := ""; ; {
		page, err := s.Query(f, cursor, limit)
		check(t, err)
		all = append(all, page.Entries...)
		if cursor = page.Next; cursor == "" {
			return all
		}
	}
}

func count(t testing.TB, s *Store, f Filter) int {
	t.Helper()
	return len(queryAll(t, s, f, MaxLimit))
}

func trim(t testing.TB, s *Store) {
	t.Helper()
	s.writing.Lock()
	defer s.writing.Unlock()
	check(t, s.trim())
}

// limitDisk makes writes fail that would grow the file past size. Zero lifts the limit.
func limitDisk(s *Store, size int) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.file.db.MaxSize = size
}

func TestReplayAfterRestartAddsNothingTwice(t *testing.T) {
	path := tempPath(t)
	s := openAt(t, path, Limits{})
	s.Append(1, []runs.Record{record("a", runs.Succeeded)})
	s.Append(2, nil)
	check(t, s.Close())

	s = openAt(t, path, Limits{})
	defer s.Close()
	equal(t, "flushed", flushed(s), uint64(2))
	for revision := range uint64(4) {
		s.Append(revision, []runs.Record{record("b", runs.Succeeded)})
	}
	equal(t, "records of a", count(t, s, Filter{Job: "a"}), 1)
	equal(t, "records of b", count(t, s, Filter{Job: "b"}), 1)
	equal(t, "gaps", len(s.snapshot().Gaps), 0)
}

func TestFlushesByItselfIntoFewBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Limits{})
		for revision := range uint64(20) {
			add(s, record("a", runs.Succeeded))
			equal(t, "flushed before the tick", flushed(s), revision)
			synctest.Sleep(flushEvery)
			equal(t, "flushed after the tick", flushed(s), revision+1)
		}
		equal(t, "records", s.Stats().Records, int64(20))
		if size := s.Stats().Bytes; size > 20*80 {
			t.Errorf("20 records take %d bytes", size)
		}
	})
}

func TestFullDiskBoundsMemoryAndReportsTheLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged bytes.Buffer
		s, err := Open(tempPath(t), Limits{}, hclog.New(&hclog.LoggerOptions{Output: &logged}))
		check(t, err)
		defer s.Close()
		limitDisk(s, 1)
		for range maxBlocks + 5 {
			add(s, noisy("a"))
		}
		synctest.Sleep(flushEvery)
		if stats := s.Stats(); stats.dropped != 5 || len(s.snapshot().Gaps) != 1 || stats.Err == nil || flushed(s) != 0 {
			t.Fatalf("stats %+v, flushed %d", stats, flushed(s))
		}
		if log := logged.String(); !strings.Contains(log, "cannot keep") || !strings.Contains(log, "dropped") {
			t.Errorf("the log lacks the failure or the loss:\n%s", log)
		}
		equal(t, "records in memory", count(t, s, Filter{}), maxBlocks)

		limitDisk(s, 0)
		synctest.Sleep(flushEvery)
		if stats := s.Stats(); stats.Records != maxBlocks || stats.Err != nil || flushed(s) != maxBlocks+5 {
			t.Fatalf("with room again: stats %+v, flushed %d", stats, flushed(s))
		}
	})
}

func TestStalledDiskDelaysNeitherAppendNorQuery(t *testing.T) {
	s := open(t, Limits{})
	s.writing.Lock()
	defer s.writing.Unlock()
	for range 2 * flushBlocks {
		add(s, noisy("a"))
	}
	equal(t, "records", count(t, s, Filter{}), 2*flushBlocks)
}

func TestOpenRefuses(t *testing.T) {
	newer := tempPath(t)
	s := openAt(t, newer, Limits{})
	check(t, s.file.db.Update(func(tx *bolt.Tx) error { return putJSON(tx.Bucket(metaBucket), formatKey, format+1) }))
	check(t, s.Close())
	garbage := tempPath(t)
	check(t, os.WriteFile(garbage, bytes.Repeat([]byte("garbage "), 8192), 0o600))

	for _, c := range []struct {
		path   string
		limits Limits
		want   string
	}{
		{newer, Limits{}, newer + ": it has format 2"},
		{garbage, Limits{}, garbage + ": invalid database; if you move the file aside"},
		{t.TempDir(), Limits{}, "is a directory"},
		{tempPath(t), Limits{Records: -1}, "must not be negative"},
	} {
		if _, err := Open(c.path, c.limits, hclog.NewNullLogger()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestBadCursors(t *testing.T) {
	s := open(t, Limits{})
	for _, cursor := range []string{"x", "1", "1-", "-1-2", "1-2-3", "18446744073709551615-0", "1-4294967295"} {
		if _, err := s.Query(Filter{}, cursor, 0); !errors.Is(err, ErrCursor) {
			t.Errorf("cursor %q: got %v", cursor, err)
		}
	}
}

func TestEveryDamageToABlockIsNoticed(t *testing.T) {
	var w builder
	for i := range uint32(3) {
		w.add(Position{1, i}, new(record("a", runs.Succeeded)))
	}
	whole := w.pack().data
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0x80
		if new(block).loadVerified(flipped) == nil || new(block).loadVerified(whole[:i]) == nil {
			t.Fatalf("a flip or a cut at byte %d went unnoticed", i)
		}
	}
}

// An operator who is short of space may well empty the file.
func TestAFileEmptiedInUseNeitherKillsNorHangsTheAgent(t *testing.T) {
	for name, firstUse := range map[string]func(*Store){
		"a query":   func(s *Store) { _, _ = s.Query(Filter{}, "", 1) },
		"a flush":   func(s *Store) { _ = s.Flush() },
		"a release": func(s *Store) { s.file.release() },
	} {
		path := tempPath(t)
		s := openAt(t, path, Limits{})
		add(s, record("a", runs.Succeeded))
		check(t, os.Truncate(path, 0))
		firstUse(s)
		add(s, record("a", runs.Succeeded))
		_, queried := s.Query(Filter{}, "", 1)
		for _, err := range []error{queried, s.Flush(), s.Close()} {
			if err == nil || !strings.Contains(err.Error(), "move "+path+" aside") {
				t.Errorf("after %s: got %v", name, err)
			}
		}
	}
}
