package alert

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

const (
	minute = 60_000
	// start is far enough from 0 that no throttle seems to be running.
	start = 1000 * minute
)

// A desk is a job of four shards and its ledger. Fires and times are minutes after start.
type desk struct {
	*Ledger
	t    *testing.T
	spec job.Spec
	// open holds the fires that have not ended.
	open []int64
}

func newDesk(t *testing.T, blocks ...job.Notify) *desk {
	spec := job.Spec{Name: "j", Shards: 4, Notify: blocks}.WithDefaults()
	return &desk{Ledger: &Ledger{Outboxes: make([]Outbox, len(blocks))}, t: t, spec: spec}
}

func record(fire int64, shard int, outcome runs.Outcome) *runs.Record {
	at := start + fire*minute
	return &runs.Record{Job: "j", Shard: shard, Fire: runs.Fire{Time: at}, Started: at, Ended: at, Outcome: outcome}
}

func (d *desk) end(fire int64, outcome runs.Outcome, shards ...int) {
	for _, shard := range shards {
		d.Note(d.spec.Notify, record(fire, shard, outcome))
	}
}

// next describes the message that is due, and returns its delivery.
func (d *desk) next(block int, at float64) (string, *Delivery) {
	now, outbox := start+int64(at*minute), &d.Outboxes[block]
	kind, found := outbox.Due(&d.spec, block, now, func(f runs.Fire) bool { return !slices.Contains(d.open, (f.Time-start)/minute) })
	if !found {
		return "", nil
	}
	topic := &outbox.Topics[kind]
	_, shards := topic.Waiting.Parts.List()
	return fmt.Sprintf("%s of %d %v +%d", kind, (topic.Waiting.Fire.Time-start)/minute, shards, topic.Raised-topic.Told-1),
		&Delivery{Block: block, Kind: kind, Raised: topic.Raised, Time: now}
}

func (d *desk) tells(block int, at float64, want string) {
	d.t.Helper()
	got, delivery := d.next(block, at)
	if got != want {
		d.t.Fatalf("block %d at minute %v tells %q, want %q", block, at, got, want)
	}
	if delivery != nil {
		d.Delivered(delivery)
		d.Delivered(delivery) // as when a request is sent again
	}
}

var unthrottled = job.Notify{Throttle: time.Millisecond}

func TestOneMessageForAFire(t *testing.T) {
	d := newDesk(t, unthrottled)
	d.open = []int64{0, 1}
	d.end(0, runs.Failed, 3)
	d.tells(0, 0.1, "")
	d.end(0, runs.Lost, 1, 1)
	d.end(0, runs.Succeeded, 0, 2)
	d.open = []int64{1}
	d.tells(0, 0.2, "failure of 0 [1 3] +0")

	d.end(1, runs.Failed, 0)
	d.tells(0, 1.4, "")
	d.tells(0, 1.5, "failure of 1 [0] +0") // a slow shard does not hold it up for long
	d.end(1, runs.Failed, 2)
	d.tells(0, 9, "")
}

func TestThrottleCountsWhatItHoldsBack(t *testing.T) {
	d := newDesk(t, job.Notify{})
	d.end(0, runs.Failed, 0, 1)
	d.tells(0, 0, "failure of 0 [0 1] +0")
	for fire := range int64(4) {
		d.end(fire+1, runs.Failed, 0, 2)
		d.tells(0, float64(fire+1), "")
	}
	d.tells(0, 5, "failure of 4 [0 2] +3")
	d.tells(0, 99, "")
}

func TestAFireThatFailsDuringADeliveryIsStillTold(t *testing.T) {
	d := newDesk(t, unthrottled)
	d.end(0, runs.Failed, 0)
	_, delivery := d.next(0, 0)
	d.end(1, runs.Failed, 0)
	d.Delivered(delivery)
	d.tells(0, 1, "failure of 1 [0] +0")
}

func TestRecovery(t *testing.T) {
	d := newDesk(t, unthrottled)
	d.end(0, runs.Succeeded, 0, 1, 2, 3)
	d.end(1, runs.Cancelled, 0)
	d.end(1, runs.Skipped, 1)
	if d.Active() {
		t.Fatal("a job that has not failed has something to tell")
	}
	d.end(2, runs.Failed, 0, 1)
	d.tells(0, 2, "failure of 2 [0 1] +0")
	d.end(3, runs.Succeeded, 0)
	d.end(3, runs.Cancelled, 1)
	d.tells(0, 3, "")

	d.open = []int64{4}
	d.end(4, runs.Succeeded, 0, 1)
	d.tells(0, 50, "") // another shard may yet fail, and does
	d.end(4, runs.Failed, 2)
	d.open = nil
	d.end(51, runs.Succeeded, 2)
	d.tells(0, 52, "failure of 4 [2] +0")
	d.tells(0, 53, "recovery of 51 [2] +0")
	if d.Active() {
		t.Fatal("the ledger is still active")
	}

	d.end(60, runs.Failed, 3)
	d.Reshard()
	d.end(61, runs.Succeeded, 0)
	d.tells(0, 62, "failure of 60 [3] +0")
	d.tells(0, 63, "recovery of 61 [0] +0")
}

