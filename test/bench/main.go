// Bench measures real agents against Shoal's speed targets, and prints Markdown tables.
// It needs Linux, and a machine with nothing else to do.
//
//	go run ./test/bench                           # every target
//	go run ./test/bench -only http -rate 2000     # one rate, with its lateness
//	go run ./test/bench -only soak -hold 30m -rate 10000
//
// Jobs fire every second and call a sink. A rate is held if 99.9% of the runs that are due reach
// the sink within their own second. A missed target shows in the table; the exit code is 1 only if
// something could not be measured.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/test/rig"
)

// A part is a measurement that -only can name.
type part struct {
	name, about string
	measure     func(*bench, rig.T)
}

var targetParts = []part{
	{"http", "the rate held by one-shard HTTP jobs", httpJobs.measureRate},
	{"shards", "the rate held by the shards of one HTTP job", httpShards.measureRate},
	{"shell", "the rate held by shell jobs", shellJobs.measureRate},
	{"handlers", "the rate held by Go handlers in embedded agents", handlers.measureRate},
	{"lateness", "lateness at 100 jobs", (*bench).lateness},
	{"failover", "kill -9 to the run restarting, busy and idle, at two leases", (*bench).failover},
	{"leader", "what the leader's death costs", (*bench).leaderKilled},
	{"moves", "a join and a graceful leave", (*bench).moves},
	{"store", "register, idle memory, list and restart, with a tenth of -jobs", (*bench).store},
	{"size", "the stripped binary", (*bench).size},
}

var furtherParts = []part{
	{"overload", "four times the HTTP rate, and then a quarter of it", (*bench).overload},
	{"scale", "up to -jobs jobs, ten times as many shards, and 3, 10 and 50 agents", (*bench).scale},
	{"width", "commands and read endpoints, at 10 and at -jobs jobs", (*bench).width},
	{"soak", "half the HTTP rate for -hold: memory, goroutines, files and disk", (*bench).soak},
	{"chart", "lateness against load, drawn to -chart", (*bench).chart},
	{"peer", "another scheduler's running jobs, which call -sink at -rate", (*bench).runningPeer},
}

// bench is one run of the program.
type bench struct {
	only                       string
	rate, jobs, agents         int
	sizes                      []size
	trial, hold                time.Duration
	shoal, dkron               string
	sink, chartFile, profileTo string

	report
	// limits and held keep what has been measured, for the parts that build on it.
	limits map[*limit]perSecond
	held   map[*workload]int
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == embeddedCommand {
		runEmbeddedAgent(os.Args[2:])
		return
	}
	b := parseFlags()
	parts, err := b.chosenParts()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	debug.SetGCPercent(400) // the sink shares its cores with the agents
	rig.Program(func(t rig.T) { b.run(t, parts) })
}

func parseFlags() *bench {
	b := &bench{limits: map[*limit]perSecond{}, held: map[*workload]int{}}
	flag.StringVar(&b.only, "only", "targets", "the `parts` to run, with commas between")
	flag.IntVar(&b.rate, "rate", 0, "Shoal's runs a second, in place of a search or of what a part would choose")
	flag.DurationVar(&b.trial, "trial", 5*time.Second, "the length of each trial of a search, and of each point of the chart")
	flag.DurationVar(&b.hold, "hold", 2*time.Minute, "how long a rate must hold")
	flag.IntVar(&b.jobs, "jobs", 100_000, "the most jobs in a cluster")
	flag.IntVar(&b.agents, "agents", 50, "leave out the clusters of more agents than this")
	flag.Func("size", "`AGENTSxJOBSxSHARDS` for the part scale, in place of its own sizes; may be repeated", b.addSize)
	flag.StringVar(&b.shoal, "shoal", "", "the `binary` to measure; by default one is built")
	flag.StringVar(&b.dkron, "dkron", "", "a Dkron `binary` to measure beside it")
	flag.StringVar(&b.sink, "sink", "", "the `address` that a running peer's jobs call")
	flag.StringVar(&b.chartFile, "chart", "lateness.svg", "the chart's `file`")
	flag.StringVar(&b.profileTo, "profile", "", "a `directory` for the agents' CPU and heap profiles")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go run ./test/bench [flags]")
		flag.PrintDefaults()
		listParts(`The parts that "targets" stands for:`, targetParts)
		listParts("Further parts:", furtherParts)
	}
	flag.Parse()
	return b
}

func listParts(heading string, parts []part) {
	fmt.Fprintf(os.Stderr, "\n%s\n", heading)
	for _, p := range parts {
		fmt.Fprintf(os.Stderr, "  %-9s %s\n", p.name, p.about)
	}
}

func (b *bench) chosenParts() (chosen []part, err error) {
	switch {
	case flag.NArg() > 0:
		return nil, fmt.Errorf("%q is not a flag; name parts with -only", flag.Arg(0))
	case b.trial < time.Second || b.hold < time.Second || b.rate < 0 || b.jobs < 100 || b.agents < 3:
		return nil, errors.New("the least values are -trial 1s, -hold 1s, -rate 1, -jobs 100 and -agents 3")
	}
	all := slices.Concat(targetParts, furtherParts)
	for name := range strings.SplitSeq(b.only, ",") {
		switch i := slices.IndexFunc(all, func(p part) bool { return p.name == name }); {
		case name == "targets":
			chosen = append(chosen, targetParts...)
		case i < 0:
			return nil, fmt.Errorf("there is no part %q; -h lists them", name)
		case name == "peer" && (b.sink == "" || b.rate == 0):
			return nil, errors.New("the part peer needs -sink and -rate")
		default:
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

func (b *bench) run(t rig.T, parts []part) {
	if b.shoal == "" {
		b.shoal = buildStripped(t)
	}
	rig.Check(t, os.Setenv("SHOAL_BINARY", b.shoal))
	if b.dkron != "" {
		found, err := exec.LookPath(b.dkron)
		rig.Check(t, err)
		b.dkron, err = filepath.Abs(found)
		rig.Check(t, err)
	}
	fmt.Printf("`%s`, on %s.\n", strings.Join(append([]string{"bench"}, os.Args[1:]...), " "), describeMachine())
	defer b.print(os.Stdout)
	for _, p := range parts {
		start := time.Now()
		t.Logf("==> %s", p.about)
		if !within(t, func(t rig.T) { p.measure(b, t) }) {
			b.add(row{measure: p.about, verdict: "**failed**", note: "the log says why"})
		}
		if t.Context().Err() != nil {
			return
		}
		t.Logf("    took %v", time.Since(start).Round(time.Second))
	}
}

func buildStripped(t rig.T) string {
	path := filepath.Join(t.TempDir(), "shoal")
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "github.com/shoaljob/shoal")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	rig.Check(t, build.Run())
	return path
}
