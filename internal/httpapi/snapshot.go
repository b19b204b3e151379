package httpapi

import (
	"bytes"
	"net/http"
	"strconv"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
)

// snapshotPatience lets an agent that has just started hear from the voters.
const snapshotPatience = time.Second

func (s *Server) saveSnapshot(c *call) (any, error) {
	stale := c.flag("stale")
	if c.badQuery != nil {
		return nil, c.badQuery
	}
	if !stale && !s.await(c.Context(), snapshotPatience, func(v View) bool { return v.Quorum }) {
		return nil, conflict("%s reaches no quorum, so its snapshot may lack the latest writes; ask another agent, or take it as it is with -stale", s.Name)
	}
	var snapshot bytes.Buffer
	if err := s.Agent.SaveSnapshot(&snapshot); err != nil {
		return nil, err
	}
	s.Log.Info("snapshot saved", "by", c.who.Name)
	c.w.Header().Set("Content-Length", strconv.Itoa(snapshot.Len()))
	c.begin(http.StatusOK, "application/octet-stream")
	_, _ = snapshot.WriteTo(c.w) // the length tells a caller if it was cut short
	return nil, nil
}

func (s *Server) restoreSnapshot(c *call) (any, error) {
	snapshot, err := s.Agent.ReadSnapshot(http.MaxBytesReader(c.w, c.Body, maxSnapshot))
	if err != nil {
		return nil, invalid("%v", err)
	}
	restored := api.Restored{Jobs: len(snapshot.Jobs), Tokens: len(snapshot.Tokens)}
	_, err = s.submit(c, state.Request{Restore: snapshot})
	return restored, err
}
