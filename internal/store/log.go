package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tinylib/msgp/msgp"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/state"
)

const (
	// minLogBytes is the size below which a log is not worth compacting.
	minLogBytes = 4 << 20
	// chunkBytes keeps a snapshot or a large entry from needing one long run of free pages, and
	// within bbolt's limit on a value.
	chunkBytes = 256 << 10
	// maxScratchBytes keeps the buffer of a large snapshot from living on for small entries.
	maxScratchBytes = 8 << 20
)

// Load reads all that Save has saved.
func (s *Store) Load() (saved node.Saved, err error) {
	err = s.guard(func() error {
		return s.db.View(func(tx *bbolt.Tx) error {
			return errors.Join(s.loadSnapshot(tx, &saved), s.loadLog(tx, &saved))
		})
	})
	return saved, err
}

func (s *Store) loadSnapshot(tx *bbolt.Tx, saved *node.Saved) error {
	if tx.Bucket(metaBucket).Get(snapshotKey) == nil {
		return nil
	}
	sealed := joinChunks(tx.Bucket(snapshotBucket))
	s.snapshotBytes.Store(int64(len(sealed)))
	saved.Snapshot = new(state.State)
	return decode(sealed, saved.Snapshot)
}

func (s *Store) loadLog(tx *bbolt.Tx, saved *node.Saved) (err error) {
	meta := tx.Bucket(metaBucket)
	if saved.Snapshot == nil {
		return nil
	}
	if saved.Decided, err = number(meta.Get(decidedKey)); err != nil {
		return err
	}
	if err := decode(meta.Get(voteKey), &saved.Vote); err != nil {
		return err
	}
	last := saved.Snapshot.Revision
	log := tx.Bucket(logBucket)
	for k := range entries(log) {
		sealed, revision := joinChunks(log.Bucket(k)), new(state.Revision)
		if err := decode(sealed, revision); err != nil {
			return err
		}
		s.logBytes.Add(int64(len(sealed)))
		if revision.Number == last+1 {
			saved.Entries, last = append(saved.Entries, revision), revision.Number
		}
	}
	if last < max(saved.Decided, saved.Vote.Slot) {
		return fmt.Errorf("revision %d is missing", last+1)
	}
	return nil
}

// Save makes the writes durable, in one transaction.
func (s *Store) Save(writes []node.Write) error {
	return s.db.Update(func(tx *bbolt.Tx) error {
		for i := range writes {
			if err := s.save(tx, &writes[i]); err != nil {
				return err
			}
		}
		last, meta := &writes[len(writes)-1], tx.Bucket(metaBucket)
		s.stateBytes.Store(int64(last.StateBytes))
		vote, err := encode(&last.Vote)
		if err != nil {
			return err
		}
		return errors.Join(meta.Put(voteKey, vote), meta.Put(decidedKey, seal(key(last.Decided))))
	})
}

func (s *Store) save(tx *bbolt.Tx, write *node.Write) error {
	if write.Snapshot != nil {
		sealed, err := encode(write.Snapshot)
		if err != nil {
			return err
		}
		if _, err := emptyBucket(tx, logBucket); err != nil {
			return err
		}
		s.logBytes.Store(0)
		if err := s.putSnapshot(tx, write.Snapshot.Revision, sealed); err != nil {
			return err
		}
	}
	log := tx.Bucket(logBucket)
	log.FillPercent = 1 // it is only ever appended to
	for _, revision := range write.Entries {
		sealed, err := encode(revision)
		if err != nil {
			return err
		}
		s.logBytes.Add(int64(len(sealed)))
		if err := putEntry(log, key(revision.Number), sealed); err != nil {
			return err
		}
	}
	return nil
}

// putEntry gives each entry a bucket of its own. In a shared one, bbolt would write a large entry
// again with each of the next few.
func putEntry(log *bbolt.Bucket, key, sealed []byte) error {
	if err := log.DeleteBucket(key); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
		return err
	}
	bucket, err := log.CreateBucket(key)
	if err != nil {
		return err
	}
	return putChunks(bucket, sealed)
}

