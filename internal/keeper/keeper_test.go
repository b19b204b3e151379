package keeper

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const (
	patience = 30 * time.Second
	// agentVariable makes the test binary act as an agent, which a test can freeze or kill.
	agentVariable = "KEEPER_TEST_AGENT"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(agentVariable); dir != "" {
		actAsAgent(dir, os.Args[1])
	}
	os.Exit(m.Run())
}

// actAsAgent locks dir, runs a leased script on its own stdout, and renews the lease until it is killed.
func actAsAgent(dir, script string) {
	lock, err := tryLock(dir)
	if err != nil {
		panic(err)
	}
	k, err := Open(dir, lock)
	if err != nil {
		panic(err)
	}
	lease, _ := time.ParseDuration(os.Args[2])
	k.Lease(time.Now().Add(lease))
	if _, err := k.Start(context.Background(), shell(script, true), given(nil, os.Stdout)); err != nil {
		panic(err)
	}
	for range time.Tick(20 * time.Millisecond) {
		k.Lease(time.Now().Add(lease))
	}
}

func tryLock(dir string) (*os.File, error) {
	lock, err := os.Create(filepath.Join(dir, "lock"))
	if err == nil {
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			lock.Close()
		}
	}
	return lock, err
}

func shell(script string, leased bool) Command {
	return Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}, Leased: leased}
}

func given(files ...*os.File) func() ([]*os.File, error) {
	return func() ([]*os.File, error) { return files, nil }
}

// A witness reads the pipe that a script's processes all hold. It ends when the last of them is dead.
type witness struct {
	t     *testing.T
	pipe  *os.File
	lines *bufio.Reader
}

func newWitness(t *testing.T) (w *witness, theirs *os.File) {
	ours, theirs, err := os.Pipe()
	must(t, err)
	must(t, ours.SetDeadline(time.Now().Add(patience)))
	t.Cleanup(func() { ours.Close() })
	return &witness{t: t, pipe: ours, lines: bufio.NewReader(ours)}, theirs
}

func (w *witness) number() (n int) {
	w.t.Helper()
	_, err := fmt.Fscanln(w.lines, &n)
	must(w.t, err)
	return n
}

// allDead looks without waiting.
func (w *witness) allDead() (dead bool) {
	raw, err := w.pipe.SyscallConn()
	must(w.t, err)
	must(w.t, raw.Control(func(fd uintptr) {
		n := 1
		for n > 0 {
			n, _ = syscall.Read(int(fd), make([]byte, 512))
		}
		dead = n == 0
	}))
	return dead
}

func (w *witness) awaitDeath() {
	w.t.Helper()
	_, err := io.Copy(io.Discard, w.lines)
	must(w.t, err)
}

// family is a script that starts several descendants, and then prints the keeper's process ID.
const family = escapes + `sleep 1000 & (sleep 1000 &); echo $PPID; `

func open(t *testing.T, dir string) *Keeper {
	k, err := Open(dir, nil)
	must(t, err)
	t.Cleanup(func() { must(t, k.Close()) })
	return k
}

func start(t *testing.T, k *Keeper, command Command) (*Process, *witness) {
	w, theirs := newWitness(t)
	p, err := k.Start(t.Context(), command, given(nil, theirs))
	must(t, err)
	return p, w
}

func startAgent(t *testing.T, dir string, lease time.Duration) (agent *os.Process, keeperPID int, w *witness) {
	w, theirs := newWitness(t)
	defer theirs.Close()
	command := exec.Command(os.Args[0], family+"wait", lease.String())
	command.Env = append(os.Environ(), agentVariable+"="+dir)
	command.Stdout, command.Stderr = theirs, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return command.Process, w.number(), w
}

func TestLeftoversAreDeadBeforeTheExitIsReported(t *testing.T) {
	p, w := start(t, open(t, t.TempDir()), shell(family+"exit 7", false))
	if exit := p.Wait(); exit.Status.ExitStatus() != 7 || exit.Interrupted || !w.allDead() {
		t.Fatalf("got %+v, and all dead: %v", exit, w.allDead())
	}
}

func TestEveryExitCodeIsRight(t *testing.T) {
	k := open(t, t.TempDir())
	var processes []*Process
	for code := range 200 {
		p, err := k.Start(t.Context(), shell(fmt.Sprintf("(sleep 1000 &); exit %d", code), false), given())
		must(t, err)
		processes = append(processes, p)
	}
	for code, p := range processes {
		if exit := p.Wait(); exit != (Exit{Started: true, Status: syscall.WaitStatus(code << 8)}) {
			t.Errorf("exit %d gave %+v", code, exit)
		}
	}
}

func TestStop(t *testing.T) {
	k := open(t, t.TempDir())
	p, w := start(t, k, shell("trap '' TERM; "+family+"wait", false))
	w.number()
	p.Stop(time.Hour)
	p.Stop(10 * time.Millisecond)
	p.Stop(time.Hour)
	if exit := p.Wait(); exit.Status.Signal() != syscall.SIGKILL || !exit.Interrupted || !w.allDead() {
		t.Fatalf("got %+v, and all dead: %v", exit, w.allDead())
	}
}