func TestBlocksHearOnlyTheirEvents(t *testing.T) {
	on := func(events ...string) job.Notify { return job.Notify{On: events, Throttle: time.Millisecond} }
	d := newDesk(t, on("failure"), on("timeout"), on("missed"),
		job.Notify{On: []string{"overlong"}, Overlong: time.Minute}, job.Notify{On: []string{"overlong"}, Overlong: time.Hour})
	timedOut, missed, slow := record(0, 1, runs.Failed), record(0, 2, runs.Skipped), record(0, 3, runs.None)
	timedOut.TimedOut, missed.Missed, slow.Ended = true, true, slow.Started+minute
	d.end(0, runs.Failed, 0)
	d.Note(d.spec.Notify, timedOut)
	d.Note(d.spec.Notify, missed)
	d.Note(d.spec.Notify, slow)
	if d.Outboxes[0].Topics[Failure].Waiting.TimedOut || !d.Outboxes[1].Topics[Failure].Waiting.TimedOut {
		t.Error("a notice is a timeout only if all of its runs timed out")
	}
	d.tells(3, 1, "") // for the other shards to pass the mark too
	for block, want := range []string{"failure of 0 [0 1] +0", "failure of 0 [1] +0", "missed of 0 [2] +0", "overlong of 0 [3] +0", ""} {
		d.tells(block, 2, want)
		d.tells(block, 99, "")
	}
}

func TestAnEditKeepsWhatWaits(t *testing.T) {
	hook := func(url string, on ...string) job.Notify { return job.Notify{Type: "webhook", URL: url, On: on} }
	d := newDesk(t, hook("told"), hook("misspelt"), hook("muted"))
	d.end(0, runs.Failed, 0)
	d.tells(0, 0, "failure of 0 [0] +0")

	old := d.spec.Notify
	d.spec = newDesk(t, job.Notify{Type: "slack"}, hook("mended"), hook("muted", "missed"), hook("told")).spec
	d.Rewire(old, d.spec.Notify)
	for block, want := range []string{"", "failure of 0 [0] +0", "", ""} {
		d.tells(block, 10, want)
	}
}

func TestALedgerStaysSmallAndSurvivesEncoding(t *testing.T) {
	d := newDesk(t, job.Notify{})
	output := strings.Repeat("x", 4096)
	fail := func(fire int64, shard int) {
		r := record(fire, shard, runs.Failed)
		r.Output = output
		d.Note(d.spec.Notify, r)
	}
	for fire := range int64(1000) {
		fail(fire, 0)
	}
	clone := d.Clone()
	encoded, _ := d.MarshalMsg(nil)
	for shard := range 100_000 {
		fail(999, shard)
	}
	if all, _ := d.MarshalMsg(nil); len(all) > 40<<10 {
		t.Errorf("the ledger takes %d bytes", len(all))
	}
	var decoded Ledger
	if _, err := decoded.UnmarshalMsg(encoded); err != nil {
		t.Fatal(err)
	}
	if again, _ := decoded.MarshalMsg(nil); !slices.Equal(again, encoded) {
		t.Error("the ledger changed in being decoded")
	}
	if again, _ := clone.MarshalMsg(nil); !slices.Equal(again, encoded) {
		t.Error("later records changed a clone")
	}
}

func TestParts(t *testing.T) {
	var parts Parts
	members := []*runs.Record{{Shard: 200}, {Step: runs.After}, {Shard: 0}, {Step: runs.Before}, {Shard: 62}}
	for _, r := range members {
		parts.Add(r)
	}
	if hooks, shards := parts.List(); !reflect.DeepEqual(hooks, []runs.Step{runs.Before, runs.After}) || !slices.Equal(shards, []int{0, 62, 200}) {
		t.Errorf("got %v and %v", hooks, shards)
	}
	for _, r := range append(members, &runs.Record{Shard: 999}) {
		parts.Remove(r)
	}
	if len(parts) != 0 {
		t.Errorf("%v is left", parts)
	}
}
