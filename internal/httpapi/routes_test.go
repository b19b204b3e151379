package httpapi

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/runs"
)

type schema struct {
	Ref        string `yaml:"$ref"`
	Type       any
	Required   []string
	Properties map[string]schema
	Items      *schema
	Additional any `yaml:"additionalProperties"`
}

type operation struct {
	Role        api.Role `yaml:"x-role"`
	ClusterWide bool     `yaml:"x-cluster-wide"`
	Responses   map[string]struct {
		Content map[string]struct{ Schema schema }
	}
}

// readOpenAPI returns the operations by route pattern, and the schemas by name.
func readOpenAPI(t *testing.T) (map[string]operation, map[string]schema) {
	var doc struct {
		Paths      map[string]map[string]yaml.Node
		Components struct{ Schemas map[string]schema }
	}
	if err := yaml.Unmarshal(api.OpenAPI, &doc); err != nil {
		t.Fatal(err)
	}
	operations := map[string]operation{}
	for path, methods := range doc.Paths {
		delete(methods, "parameters")
		for method, node := range methods {
			var op operation
			if err := node.Decode(&op); err != nil {
				t.Fatal(err)
			}
			operations[strings.ToUpper(method)+" "+path] = op
		}
	}
	return operations, doc.Components.Schemas
}

func TestOpenAPIListsExactlyTheRoutes(t *testing.T) {
	operations, _ := readOpenAPI(t)
	for _, r := range routes {
		if _, ok := operations[r.pattern]; !ok {
			t.Errorf("openapi.yaml lacks %s", r.pattern)
		}
		delete(operations, r.pattern)
	}
	for pattern := range operations {
		t.Errorf("nothing serves %s", pattern)
	}
}

func (b *bench) do(method, path, body, secret string) *http.Response {
	req := must(http.NewRequestWithContext(b.Context(), method, "http://"+b.addr+path, strings.NewReader(body)))
	if req.Close = true; secret != "" {
		req.Header.Set("Authorization", "Bearer "+secret)
	}
	return must(http.DefaultClient.Do(req))
}

// The roles come from openapi.yaml, so the table and the document must be wrong together to pass.
func TestEveryEndpointAgainstEveryRole(t *testing.T) {
	b := newBench(t)
	operations, _ := readOpenAPI(t)
	type caller struct {
		secret string
		rank   int
		scoped bool
	}
	ranks := map[api.Role]int{anyone: 0, api.Viewer: 1, api.Operator: 2, api.Admin: 3}
	callers := map[string]caller{"no token": {}, "a wrong token": {secret: "shoal_WRONG"}, "the key": {secret: b.key.Encode(), rank: 3}}
	for _, role := range []api.Role{api.Viewer, api.Operator, api.Admin} {
		callers[string(role)] = caller{b.token(string(role), role, ""), ranks[role], false}
		callers["scoped "+string(role)] = caller{b.token("scoped-"+string(role), role, "mine-"), ranks[role], true}
	}
	for pattern, op := range operations {
		for name, who := range callers {
			for _, job := range []string{"mine-job", "their-job"} {
				want := 0
				switch foreign := strings.Contains(pattern, "/v1/jobs/") && job == "their-job"; {
				case op.Role == anyone:
				case who.rank == 0:
					want = http.StatusUnauthorized
				case who.rank < ranks[op.Role], who.scoped && (op.ClusterWide || foreign):
					want = http.StatusForbidden
				}
				method, path, _ := strings.Cut(strings.NewReplacer("{name}", job, "{fire}", "1").Replace(pattern), " ")
				resp := b.do(method, path, "not JSON", who.secret)
				resp.Body.Close()
				got := resp.StatusCode
				if denied := got == http.StatusUnauthorized || got == http.StatusForbidden; got != want && (want != 0 || denied || got >= 500) {
					t.Errorf("%s %s with %s: status %d, want %d", method, path, name, got, want)
				}
			}
		}
	}
}

