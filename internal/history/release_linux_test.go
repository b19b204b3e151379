package history

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
)

func TestATrimDoesNotMapTheWholeHistory(t *testing.T) {
	// In a bubble no tick comes, which would release the pages afterwards.
	synctest.Test(t, func(t *testing.T) {
		const stored = 16 * mappedBytes
		s := open(t, Limits{})
		for range stored / blockText {
			add(s, noisy("job"))
		}
		check(t, s.Flush())
		s.writing.Lock()
		defer s.writing.Unlock()
		check(t, s.trim())

		maps, err := os.ReadFile("/proc/self/smaps")
		check(t, err)
		_, mapping, _ := strings.Cut(string(maps), s.file.db.Path())
		_, rss, _ := strings.Cut(mapping, "Rss:")
		var kilobytes int
		_, err = fmt.Sscan(rss, &kilobytes)
		check(t, err)
		if kilobytes<<10 > stored/2 {
			t.Errorf("%d of %d kB are still mapped", kilobytes, stored>>10)
		}
	})
}