func putChunks(bucket *bbolt.Bucket, value []byte) error {
	var count uint64
	for chunk := range slices.Chunk(value, chunkBytes) {
		if err := bucket.Put(key(count), chunk); err != nil {
			return err
		}
		count++
	}
	return nil
}

// joinChunks returns a copy, which outlives the transaction.
func joinChunks(bucket *bbolt.Bucket) []byte {
	var chunks [][]byte
	for _, chunk := range entries(bucket) {
		chunks = append(chunks, chunk)
	}
	return bytes.Join(chunks, nil)
}

// Overgrown reports whether the log is long enough to be worth a snapshot. One that has grown only
// as the state has is not: the snapshot would be as large.
func (s *Store) Overgrown() bool {
	return s.logBytes.Load() > max(minLogBytes, 2*s.snapshotBytes.Load(), 2*s.stateBytes.Load())
}

// Compact replaces the log up to the snapshot's revision with the snapshot. It may run beside Save.
func (s *Store) Compact(snapshot *state.State) error {
	sealed, err := encode(snapshot)
	if err != nil {
		return err
	}
	return s.db.Update(func(tx *bbolt.Tx) error {
		present, err := number(tx.Bucket(metaBucket).Get(snapshotKey))
		if err != nil || present >= snapshot.Revision {
			return err
		}
		// Making the bucket anew is much quicker than deleting from its front.
		var kept [][2][]byte
		cursor := tx.Bucket(logBucket).Cursor()
		for k, _ := cursor.Seek(key(snapshot.Revision + 1)); k != nil; k, _ = cursor.Next() {
			kept = append(kept, [2][]byte{slices.Clone(k), joinChunks(cursor.Bucket().Bucket(k))})
		}
		log, err := emptyBucket(tx, logBucket)
		if err != nil {
			return err
		}
		s.logBytes.Store(0)
		for _, entry := range kept {
			s.logBytes.Add(int64(len(entry[1])))
			if err := putEntry(log, entry[0], entry[1]); err != nil {
				return err
			}
		}
		return s.putSnapshot(tx, snapshot.Revision, sealed)
	})
}

func (s *Store) putSnapshot(tx *bbolt.Tx, revision uint64, sealed []byte) error {
	bucket, err := emptyBucket(tx, snapshotBucket)
	if err != nil {
		return err
	}
	if err := putChunks(bucket, sealed); err != nil {
		return err
	}
	s.snapshotBytes.Store(int64(len(sealed)))
	return tx.Bucket(metaBucket).Put(snapshotKey, seal(key(revision)))
}

func entries(bucket *bbolt.Bucket) func(yield func(key, value []byte) bool) {
	return func(yield func(key, value []byte) bool) {
		cursor := bucket.Cursor()
		k, v := cursor.First()
		for k != nil && yield(k, v) {
			k, v = cursor.Next()
		}
	}
}

func key(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

func number(sealed []byte) (uint64, error) {
	value, err := unseal(sealed)
	if err != nil {
		return 0, err
	}
	return binary.BigEndian.Uint64(value), nil
}

// scratch holds buffers for encoding, which asks for several times the room that it then takes.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

func encode(value msgp.Marshaler) (sealed []byte, err error) {
	buffer := scratch.Get().(*[]byte)
	if *buffer, err = value.MarshalMsg((*buffer)[:0]); cap(*buffer) > maxScratchBytes {
		return seal(*buffer), err
	}
	defer scratch.Put(buffer)
	return bytes.Clone(seal(*buffer)), err
}

func decode(sealed []byte, value msgp.Unmarshaler) error {
	encoded, err := unseal(sealed)
	if err == nil {
		_, err = value.UnmarshalMsg(encoded)
	}
	return err
}
