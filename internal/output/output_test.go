package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func open(t testing.TB, config Config) *Store {
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	s, err := Open(config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func writer(s *Store, key Key) *Writer { return s.Writer(key, "job", 0) }

func store(t testing.TB, s *Store, key Key, pieces ...string) {
	w := writer(s, key)
	for _, piece := range pieces {
		fmt.Fprint(w, piece)
	}
	must(t, w.Close())
}

func read(t testing.TB, s *Store, key Key) string {
	var text strings.Builder
	must(t, s.Copy(t.Context(), &text, key, func() bool { return false }))
	return text.String()
}

func files(t *testing.T, s *Store) (paths []string, bytes int64) {
	paths, err := filepath.Glob(s.config.Dir + "/*.log")
	must(t, err)
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		bytes += info.Size()
	}
	return paths, bytes
}

func TestAttemptsStayApartAcrossARestart(t *testing.T) {
	s := open(t, Config{})
	var writers []*Writer
	for i := range 300 {
		writers = append(writers, writer(s, Key{fmt.Sprint("run", i/2), i % 2}))
		fmt.Fprint(writers[i], "a", i)
	}
	for i, w := range writers {
		fmt.Fprint(w, "b", i)
	}
	must(t, s.Close())
	must(t, os.WriteFile(s.config.Dir+"/stray", nil, 0o600))
	s = open(t, s.config)
	for i := range writers {
		equal(t, read(t, s, Key{fmt.Sprint("run", i/2), i % 2}), fmt.Sprint("a", i, "b", i))
	}
	equal(t, read(t, s, Key{"silent", 1}), "")
}

func TestCapKeepsTheStartAndTheEnd(t *testing.T) {
	s, key := open(t, Config{MaxAttemptBytes: 10}), Key{"run", 1}
	w := writer(s, key)
	fmt.Fprint(w, "0123456789")
	for range 100 {
		fmt.Fprint(w, strings.Repeat("é", 500))
	}
	fmt.Fprint(w, "end")
	equal(t, w.Tail(), "?"+strings.Repeat("é", 2046)+"end")
	must(t, w.Close())
	fmt.Fprint(w, "too late")
	equal(t, read(t, s, key), "0123456789\n[shoal: the output has reached its cap; its end will follow]\n"+
		"[shoal: 95907 bytes left out]\n\xa9"+strings.Repeat("é", 2046)+"end")
}

func TestBytesLevelOff(t *testing.T) {
	s := open(t, Config{MaxBytes: 1 << 20})
	long, text := writer(s, Key{"long", 1}), strings.Repeat("x", 1000)
	fmt.Fprint(long, "start")
	for i := range 3000 {
		store(t, s, Key{"run", i}, text)
	}
	fmt.Fprint(long, "end")
	if _, bytes := files(t, s); bytes > 1<<20 || bytes < 1<<19 {
		t.Errorf("the store has %d bytes", bytes)
	}
	equal(t, read(t, s, Key{"run", 0}), "")
	equal(t, read(t, s, Key{"run", 2700}), text)
	equal(t, read(t, s, Key{"long", 1}), missingMarker+"end")
}

func TestBusyJobDoesNotPushOutADailyOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Config{MaxBytes: 1 << 19})
		for day := range 3 {
			for shard := range 5 {
				fmt.Fprint(s.Writer(Key{fmt.Sprint("daily", day), shard}, "daily", int64(day)), "kept")
			}
			for minute := day * 1440; minute < (day+1)*1440; minute++ {
				time.Sleep(time.Minute)
				fmt.Fprint(s.Writer(Key{"busy", minute}, "busy", int64(minute)), strings.Repeat("x", 500))
			}
		}
		equal(t, len(read(t, s, Key{"busy", 1500})), 0)
		equal(t, len(read(t, s, Key{"busy", 3*1440 - 1})), 500)
		equal(t, read(t, s, Key{"daily0", 4})+read(t, s, Key{"daily1", 4}), "keptkept")
	})
}

func TestOldOutputExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Config{MaxAge: 8 * time.Hour})
		store(t, s, Key{"run", 1}, "old")
		time.Sleep(7 * time.Hour)
		store(t, s, Key{"run", 1}, " new")
		equal(t, read(t, s, Key{"run", 1}), "old new")
		time.Sleep(2 * time.Hour)
		equal(t, read(t, s, Key{"run", 1}), " new")
	})
}

func TestFollow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, key := open(t, Config{MaxBytes: 1 << 16}), Key{"run", 1}
		var ended atomic.Bool
		var got, want strings.Builder
		go func() {
			w := io.MultiWriter(writer(s, key), &want)
			for i := range 100 {
				time.Sleep(30 * time.Millisecond)
				fmt.Fprintln(w, "line", i)
			}
			ended.Store(true)
		}()
		must(t, s.Copy(t.Context(), &got, key, func() bool { return !ended.Load() }))
		equal(t, got.String(), want.String())

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		equal(t, s.Copy(ctx, io.Discard, key, func() bool { return true }), context.DeadlineExceeded)
	})
}

func TestDamageLosesOnlyWhatItTouches(t *testing.T) {
	s, key := open(t, Config{}), Key{"run", 1}
	store(t, s, key, "one ", "two ", "three ", "four")
	paths, _ := files(t, s)
	data, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], []byte(strings.Replace(string(data[:len(data)-1]), "two", "t?o", 1)), 0o600))
	equal(t, read(t, s, key), "one "+missingMarker+"three ")

	s = open(t, s.config)
	store(t, s, key, "again")
	equal(t, read(t, s, key), "one "+missingMarker+"three again")
	must(t, os.Remove(paths[0]))
	equal(t, read(t, s, key), "again")
}

func TestFailingDiskFailsNoWrite(t *testing.T) {
	s, key := open(t, Config{}), Key{"run", 1}
	w := writer(s, key)
	fmt.Fprint(w, "one ")
	s.heads[w.log].file.Close()
	_, err := fmt.Fprint(w, "two ")
	must(t, err)
	fmt.Fprint(w, "three")
	equal(t, errors.Is(w.Close(), os.ErrClosed), true)
	equal(t, w.Tail(), "one two three")
	equal(t, read(t, s, key), "one "+missingMarker+"three")

	paths, _ := files(t, s)
	if _, err := Open(Config{Dir: paths[0]}); err == nil {
		t.Error("a file was taken for a directory")
	}
	if _, err := Open(Config{Dir: t.TempDir(), MaxBytes: -1}); err == nil {
		t.Error("a negative limit was taken")
	}
}

func BenchmarkSmallRun(b *testing.B) {
	s, line := open(b, Config{MaxBytes: 64 << 20}), strings.Repeat("x", 200)
	for i := 0; b.Loop(); i++ {
		store(b, s, Key{"settle-orders:1798761600000:0", i}, line)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}
