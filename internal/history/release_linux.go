package history

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// release hands the mapped pages that have been read back to the kernel's cache. Otherwise they
// would count as the agent's memory for good. The transaction keeps the mapping in place.
func release(tx *bolt.Tx) {
	// This is only advice, so failure does no harm.
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
}