func TestEveryWayToEndGivesUpItsTurn(t *testing.T) {
	k, err := Open(t.TempDir(), nil)
	must(t, err)
	refusal := errors.New("no descriptors")
	for range maxQueued + 1 {
		if _, err := k.Start(t.Context(), shell("true", false), func() ([]*os.File, error) { return nil, refusal }); !errors.Is(err, refusal) {
			t.Fatal(err)
		}
		for _, command := range []Command{shell("exec sleep 1000", false), shell("true", false), shell("true", true), {Path: "/absent"}} {
			_, err := k.Start(t.Context(), command, given())
			must(t, err)
		}
	}
	must(t, k.Close())
	if len(k.queued) > 0 {
		t.Errorf("%d turns are still taken", len(k.queued))
	}
}

// Its exit is reported only when its leftovers are dead, and those may be beyond the keeper's signals.
func TestACommandThatExitsDuringItsStartGivesUpItsTurn(t *testing.T) {
	s := newSupervisor(nil, nil)
	s.starting, s.unclaimed[7] = &child{Tag: 1}, 0
	s.adopt(spawned{pid: 7})
	if len(s.news) != 1 || s.news[0] != (report{Tag: 1}) {
		t.Errorf("the news is %+v", s.news)
	}
}

func TestWhatCannotStart(t *testing.T) {
	k := open(t, t.TempDir())
	p, _ := start(t, k, Command{Path: "/no/such", Args: []string{"x"}})
	if exit := p.Wait(); exit != (Exit{Errno: syscall.ENOENT}) {
		t.Errorf("a missing program gave %+v", exit)
	}
	k.Lease(time.Now())
	p, _ = start(t, k, shell("true", true))
	if exit := p.Wait(); exit != (Exit{Interrupted: true, LeaseEnded: true}) {
		t.Errorf("a command without a lease gave %+v", exit)
	}
	must(t, k.Close())
	if _, err := k.Start(t.Context(), shell("true", false), given()); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a closed keeper gave %v", err)
	}
}

func TestRenewalReplacesTheLeaseOfARunningCommand(t *testing.T) {
	k := open(t, t.TempDir())
	warmUp, _ := start(t, k, shell("true", false))
	warmUp.Wait()
	k.Lease(time.Now().Add(time.Second))
	p, w := start(t, k, shell("echo 1; sleep 1.1", true))
	w.number()
	k.Lease(time.Now().Add(time.Hour))
	if exit := p.Wait(); exit != (Exit{Started: true}) {
		t.Fatalf("got %+v", exit)
	}
}

func TestFrozenAgentLosesItsProcesses(t *testing.T) {
	t.Parallel()
	agent, _, w := startAgent(t, t.TempDir(), time.Second)
	must(t, syscall.Kill(-agent.Pid, syscall.SIGSTOP))
	w.awaitDeath()
}

func TestKeeperOutlivesItsAgentJustLongEnough(t *testing.T) {
	dir := t.TempDir()
	agent, keeperPID, w := startAgent(t, dir, time.Hour)
	must(t, syscall.Kill(keeperPID, syscall.SIGTERM)) // as a service manager would
	must(t, syscall.Kill(keeperPID, syscall.SIGSTOP))
	must(t, syscall.Kill(-agent.Pid, syscall.SIGKILL))
	_, _ = agent.Wait()
	_, lockErr := tryLock(dir)
	must(t, syscall.Kill(keeperPID, syscall.SIGCONT))
	if lockErr == nil {
		t.Error("the lock was free while the processes lived")
	}
	for deadline := time.Now().Add(patience); lockErr != nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		_, lockErr = tryLock(dir)
	}
	if lockErr != nil || !w.allDead() {
		t.Fatalf("lock: %v, and all dead: %v", lockErr, w.allDead())
	}
}

func TestAgentCleansUpAfterItsKeeper(t *testing.T) {
	k := open(t, t.TempDir())
	p, w := start(t, k, shell(family+"wait", false))
	must(t, syscall.Kill(w.number(), syscall.SIGKILL))
	if exit := p.Wait(); !exit.KeeperDied || !w.allDead() {
		t.Fatalf("got %+v, and all dead: %v", exit, w.allDead())
	}
	p, _ = start(t, k, shell("true", false))
	if exit := p.Wait(); exit != (Exit{Started: true}) {
		t.Fatalf("the next command gave %+v", exit)
	}
}

func TestRestartCleansUpAfterBoth(t *testing.T) {
	dir := t.TempDir()
	agent, keeperPID, w := startAgent(t, dir, time.Hour)
	must(t, agent.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(agent.Pid, nil, syscall.WUNTRACED, nil)
	must(t, err)
	must(t, syscall.Kill(keeperPID, syscall.SIGKILL))
	must(t, agent.Kill())

	open(t, t.TempDir())
	if w.allDead() {
		t.Fatal("an agent on another directory killed the processes")
	}
	open(t, dir)
	if !w.allDead() {
		t.Fatal("processes survived the restart")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
