package driver

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/job"
)

// countTo is a fetch command whose items count up to last.
func countTo(last int) string {
	return fmt.Sprintf(`awk -v last=%d 'BEGIN {
		from = ENVIRON["SHOAL_CHECKPOINT"] + 1
		for (n = from; n < from + ENVIRON["SHOAL_BATCH"] && n <= last; n++) printf "{\"checkpoint\":%%d}\n", n
	}'`, last)
}

// failAt is a process command that notes each item in a file, and fails one.
func failAt(n int) string {
	return fmt.Sprintf(`echo >>starts; while read -r item; do
		echo "$item" >>seen
		case $item in *:%d}) echo '{"error": "bad item"}';; *) echo '{"ok": true}';; esac
	done`, n)
}

func (r *rig) flow(flow job.Dataflow, fetch, process string) *trial {
	flow.Fetch, flow.Process = *r.sh(fetch), *r.sh(process)
	return r.start(job.Spec{Dataflow: &flow})
}

func (tr *trial) counted(processed, failed int64, checkpoint string) {
	tr.rig.t.Helper()
	equal(tr.rig.t, fmt.Sprint(tr.Processed, tr.Rejected, " ", tr.rig.checkpoint()), fmt.Sprint(processed, failed, " ", checkpoint))
}

func TestStreamThroughCommands(t *testing.T) {
	r := newRig(t)
	r.flow(job.Dataflow{Stream: true, Workers: 3, Batch: 50}, countTo(420), failAt(0)).succeeds().counted(420, 0, "420")
	seen := strings.Fields(r.read("seen"))
	equal(t, len(seen), 420)
	equal(t, len(slices.Compact(slices.Sorted(slices.Values(seen)))), 420)
	if starts := len(r.read("starts")); starts > 3 {
		t.Errorf("three workers took %d processes", starts)
	}
	r.flow(job.Dataflow{Batch: 10}, countTo(500), failAt(0)).succeeds().counted(10, 0, "430")
}

func TestFailedItemHoldsTheCheckpoint(t *testing.T) {
	r := newRig(t)
	r.flow(job.Dataflow{Stream: true, Workers: 2, Batch: 10}, countTo(99), failAt(14)).expect(runs.Failed, "bad item").counted(19, 1, "13")
	r.write("seen", "")
	r.flow(job.Dataflow{Stream: true, Ordered: true}, countTo(99), failAt(16)).expect(runs.Failed, "bad item").counted(2, 1, "15")
	equal(t, r.read("seen"), "{\"checkpoint\":14}\n{\"checkpoint\":15}\n{\"checkpoint\":16}\n")
}

func TestStreamYieldsAndIsCancelled(t *testing.T) {
	r := newRig(t)
	endless := func() *trial {
		return r.flow(job.Dataflow{Stream: true, Batch: 7}, countTo(1e9), "echo ready >&2; "+failAt(0)).printed("ready")
	}
	tr := endless()
	r.Yield(tr.Handle)
	moved := tr.expect(runs.Moved, "").Processed
	equal(t, r.checkpoint(), fmt.Sprint(moved))
	equal(t, moved%7, 0)
	cancelled := endless().stop(job.ErrCancelled).expect(runs.Cancelled, "").Processed
	equal(t, r.checkpoint(), fmt.Sprint(moved+cancelled))
}

func TestDataflowMistakes(t *testing.T) {
	r := newRig(t)
	const ok = `while read -r item; do echo '{"ok":true}'; done`
	for _, test := range []struct{ fetch, process, reason string }{
		{"echo 1; exit 2", ok, "fetch: exit status 2"},
		{"echo 1; echo hello", ok, "fetch: line 2 is not JSON: hello"},
		{"yes 1", ok, "more than 64 MB"},
		{"echo 1", "exit 5", "ended without an answer: exit status 5"},
		{"echo 1", "cat >/dev/null & true", "ended without an answer: exit status 0"},
		{"echo 1", "echo debugging; sleep 1000", "not: debugging"},
		{"echo 1", `echo '{"ok": false}'; sleep 1000`, "an answer must be"},
		{"echo 1", ok + `; echo '{"ok":true}'`, "more answers than it had items"},
		{"echo 1", ok + "; exit 6", "process: exit status 6"},
	} {
		r.flow(job.Dataflow{}, test.fetch, test.process).expect(runs.Failed, test.reason)
	}
	r.flow(job.Dataflow{Stream: true}, `echo '{"checkpoint":"same"}'`, ok).expect(runs.Failed, `"same" again`)
}

func TestLinesAsPeopleWriteThem(t *testing.T) {
	r := newRig(t)
	r.write("items", "\uFEFF{\"checkpoint\": \"上海\"}\r\n\r\n  [\"checkpoint\"]\r\n\"last\"")
	r.flow(job.Dataflow{}, "cat items", `while read -r item; do printf '\r\n{ "ok" : true }\r\n'; done`).succeeds().counted(3, 0, "上海")
}

func TestDataflowOverHTTP(t *testing.T) {
	var posts atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/fetch" {
			after, _ := strconv.Atoi(r.Header.Get("Shoal-Checkpoint"))
			batch, _ := strconv.Atoi(r.Header.Get("Shoal-Batch"))
			for n := after + 1; n <= after+batch; n++ {
				fmt.Fprintf(w, "{\"checkpoint\":%d}\n", n)
			}
			return
		}
		posts.Add(1)
		equal(t, r.Method+" "+r.Header.Get("Content-Type")+r.Header.Get("Idempotency-Key"), "POST application/x-ndjson")
		if body, _ := io.ReadAll(r.Body); strings.HasPrefix(string(body), `{"checkpoint":25}`) {
			fmt.Fprintln(w, `{"ok":true}`+"\n"+`{"error":"bad item"}`)
		}
	}).URL
	r := newRig(t)
	r.start(job.Spec{Dataflow: &job.Dataflow{
		Fetch: httpJob(job.HTTP{URL: url + "/fetch"}).Action, Process: httpJob(job.HTTP{URL: url}).Action,
		Stream: true, Batch: 12, Chunk: 3, Workers: 2,
	}}).expect(runs.Failed, "bad item").counted(34, 2, "25")
	equal(t, posts.Load(), 12)
}
