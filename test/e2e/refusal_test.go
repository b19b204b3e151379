package e2e

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

func TestAWrongKeyIsRefused(t *testing.T) {
	w := newWorld(t)
	a := w.Start("a")[0]
	stranger := w.Add("b", "-join", a.Addr)
	stranger.Key = strings.TrimSpace(a.Shoal("keygen"))

	w.checkRefusesToStart(stranger, "keys differ", "SHOAL_KEY")
	w.checkRefusal(stranger.Try("members", "-http-addr", a.HTTPAddr), "key", "SHOAL_KEY")
	w.awaitStatus(a, "1 of 1 alive")
}

func TestATakenPortIsNamed(t *testing.T) {
	w := newWorld(t)
	a := w.Add("a")
	for addr, flag := range map[string]string{a.Addr: "-bind", nextPort(a.Addr): "-bind", a.HTTPAddr: "-http-addr"} {
		taken, err := net.Listen("tcp", addr)
		rig.Check(t, err)
		w.checkRefusesToStart(a, addr, "the port is taken", flag)
		taken.Close()
		rig.Eventually(t, func() error { // a child that another test is starting may hold it for a moment
			conn, err := net.Dial("tcp", addr)
			if err == nil {
				conn.Close()
			}
			return unless(err != nil, "%s is still taken", addr)
		})
	}
}

func TestADuplicateNameIsRefused(t *testing.T) {
	w := newWorld(t, longLease)
	a, b, _ := w.startThree()
	a.Apply(w.ticker("tick", 3))
	w.awaitFire("tick", "a b c")

	w.checkRefusesToStart(w.Add("b", "-join", a.Addr), "already has this name", "-node", b.Addr)
	w.checkRefusesToStart(w.Add("a", "-join", a.Addr), "already has this name", "-node", a.Addr)
	w.awaitFire("tick", "a b c")
	w.checkExactlyOnce("tick")
}

func TestADataDirectoryServesOneAgent(t *testing.T) {
	w := newWorld(t)
	a, b := w.Start("a")[0], w.Add("b")
	b.DataDir = a.DataDir
	w.checkRefusesToStart(b, a.DataDir, "locked by another agent", "-data-dir")
	a.Stop()
	w.checkRefusesToStart(b, a.DataDir, `belongs to the agent "a"`, "another directory")
}

func TestAnUnreachableAgentIsNamed(t *testing.T) {
	w := newWorld(t)
	absent := w.Add("a")
	w.checkRefusal(absent.Try("status"), "no agent is listening at "+absent.HTTPAddr, "shoal agent", "-http-addr")
	w.checkRefusesToStart(w.Add("b", "-join", absent.Addr), "cannot join "+absent.Addr, "check that one is running")
}

func TestAParamThatIsNotUTF8IsRefused(t *testing.T) {
	w := newWorld(t)
	w.checkRefusal(w.Add("a").Try("jobs", "trigger", "-param", "caf\xe9", "job"), "-param", "not UTF-8")
}

func TestAWrongFileIsNamedAndNothingIsApplied(t *testing.T) {
	w := newWorld(t)
	a := w.Start("a")[0]
	good := w.Write("good.hcl", rig.ShellJob("good", "true"))
	bad := w.Write("bad.hcl", "job \"bad\" {\n  exec {\n    shell = \"ls ${HOME}\"\n  }\n}\n")

	result := a.Try("jobs", "apply", good, bad)
	if err := says(result.Stderr, "bad.hcl:3", "$${HOME}"); err != nil || result.Code != 1 || a.Status().Jobs != 0 {
		t.Errorf("want the line and the cure, and no job; have %+v, and %d jobs", result, a.Status().Jobs)
	}
	w.checkRefusesToStart(w.Add("b", "-join", a.Addr, "-jobs", bad), "bad.hcl:3", "$${HOME}")
	w.checkRefusesToStart(w.Add("c", "-config-file", w.Write("agent.hcl", "\nslot = 4\n")), "agent.hcl:2", `"slots"`)
	w.checkRefusesToStart(w.Add("d", "-jobs", good), "-bootstrap-expect")
}

func TestADamagedDataDirectoryIsRefusedWithAWayOut(t *testing.T) {
	w := newWorld(t, shortLease)
	a, _, c := w.startThree()
	a.Apply(w.ticker("tick", 3, `description = "a telltale text"`))
	w.awaitFire("tick", "a b c")
	c.Stop()

	file := filepath.Join(c.DataDir, "state.db")
	sound, err := os.ReadFile(file)
	rig.Check(t, err)
	for _, damaged := range [][]byte{
		bytes.ReplaceAll(sound, []byte("telltale"), []byte("tellTale")),
		sound[:2*os.Getpagesize()],
		bytes.Repeat([]byte("noise"), len(sound)/5),
	} {
		rig.Check(t, os.WriteFile(file, damaged, 0o600))
		w.checkRefusesToStart(c, c.DataDir, "is damaged", "move it aside", "-join")
	}
	w.awaitStatus(a, "c is down")

	rig.Check(t, os.Rename(c.DataDir, c.DataDir+".damaged"))
	c.Start()
	w.Settle()
	w.awaitFire("tick", "a b c")
	w.checkNoneLost("tick")
}

func TestClustersThatHoldJobsRefuseToMerge(t *testing.T) {
	w := newWorld(t, longLease)
	a, b := w.Add("a").Start(), w.Add("b").Start()
	a.Apply(w.ticker("ours", 2))
	b.Apply(w.ticker("theirs", 2))

	w.checkRefusal(b.Try("join", a.Addr), "another cluster, and both hold jobs", "empty data directory")
	b.Stop()
	b.Start("-retry-join", a.Addr)
	w.awaitStatus(b, "1 of 1 alive", "another cluster, and both hold jobs")
	w.awaitFire("ours", "a a")
	w.awaitFire("theirs", "b b")
}

func TestARerunIsRefusedIfItsParamWasTooLargeToKeep(t *testing.T) {
	w := newWorld(t)
	a := w.Start("a")[0]
	a.Apply(rig.ShellJob("big", "false"))
	fire, err := a.Client().Trigger(t.Context(), "big", api.TriggerRequest{Param: new(strings.Repeat("x", 300<<10))})
	rig.Check(t, err)
	_, err = a.Client().Fire(t.Context(), "big", fire.ID, rig.Patience)
	rig.Check(t, err)
	w.checkRefusal(a.Try("jobs", "trigger", "-failed", "big"), "no longer kept; give it again")
}
