package command

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/shoaljob/shoal/test/rig"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"shoal": func() { os.Exit(Main(os.Args[1:])) }})
}

// TestScripts runs testdata/script against real agents. Beside testscript's own commands there are:
//
//	agent NAME [FLAG...]         start an agent, and set $NAME_http and $NAME_bind; the first is the default
//	signal NAME KILL|TERM|none   signal an agent, and wait for it to exit
//	[!] until REGEXP ARG...      run shoal until its output matches, or no longer does
//	logged NAME TEXT             wait until an agent has logged something
//	capture VAR REGEXP           set a variable to the first group's match in stdout
//	curl METHOD PATH [TOKEN]     call the default agent over plain HTTP, and print the status and body
//	exits CODE ARG...            run shoal, and check its exit code
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("TZ", "UTC")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[agentsKey{}] = map[string]*exec.Cmd{}
			env.Values[testKey{}] = t
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"agent": startAgent, "signal": signalAgent, "until": until, "capture": capture, "curl": curl, "exits": exits,
			"logged": logged,
		},
	})
}

type (
	agentsKey struct{}
	testKey   struct{}
)

func agentsOf(ts *testscript.TestScript) map[string]*exec.Cmd {
	return ts.Value(agentsKey{}).(map[string]*exec.Cmd)
}

func shoal(ts *testscript.TestScript, args ...string) *exec.Cmd {
	cmd := exec.Command("shoal", args...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"PATH", "HOME", "TZ", "WORK", "GORACE", "GOCOVERDIR", "SHOAL_KEY", "SHOAL_HTTP_ADDR"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	return cmd
}

// startAgent waits until the agent is ready or, if negated, only until it answers.
func startAgent(ts *testscript.TestScript, unready bool, args []string) {
	name := args[0]
	bind, addr := rig.ClaimAddrs(ts.Value(testKey{}).(*testing.T))
	ts.Setenv(name+"_bind", bind)
	ts.Setenv(name+"_http", addr)
	ts.Setenv("SHOAL_HTTP_ADDR", cmp.Or(ts.Getenv("SHOAL_HTTP_ADDR"), addr))

	log, err := os.Create(ts.MkAbs(name + ".log"))
	ts.Check(err)
	defer log.Close()
	cmd := shoal(ts, append([]string{"agent", "-node", name, "-data-dir", name + ".data", "-bind", bind, "-http-addr", addr}, args[1:]...)...)
	cmd.Stdout, cmd.Stderr = log, log
	ts.Check(cmd.Start())
	agentsOf(ts)[name] = cmd
	ts.Defer(func() {
		_ = cmd.Process.Kill() // it may have exited
		_ = cmd.Wait()
		ts.Logf("log of %s:\n%s", name, ts.ReadFile(name+".log"))
	})
	poll(ts, name+" is not ready", func() bool {
		status, _ := request(http.MethodGet, "http://"+addr+"/v1/ready", "")
		return status == http.StatusOK || unready && status != 0
	})
}

func signalAgent(ts *testscript.TestScript, _ bool, args []string) {
	cmd := agentsOf(ts)[args[0]]
	if signal, ok := map[string]syscall.Signal{"KILL": syscall.SIGKILL, "TERM": syscall.SIGTERM}[args[1]]; ok {
		ts.Check(cmd.Process.Signal(signal))
	}
	defer time.AfterFunc(rig.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); args[1] != "KILL" {
		ts.Check(err)
	}
}

func poll(ts *testscript.TestScript, failure string, holds func() bool) {
	for deadline, pause := time.Now().Add(rig.Patience), 10*time.Millisecond; !holds(); pause = min(2*pause, 160*time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("%s after %v", failure, rig.Patience)
		}
		time.Sleep(pause)
	}
}

func until(ts *testscript.TestScript, absent bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	var output []byte
	defer func() { _, _ = ts.Stdout().Write(output) }()
	poll(ts, "the output is not as awaited", func() bool {
		var err error
		output, err = shoal(ts, args[1:]...).CombinedOutput()
		return err == nil && pattern.Match(output) != absent
	})
}

func logged(ts *testscript.TestScript, _ bool, args []string) {
	poll(ts, "it is not in the log", func() bool { return strings.Contains(ts.ReadFile(args[0]+".log"), args[1]) })
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s in stdout", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func curl(ts *testscript.TestScript, _ bool, args []string) {
	status, body := request(args[0], "http://"+ts.Getenv("SHOAL_HTTP_ADDR")+args[1], strings.Join(args[2:], ""))
	fmt.Fprintln(ts.Stdout(), status, body)
}

// request returns a status of 0 if nobody answers.
func request(method, url, token string) (status int, body string) {
	req, _ := http.NewRequest(method, url, nil)
	if req.Close = true; token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("shoal", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
