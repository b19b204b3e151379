package httpapi

import (
	"bytes"
	"cmp"
	"net/http"
	"runtime/pprof"
	"time"

	"github.com/shoaljob/shoal/internal/wait"
)

// profile does without net/http/pprof, whose import would add routes to an embedding program's default mux.
func (s *Server) profile(c *call) (any, error) {
	const defaultSeconds, maxSeconds = 10, 60
	kind, seconds := cmp.Or(c.query.Get("kind"), "heap"), cmp.Or(c.number("seconds", maxSeconds), defaultSeconds)
	var data bytes.Buffer
	switch {
	case c.badQuery != nil:
		return nil, c.badQuery
	case kind == "cpu":
		if err := pprof.StartCPUProfile(&data); err != nil {
			return nil, conflict("%v", err)
		}
		wait.For(c.Context(), time.Duration(seconds)*time.Second)
		pprof.StopCPUProfile()
	case kind == "heap" || kind == "goroutine":
		_ = pprof.Lookup(kind).WriteTo(&data, 0) // a buffer cannot fail
	default:
		return nil, invalid("%.40q is not a kind of profile: use cpu, heap or goroutine", kind)
	}
	c.begin(http.StatusOK, "application/octet-stream")
	_, _ = data.WriteTo(c.w) // only a caller that has gone can fail it
	return nil, nil
}
