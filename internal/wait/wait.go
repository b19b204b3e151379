// Package wait lets time pass in a way that a context can cut short.
package wait

import (
	"context"
	"time"
)

// For returns after d, or as soon as ctx ends. It reports whether ctx is still live.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
