package sim

import (
	"flag"
	"io"
	"os"
	"runtime/debug"
	"testing"
)

var (
	seeds    = flag.Uint64("seeds", defaultSeeds, "how many seeds to simulate")
	first    = flag.Uint64("first", 1, "the first of them")
	only     = flag.Uint64("seed", 0, "simulate this seed alone")
	failures = flag.Int("failures", 1, "stop after so many seeds have failed")
	tracing  = flag.Bool("narrate", false, "print all that happens")
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // a simulation keeps little, and makes much garbage
	os.Exit(m.Run())
}

func traceOutput() io.Writer {
	if *tracing {
		return os.Stdout
	}
	return nil
}

func TestSeeds(t *testing.T) {
	from, count, failed := *first, *seeds, 0
	if *only != 0 {
		from, count = *only, 1
	}
	for seed := from; seed < from+count && failed < *failures; seed++ {
		if _, err := simulate(seed, traceOutput()); err != nil {
			t.Errorf("%v\nreplay: go test ./internal/sim -v -run Seeds -seed %d -narrate", err, seed)
			failed++
		}
		if done := seed - from + 1; done%1000 == 0 {
			t.Logf("%d seeds from %d, of which %d failed", done, from, failed)
		}
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	seen := map[uint64]bool{}
	for seed := range uint64(defaultSeeds / 10) {
		digest, _ := simulate(seed, nil)
		if again, _ := simulate(seed, io.Discard); again != digest {
			t.Errorf("seed %d gave two histories", seed)
		}
		if seen[digest] {
			t.Errorf("seed %d gave the history of another", seed)
		}
		seen[digest] = true
	}
}
