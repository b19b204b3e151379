package history

import (
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
)

const format = 1

var (
	blocksBucket = []byte("blocks") // each under the position of its first row
	metaBucket   = []byte("meta")
	coverageKey  = []byte("coverage")
	usageKey     = []byte("usage")
	formatKey    = []byte("format")
)

// coverage says which revisions a store knows.
type coverage struct {
	// Through is the newest revision seen.
	Through uint64
	// Gaps are the earlier revisions whose records it missed, wholly or in part.
	Gaps spans
	// Trimmed is the newest revision that retention took a record from.
	Trimmed uint64
}

// usage is how much the file holds.
type usage struct{ Records, Bytes int64 }

// file is the bbolt database. Its writers take turns under Store.writing.
type file struct {
	db   *bolt.DB
	used usage
	// ruin is set once bbolt itself has panicked. It may then hold its locks for good, so any
	// further call, even Close, could hang.
	ruin atomic.Pointer[error]
}

func openFile(path string) (f *file, known coverage, err error) {
	f = new(file)
	err = guarded(func() (err error) {
		f.db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second})
		return err
	})
	if err != nil {
		return nil, known, err
	}
	if err = f.transact(f.db.Update, func(tx *bolt.Tx) error { return f.readMeta(tx, &known) }); err != nil {
		_ = f.close() // the first error says more
	}
	return f, known, err
}

func (f *file) close() error {
	if ruin := f.ruin.Load(); ruin != nil {
		return *ruin
	}
	return f.db.Close()
}

func (f *file) readMeta(tx *bolt.Tx, known *coverage) error {
	if _, err := tx.CreateBucketIfNotExists(blocksBucket); err != nil {
		return err
	}
	meta, err := tx.CreateBucketIfNotExists(metaBucket)
	if err != nil {
		return err
	}
	found := format
	if err := getJSON(meta, formatKey, &found); err != nil {
		return err
	}
	if found != format {
		return fmt.Errorf("it has format %d, and this version of Shoal reads format %d", found, format)
	}
	if err := getJSON(meta, coverageKey, known); err != nil {
		return err
	}
	if err := getJSON(meta, usageKey, &f.used); err != nil {
		return err
	}
	return putJSON(meta, formatKey, format)
}

func getJSON(meta *bolt.Bucket, key []byte, value any) error {
	if data := meta.Get(key); data != nil {
		return json.Unmarshal(data, value)
	}
	return nil
}

func putJSON(meta *bolt.Bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return meta.Put(key, data)
}

// guarded turns the panics that a damaged file causes into errors. History is not worth an agent's life.
func guarded(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
	}()
	return work()
}

// transact does work in the database's View or Update. A panic in the work ends only that transaction.
func (f *file) transact(within func(func(*bolt.Tx) error) error, work func(*bolt.Tx) error) (err error) {
	if ruin := f.ruin.Load(); ruin != nil {
		return *ruin
	}
	panicked := guarded(func() error {
		err = within(func(tx *bolt.Tx) error { return guarded(func() error { return work(tx) }) })
		return nil
	})
	if panicked != nil {
		err = fmt.Errorf("%w; stop the agent, and move %s aside", panicked, f.db.Path())
		f.ruin.Store(new(err))
	}
	return err
}

func (f *file) view(read func(*bolt.Cursor) error) error {
	return f.transact(f.db.View, func(tx *bolt.Tx) error { return read(tx.Bucket(blocksBucket).Cursor()) })
}

func (f *file) release() {
	_ = f.transact(f.db.View, func(tx *bolt.Tx) error {
		release(tx)
		return nil
	})
}

// seek moves to the block that p would be in, or to the first if p lies before them all.
func seek(c *bolt.Cursor, p Position) (key, data []byte) {
	if key, data = c.Seek(p.key()); key == nil {
		return c.Last()
	}
	if keyPosition(key) == p {
		return key, data
	}
	if key, data = c.Prev(); key == nil {
		return c.First()
	}
	return key, data
}

// edit is one atomic change: it removes blocks, then stores others.
type edit struct {
	remove []Position
	store  []packed
	// known, if set, replaces the stored coverage.
	known *coverage
}

func (f *file) apply(e edit) error {
	used := f.used
	err := f.transact(f.db.Update, func(tx *bolt.Tx) error {
		if err := e.changeBlocks(tx.Bucket(blocksBucket), &used); err != nil {
			return err
		}
		if err := putJSON(tx.Bucket(metaBucket), usageKey, used); err != nil || e.known == nil {
			return err
		}
		return putJSON(tx.Bucket(metaBucket), coverageKey, e.known)
	})
	if err == nil {
		f.used = used
	}
	return err
}

func (e edit) changeBlocks(blocks *bolt.Bucket, used *usage) error {
	var old block
	forget := func(key []byte) []byte {
		if old.load(blocks.Get(key)) == nil {
			used.Records -= int64(old.rows)
			used.Bytes -= int64(len(old.data))
		}
		return key
	}
	for _, first := range e.remove {
		if err := blocks.Delete(forget(first.key())); err != nil {
			return err
		}
	}
	for _, p := range e.store {
		if err := blocks.Put(forget(p.first.key()), p.data); err != nil {
			return err
		}
		used.Records += int64(p.rows)
		used.Bytes += int64(len(p.data))
	}
	return nil
}
