package history

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// release hands the mapped pages that searches touched back to the kernel's cache.
// Otherwise they would count as the agent's memory for good.
func (f *file) release() {
	// The transaction keeps the mapping in place. This is only advice, so failure does no harm.
	_ = f.transact(f.db.View, func(tx *bolt.Tx) error {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, f.db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
		return nil
	})
}
