//go:build !linux

package history

import bolt "go.etcd.io/bbolt"

// release does nothing where mapped pages do not count as the agent's memory.
func release(*bolt.Tx) {}
