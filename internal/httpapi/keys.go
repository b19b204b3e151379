package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/clusterkey"
)

// The steps that each member takes in a rotation.
const (
	keysList    = "list"
	keysInstall = "install"
	keysUse     = "use"
	keysRemove  = "remove"
)

func (s *Server) listKeys(c *call) (any, error) {
	return s.stepAll(c.Context(), keysList, api.KeyRequest{}), nil
}

func (s *Server) installKey(c *call) (any, error) {
	return s.rotate(c, keysInstall, func(_ api.Keyring, _ api.Key, request api.KeyRequest) error {
		if key, err := s.Keys.Unseal(request.Sealed); err != nil || key.Fingerprint() != request.Fingerprint {
			return invalid("the key is not sealed with one that this agent accepts; use `shoal keys install`")
		}
		return nil
	})
}

func (s *Server) useKey(c *call) (any, error) {
	return s.rotate(c, keysUse, func(ring api.Keyring, key api.Key, _ api.KeyRequest) error {
		if err := requireAnswers(ring); err != nil || len(key.Installed) == ring.Members {
			return err
		}
		return conflict("only %d of %d members accept that key, and the rest would be cut off; run `shoal keys install` first", len(key.Installed), ring.Members)
	})
}

func (s *Server) removeKey(c *call) (any, error) {
	return s.rotate(c, keysRemove, func(ring api.Keyring, key api.Key, request api.KeyRequest) error {
		switch {
		case len(key.Primary) > 0:
			return conflict("that key is in use by %s; run `shoal keys use` with another first", some(key.Primary))
		case len(key.Installed) == 0 && s.Keys.Remove(request.Fingerprint) != nil: // a repeat is no error
			return notFound("no member has had that key; `shoal keys` lists them")
		}
		return requireAnswers(ring)
	})
}

func requireAnswers(ring api.Keyring) error {
	if len(ring.Failures) == 0 {
		return nil
	}
	return conflict("%s did not answer, and could be cut off; start every member, or give it up with `shoal force-leave`", some(slices.Sorted(maps.Keys(ring.Failures))))
}

// rotate has every member take a step, if check finds that safe.
func (s *Server) rotate(c *call, step string, check func(api.Keyring, api.Key, api.KeyRequest) error) (any, error) {
	var request api.KeyRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	ring, key := s.stepAll(c.Context(), keysList, api.KeyRequest{}), api.Key{}
	if i := slices.IndexFunc(ring.Keys, func(k api.Key) bool { return k.Fingerprint == request.Fingerprint }); i >= 0 {
		key = ring.Keys[i]
	}
	if err := check(ring, key, request); err != nil {
		return nil, err
	}
	s.Log.Info("changing the cluster's keys", "step", step, "key", request.Fingerprint, "by", c.who.Name)
	return s.stepAll(c.Context(), step, request), nil
}

func (s *Server) stepAll(ctx context.Context, step string, request api.KeyRequest) api.Keyring {
	names := namesOf(s.remaining())
	body, _ := json.Marshal(request) // plain data
	held, failures := askAll(names, func(name string) (fingerprints []string, err error) {
		if name == s.Name {
			return s.takeStep(step, request)
		}
		ctx, cancel := context.WithTimeout(ctx, writePatience)
		defer cancel()
		err = s.ask(ctx, name, http.MethodPost, "/local/keys/"+step, bytes.NewReader(body), &fingerprints)
		return fingerprints, err
	})
	return keyringOf(names, held, failures)
}

// keyringOf sums up the fingerprints that each member holds.
func keyringOf(names []string, held map[string][]string, failures map[string]error) api.Keyring {
	ring, keys := api.Keyring{Members: len(names), Failures: map[string]string{}}, map[string]*api.Key{}
	for _, name := range names {
		if err := failures[name]; err != nil {
			ring.Failures[name] = err.Error()
		}
		for i, fingerprint := range held[name] {
			if keys[fingerprint] == nil {
				keys[fingerprint] = &api.Key{Fingerprint: fingerprint, Primary: []string{}}
			}
			key := keys[fingerprint]
			key.Installed = append(key.Installed, name)
			if i == 0 {
				key.Primary = append(key.Primary, name)
			}
		}
	}
	ring.Keys = make([]api.Key, 0, len(keys))
	for _, key := range keys {
		ring.Keys = append(ring.Keys, *key)
	}
	slices.SortFunc(ring.Keys, func(a, b api.Key) int {
		return cmp.Or(len(b.Primary)-len(a.Primary), strings.Compare(a.Fingerprint, b.Fingerprint))
	})
	return ring
}

func (s *Server) localKeys(c *call) (any, error) {
	var request api.KeyRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	return s.takeStep(c.PathValue("step"), request)
}

// takeStep returns this agent's fingerprints afterwards, the primary first.
func (s *Server) takeStep(step string, request api.KeyRequest) (fingerprints []string, err error) {
	switch step {
	case keysInstall:
		var key clusterkey.Key
		if key, err = s.Keys.Unseal(request.Sealed); err == nil {
			err = s.Keys.Install(key)
		}
	case keysUse:
		err = s.Keys.Use(request.Fingerprint)
	case keysRemove:
		err = s.Keys.Remove(request.Fingerprint)
	}
	for _, key := range s.Keys.Keys() {
		fingerprints = append(fingerprints, key.Fingerprint())
	}
	return fingerprints, err
}
