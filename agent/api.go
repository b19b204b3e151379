package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/build"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/httpapi"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/output"
	"github.com/shoaljob/shoal/internal/scheduler"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/store"
)

// backend is the agent as its HTTP API sees it.
type backend struct{ a *Agent }

func (b backend) Read(read func(httpapi.View)) {
	b.a.engine.Load().Read(func(n *node.Node) {
		status := n.Status()
		view := httpapi.View{Follows: n.Whole(), Admitted: status.Member != 0, Leader: status.Leader, Quorum: status.Quorum}
		if n.State().Revision > 0 {
			view.State = n.State()
		}
		read(view)
	})
}

func (b backend) Submit(ctx context.Context, request *state.Request) (*state.Receipt, error) {
	receipt, err := b.a.engine.Load().Submit(ctx, *request)
	// Gossip must know of a first job before the user does, or it would let another cluster join.
	if err == nil && !b.a.links.gossip.Self().Role.HasJobs {
		b.a.until(ctx, func(n *node.Node) bool { return len(n.State().Jobs) == 0 || b.a.links.gossip.Self().Role.HasJobs })
	}
	return receipt, err
}

func (b backend) Gossip() (members []api.Member) {
	for _, m := range b.a.links.gossip.Members() {
		addr, _ := netip.ParseAddrPort(m.Addr)
		members = append(members, api.Member{Name: m.Name, Addr: m.Addr, Port: int(addr.Port()), Status: string(m.Status), Tags: m.Tags})
	}
	return members
}

func (b backend) CallPeer(member string, req *http.Request) (*http.Response, error) {
	return b.a.links.call(member, req)
}

func (b backend) Vitals() httpapi.Vitals {
	e := b.a.engine.Load()
	vitals := httpapi.Vitals{Version: build.This().Version, Clock: time.Now().UnixMilli(), Disk: b.a.links.gossip.Self().Role.Disk}
	var problems []node.Problem
	e.Read(func(n *node.Node) {
		status := n.Status()
		vitals.Running, vitals.Waiting, vitals.Revision, problems = status.Running, status.Waiting, n.State().Revision, n.Problems()
	})
	diskError := e.DiskError()
	if diskError != nil {
		vitals.Broken = "cannot write to the data directory: " + diskError.Error()
	}
	for _, p := range problems {
		problem := api.Problem{
			Severity: api.Warning, Code: p.Code, Message: p.Cause + b.a.links.hindrance(p.Code), Remedy: p.Remedy, Node: b.a.config.Node,
		}
		if p.Code == "disk" && diskError != nil {
			problem.Message += fmt.Sprintf(" (%v)", diskError)
		}
		if p.Blocking {
			problem.Severity = api.Critical
			if vitals.Unready == "" {
				vitals.Unready = p.Cause
			}
		}
		vitals.Problems = append(vitals.Problems, problem)
	}
	vitals.Problems = slices.Concat(vitals.Problems, b.a.rivalProblems(), b.a.historyProblems(), b.a.notifyProblems())
	return vitals
}

func (b backend) Activity(job string) (activity []scheduler.Activity) {
	b.a.engine.Load().Read(func(n *node.Node) { activity = n.Activity(job) })
	return activity
}

func (b backend) Info() api.Info {
	c, e := &b.a.config, b.a.engine.Load()
	self, records := b.a.links.gossip.Self(), e.History().Stats()
	info := api.Info{
		"agent": {
			"name": c.Node, "version": build.This().String(), "data_dir": c.DataDir,
			"gossip_addr": self.Addr, "peer_addr": self.PeerAddr, "http_addr": b.a.front.listener.Addr().String(),
			"key": b.a.keys.Primary().Fingerprint(), "key_source": b.a.keySource,
			"slots": strconv.Itoa(c.Slots), "runs": strings.Join(c.offers(), ","), "witness": strconv.FormatBool(c.Witness),
		},
		"history": {"records": fmt.Sprint(records.Records), "bytes": fmt.Sprint(records.Bytes)},
		"runtime": {"goroutines": strconv.Itoa(runtime.NumGoroutine()), "cpus": strconv.Itoa(runtime.GOMAXPROCS(0))},
		"tags":    maps.Collect(maps.All(self.Tags)),
	}
	e.Read(func(n *node.Node) {
		st, status := n.State(), n.Status()
		info["cluster"] = map[string]string{
			"id": st.Cluster, "leader": status.Leader, "voter": strconv.FormatBool(status.Voter), "lease": st.Lease.String(),
			"lease_margin": status.LeaseMargin.Round(time.Millisecond).String(), "running": strconv.Itoa(status.Running),
			"revision": fmt.Sprint(max(st.Revision, st.MapRevision)), "map_revision": fmt.Sprint(st.MapRevision),
		}
	})
	return info
}

func (b backend) Output(ctx context.Context, w io.Writer, key output.Key, follow bool) error {
	return b.a.engine.Load().Runner().Logs(ctx, w, key, follow)
}

func (b backend) Join(addrs []string) (int, error) { return b.a.links.gossip.Join(addrs) }

func (b backend) Leave(ctx context.Context) error {
	e := b.a.engine.Load()
	if !e.Status().Quorum {
		return errors.New("this agent reaches no quorum, so it cannot give up its seat; stop it with SIGTERM, and use force-leave later")
	}
	b.a.beginStop(true, nil)
	select {
	case <-b.a.stop.drained:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var kept bool
	e.Read(func(n *node.Node) { kept = n.Status().Voter && len(n.State().Voters) > 1 })
	if kept || !b.a.stop.handedOver {
		return errors.New("the agent has stopped, but the other voters could not take over its seat; see `shoal status` on one of them")
	}
	return nil
}

func (b backend) Forget(member string, prune bool) error {
	return b.a.links.gossip.RemoveFailed(member, prune)
}

func (b backend) BeginEpoch(ctx context.Context) error {
	return b.a.engine.Load().DeclareQuorumLost(ctx)
}

func (b backend) SetTags(set map[string]string, remove []string) (map[string]string, error) {
	return b.a.editTags(func(tags map[string]string) map[string]string {
		for _, key := range remove {
			delete(tags, key)
		}
		maps.Copy(tags, set)
		return tags
	})
}

// editTags gives edit a copy of the tags, and tells gossip and the leader of what it returns.
func (a *Agent) editTags(edit func(map[string]string) map[string]string) (map[string]string, error) {
	a.tagsMu.Lock()
	defer a.tagsMu.Unlock()
	tags := edit(maps.Collect(maps.All(a.config.Tags)))
	if err := checkTags(tags); err != nil {
		return nil, err
	}
	if err := a.links.gossip.SetTags(tags); err != nil {
		return nil, err
	}
	a.config.Tags = tags
	a.engine.Load().Tell(func(n *node.Node, _ clock.Now) { n.SetTags(tags) })
	return tags, nil
}

func (b backend) SaveSnapshot(w io.Writer) error {
	snapshot := b.a.engine.Load().Snapshot()
	if snapshot == nil {
		return errors.New("this agent is not a voter; try again")
	}
	return store.WriteSnapshot(w, snapshot)
}

func (backend) ReadSnapshot(r io.Reader) (*state.State, error) { return store.ReadSnapshot(r) }
