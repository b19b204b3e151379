package agent

import (
	"reflect"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/internal/store"
)

const identityRetry = time.Second

// identitySaver keeps the data directory's copy of the identity current. With a stale one, a
// restarted agent might not find its peers.
type identitySaver struct {
	write func(store.Identity) error
	log   hclog.Logger

	saved store.Identity
	// failedAt is zero unless the last write failed.
	failedAt time.Time
}

// save is called often, and writes only what has changed or has failed before.
func (s *identitySaver) save(identity store.Identity) {
	if reflect.DeepEqual(identity, s.saved) || time.Since(s.failedAt) < identityRetry {
		return
	}
	if err := s.write(identity); err != nil {
		if s.failedAt.IsZero() {
			s.log.Warn("cannot save the peers' addresses; will keep trying", "error", err)
		}
		s.failedAt = time.Now()
		return
	}
	s.saved, s.failedAt = identity, time.Time{}
}
