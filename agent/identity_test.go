package agent

import (
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/internal/store"
)

func TestTheIdentityIsSavedOnceTheDiskHasRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		var tries, writes int
		cleared := time.Now().Add(5 * identityRetry)
		saver := identitySaver{log: hclog.New(&hclog.LoggerOptions{Output: &log}), write: func(store.Identity) error {
			if tries++; time.Now().Before(cleared) {
				return syscall.ENOSPC
			}
			writes++
			return nil
		}}
		for range 10 * identityRetry / watchEvery {
			saver.save(store.Identity{Peers: map[string]string{"b": "10.0.0.2:7646"}})
			time.Sleep(watchEvery)
		}
		if tries != 6 || writes != 1 || strings.Count(log.String(), "cannot save") != 1 {
			t.Errorf("%d tries and %d writes, with the log:\n%s", tries, writes, &log)
		}
	})
}
