package gossip

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/clusterkey"
)

func TestAFailedJoinSaysWhyAndHarmsNobody(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("ab", Config{Role: Role{Cluster: "ours", HasJobs: true}})
		for i, c := range []struct {
			config Config
			target string
			want   error
		}{
			{Config{Name: "c"}, ip(10), ErrSelf},
			{Config{Name: "c"}, ip(99), ErrUnreachable},
			{Config{Name: "c", Keyring: clusterkey.NewRing(clusterkey.Generate())}, ip(1), ErrWrongKey},
			{Config{Name: "a"}, ip(1), ErrDuplicateName},
			{Config{Name: "a"}, ip(2), ErrDuplicateName},
			{Config{Name: "c", Role: Role{Cluster: "theirs", HasJobs: true}}, ip(1), ErrOtherCluster},
			{Config{Name: "a", Role: Role{Cluster: "theirs", HasJobs: true}}, ip(1), ErrOtherCluster},
		} {
			c.config.Seeds = []string{c.target}
			n, began := w.start(10+i, c.config), time.Now()
			joined, err := n.Join([]string{c.target, ip(98)})
			if joined > 0 || !errors.Is(err, c.want) || strings.Contains(err.Error(), "\n") || time.Since(began) > time.Second {
				t.Errorf("case %d: joined %d after %v, error %q; want %q", i, joined, time.Since(began), err, c.want)
			}
			time.Sleep(10 * time.Second)
			if background := errors.Join(n.JoinErrors()...); errors.Is(background, c.want) == errors.Is(c.want, ErrSelf) {
				t.Errorf("case %d: in the background: %v", i, background)
			}
			awaitLive(t, 0, c.config.Name, n)
			awaitLive(t, 0, "ab", nodes...)
			awaitMember(t, "a", func(m Member) bool { return m.Addr == nodes[0].Self().Addr }, nodes...)
		}
	})
}

func TestAJoinThatGetsNoAnswerNamesTheSymptom(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		unknown := func(context.Context, string) ([]string, error) {
			return nil, errors.New("lookup on a resolver: no such host")
		}
		n := w.start(1, Config{Name: "a", LookupHost: unknown})
		w.Partition([]string{ip(1)}, []string{ip(3)})
		other, err := w.Host(ip(4)).Listen(DefaultPort)
		check(t, err)
		go func() { conn, _ := other.Accept(); conn.Close() }()
		for target, symptom := range map[string]string{
			ip(2): "connection refused", ip(3): "timed out", ip(4): "no gossip came back", "typo.test": "the name does not resolve",
		} {
			target += ":7646"
			if _, err := n.Join([]string{target}); fmt.Sprint(err) != fmt.Sprintf("cannot join %s: %s; %v", target, symptom, ErrUnreachable) {
				t.Errorf("want %q, got: %v", symptom, err)
			}
		}
	})
}

func TestALoopbackAgentStaysOutOfOtherMachinesClusters(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a := w.start(1, Config{Name: "a"})
		transport, err := w.Host("127.0.0.1").Gossip(DefaultPort)
		check(t, err)
		lookup := func(context.Context, string) ([]string, error) { return []string{ip(1)}, nil }
		b := start(t, Config{Name: "b", Transport: transport, Seeds: []string{"a.test"}, LookupHost: lookup})
		time.Sleep(5 * time.Second)
		if err := errors.Join(b.JoinErrors()...); !errors.Is(err, errLoopback) {
			t.Errorf("its join: %v", err)
		}
		awaitLive(t, 0, "a", a)
	})
}

func TestCheckJoin(t *testing.T) {
	for target, want := range map[string]string{
		"a.test": "<nil>", "a.test:1": "<nil>", "127.0.0.2": "<nil>", "::1": "<nil>", "[::1]": "<nil>", "[::1]:1": "<nil>", ":1": "<nil>",
		"10.0.0.1": "loopback", "": "not one host", "a:b": "not one host", "a:70000": "not one host",
		"a,b": "not one host", "a:1,b:1": "not one host", "a b": "not one host", "http://a:1": "not one host",
	} {
		if err := CheckJoin("127.0.0.1:7646", target); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: want %q, got %v", target, want, err)
		}
	}
	check(t, CheckJoin("0.0.0.0", "10.0.0.1"))
}

