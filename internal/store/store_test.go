package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/ratify"
	"github.com/shoaljob/shoal/internal/state"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one with %q", err, words)
	}
}

func stateAt(revision uint64) *state.State {
	st := state.Found("cluster", quorum.Seat{Name: "a", Disk: 1}, time.Second)
	st.Revision = revision
	return st
}

func accept(number uint64, author string) node.Write {
	return node.Write{
		Entries: []*state.Revision{{Number: number, Receipt: &state.Receipt{Author: author}}},
		Decided: number - 1, Vote: ratify.Vote{Slot: number, Promised: ratify.Ballot{Round: number}},
	}
}

// filled returns a directory that has decided revisions 2 and 3, and accepted 4.
func filled(t *testing.T, then func(*Store)) string {
	t.Helper()
	dir := t.TempDir()
	s, _, err := Open(dir)
	check(t, err)
	check(t, s.Save([]node.Write{{Snapshot: stateAt(1), Decided: 1}, accept(2, "loser")}))
	check(t, s.Save([]node.Write{accept(2, "second"), accept(3, "third"), accept(4, "fourth")}))
	then(s)
	check(t, s.Close())
	return dir
}

func load(dir string) (node.Saved, error) {
	s, _, err := Open(dir)
	if err != nil {
		return node.Saved{}, err
	}
	defer s.Close()
	return s.Load()
}

func TestWhatIsSavedIsLoaded(t *testing.T) {
	for name, test := range map[string]struct {
		then     func(*Store) error
		snapshot uint64
		authors  string
	}{
		"as written":        {func(*Store) error { return nil }, 1, "second third fourth"},
		"compacted":         {func(s *Store) error { return s.Compact(stateAt(3)) }, 3, "fourth"},
		"compacted too far": {func(s *Store) error { return s.Compact(stateAt(9)) }, 9, ""},
		"compacted late": {func(s *Store) error {
			check(t, s.Compact(stateAt(3)))
			return s.Compact(stateAt(2))
		}, 3, "fourth"},
	} {
		t.Run(name, func(t *testing.T) {
			saved, err := load(filled(t, func(s *Store) { check(t, test.then(s)) }))
			check(t, err)
			var authors []string
			for _, revision := range saved.Entries {
				authors = append(authors, revision.Receipt.Author)
			}
			if saved.Snapshot.Revision != test.snapshot || strings.Join(authors, " ") != test.authors {
				t.Errorf("loaded snapshot %d and %q, want %d and %q", saved.Snapshot.Revision, authors, test.snapshot, test.authors)
			}
			if saved.Decided != 3 || saved.Vote != accept(4, "").Vote {
				t.Errorf("loaded decided %d and vote %+v", saved.Decided, saved.Vote)
			}
		})
	}
}

func TestALargeEntryIsLoadedAndReplacedWhole(t *testing.T) {
	large := strings.Repeat("x", 3*chunkBytes)
	saved, err := load(filled(t, func(s *Store) {
		check(t, s.Save([]node.Write{accept(4, large), accept(5, large)}))
		check(t, s.Compact(stateAt(3)))
		check(t, s.Save([]node.Write{accept(5, "small")}))
	}))
	check(t, err)
	if len(saved.Entries) != 2 || saved.Entries[0].Receipt.Author != large || saved.Entries[1].Receipt.Author != "small" {
		t.Errorf("the %d entries are not those that were saved last", len(saved.Entries))
	}
}

func TestALogIsOvergrownOnlyIfASnapshotWouldBeMuchSmaller(t *testing.T) {
	filled(t, func(s *Store) {
		grown := accept(5, strings.Repeat("x", minLogBytes))
		grown.StateBytes = minLogBytes
		if check(t, s.Save([]node.Write{grown})); s.Overgrown() {
			t.Error("a log as large as the state is overgrown")
		}
		if check(t, s.Save([]node.Write{accept(6, "the state has shrunk")})); !s.Overgrown() {
			t.Error("a log much larger than the state is not overgrown")
		}
	})
}

func TestResetTakesANewDisk(t *testing.T) {
	s, before, err := Open(filled(t, func(*Store) {}))
	check(t, err)
	defer s.Close()
	after, err := s.Reset(before)
	check(t, err)
	saved, err := s.Load()
	check(t, err)
	if after.Disk == before.Disk || saved.Snapshot != nil || saved.Vote != (ratify.Vote{}) {
		t.Errorf("disk %d became %d, with %+v", before.Disk, after.Disk, saved)
	}
}

func TestDamageIsRefused(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"a changed value": func(file []byte) []byte { return bytes.ReplaceAll(file, []byte("third"), []byte("thirb")) },
		"cut short":       func(file []byte) []byte { return file[:3*os.Getpagesize()] },
		"another file":    func(file []byte) []byte { return bytes.Repeat([]byte("?"), len(file)) },
		"zeroed pages":    func(file []byte) []byte { clear(file[2*os.Getpagesize():]); return file },
	} {
		t.Run(name, func(t *testing.T) {
			dir := filled(t, func(*Store) {})
			path := filepath.Join(dir, "state.db")
			file, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, damage(file), 0o600))
			_, err = load(dir)
			wantError(t, err, "is damaged")
		})
	}
}

func TestAMissingRevisionIsDamage(t *testing.T) {
	_, err := load(filled(t, func(s *Store) { check(t, s.Save([]node.Write{accept(6, "sixth")})) }))
	wantError(t, err, "revision 5 is missing")
}

func TestANewerFormatIsRefused(t *testing.T) {
	_, err := load(filled(t, func(s *Store) { check(t, s.SetIdentity(Identity{Format: Format + 1})) }))
	wantError(t, err, "upgrade")
}

func TestAnOlderFormatIsRaised(t *testing.T) {
	dir := filled(t, func(s *Store) { check(t, s.SetIdentity(Identity{Format: Format - 1, Disk: 7})) })
	s, _, err := Open(dir)
	check(t, err)
	defer s.Close()
	if stored, err := s.identity(); err != nil || stored.Format != Format || stored.Disk != 7 {
		t.Errorf("the identity is %+v, %v", stored, err)
	}
}

func TestSnapshotFiles(t *testing.T) {
	var file bytes.Buffer
	check(t, WriteSnapshot(&file, stateAt(7)))
	snapshot, err := ReadSnapshot(bytes.NewReader(file.Bytes()))
	check(t, err)
	if snapshot.Revision != 7 {
		t.Errorf("read revision %d, want 7", snapshot.Revision)
	}

	var hollow bytes.Buffer
	snapshot.Jobs = []*state.Job{{Name: "hollow"}}
	check(t, WriteSnapshot(&hollow, snapshot))
	for words, text := range map[string]string{
		"not a snapshot": `job "a" {}`,
		"upgrade":        "shoal snapshot, format 99\n",
		"damaged":        file.String()[:file.Len()-3],
		"incomplete":     hollow.String(),
	} {
		_, err := ReadSnapshot(strings.NewReader(text))
		wantError(t, err, words)
	}
}
