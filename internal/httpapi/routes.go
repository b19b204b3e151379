package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/shoaljob/shoal/api"
)

// route is one endpoint, and who may call it.
type route struct {
	pattern string
	role    api.Role
	traits  trait
	handle  handler
}

// anyone is the role of a route that needs no credentials.
const anyone api.Role = ""

type trait uint8

const (
	// clusterWide refuses a token that has a prefix.
	clusterWide trait = 1 << iota
	// oneJob refuses a token whose prefix does not cover {name}. Routes with neither of these
	// two leave out, themselves, the jobs that the caller may not see.
	oneJob
	// onVoter needs progress or history, so other agents pass the request on.
	onVoter
	// streams may go on for ever. It is ended once the caller's access is, or the agent.
	streams
)

var routes = []route{
	{"GET /v1/health", anyone, 0, (*Server).health},
	{"GET /v1/ready", anyone, 0, (*Server).ready},
	{"GET /v1/openapi.yaml", anyone, 0, (*Server).openAPI},
	{"GET /metrics", api.Viewer, clusterWide, (*Server).metrics},

	{"GET /v1/whoami", api.Viewer, 0, (*Server).whoami},
	{"POST /v1/session", anyone, 0, (*Server).signIn},
	{"DELETE /v1/session", api.Viewer, 0, (*Server).signOut},
	{"POST /v1/session/codes", api.Viewer, 0, (*Server).signInCode},

	{"GET /v1/status", api.Viewer, 0, (*Server).status},
	{"GET /v1/overview", api.Viewer, onVoter, (*Server).overview},
	{"GET /v1/events", api.Viewer, onVoter | streams, (*Server).events},
	{"GET /v1/audit", api.Viewer, clusterWide | onVoter, (*Server).audit},

	{"GET /v1/members", api.Viewer, 0, (*Server).members},
	{"POST /v1/members/{name}/drain", api.Operator, clusterWide, (*Server).drain},
	{"DELETE /v1/members/{name}/drain", api.Operator, clusterWide, (*Server).drain},
	{"POST /v1/force-leave", api.Admin, clusterWide, (*Server).forceLeave},

	{"GET /v1/agent", api.Viewer, clusterWide, (*Server).info},
	{"POST /v1/agent/join", api.Admin, clusterWide, (*Server).join},
	{"POST /v1/agent/leave", api.Admin, clusterWide, (*Server).leave},
	{"POST /v1/agent/tags", api.Admin, clusterWide, (*Server).tags},
	{"GET /v1/agent/monitor", api.Admin, clusterWide | streams, (*Server).monitor},
	{"GET /v1/agent/profile", api.Admin, clusterWide | streams, (*Server).profile},

	{"GET /v1/jobs", api.Viewer, onVoter, (*Server).listJobs},
	{"GET /v1/jobs/{name}", api.Viewer, oneJob | onVoter, (*Server).getJob},
	{"GET /v1/jobs/{name}/shards", api.Viewer, oneJob | onVoter, (*Server).shards},
	{"GET /v1/jobs/{name}/grid", api.Viewer, oneJob | onVoter, (*Server).grid},
	{"GET /v1/jobs/{name}/graph", api.Viewer, oneJob | onVoter, (*Server).graph},
	{"GET /v1/jobs/{name}/versions", api.Viewer, oneJob | onVoter, (*Server).versions},
	{"GET /v1/jobs/{name}/fires/{fire}", api.Viewer, oneJob | onVoter, (*Server).fire},
	{"GET /v1/jobs/{name}/logs", api.Viewer, oneJob | onVoter | streams, (*Server).logs},
	{"GET /v1/history", api.Viewer, onVoter, (*Server).runHistory},
	{"GET /v1/export", api.Viewer, onVoter, (*Server).export},

	{"POST /v1/jobs/{name}/pause", api.Operator, oneJob, (*Server).pause},
	{"POST /v1/jobs/{name}/resume", api.Operator, oneJob, (*Server).resume},
	{"POST /v1/jobs/{name}/trigger", api.Operator, oneJob | onVoter, (*Server).trigger},
	{"POST /v1/jobs/{name}/backfill", api.Operator, oneJob | onVoter, (*Server).backfill},
	{"POST /v1/jobs/{name}/cancel", api.Operator, oneJob, (*Server).cancel},

	{"POST /v1/validate", api.Viewer, 0, (*Server).validate},
	{"POST /v1/plan", api.Viewer, onVoter, (*Server).plan},
	{"POST /v1/apply", api.Admin, onVoter, (*Server).apply},
	{"POST /v1/jobs/{name}/revert", api.Admin, oneJob | onVoter, (*Server).revert},
	{"DELETE /v1/jobs/{name}", api.Admin, oneJob, (*Server).deleteJob},

	{"GET /v1/tokens", api.Admin, clusterWide, (*Server).listTokens},
	{"POST /v1/tokens", api.Admin, clusterWide, (*Server).createToken},
	{"DELETE /v1/tokens/{name}", api.Admin, clusterWide, (*Server).revokeToken},
	{"GET /v1/keys", api.Admin, clusterWide, (*Server).listKeys},
	{"POST /v1/keys/install", api.Admin, clusterWide, (*Server).installKey},
	{"POST /v1/keys/use", api.Admin, clusterWide, (*Server).useKey},
	{"POST /v1/keys/remove", api.Admin, clusterWide, (*Server).removeKey},
	{"GET /v1/snapshot", api.Admin, clusterWide | onVoter, (*Server).saveSnapshot},
	{"PUT /v1/snapshot", api.Admin, clusterWide, (*Server).restoreSnapshot},
}

