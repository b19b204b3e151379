package gossip

import (
	"errors"
	"maps"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/clusterkey"
)

func TestALostCandidacyAndAFailureSpread(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("abcd", Config{Role: Role{Candidate: true}})
		awaitMember(t, "a", func(m Member) bool { return m.Role.Candidate }, nodes...)
		nodes[0].SetRole(Role{})
		awaitMember(t, "a", func(m Member) bool { return !m.Role.Candidate }, nodes...)
		<-nodes[3].Changed()
		check(t, nodes[1].Shutdown())
		awaitMember(t, "b", is(Failed), nodes[0], nodes[2], nodes[3])
		if len(nodes[3].Changed()) == 0 {
			t.Error("the failure was not signalled")
		}
	})
}

func TestTheLargestRoleAndTagsSpread(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes, began := w.cluster("abc", Config{}), time.Now()
		role := Role{Cluster: strings.Repeat("c", 64), HasJobs: true, Disk: math.MaxUint64, Boot: math.MaxUint64, Protocol: 99}
		tags := map[string]string{strings.Repeat("k", 40): strings.Repeat("v", maxTagBytes-tagOverheadBytes-40)}
		for expect := range 1001 {
			role.Expect = expect
			nodes[0].SetRole(role)
		}
		check(t, nodes[0].SetTags(tags))
		if self := nodes[0].Self(); time.Since(began) > 0 || self.Role != role || self.PeerAddr != "10.0.0.1:7647" {
			t.Errorf("after %v, the node sees itself as %+v", time.Since(began), self)
		}
		awaitMember(t, "a", func(m Member) bool { return m.Role == role && maps.Equal(m.Tags, tags) }, nodes...)

		tags["one"] = "more"
		if nodes[0].SetTags(tags) == nil || nodes[0].SetTags(map[string]string{roleTag: ""}) == nil {
			t.Error("too many tags, or a reserved one, were accepted")
		}
	})
}

func TestAFastRestartShows(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("abc", Config{})
		old := nodes[2].Self().Role.Boot
		check(t, nodes[2].Shutdown())
		nodes[2] = w.start(3, Config{Name: "c"})
		nodes[2].SetPeers([]string{nodes[0].Self().Addr})
		awaitMember(t, "c", func(m Member) bool { return m.Role.Boot != old }, nodes...)
		awaitLive(t, 10*time.Second, "abc", nodes...)
	})
}

func TestLeaveAndReturn(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("abc", Config{})
		check(t, errors.Join(nodes[2].Leave(), nodes[2].Shutdown()))
		if _, err := nodes[2].Join([]string{ip(1)}); err == nil || nodes[2].Leave() == nil {
			t.Error("a stopped node joined or left")
		}
		awaitMember(t, "c", is(Left), nodes[:2]...)
		nodes[2] = w.start(4, Config{Name: "c", Seeds: []string{ip(2)}})
		time.Sleep(time.Minute)
		awaitLive(t, 0, "abc", nodes...)
	})
}

func TestAMemberThatIsWronglySaidToLeaveStaysAlive(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("ab", Config{})
		time.Sleep(time.Second)
		// The cut ends once the rumour has been sent, so b neither hears of it nor is missed.
		w.Partition([]string{ip(1)}, []string{ip(2)})
		check(t, nodes[0].serf.RemoveFailedNode("b"))
		w.Heal()
		awaitMember(t, "b", is(Leaving), nodes[0])
		awaitLive(t, 2*leaveLimit, "ab", nodes...)
	})
}

func TestRemoveFailed(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("abcd", Config{})
		if nodes[0].RemoveFailed("b", true) == nil || nodes[0].RemoveFailed("nobody", true) == nil {
			t.Error("a live or unknown member was removed")
		}
		check(t, errors.Join(nodes[2].Shutdown(), nodes[3].Shutdown()))
		awaitLive(t, 15*time.Second, "ab", nodes[:2]...)
		check(t, errors.Join(nodes[0].RemoveFailed("c", false), nodes[0].RemoveFailed("d", true)))
		awaitMember(t, "c", is(Left), nodes[:2]...)
		await(t, 15*time.Second, func(n *Node) bool { return len(n.Members()) == 3 && len(n.JoinErrors()) == 0 }, nodes[:2]...)
	})
}

