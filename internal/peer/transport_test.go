package peer

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoaljob/shoal/internal/clusterkey"
	"github.com/shoaljob/shoal/internal/memnet"
)

var testKey = clusterkey.Generate()

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type agent struct {
	*Transport[string]
	addr  string
	inbox chan string
}

func startAgent(t testing.TB, listener net.Listener, options ...func(*Config[string])) *agent {
	a := &agent{addr: listener.Addr().String(), inbox: make(chan string, 2*maxQueued)}
	config := Config[string]{
		Ring:     clusterkey.NewRing(testKey),
		Listener: listener,
		Encode:   func(buf []byte, m string) ([]byte, error) { return append(buf, m...), failOn(m, "unencodable") },
		Decode:   func(data []byte) (string, error) { return string(data), failOn(string(data), "undecodable") },
		Deliver:  func(m string) { a.inbox <- m },
	}
	for _, option := range options {
		option(&config)
	}
	a.Transport = Start(config)
	a.Handle("/echo", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	t.Cleanup(func() { a.Close() })
	return a
}

func failOn(m, bad string) error {
	if m == bad {
		return errors.New(bad)
	}
	return nil
}

func (a *agent) expect(t *testing.T, want string) {
	t.Helper()
	select {
	case got := <-a.inbox:
		if got != want {
			t.Fatalf("received %.20q, want %.20q", got, want)
		}
	case <-time.After(time.Minute):
		t.Fatalf("never received %.20q", want)
	}
}

func (a *agent) call(other *agent) error {
	reply, err := a.Client().Post("https://"+other.addr+"/echo", "text/plain", strings.NewReader("echo"))
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); string(body) != "echo" {
		return errors.Join(err, errors.New(reply.Status))
	}
	return nil
}

// A world is a network in memory, on a virtual clock.
type world struct {
	*memnet.Network
	t *testing.T
}

func inWorld(t *testing.T, test func(*testing.T, world)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) })
		test(t, world{memnet.New(), t})
	})
}

func (w world) start(ip string, options ...func(*Config[string])) *agent {
	listener, err := w.Host(ip).Listen(1)
	check(w.t, err)
	return startAgent(w.t, listener, append(options, func(c *Config[string]) { c.Dial = w.Host(ip).Dial })...)
}

const ipA, ipB = "10.0.0.1", "10.0.0.2"

func onLoopback(t testing.TB) *agent {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	return startAgent(t, listener)
}

func TestMessagesAndCallsOverTCP(t *testing.T) {
	a, b := onLoopback(t), onLoopback(t)
	messages := []string{"", strings.Repeat("large", 1<<20)}
	for i := range 1000 {
		messages = append(messages, strconv.Itoa(i))
	}
	a.Send(b.addr, Bulk, "unencodable")
	a.Send(b.addr, Bulk, "undecodable")
	for _, m := range messages {
		a.Send(b.addr, Bulk, m)
	}
	for _, m := range messages {
		b.expect(t, m)
	}
	check(t, errors.Join(a.call(b), b.call(a), a.LastError(b.addr)))
}

func TestAPartitionIsNoticedAndHealsWithNoStaleMessages(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a, b := w.start(ipA), w.start(ipB)
		a.Send(b.addr, Urgent, "before")
		b.expect(t, "before")
		check(t, a.call(b))

		w.Partition([]string{ipA}, []string{ipB})
		began := time.Now()
		if err := a.call(b); err == nil || time.Since(began) > 3*time.Second {
			t.Errorf("a call ended after %v with %v", time.Since(began), err)
		}
		for range 100 {
			a.Send(b.addr, Urgent, "stale")
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(2 * time.Second)
		if a.LastError(b.addr) == nil {
			t.Error("no reason is given")
		}

		w.Heal()
		began = time.Now()
		a.Send(b.addr, Urgent, "after")
		b.expect(t, "after")
		check(t, errors.Join(a.LastError(b.addr), a.call(b)))
		if took := time.Since(began); took > time.Second {
			t.Errorf("healing took %v", took)
		}
	})
}

func TestARestartedPeerGetsTheNextMessage(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a := w.start(ipA)
		a.Send(ipB+":1", Urgent, "too early")
		synctest.Wait()
		if err := a.LastError(ipB + ":1"); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("the reason is %v", err)
		}
		for range 3 {
			b := w.start(ipB)
			a.Send(b.addr, Urgent, "hello")
			b.expect(t, "hello")
			check(t, b.Close())
			synctest.Wait()
		}
	})
}

func TestASlowReaderKeepsItsLaneAndHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a, b := w.start(ipA), w.start(ipB, func(c *Config[string]) {
			deliver := c.Deliver
			c.Deliver = func(m string) {
				if m == "slow" {
					time.Sleep(20 * time.Second)
				}
				deliver(m)
			}
		})
		large := strings.Repeat("x", 2<<20)
		a.Send(b.addr, Bulk, "slow")
		a.Send(b.addr, Bulk, large)
		synctest.Wait()
		for i := range maxQueued + 10 {
			a.Send(b.addr, Bulk, strconv.Itoa(i))
		}
		a.Send(b.addr, Urgent, "urgent")
		for _, want := range []string{"urgent", "slow", large, "10", "11"} {
			b.expect(t, want)
		}
	})
}

