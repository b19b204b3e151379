package command

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shoaljob/shoal/test/rig"
)

func TestAnInterruptEndsAWaitForStdin(t *testing.T) {
	cmd := exec.Command("shoal", "jobs", "validate", "-")
	stdin, err := cmd.StdinPipe()
	rig.Check(t, err)
	rig.Check(t, cmd.Start())
	timer := time.AfterFunc(rig.Patience, func() { stdin.Close() })
	_, err = stdin.Write(make([]byte, 2<<20)) // more than a pipe holds, so the command is reading by then
	rig.Check(t, err)
	rig.Check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted || !timer.Stop() {
		t.Errorf("got %v, want exit status %d while stdin is open", err, exitInterrupted)
	}
}

func TestAnInterruptDoesNotHideAnAgentsFailure(t *testing.T) {
	config := filepath.Join(t.TempDir(), "agent.hcl")
	rig.Check(t, syscall.Mkfifo(config, 0o600))
	var stderr strings.Builder
	cmd := exec.Command("shoal", "agent", "-config-file", config)
	cmd.Stderr = &stderr
	rig.Check(t, cmd.Start())
	pipe, err := os.OpenFile(config, os.O_WRONLY, 0) // which returns once the agent is reading
	rig.Check(t, err)
	rig.Check(t, cmd.Process.Signal(os.Interrupt))
	_, err = io.WriteString(pipe, strings.Repeat("\n", 200_000)+"slot = 1")
	rig.Check(t, err)
	rig.Check(t, pipe.Close())
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailed || !strings.Contains(stderr.String(), `"slot"`) {
		t.Errorf("got %v, with %q", err, &stderr)
	}
}