func TestTheIncumbentIsNotToldToGiveWay(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("ab", Config{})
		w.start(3, Config{Name: "a"})
		if _, err := nodes[0].Join([]string{ip(3)}); !errors.Is(err, errNameClaimed) || errors.Is(err, ErrDuplicateName) {
			t.Errorf("the incumbent got %v", err)
		}
	})
}

func TestAClusterWithoutJobsMayMerge(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("ab", Config{Role: Role{Cluster: "ours", HasJobs: true}})
		join(t, w.start(3, Config{Name: "c", Role: Role{Cluster: "empty"}}), ip(1))
		awaitLive(t, 10*time.Second, "abc", nodes...)
	})
}

func TestANameMovesToANewAddress(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("abcde", Config{})
		check(t, nodes[4].Shutdown())
		nodes[4] = w.start(9, Config{Name: "e"})
		join(t, nodes[4], ip(1))
		awaitMember(t, "e", func(m Member) bool { return m.Status == Alive && m.Addr == ip(9)+":7646" }, nodes...)
		awaitLive(t, 10*time.Second, "abcde", nodes...)
	})
}

func TestADeadAddressDelaysNoOther(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a := w.start(1, Config{Name: "a"})
		w.Partition([]string{ip(2)}, []string{ip(7), ip(8)})
		b := w.start(2, Config{Name: "b", Seeds: []string{ip(7), ip(2), ip(8), ip(1)}})
		awaitLive(t, 100*time.Millisecond, "ab", a, b)
	})
}

func TestAPartitionHealsHoweverLongItLasts(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		nodes := w.cluster("abc", Config{})
		for _, outage := range []time.Duration{0, 20 * time.Second, forgetAfter + time.Minute} {
			w.Partition([]string{ip(1), ip(2)}, []string{ip(3)})
			awaitLive(t, 20*time.Second, "ab", nodes[:2]...)
			awaitLive(t, 20*time.Second, "c", nodes[2])
			time.Sleep(outage)
			if known := len(nodes[0].Members()); outage > forgetAfter && known != 2 {
				t.Errorf("%d members are still listed", known)
			}
			w.Heal()
			awaitLive(t, 8*time.Second, "abc", nodes...)
		}
	})
}

func TestASeedsNameIsResolvedAfresh(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a, began := w.start(1, Config{Name: "a"}), time.Now()
		lookup := func(context.Context, string) ([]string, error) {
			if time.Since(began) < time.Minute {
				return nil, errors.New("no such host")
			}
			return []string{ip(2), ip(99), ip(1)}, nil
		}
		b := w.start(2, Config{Name: "b", Seeds: []string{"seed.test"}, LookupHost: lookup})
		time.Sleep(59 * time.Second)
		if err := errors.Join(b.JoinErrors()...); !errors.Is(err, ErrUnreachable) {
			t.Errorf("while the name is unknown: %v", err)
		}
		awaitLive(t, 3*time.Second, "ab", a, b)
	})
}

func TestReplacedMembersLeaveABoundedTrace(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a := w.start(1, Config{Name: "a"})
		for i := range 2 * maxLost {
			n := w.start(2+i, Config{Name: strconv.Itoa(i)})
			join(t, n, ip(1))
			time.Sleep(time.Second)
			check(t, n.Shutdown())
			awaitLive(t, time.Minute, "a", a)
		}
		time.Sleep(time.Minute)
		if retried := len(a.JoinErrors()); retried != maxLost {
			t.Errorf("%d addresses are retried, want %d", retried, maxLost)
		}
	})
}