// peerRoutes are what agents ask of each other, beside the reads that they pass on.
var peerRoutes = []route{
	{"GET /local/vitals", anyone, 0, (*Server).localVitals},
	{"GET /local/activity/{name}", anyone, 0, (*Server).localActivity},
	{"GET /local/output", anyone, 0, (*Server).localOutput},
	{"POST /local/keys/{step}", anyone, 0, (*Server).localKeys},
	{"GET /local/job-problems", api.Viewer, 0, (*Server).localJobProblems},
}

func (s *Server) newMux(table []route, identify func(*call) error) http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, r := range table {
		mux.Handle(r.pattern, s.serve(r.guarded(identify)))
		method, path, _ := strings.Cut(r.pattern, " ")
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		mux.Handle(path, s.serve(func(_ *Server, c *call) (any, error) {
			c.w.Header().Set("Allow", strings.Join(allowed, ", "))
			return nil, api.Errorf(http.StatusMethodNotAllowed, "%s takes %s, not %s", path, strings.Join(allowed, " or "), c.Method)
		}))
	}
	mux.Handle("/", s.serve(func(_ *Server, c *call) (any, error) {
		return nil, notFound("there is no endpoint %.200q; /v1/openapi.yaml lists them", c.URL.Path)
	}))
	return mux
}

// PeerHandler serves other agents. It takes their word for who a caller is, so it must be
// reached only over connections that have proved the cluster key.
func (s *Server) PeerHandler() http.Handler {
	passedOn := slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return r.traits&onVoter == 0 })
	mux := s.newMux(append(passedOn, peerRoutes...), vouchedFor)
	return s.serve(func(_ *Server, c *call) (any, error) {
		if strings.HasPrefix(c.URL.Path, "/v1/") && c.Header.Get(callerHeader) == "" {
			return nil, api.Errorf(http.StatusMisdirectedRequest, "this port of %s is for other agents; use its -http-addr", s.Name)
		}
		mux.ServeHTTP(c.w, c.Request)
		return nil, nil
	})
}

// guarded puts the route's checks in front of its handler.
func (r route) guarded(identify func(*call) error) handler {
	return func(s *Server, c *call) (any, error) {
		if err := r.admit(c, identify); err != nil {
			s.Log.Warn("request refused", "request", r.pattern, "from", c.RemoteAddr, "caller", c.who.Name, "reason", err)
			return nil, err
		}
		if err := c.parseQuery(); err != nil {
			return nil, err
		}
		if r.traits&streams != 0 {
			defer s.watchAccess(c)()
		}
		if r.traits&onVoter != 0 && !s.follows() {
			return nil, s.passOn(c)
		}
		return r.handle(s, c)
	}
}

func (r route) admit(c *call, identify func(*call) error) error {
	if r.role == anyone {
		return nil
	}
	if err := identify(c); err != nil {
		return err
	}
	c.expectBodyWithin(uploadTimeout)
	switch {
	case !c.who.Role.Allows(r.role):
		return forbidden("the token %s has the role %s, and this takes %s", c.who.Name, c.who.Role, r.role)
	case r.traits&clusterWide != 0 && c.who.Prefix != "":
		return forbidden("the token %s is limited to jobs that start with %q, and this concerns the whole cluster", c.who.Name, c.who.Prefix)
	case r.traits&oneJob != 0:
		return c.mayTouch(c.name())
	}
	return nil
}
