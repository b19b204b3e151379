package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/shoaljob/shoal/api"
)

const (
	// peerTimeout bounds the wait for a peer whose answer only adds detail.
	peerTimeout = time.Second
	// callerHeader tells a voter on whose behalf a request is passed on.
	callerHeader = "Shoal-Caller"
)

// What gossip says of a member.
const (
	statusAlive  = "alive"
	statusLeft   = "left"
	statusFailed = "failed"
)

// ask sends a request to a peer, and decodes its answer.
func (s *Server) ask(ctx context.Context, member, method, path string, body io.Reader, answer any) error {
	stream, err := s.open(ctx, member, method, path, body)
	if err != nil {
		return err
	}
	defer stream.Close()
	return json.NewDecoder(stream).Decode(answer)
}

func (s *Server) open(ctx context.Context, member, method, path string, body io.Reader) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	resp, err := s.Agent.CallPeer(member, req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, api.ErrorFrom(resp)
	}
	return resp.Body, nil
}

// askAll asks all the members at once.
func askAll[T any](members []string, ask func(member string) (T, error)) (map[string]T, map[string]error) {
	answers, failures := map[string]T{}, map[string]error{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, member := range members {
		asking.Go(func() {
			answer, err := ask(member)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures[member] = err
			} else {
				answers[member] = answer
			}
		})
	}
	asking.Wait()
	return answers, failures
}

// reachable keeps the members that gossip has not given up on.
func (s *Server) reachable(names []string) []string {
	heard := map[string]bool{s.Name: true}
	for _, m := range s.Agent.Gossip() {
		heard[m.Name] = m.Status != statusFailed && m.Status != statusLeft
	}
	return slices.DeleteFunc(names, func(name string) bool { return !heard[name] })
}

// voters lists those that a request could be passed on to, the leader first.
func (s *Server) voters() (names []string) {
	s.Agent.Read(func(v View) {
		if v.State == nil {
			return
		}
		for _, seat := range v.Voters {
			if seat.Name == v.Leader {
				names = slices.Insert(names, 0, seat.Name)
			} else {
				names = append(names, seat.Name)
			}
		}
	})
	return s.reachable(slices.DeleteFunc(names, func(name string) bool { return name == s.Name }))
}

// callVoter repeats a request to the first voter that takes it. Only a GET is tried on a second one.
func (s *Server) callVoter(ctx context.Context, c *call, method, path string, body io.Reader) (*http.Response, error) {
	if c.proof == nil {
		return nil, unavailable("%s has not caught up with the cluster; try again", s.Name)
	}
	if err := s.read(func(View) error { return nil }); err != nil {
		return nil, err
	}
	for _, voter := range s.voters() {
		req, err := http.NewRequestWithContext(ctx, method, path, body)
		if err != nil {
			return nil, err
		}
		req.Header.Set(callerHeader, url.Values{"name": {c.who.Name}, "role": {string(c.who.Role)}, "prefix": {c.who.Prefix}}.Encode())
		req.Header.Set(lastEventHeader, c.Header.Get(lastEventHeader))
		resp, err := s.Agent.CallPeer(voter, req)
		if err == nil {
			return resp, nil
		}
		if method != http.MethodGet {
			return nil, unavailable("%s lost touch with %s, which may or may not have acted (%v); check, and try again", s.Name, voter, err)
		}
	}
	return nil, unavailable("%s keeps no progress or history, and reaches no voter that does; see `shoal status`", s.Name)
}

// passOn has a voter answer the call.
func (s *Server) passOn(c *call) error {
	resp, err := s.callVoter(c.Context(), c, c.Method, c.URL.RequestURI(), c.Body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	c.begin(resp.StatusCode, resp.Header.Get("Content-Type"))
	if _, err := io.Copy(c.flusher(), resp.Body); err != nil {
		panic(http.ErrAbortHandler) // so that the caller does not take a part for the whole
	}
	return nil
}

// vouchedFor takes a peer's word for who the caller is.
func vouchedFor(c *call) error {
	caller, err := url.ParseQuery(c.Header.Get(callerHeader))
	c.who = api.Identity{Name: caller.Get("name"), Role: api.Role(caller.Get("role")), Prefix: caller.Get("prefix")}
	return err
}
