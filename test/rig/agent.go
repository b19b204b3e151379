package rig

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shoaljob/shoal/api"
)

// Agent is one agent, through all of its restarts. A change to a field takes effect at the next.
type Agent struct {
	Name, Key      string
	Addr, HTTPAddr string
	// DataDir is left out if it is empty, as -dev needs.
	DataDir string
	// LogFile gathers what the agent and its keeper print.
	LogFile    string
	Flags, Env []string
	// Command stands in for `shoal agent`, as with `ip netns exec NAME shoal agent`.
	Command []string

	t       T
	dir     string
	process *exec.Cmd
	// exited is closed once both the agent and its keeper are gone.
	exited chan struct{}
	client *api.Client
}

// Move gives the agent new ports.
func (a *Agent) Move() { a.Addr, a.HTTPAddr = ClaimAddrs(a.t) }

// Launch starts the agent's process, with some more flags for this once, and does not wait.
func (a *Agent) Launch(flags ...string) *Agent {
	a.t.Helper()
	if a.Running() {
		a.t.Fatalf("%s is running already", a.Name)
	}
	argv := a.Command
	if argv == nil {
		argv = []string{Binary(a.t), "agent"}
	}
	argv = slices.Concat(argv, []string{"-node", a.Name, "-bind", a.Addr, "-http-addr", a.HTTPAddr}, a.Flags, flags)
	if a.DataDir != "" {
		argv = append(argv, "-data-dir", a.DataDir)
	}
	log, err := os.OpenFile(a.LogFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	Check(a.t, err)
	a.client, err = api.NewClient(api.Config{Addr: a.HTTPAddr, Token: a.Key})
	Check(a.t, err)

	process, exited := a.command(context.Background(), argv), make(chan struct{})
	// Hiding the file makes it a pipe, which the keeper inherits and Wait waits for.
	process.Stdout = struct{ io.Writer }{log}
	process.Stderr = process.Stdout
	Check(a.t, process.Start())
	a.process, a.exited = process, exited
	go func(client *api.Client) {
		_ = process.Wait() // the exit code is in ProcessState
		log.Close()
		client.Close()
		close(exited)
	}(a.client)
	return a
}

// command keeps a process away from the user's own key, config and terminal.
func (a *Agent) command(ctx context.Context, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.SysProcAttr = a.dir, childAttributes()
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + a.dir, "TMPDIR=" + a.dir,
		"SHOAL_KEY=" + a.Key, "SHOAL_HTTP_ADDR=" + a.HTTPAddr,
		"GOCOVERDIR=" + coverDir, "GORACE=atexit_sleep_ms=0",
	}, a.Env...)
	return cmd
}

// Start is Launch, and waits until the agent's API answers.
func (a *Agent) Start(flags ...string) *Agent {
	a.t.Helper()
	a.Launch(flags...)
	Eventually(a.t, func() error {
		if !a.Running() {
			a.t.Fatalf("%s did not start", a.Name)
		}
		_, err := a.Ask((*api.Client).Info)
		return err
	})
	return a
}

// Running reports whether the agent, or else its keeper, lives.
func (a *Agent) Running() bool {
	select {
	case <-a.exited:
		return false
	default:
		return a.exited != nil
	}
}

// PID is the ID of the agent's latest process.
func (a *Agent) PID() int { return a.process.Process.Pid }

// Signal signals the agent, if it runs.
func (a *Agent) Signal(signal syscall.Signal) {
	if a.Running() {
		_ = a.process.Process.Signal(signal) // it may have just exited
	}
}

// Kill is kill -9, and waits for the keeper to finish.
func (a *Agent) Kill() {
	a.t.Helper()
	if a.Running() {
		a.Signal(syscall.SIGKILL)
		a.Wait()
	}
}

// Stop drains the agent with SIGTERM, and demands a clean exit.
func (a *Agent) Stop() {
	a.t.Helper()
	a.Signal(syscall.SIGTERM)
	if code := a.Wait(); code != 0 {
		a.t.Fatalf("%s exited with %d after SIGTERM", a.Name, code)
	}
}

// Wait returns the agent's exit code, which is -1 if a signal killed it.
func (a *Agent) Wait() int {
	a.t.Helper()
	if !a.exits() {
		a.t.Fatalf("%s has not exited after %v", a.Name, Patience)
	}
	return a.process.ProcessState.ExitCode()
}

func (a *Agent) exits() bool {
	if a.Running() {
		select {
		case <-a.exited:
		case <-time.After(Patience):
		}
	}
	return !a.Running()
}

// Log returns all that the agent has printed.
func (a *Agent) Log() string {
	log, _ := os.ReadFile(a.LogFile) // there is none before the first start
	return string(log)
}

// AwaitLog waits until the log holds the text.
func (a *Agent) AwaitLog(text string) {
	a.t.Helper()
	Eventually(a.t, func() error {
		if !strings.Contains(a.Log(), text) {
			return fmt.Errorf("%s has not logged %q", a.Name, text)
		}
		return nil
	})
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Try runs a shoal command against this agent.
func (a *Agent) Try(args ...string) Result {
	a.t.Helper()
	argv := append([]string{Binary(a.t)}, args...)
	ctx, cancel := context.WithTimeout(a.t.Context(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := a.command(ctx, argv)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil || crashReport(stderr.String()) != "" {
		a.t.Fatalf("shoal %s: %v\n%s", strings.Join(args, " "), cmp.Or(ctx.Err(), err), &stderr)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Shoal is Try for a command that must succeed. It returns what that printed.
func (a *Agent) Shoal(args ...string) string {
	a.t.Helper()
	result := a.Try(args...)
	if result.Code != 0 {
		a.t.Fatalf("shoal %s, at %s, exited with %d:\n%s%s", strings.Join(args, " "), a.Name, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}
