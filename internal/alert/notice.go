package alert

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

// What a notice keeps of its fire's runs.
const (
	keptRuns   = 3
	keptOutput = 1024
)

// Kind is what a notice is about.
type Kind uint8

// The kinds. A timeout is a Failure, so that a fire with both gets one message.
const (
	Failure Kind = iota
	Missed
	Overlong
	Recovery
)

const kinds = 4

// String is the kind's name in a block's `on`.
func (k Kind) String() string { return [...]string{"failure", "missed", "overlong", "recovery"}[k] }

// anyRun concerns every block that takes its kind at all.
var anyRun = &runs.Record{TimedOut: true, Ended: math.MaxInt64}

func (k Kind) concerns(block *job.Notify, r *runs.Record) bool {
	switch {
	case k == Failure && r.TimedOut && slices.Contains(block.On, "timeout"):
		return true
	case k == Overlong && r.Ended-r.Started < block.Overlong.Milliseconds():
		return false
	default:
		return slices.Contains(block.On, k.String())
	}
}

// Destination is the same for all blocks that send to one place. It may hold a token.
func Destination(block *job.Notify) string {
	return fmt.Sprint(block.Type, " ", block.URL, block.SecretURL, block.To)
}

// Notice is one kind of news about one fire.
type Notice struct {
	Fire runs.Fire
	// Time is when the first run raised it.
	Time int64
	// Parts names all the runs that it is about, and Runs describes the first few.
	Parts Parts
	Runs  []runs.Record
	// TimedOut says that all of them did.
	TimedOut bool
}

func (n *Notice) add(r *runs.Record) {
	if !n.Parts.Add(r) {
		return
	}
	n.TimedOut = n.TimedOut && r.TimedOut
	if len(n.Runs) < keptRuns {
		kept := *r
		kept.Earlier, kept.Output = nil, strings.Clone(r.Output[max(0, len(r.Output)-keptOutput):])
		n.Runs = append(n.Runs, kept)
	}
}

// Clone returns a copy that later records leave alone. It may be called on nil.
func (n *Notice) Clone() *Notice {
	if n == nil {
		return nil
	}
	clone := *n
	clone.Parts, clone.Runs = slices.Clone(n.Parts), slices.Clone(n.Runs)
	return &clone
}