func TestResponsesFitOpenAPI(t *testing.T) {
	b := newBench(t)
	b.define("j\nevery = \"1h\"\nshards = 2", "k\ndepends_on = [\"j\"]", "gone")
	b.define("j\nevery = \"24h\"\nshards = 2", "v\nparam = \"1\"")
	b.define("v\nparam = \"2\"")
	b.finish("j", 0, runs.Fire{Time: 1000}, runs.Failed)
	b.token("old", api.Viewer, "")
	edit := string(must(json.Marshal(files(hclFor("v\nshards = 2", "new")))))
	fingerprint := fmt.Sprintf(`{"fingerprint": %q}`, b.key.Fingerprint())
	bodies := map[string]string{
		"POST /v1/validate": edit, "POST /v1/plan": edit, "POST /v1/apply": edit, "POST /v1/keys/use": fingerprint,
		"POST /v1/session":              fmt.Sprintf(`{"token": %q}`, b.key.Encode()),
		"POST /v1/tokens":               `{"name": "new", "role": "viewer"}`,
		"POST /v1/agent/join":           `{"addrs": ["peer"]}`,
		"POST /v1/jobs/{name}/backfill": `{"from": "2026-01-01T00:00:00Z", "to": "2026-01-02T00:00:00Z"}`,
	}
	names := map[string]string{"DELETE /v1/jobs/{name}": "gone", "DELETE /v1/tokens/{name}": "old", "POST /v1/jobs/{name}/revert": "v"}
	// These need other agents or a real snapshot, so here they show the form of an error.
	failing := []string{"POST /v1/force-leave", "POST /v1/keys/install", "POST /v1/keys/remove", "PUT /v1/snapshot"}

	operations, schemas := readOpenAPI(t)
	for _, pattern := range slices.Sorted(maps.Keys(operations)) {
		name := map[bool]string{true: "a", false: "j"}[strings.Contains(pattern, "/members/")]
		method, path, _ := strings.Cut(strings.NewReplacer("{name}", cmp.Or(names[pattern], name), "{fire}", "1000").Replace(pattern), " ")
		resp := b.do(method, path, bodies[pattern], b.key.Encode())
		documented, ok := operations[pattern].Responses[strconv.Itoa(resp.StatusCode)]
		kind, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
		content, known := documented.Content[kind]
		if slices.Contains(failing, pattern) {
			content.Schema.Ref = "/Error"
		} else if !ok || !known && kind != "" {
			t.Errorf("%s: %s with %q is not documented", pattern, resp.Status, kind)
		}
		if content.Schema.Ref != "" {
			for _, fault := range conforms(firstValue(resp), content.Schema, schemas) {
				t.Errorf("%s: %s", pattern, fault)
			}
		}
		resp.Body.Close()
	}
}

// firstValue reads JSON, or the first item of a stream of it.
func firstValue(resp *http.Response) (value any) {
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &value) == nil {
			break
		}
	}
	return value
}

func conforms(value any, s schema, schemas map[string]schema) (faults []string) {
	if s.Ref != "" {
		s = schemas[s.Ref[strings.LastIndex(s.Ref, "/")+1:]]
	}
	kind := map[string]string{
		"<nil>": "null", "bool": "boolean", "string": "string", "float64": "number", "[]interface {}": "array", "map[string]interface {}": "object",
	}[fmt.Sprintf("%T", value)]
	if !strings.Contains(strings.ReplaceAll(fmt.Sprint(s.Type), "integer", "number"), kind) {
		return []string{fmt.Sprintf("%v is not of type %v", value, s.Type)}
	}
	items, _ := value.([]any)
	for _, item := range items {
		faults = append(faults, conforms(item, *s.Items, schemas)...)
	}
	object, _ := value.(map[string]any)
	for _, key := range s.Required {
		if _, ok := object[key]; !ok {
			faults = append(faults, key+" is missing")
		}
	}
	for key, field := range object {
		if property, ok := s.Properties[key]; ok {
			for _, fault := range conforms(field, property, schemas) {
				faults = append(faults, key+": "+fault)
			}
		} else if s.Additional == nil {
			faults = append(faults, key+" is not documented")
		}
	}
	return faults
}