func TestAnnouncementsAreBoundedAndTheNewestArrives(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		var mu sync.Mutex
		heard := map[string][]string{}
		var nodes []*Node
		ours := strings.Repeat("c", 64)
		for i, cluster := range []string{ours, ours, "foreign"} {
			name := strconv.Itoa(i)
			nodes = append(nodes, w.start(i+1, Config{Name: name, Seeds: []string{ip(1)}, Role: Role{Cluster: cluster},
				OnAnnouncement: func(payload []byte) {
					mu.Lock()
					defer mu.Unlock()
					heard[name] = append(heard[name], strings.TrimSpace(string(payload)))
				}}))
		}
		awaitLive(t, 5*time.Second, "012", nodes...)
		for i := range 1000 {
			check(t, nodes[0].Announce([]byte((strconv.Itoa(i) + strings.Repeat(" ", MaxAnnouncement))[:MaxAnnouncement])))
			time.Sleep(time.Millisecond)
		}
		time.Sleep(500 * time.Millisecond) // too soon for an exchange of state to do gossip's work
		mu.Lock()
		defer mu.Unlock()
		if got := heard["1"]; !slices.Contains(got, "999") || len(got) > 12 || len(heard["2"]) > 0 {
			t.Errorf("heard %v", heard)
		}
		if nodes[0].Announce(make([]byte, MaxAnnouncement+1)) == nil {
			t.Error("an announcement of more than a packet was accepted")
		}
	})
}

func TestAStuckListenerDoesNotHangSerf(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		n := w.start(1, Config{Name: "a", OnAnnouncement: func([]byte) { <-t.Context().Done() }})
		for range 2000 {
			check(t, n.Announce(nil))
			time.Sleep(timeToSpread(1))
		}
		join(t, w.start(2, Config{Name: "b"}), ip(1))
		awaitLive(t, 5*time.Second, "ab", n)
	})
}

func TestGossipFollowsARotation(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		ring, spare, next := clusterkey.NewRing(testKey), clusterkey.Generate(), clusterkey.Generate()
		nodes := w.cluster("ab", Config{Keyring: ring})
		check(t, errors.Join(ring.Install(spare), ring.Install(next), ring.Use(next.Fingerprint()), ring.Remove(testKey.Fingerprint())))
		if _, err := w.start(3, Config{Name: "old"}).Join([]string{ip(1)}); !errors.Is(err, ErrWrongKey) {
			t.Errorf("with the removed key: %v", err)
		}
		join(t, w.start(4, Config{Name: "c", Keyring: clusterkey.NewRing(next)}), ip(1))
		awaitLive(t, 10*time.Second, "abc", nodes...)
	})
}

func TestOnLoopback(t *testing.T) {
	a := start(t, Config{Name: "a", Bind: "127.0.0.1:0"})
	b := start(t, Config{Name: "b", Bind: "127.0.0.1:0", Advertise: "127.0.0.1"})
	join(t, b, a.Self().Addr)
	awaitLive(t, time.Minute, "ab", a, b)

	if _, err := Start(Config{Name: "c", Bind: a.Self().Addr, Keyring: a.config.Keyring}); !errors.Is(err, ErrPortTaken) {
		t.Errorf("on a taken port: %v", err)
	}
	stranger := start(t, Config{Name: "c", Bind: "127.0.0.1:0", Keyring: clusterkey.NewRing(clusterkey.Generate())})
	if _, err := stranger.Join([]string{a.Self().Addr}); !errors.Is(err, ErrWrongKey) {
		t.Errorf("with another key: %v", err)
	}
	check(t, b.Leave())
	awaitLive(t, time.Minute, "a", a)
}

func TestBindingEveryInterface(t *testing.T) {
	n := start(t, Config{Name: "a", Bind: ":0", Advertise: "127.0.0.9"})
	host, port, err := net.SplitHostPort(n.Self().Addr)
	if check(t, err); host != "127.0.0.9" || port != strconv.Itoa(int(n.bound.Port())) {
		t.Errorf("bound to %s, and advertises %s", n.bound, n.Self().Addr)
	}
	if _, err := n.Join([]string{"127.0.0.1:" + port}); !errors.Is(err, ErrSelf) {
		t.Errorf("joining itself: %v", err)
	}
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]Config{
		"node name":  {Bind: "127.0.0.1:0"},
		"host:port":  {Name: "a", Bind: "127.0.0.1:http"},
		"-advertise": {Name: "a", Bind: "127.0.0.1:0", Advertise: "0.0.0.0"},
		"reserved":   {Name: "a", Bind: "127.0.0.1:0", Tags: map[string]string{roleTag: ""}},
	} {
		config.Keyring = clusterkey.NewRing(testKey)
		if _, err := Start(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
