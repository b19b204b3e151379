// Package store is an agent's data directory: its lock, its identity, and its copy of the log.
//
// All of it is in one bbolt file. Every value carries a checksum, since a voter that forgot a vote
// without knowing could undo a decision.
package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"

	"go.etcd.io/bbolt"
)

// Format is the version of the data directory and of snapshot files. Format 1 kept each entry of the
// log in one piece, which reads as a single chunk.
const Format = 2

var (
	metaBucket, logBucket, snapshotBucket = []byte("meta"), []byte("log"), []byte("snapshot")

	identityKey, voteKey, decidedKey = []byte("identity"), []byte("vote"), []byte("decided")
	// snapshotKey holds the snapshot's revision.
	snapshotKey = []byte("snapshot")
)

// Identity is what an agent remembers besides the log.
type Identity struct {
	Format int    `json:"format"`
	Node   string `json:"node"`
	// Disk is random, so that an agent with a new data directory is not taken for its old self.
	Disk    uint64 `json:"disk"`
	Cluster string `json:"cluster"`
	// HadJobs keeps the agent from ever giving its cluster up for another.
	HadJobs bool `json:"had_jobs"`
	// Peers holds gossip addresses by name.
	Peers map[string]string `json:"peers"`
}

// Store is an open, locked data directory.
type Store struct {
	Dir string
	// Lock is held for as long as any process has it open.
	Lock *os.File

	db                                  *bbolt.DB
	logBytes, snapshotBytes, stateBytes atomic.Int64
}

// Open locks a data directory, which it makes if need be, and reads its identity.
func Open(dir string) (s *Store, identity Identity, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, identity, fmt.Errorf("cannot make the data directory: %w; choose another with -data-dir", err)
	}
	s = &Store{Dir: dir}
	if s.Lock, err = lock(dir); err != nil {
		return nil, identity, err
	}
	err = s.guard(func() (err error) {
		options := &bbolt.Options{FreelistType: bbolt.FreelistMapType, NoStatistics: true}
		if s.db, err = bbolt.Open(filepath.Join(dir, "state.db"), 0o600, options); err != nil {
			return err
		}
		identity, err = s.identity()
		return err
	})
	if err == nil && identity.Format > Format {
		err = fmt.Errorf("the data directory %s has format %d, and this version of Shoal reads up to %d; upgrade it", dir, identity.Format, Format)
	}
	if err == nil && identity.Format < Format {
		identity.Format = Format // so that an older version refuses what this one will write
		err = s.SetIdentity(identity)
	}
	if err == nil {
		err = syncDirs(dir, filepath.Dir(dir))
	}
	if err != nil {
		return nil, identity, errors.Join(err, s.Close())
	}
	return s, identity, nil
}

// syncDirs makes new entries in the directories outlive a power cut.
func syncDirs(dirs ...string) error {
	for _, dir := range dirs {
		f, err := os.Open(dir)
		if errors.Is(err, os.ErrPermission) {
			continue // then this process has made nothing in it
		}
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// guard reports a failure to read the file as damage. bbolt panics or faults on some.
func (s *Store) guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if _, isSystem := errors.AsType[*os.PathError](err); isSystem {
			err = fmt.Errorf("cannot use the data directory: %w", err)
		} else if err != nil {
			err = fmt.Errorf("the data directory %s is damaged (%w); move it aside, and start this agent with -join "+
				"to copy the cluster's state from another, or alone and then `shoal snapshot restore`", s.Dir, err)
		}
	}()
	return read()
}

func (s *Store) identity() (identity Identity, err error) {
	fresh := false
	err = s.db.View(func(tx *bbolt.Tx) error {
		first, _ := tx.Cursor().First()
		if fresh = first == nil; fresh {
			return nil
		}
		value, err := unseal(tx.Bucket(metaBucket).Get(identityKey))
		if err != nil {
			return err
		}
		return json.Unmarshal(value, &identity)
	})
	if fresh {
		return s.Reset(Identity{})
	}
	return identity, err
}

// Reset forgets the log and every vote, and so takes a new disk ID.
func (s *Store) Reset(identity Identity) (Identity, error) {
	identity.Format, identity.Disk = Format, rand.Uint64()
	s.logBytes.Store(0)
	return identity, s.db.Update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{metaBucket, logBucket, snapshotBucket} {
			if _, err := emptyBucket(tx, name); err != nil {
				return err
			}
		}
		return putIdentity(tx, identity)
	})
}

// SetIdentity saves the identity.
func (s *Store) SetIdentity(identity Identity) error {
	return s.db.Update(func(tx *bbolt.Tx) error { return putIdentity(tx, identity) })
}

func putIdentity(tx *bbolt.Tx, identity Identity) error {
	value, err := json.Marshal(identity)
	if err != nil {
		return err
	}
	return tx.Bucket(metaBucket).Put(identityKey, seal(value))
}

// Close releases the directory.
func (s *Store) Close() error {
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.Lock.Close())
}

func emptyBucket(tx *bbolt.Tx, name []byte) (*bbolt.Bucket, error) {
	if tx.Bucket(name) != nil {
		if err := tx.DeleteBucket(name); err != nil {
			return nil, err
		}
	}
	return tx.CreateBucket(name)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// seal appends a checksum.
func seal(value []byte) []byte {
	return binary.BigEndian.AppendUint32(value, crc32.Checksum(value, castagnoli))
}

func unseal(sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != crc32.Checksum(sealed[:end], castagnoli) {
		return nil, errors.New("a checksum does not match")
	}
	return sealed[:end], nil
}
