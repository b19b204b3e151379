package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/clusterkey"
	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/leader"
	"github.com/shoaljob/shoal/internal/output"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/scheduler"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/sharding"
)

// bench is a server in front of the real leader, state and history, with one member that runs
// nothing, so that a test decides what has happened. The scripts of package command use whole agents.
type bench struct {
	testing.TB
	server *Server
	addr   string
	key    clusterkey.Key
	admin  *api.Client
	// others are the members that only gossip knows.
	others []api.Member

	mu     sync.Mutex
	state  *state.State
	leader *leader.Leader
}

// altered is the bench's agent, but for what it sees of the cluster.
type altered struct {
	*bench
	alter func(*View)
}

func (a altered) Read(read func(View)) {
	a.bench.Read(func(v View) {
		a.alter(&v)
		read(v)
	})
}

type allWell struct{ leader.Watch }

func (allWell) Lapsed(*state.Member) bool  { return false }
func (allWell) Fading(*state.Member) bool  { return false }
func (allWell) Suspect(*state.Member) bool { return false }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newBench(t testing.TB, adjust ...func(*Config)) *bench {
	profile := state.Profile{Name: "a", Disk: 1, Boot: 1, Slots: 8, Offers: []string{"exec", "http"}}
	b := &bench{TB: t, key: clusterkey.Generate(), state: state.Found("test", profile.Seat(), time.Second)}
	log := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard})
	text := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
	})
	records := must(history.Open(filepath.Join(t.TempDir(), "history"), history.Limits{}, log))
	t.Cleanup(func() { records.Close() })
	config := Config{
		Name: "a", Agent: b, Keys: clusterkey.NewRing(b.key), Strategies: sharding.Builtin(), Metrics: text, Console: text, Log: log,
		History: func() *history.Store { return records },
	}
	for _, f := range adjust {
		f(&config)
	}
	b.server, b.leader = New(config), leader.New(b.state, allWell{}, config.Strategies, 0)
	records.Append(b.state.Revision, nil)
	b.leader.Application(&state.Application{Profile: profile})
	b.decide()
	b.addr = b.serve(b.server)
	b.admin = b.client(b.key.Encode())
	return b
}

func (b *bench) serve(server *Server) (addr string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(func() { server.Shutdown(b.Context()) })
	return listener.Addr().String()
}

func (b *bench) client(secret string) *api.Client {
	client := must(api.NewClient(api.Config{Addr: b.addr, Token: secret}))
	b.Cleanup(client.Close)
	return client
}

func (b *bench) token(name string, role api.Role, prefix string) string {
	return must(b.admin.CreateToken(b.Context(), api.TokenRequest{Name: name, Role: role, Prefix: prefix})).Secret
}

func files(hcl string) api.ApplyRequest { return api.ApplyRequest{Files: []api.File{{HCL: hcl}}} }

// define applies jobs, each given as its name and then any more lines.
func (b *bench) define(jobs ...string) {
	must(b.admin.Apply(b.Context(), files(hclFor(jobs...))))
}

func hclFor(jobs ...string) string {
	var hcl strings.Builder
	for _, j := range jobs {
		name, lines, _ := strings.Cut(j, "\n")
		hcl.WriteString("job \"" + name + "\" {\n" + lines + "\nexec { shell = \"true\" }\n}\n")
	}
	return hcl.String()
}

func (b *bench) decide() {
	for {
		revision := b.leader.Propose(time.Now().UnixMilli())
		if revision == nil {
			return
		}
		b.state.Apply(revision)
		b.leader.Applied(revision)
		b.server.History().Append(revision.Number, revision.AllRecords())
		if revision.Map != nil {
			b.server.Changed(b.state, revision.Map)
		}
	}
}

// report stores what the owner of a shard would.
func (b *bench) report(job string, shard int, change func(*state.Update), records ...runs.Record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	j, m := b.state.Job(job), b.state.Members[0]
	update := state.Update{Job: j.ID, Index: shard, Fence: j.Shards[shard].Fence, Progress: j.Shards[shard].Progress}
	change(&update)
	b.leader.Report(&state.Report{Member: m.ID, Number: m.Reported + 1, Updates: []state.Update{update}, Records: records})
	b.decide()
}

func (b *bench) finish(job string, shard int, fire runs.Fire, outcome runs.Outcome) {
	record := runs.Record{Job: job, Shard: shard, Fire: fire, Number: 1, Node: "a", Ended: time.Now().UnixMilli(), Outcome: outcome}
	b.report(job, shard, func(u *state.Update) {
		u.Progress.Last, u.Progress.LastFire, u.Progress.Order = outcome, fire.Time, max(u.Progress.Order, fire.Order)
	}, record)
}

// send calls the handler as a client on the given host would. Headers come in pairs.
func (b *bench) send(from, method, path string, body any, headers ...string) *httptest.ResponseRecorder {
	text, raw := body.(string)
	if !raw && body != nil {
		text = string(must(json.Marshal(body)))
	}
	req := httptest.NewRequest(method, "http://127.0.0.1:7648"+path, strings.NewReader(text))
	req.RemoteAddr = from + ":50000"
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	recorder := httptest.NewRecorder()
	b.server.http.Handler.ServeHTTP(deadlineFree{recorder}, req)
	return recorder
}

type deadlineFree struct{ *httptest.ResponseRecorder }

func (deadlineFree) SetReadDeadline(time.Time) error  { return nil }
func (deadlineFree) SetWriteDeadline(time.Time) error { return nil }

func (b *bench) Read(read func(View)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	read(View{State: b.state, Follows: true, Admitted: true, Leader: "a", Quorum: true})
}

func (b *bench) Submit(_ context.Context, request *state.Request) (*state.Receipt, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	request.ID = rand.Uint64()
	b.leader.Request(request)
	b.decide()
	return b.state.Receipt(request.ID), nil
}

func (b *bench) Gossip() []api.Member {
	return append([]api.Member{{Name: "a", Status: statusAlive}}, b.others...)
}

func (*bench) CallPeer(string, *http.Request) (*http.Response, error) { return nil, net.ErrClosed }

func (*bench) Output(_ context.Context, w io.Writer, key output.Key, _ bool) error {
	for _, c := range []byte("上海 " + key.RunID) {
		_, _ = io.Copy(w, bytes.NewReader([]byte{c}))
	}
	return nil
}

func (*bench) Vitals() Vitals                       { return Vitals{Clock: time.Now().UnixMilli(), Disk: 1} }
func (*bench) Activity(string) []scheduler.Activity { return nil }
func (*bench) Info() api.Info                       { return api.Info{"agent": {"name": "a"}} }
func (*bench) Join(addrs []string) (int, error)     { return len(addrs), nil }
func (*bench) Leave(context.Context) error          { return nil }
func (*bench) Forget(string, bool) error            { return nil }
func (*bench) BeginEpoch(context.Context) error     { return nil }
func (*bench) SaveSnapshot(io.Writer) error         { return nil }

func (*bench) ReadSnapshot(io.Reader) (*state.State, error) { return nil, io.ErrUnexpectedEOF }

func (*bench) SetTags(map[string]string, []string) (map[string]string, error) {
	return map[string]string{}, nil
}