func TestBadRequestsAreExplained(t *testing.T) {
	b := newBench(t)
	b.define("j")
	for _, test := range []struct {
		request, body string
		status        int
		want          string
	}{
		{"GET /v1/job", "", 404, "no endpoint"},
		{"GET /local/vitals", "", 200, ""}, // the console's, not the peers'
		{"PUT /v1/jobs/j", "", 405, "takes GET or DELETE"},
		{"GET /v1/jobs?limit=-1", "", 400, "limit must be a number"},
		{"GET /v1/jobs?sort=colour", "", 400, "sort must be one of"},
		{"GET /v1/history?since=yesterday", "", 400, "since must be a time"},
		{"GET /v1/history?since=2026-03-01T02:00:00+08:00", "", 200, `"runs":[]`},
		{"GET /v1/jobs/j/logs?follow=maybe", "", 400, "follow must be"},
		{"GET /v1/jobs/j/logs?run=k:1000:0", "", 400, "run must be an ID such as j:"},
		{"GET /v1/jobs/j/logs?run=j:1000:after", "", 404, "no such run"},
		{"POST /v1/jobs/j/cancel", `{"fire": "today"}`, 400, "not a fire's ID"},
		{"POST /v1/jobs/j/backfill", `{"from": "2026-01-01T00:00:00Z"}`, 400, "no fixed schedule"},
		{"POST /v1/force-leave", `{"names": ["a"]}`, 409, "a is alive"},
		{"POST /v1/force-leave", `{"names": ["z"]}`, 404, "no member named"},
		{"POST /v1/force-leave", `{"lost_quorum": true}`, 409, "still reaches a quorum"},
		{"GET /v1/jobs/j/fires/1.1?wait=1h", "", 400, "wait must be"},
		{"GET /v1/jobs/j/fires/1.1", "", 404, "has no fire"},
		{"POST /v1/jobs/j/pause", `{"shard": 1}`, 400, `unknown field \"shard\"`},
		{"POST /v1/jobs/j/pause?shard=0", "", 400, "takes no query"},
		{"GET /v1/history?job=a;b", "", 400, "the query is wrong"},
		{"POST /v1/jobs/j/pause", `{} {}`, 400, "more follows"},
		{"POST /v1/jobs/j/pause", strings.Repeat(" ", maxBody+1), 413, "limit of 1 MB"},
		{"POST /v1/jobs/j/trigger", `{"param": "a\u0000b"}`, 400, "param"},
		{"POST /v1/apply", `{"prune": true}`, 400, "holds no job"},
		{"POST /v1/apply", `{"jobs": [{"name": "x"}]}`, 400, `job \"x\"`},
		{"POST /v1/apply", `{"files": [{"name": "x.hcl", "hcl": "\njob {"}]}`, 400, `"file":"x.hcl","line":2`},
		{"POST /v1/apply", `{"jobs": [{"name": "j", "handler": "h"}], "expect": {"j": 0}}`, 409, "has changed"},
		{"POST /v1/validate", `{"files": [{"hcl": "job {"}]}`, 200, `"valid":false`},
		{"POST /v1/tokens", `{"name": "a b", "role": "admin"}`, 400, "not a name"},
	} {
		method, path, _ := strings.Cut(test.request, " ")
		got := b.send(loopback, method, path, test.body, "Authorization", "bearer "+b.key.Encode())
		if got.Code != test.status || !strings.Contains(got.Body.String(), test.want) || test.want == "" && got.Body.Len() > 0 {
			t.Errorf("%s: got %d %s, want %d and %s", test.request, got.Code, got.Body, test.status, test.want)
		}
	}
	if j := must(b.admin.Job(t.Context(), "j")); j.Version != 1 || j.Paused || len(j.Queue) > 0 {
		t.Errorf("a bad request changed the job: %+v", j)
	}
}
