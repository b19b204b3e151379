package driver

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/shoaljob/shoal/job"
)

// A step is one command or request within an attempt.
type step struct {
	// name is setup, teardown, fetch or process; it is empty for the action itself.
	name string
	run  *job.Run
	// A fetch is told where to start, and how many items to give.
	after string
	batch int
}

// tell passes on what a command or request is told, by the names of its variable and its header.
func (s step) tell(told func(variable, header, value string)) {
	run := s.run
	told("SHOAL_JOB", "Shoal-Job", run.Job)
	told("SHOAL_NODE", "Shoal-Node", run.Node)
	told("SHOAL_SHARD", "Shoal-Shard", strconv.Itoa(run.Shard))
	told("SHOAL_SHARDS", "Shoal-Shards", strconv.Itoa(run.Shards))
	told("SHOAL_PARAM", "Shoal-Param", run.Param)
	told("SHOAL_SHARD_PARAM", "Shoal-Shard-Param", run.ShardParam)
	told("SHOAL_FIRE_TIME", "Shoal-Fire-Time", run.FireTime.Format(time.RFC3339Nano))
	told("SHOAL_ATTEMPT", "Shoal-Attempt", strconv.Itoa(run.Attempt))
	told("SHOAL_RECOVERED", recoveredHeader, strconv.FormatBool(run.Recovered))
	told("SHOAL_FENCE", "Shoal-Fence", strconv.FormatUint(run.Fence, 10))
	if s.name == "" {
		told("SHOAL_RUN_ID", "Idempotency-Key", run.ID())
	} else {
		// A server that honours the key would take a run's other requests for repeats.
		told("SHOAL_RUN_ID", "Shoal-Run-Id", run.ID())
	}
	if run.Outcome != "" {
		told("SHOAL_OUTCOME", "Shoal-Outcome", run.Outcome)
	}
	if s.batch > 0 {
		told("SHOAL_BATCH", "Shoal-Batch", strconv.Itoa(s.batch))
		told("SHOAL_CHECKPOINT", checkpointHeader, s.after)
	} else {
		told("SHOAL_CHECKPOINT", checkpointHeader, run.Checkpoint())
	}
}

// elasticJobContext returns the JSON that ElasticJob gives its script and HTTP jobs, byte for byte.
func (a *attempt) elasticJobContext() string {
	run := &a.run
	taskID := fmt.Sprintf("%s@-@%d@-@READY@-@%s@-@%d", run.Job, run.Shard, cmp.Or(a.runner.config.IP, "127.0.0.1"), os.Getpid())
	text := fmt.Sprintf(`{"jobName":%s,"taskId":%s,"shardingTotalCount":%d,"jobParameter":%s,"shardingItem":%d`,
		gsonQuote(run.Job), gsonQuote(taskID), run.Shards, gsonQuote(run.Param), run.Shard)
	if run.ShardParam != "" {
		text += `,"shardingParameter":` + gsonQuote(run.ShardParam)
	}
	return text + "}"
}

// gsonQuote quotes text as Gson does by default, which escapes more than encoding/json.
func gsonQuote(text string) string {
	const plain, escaped = "\"\\\b\f\n\r\t", `"\bfnrt`
	var quoted strings.Builder
	for _, r := range text {
		if i := strings.IndexRune(plain, r); i >= 0 {
			quoted.WriteString(`\` + escaped[i:i+1])
		} else if r < ' ' || strings.ContainsRune("<>&='\u2028\u2029", r) {
			fmt.Fprintf(&quoted, `\u%04x`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}
