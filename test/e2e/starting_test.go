package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

func TestBootstrapExpectFoundsOneClusterOnceAllHaveMet(t *testing.T) {
	w := newWorld(t, longLease, "-bootstrap-expect=3")
	a, b, c := w.Add("a"), w.Add("b"), w.Add("c")
	flags := []string{"-retry-join", a.Addr, "-retry-join", b.Addr, "-retry-join", c.Addr, "-jobs", w.Write("tick.hcl", w.ticker("tick", 3))}
	c.Start(flags...)
	b.Start(flags...)
	b.AwaitLog("has not joined a cluster yet") // which it logs only after long enough to have founded one
	w.awaitStatus(b, "2 of 2 alive", "has not joined a cluster yet", "start them all")

	a.Start(flags...)
	w.Settle()
	w.awaitFire("tick", "a b c")
	w.checkExactlyOnce("tick")
}

func TestRetryJoinWaitsForItsPeerAndFoundsNothing(t *testing.T) {
	w := newWorld(t, longLease)
	a, b := w.Add("a"), w.Add("b")
	a.Start("-retry-join", b.Addr)
	w.awaitStatus(a, "has not joined a cluster yet", "cannot join "+b.Addr)

	b.Start()
	w.Settle()
	rig.Check(t, says(a.Log(), "joined a cluster: cluster="+b.Status().Cluster))
}

func TestJoinCommandMergesAnEmptyCluster(t *testing.T) {
	w := newWorld(t, longLease)
	a, b := w.Add("a").Start(), w.Add("b").Start()
	b.Apply(w.ticker("tick", 2))

	a.Shoal("join", b.Addr)
	w.awaitFire("tick", "a b")
	w.checkExactlyOnce("tick")
}

func TestJobsFlagNeverUndoesWhatTheClusterHasDoneSince(t *testing.T) {
	w := newWorld(t, longLease, "-bootstrap-expect=1")
	version := func(name, param string) string { return rig.ShellJob(name, "true", `param = "`+param+`"`) }
	file := w.Write("jobs/all.hcl", version("edited", "file")+version("deleted", "file"))
	a := w.Add("a", "-jobs", filepath.Dir(file)).Start()
	a.AwaitLog("job created: job=deleted")
	awaitExport := func(phrase string) {
		t.Helper()
		rig.Eventually(t, func() error { return says(a.Shoal("jobs", "export", "edited"), phrase) })
	}

	a.Apply(version("edited", "by hand"))
	a.Shoal("jobs", "delete", "deleted")
	a.Stop()
	a.Start()
	a.AwaitLog("`shoal jobs apply` brings it back: job=edited")
	a.AwaitLog("`shoal jobs apply` brings it back: job=deleted")
	awaitExport(`"by hand"`)
	w.checkRefusal(a.Try("jobs", "status", "deleted"), "no job")

	w.Write("jobs/all.hcl", `job "edited" {`)
	a.Signal(syscall.SIGHUP)
	a.AwaitLog("not reloaded; the old settings stand")

	w.Write("jobs/all.hcl", version("edited", "newer file"))
	a.Signal(syscall.SIGHUP)
	awaitExport(`"newer file"`)
}

func TestSIGHUPReloadsTagsFromTheConfigFile(t *testing.T) {
	w := newWorld(t, longLease)
	a := w.Add("a", "-config-file", w.Write("agent.hcl", `tags = { role = "web" }`)).Start()
	a.Apply(w.ticker("bill", 1, `require = { role = "billing" }`))
	a.Await(rig.Shards("bill"), func(shards []api.Shard) error { return says(shards[0].Reason, "billing") })

	w.Write("agent.hcl", `tags = { role = "billing" }`)
	a.Signal(syscall.SIGHUP)
	w.awaitFire("bill", "a")
}

func TestDevNeedsNoSetUpAndLeavesOnlyTheKey(t *testing.T) {
	w := newWorld(t)
	hello, err := filepath.Abs("../../examples/hello.hcl")
	rig.Check(t, err)
	a := w.Add("a", "-dev", "-jobs", hello)
	a.DataDir, a.Env = "", []string{"SHOAL_KEY=", "XDG_CONFIG_HOME=" + w.Dir}
	a.Launch().AwaitLog("job created")
	a.Shoal("jobs", "trigger", "-wait", "hello")
	rig.Check(t, says(a.Shoal("jobs", "logs", "hello"), "ello"))

	data := filepath.Join(w.Dir, "shoal-dev-*")
	during, _ := filepath.Glob(data)
	a.Stop()
	if after, _ := filepath.Glob(data); len(during) != 1 || len(after) != 0 {
		t.Errorf("want a data directory only while the agent runs; had %v, and then %v", during, after)
	}
	key, err := os.Stat(regexp.MustCompile(`Key: +(.*)`).FindStringSubmatch(a.Log())[1])
	if err != nil || key.Mode().Perm() != 0o600 {
		t.Errorf("want a key file that only its user can read; have %v, %v", key, err)
	}
}
