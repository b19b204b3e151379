package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
)

const (
	// quorumPatience lets a write outlast an election or a restart, and writePatience a large revision.
	quorumPatience = 5 * time.Second
	writePatience  = 30 * time.Second
)

var refusalStatus = map[state.RefusalKind]int{
	state.Invalid: http.StatusBadRequest, state.NotFound: http.StatusNotFound, state.Conflict: http.StatusConflict,
}

func refused(refusal *state.Refusal) error {
	return api.Errorf(refusalStatus[refusal.Kind], "%s", refusal.Message)
}

// submit makes a write in the caller's name. Without a quorum it sends nothing, so that it can say so.
func (s *Server) submit(c *call, request state.Request) (*state.Receipt, error) {
	if !s.await(c.Context(), quorumPatience, func(v View) bool { return v.Quorum }) {
		return nil, unavailable("%s reaches no quorum, so nothing was changed; see `shoal status`", s.Name)
	}
	ctx, cancel := context.WithTimeout(c.Context(), writePatience)
	defer cancel()
	request.Author = c.who.Name
	receipt, err := s.Agent.Submit(ctx, &request)
	if err != nil {
		return nil, unavailable("the write was not confirmed, and may yet take effect (%v); see `shoal status` and `shoal audit`", err)
	}
	if receipt.Refusal != nil {
		return nil, refused(receipt.Refusal)
	}
	s.Log.Info("write", "action", receipt.Action, "target", receipt.Subject, "by", receipt.Author, "revision", receipt.Revision)
	s.await(c.Context(), peerTimeout, func(v View) bool { return shows(v, &request, receipt) })
	return receipt, nil
}

// shows reports whether a read at this agent would find a write. Its receipt may have come first.
func shows(v View, request *state.Request, receipt *state.Receipt) bool {
	switch {
	case v.Follows:
		return v.Revision >= receipt.Revision
	case request.AddToken != nil, request.RevokeToken != nil, request.Drain != nil:
		return v.MapRevision >= receipt.Revision
	}
	return true // reads of the rest are passed on to the leader
}

func (s *Server) write(c *call, request state.Request) (any, error) {
	receipt, err := s.submit(c, request)
	if err != nil {
		return nil, err
	}
	return api.Written{Revision: receipt.Revision}, nil
}

func (s *Server) deleteJob(c *call) (any, error) {
	return s.write(c, state.Request{Delete: &state.DeleteJobs{Names: []string{c.name()}}})
}

func (s *Server) pause(c *call) (any, error)  { return s.setPause(c, false) }
func (s *Server) resume(c *call) (any, error) { return s.setPause(c, true) }

func (s *Server) setPause(c *call, resume bool) (any, error) {
	var request api.PauseRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	return s.write(c, state.Request{Pause: &state.PauseJob{Job: c.name(), Shards: request.Shards, Resume: resume}})
}

func (s *Server) cancel(c *call) (any, error) {
	var request api.CancelRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	cancel := state.CancelRuns{Job: c.name(), Shards: request.Shards}
	if request.Fire != "" {
		fire, err := parseFire(request.Fire)
		if err != nil {
			return nil, err
		}
		cancel.Fire = &fire
	}
	return s.write(c, state.Request{Cancel: &cancel})
}
