package agent_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/test/rig"
)

const hostVariable = "EMBEDDING_HOST"

// host is a program that embeds an agent, and prints whether that has changed anything of its own.
func host() {
	globals := func() string {
		flags := 0
		flag.VisitAll(func(*flag.Flag) { flags++ })
		return fmt.Sprintf("%v %v %p %p %p %v %d", os.Environ(), must(os.Getwd()), slog.Default(), log.Writer(), http.DefaultTransport, log.Flags(), flags)
	}
	before := globals()
	a := must(agent.Start(agent.Config{Dev: true, Bind: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0"}))
	check(a.Ready(context.Background()))
	fmt.Println("unchanged:", globals() == before)
	time.Sleep(rig.Patience)
	os.Exit(0)
}

func TestTheHostKeepsItsSignalsAndGlobals(t *testing.T) {
	t.Parallel()
	// A signal that is being handled here is at its default in a child, even under nohup.
	handled := make(chan os.Signal, 1)
	signal.Notify(handled, syscall.SIGINT, syscall.SIGHUP)
	defer signal.Stop(handled)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		program := exec.CommandContext(t.Context(), must(os.Executable()))
		program.Env = append(os.Environ(), hostVariable+"=1", "TMPDIR="+t.TempDir())
		stdout := bufio.NewReader(must(program.StdoutPipe()))
		rig.Check(t, program.Start())
		if line, err := stdout.ReadString('\n'); line != "unchanged: true\n" {
			t.Errorf("the host printed %q: %v", line, err)
		}
		rig.Check(t, program.Process.Signal(signal))
		if err := program.Wait(); program.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal {
			t.Errorf("%v has not ended the host: %v", signal, err)
		}
	}
}

// Merely importing expvar or net/http/pprof would publish a service's insides on its default mux.
func TestTheDefaultMuxGetsNothingOfOurs(t *testing.T) {
	for _, path := range []string{"/", "/debug/pprof/", "/debug/requests", "/debug/vars", "/metrics"} {
		if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequest(http.MethodGet, path, nil)); pattern != "" {
			t.Errorf("it serves %s", pattern)
		}
	}
}