func TestASupersededMessageLeavesTheQueue(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		stalled := make(chan struct{})
		a, b := w.start(ipA, func(c *Config[string]) {
			c.Supersedes = func(newer, older string) bool { return newer[0] == 's' && older[0] == 's' }
			c.Encode = func(buf []byte, m string) ([]byte, error) {
				<-stalled
				return append(buf, m...), nil
			}
		}), w.start(ipB)
		a.Send(b.addr, Bulk, "snapshot 1")
		time.Sleep(time.Second)
		for _, m := range []string{"snapshot 2", "vote 1", "snapshot 3", "vote 2"} {
			a.Send(b.addr, Bulk, m)
		}
		close(stalled)
		for _, m := range []string{"snapshot 1", "vote 1", "snapshot 3", "vote 2"} {
			b.expect(t, m)
		}
	})
}

func TestAnIdlePeerIsForgotten(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a, b := w.start(ipA), w.start(ipB)
		for _, lane := range []Lane{Urgent, Bulk} {
			a.Send(b.addr, lane, "hello")
			b.expect(t, "hello")
			time.Sleep(idleAfter + time.Second)
			a.mu.Lock()
			if len(a.peers) > 0 {
				t.Error("the peer is still held")
			}
			a.mu.Unlock()
		}
	})
}

func TestACallLeavesNoConnectionToPingForLong(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a, b := w.start(ipA), w.start(ipB)
		var dials atomic.Int32
		a.config.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
			dials.Add(1)
			return w.Host(ipA).Dial(ctx, network, addr)
		}
		for _, pause := range []time.Duration{time.Second, 5 * time.Second, 0} {
			check(t, a.call(b))
			time.Sleep(pause)
		}
		if dials.Load() != 2 {
			t.Errorf("%d connections, want one for the first two calls and one for the last", dials.Load())
		}
	})
}

func TestARefusalSaysWhy(t *testing.T) {
	other := clusterkey.Generate()
	for name, c := range map[string]struct {
		differ func(*Config[string])
		want   error
	}{
		"version": {func(c *Config[string]) { c.Version = 2 }, errVersion},
		"key":     {func(c *Config[string]) { c.Ring = clusterkey.NewRing(other) }, clusterkey.ErrWrongKey},
		"key used too soon": {func(c *Config[string]) {
			check(t, errors.Join(c.Ring.Install(other), c.Ring.Use(other.Fingerprint())))
		}, clusterkey.ErrWrongKey},
	} {
		inWorld(t, func(t *testing.T, w world) {
			a, b := w.start(ipA, c.differ), w.start(ipB)
			a.Send(b.addr, Urgent, "hello")
			time.Sleep(time.Second)
			if err := a.LastError(b.addr); !errors.Is(err, c.want) || len(b.inbox) > 0 {
				t.Errorf("%s: error %v, %d delivered", name, err, len(b.inbox))
			}
		})
	}
}

func TestRotationLosesNothingAndShutsOutTheOldKey(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		a, b, left := w.start(ipA), w.start(ipB), w.start("10.0.0.3")
		left.Send(b.addr, Urgent, "still in")
		b.expect(t, "still in")
		check(t, left.call(b))

		next := clusterkey.Generate()
		for _, step := range []func(*clusterkey.Ring) error{
			func(r *clusterkey.Ring) error { return r.Install(next) },
			func(r *clusterkey.Ring) error { return r.Use(next.Fingerprint()) },
			func(r *clusterkey.Ring) error { return r.Remove(testKey.Fingerprint()) },
		} {
			for _, changed := range []*agent{b, a} {
				check(t, step(changed.config.Ring))
				a.Send(b.addr, Urgent, "hello")
				b.expect(t, "hello")
				check(t, a.call(b))
			}
		}

		left.Send(b.addr, Urgent, "shut out")
		time.Sleep(time.Second)
		if err := left.call(b); err == nil || len(b.inbox) > 0 {
			t.Errorf("with the removed key: error %v, %d delivered", err, len(b.inbox))
		}
	})
}

func TestCallsAreNeverInTheClear(t *testing.T) {
	a := onLoopback(t)
	if reply, err := a.Client().Get("http://" + a.addr + "/echo"); err == nil {
		reply.Body.Close()
		t.Error("a plain request went out")
	}
}

func BenchmarkSend(b *testing.B) {
	for _, window := range []int{1, 100} {
		b.Run("window"+strconv.Itoa(window), func(b *testing.B) {
			from, to, m := onLoopback(b), onLoopback(b), strings.Repeat("x", 200)
			for sent := 0; sent < b.N; sent += window {
				for range window {
					from.Send(to.addr, Urgent, m)
				}
				for range window {
					<-to.inbox
				}
			}
		})
	}
}
