package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shoaljob/shoal/gossip"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/node"
)

const (
	watchEvery = 100 * time.Millisecond
	// foundingDelay lets gossip bring word of a cluster that exists already.
	foundingDelay = time.Second
	// problemDelay keeps the moments of starting and of changing leader out of the log.
	problemDelay = 2 * time.Second
	// rememberedPeers bounds the addresses that are saved besides the voters'.
	rememberedPeers = 16
)

// watcher keeps gossip, the node and the data directory in step, and logs what changes.
type watcher struct {
	*Agent
	members []gossip.Member
	// changedAt is when gossip last changed.
	changedAt time.Time
	saver     identitySaver
	leader    string
	voter     bool
	problems  map[string]*notedProblem
}

type notedProblem struct {
	since  time.Time
	logged bool
}

func (a *Agent) watchCluster() {
	w := &watcher{Agent: a, saver: identitySaver{write: a.store.SetIdentity, log: a.log}, problems: map[string]*notedProblem{}}
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	w.seekPeers()
	for w.gossipChanged(); ; {
		w.followNode()
		if err := w.findCluster(); err != nil {
			a.fail(fmt.Errorf("cannot enter the cluster: %w", err))
			return
		}
		select {
		case <-a.running.Done():
			return
		case <-a.links.gossip.Changed():
			w.gossipChanged()
		case <-ticker.C:
		}
	}
}

func (w *watcher) gossipChanged() {
	w.members, w.changedAt = w.links.gossip.Members(), time.Now()
	var agents []node.Gossiped
	for _, m := range w.members {
		if m.Role.Cluster == w.identity.Cluster {
			agents = append(agents, node.Gossiped{Name: m.Name, Alive: m.Status == gossip.Alive, Candidate: m.Role.Candidate})
		}
	}
	e := w.engine.Load()
	e.Read(func(n *node.Node) {
		voters := n.State().Voters.Names()
		w.links.learn(w.members, func(name string) bool { return n.State().Member(name) != nil || slices.Contains(voters, name) })
	})
	e.Tell(func(n *node.Node, now clock.Now) { n.Gossip(agents, now) })
}

func (w *watcher) findCluster() error {
	for _, err := range w.links.gossip.JoinErrors() {
		if errors.Is(err, gossip.ErrDuplicateName) {
			return err
		}
	}
	cluster := betterCluster(w.role(), w.members)
	found := shouldFound(w.config.Node, w.role(), w.members) && time.Since(w.changedAt) > foundingDelay
	if (cluster == "" && !found) || w.stop.begun() {
		return nil
	}
	if err := w.enter(cluster); err != nil {
		return err
	}
	w.gossipChanged()
	return nil
}

func (w *watcher) followNode() {
	var status node.Status
	var problems []node.Problem
	var voters []string
	w.engine.Load().Read(func(n *node.Node) {
		status, problems, voters = n.Status(), n.Problems(), n.State().Voters.Names()
		w.identity.HadJobs = w.identity.HadJobs || len(n.State().Jobs) > 0
	})
	if peers := w.peersToRemember(voters); !maps.Equal(peers, w.identity.Peers) {
		w.identity.Peers = peers
		w.seekPeers()
	}
	w.saver.save(w.identity)

	role := w.role()
	role.Candidate = status.Candidate
	w.links.gossip.SetRole(role)
	if status.Voter && !w.voter && len(w.seated) == 0 {
		w.seated <- struct{}{}
	}
	w.voter = status.Voter
	if status.Leader != "" && status.Leader != w.leader {
		w.leader = status.Leader
		w.log.Info("new leader", "leader", status.Leader)
	}
	w.logProblems(problems)
}

// seekPeers has gossip look for the agents that this one was told of, or has met.
func (w *watcher) seekPeers() {
	w.links.gossip.SetPeers(slices.AppendSeq(slices.Clone(w.config.Join), maps.Values(w.identity.Peers)))
}

// peersToRemember picks the addresses to try for ever: the voters', and a few more in case all
// of those move.
func (w *watcher) peersToRemember(voters []string) map[string]string {
	peers := map[string]string{}
	for _, m := range w.members {
		if m.Status == gossip.Alive && (len(peers) < rememberedPeers || slices.Contains(voters, m.Name)) {
			peers[m.Name] = m.Addr
		}
	}
	alone := len(peers) <= 1
	for name, addr := range w.identity.Peers {
		if peers[name] == "" && (alone || slices.Contains(voters, name)) {
			peers[name] = addr
		}
	}
	delete(peers, w.config.Node)
	return peers
}

// logProblems logs each problem once it has lasted, and again when it is over.
func (w *watcher) logProblems(problems []node.Problem) {
	for _, p := range problems {
		if w.problems[p.Code] == nil {
			w.problems[p.Code] = &notedProblem{since: time.Now()}
		}
		if noted := w.problems[p.Code]; !noted.logged && time.Since(noted.since) > problemDelay {
			noted.logged = true
			w.log.Warn(p.Cause+w.links.hindrance(p.Code), "remedy", p.Remedy)
		}
	}
	for code, noted := range w.problems {
		if !slices.ContainsFunc(problems, func(p node.Problem) bool { return p.Code == code }) {
			if delete(w.problems, code); noted.logged {
				w.log.Info("problem over", "problem", code)
			}
		}
	}
}
