package api

import "time"

// TriggerRequest fires a job now, even a paused one.
type TriggerRequest struct {
	// Param stands in for the job's parameter.
	Param *string `json:"param,omitempty"`
	// Shards limits the fire to these shards, and Failed to those whose last run failed or was lost;
	// it then has the time and, by default, the parameter of the latest fire that failed.
	Shards []int `json:"shards,omitempty"`
	Failed bool  `json:"failed,omitempty"`
}

// BackfillRequest runs the fires that a job's schedule has from one time to another, both included.
type BackfillRequest struct {
	From time.Time `json:"from"`
	// To is now at the latest, and by default.
	To     time.Time `json:"to,omitzero"`
	Param  *string   `json:"param,omitempty"`
	Shards []int     `json:"shards,omitempty"`
	// DryRun only lists the fires.
	DryRun bool `json:"dry_run,omitempty"`
}

// FireList holds the fires of a backfill, in order.
type FireList struct {
	Fires []Fire `json:"fires"`
}

// Fire is one due time of a job.
type Fire struct {
	// ID names the fire within its job. It is the middle part of its runs' IDs.
	ID   string    `json:"id"`
	Job  string    `json:"job"`
	Time time.Time `json:"time"`
	// Shards lists the shards that it runs, unless it runs all.
	Shards []int `json:"shards,omitempty"`
}

// FireStatus says how far a fire has come.
type FireStatus struct {
	Fire
	Done bool `json:"done"`
	// Outcome is set once it is done: succeeded only if every run did.
	Outcome string `json:"outcome,omitempty"`
	// Ended counts the shards, out of Total, whose runs have ended.
	Ended int `json:"ended"`
	Total int `json:"total"`
	// Outcomes counts the runs that have ended, hooks included.
	Outcomes map[string]int `json:"outcomes"`
	// Failures lists the first hundred runs that did not succeed.
	Failures []Run `json:"failures"`
	// Reason says why it waits, if it does.
	Reason string `json:"reason,omitempty"`
}

// CancelRequest stops a job's current runs, or only those of one fire or some shards.
type CancelRequest struct {
	Fire   string `json:"fire,omitempty"`
	Shards []int  `json:"shards,omitempty"`
}

// History is a page of run records, newest first.
type History struct {
	Runs []Run `json:"runs"`
	// Next is the cursor of the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// Run is one shard of one fire, or a range of skipped ones. Its Attempt is the last.
type Run struct {
	RunID string `json:"run_id"`
	Job   string `json:"job"`
	// Step is main, before or after.
	Step     string    `json:"step"`
	Shard    int       `json:"shard"`
	Fire     string    `json:"fire"`
	FireTime time.Time `json:"fire_time"`
	// Ordered marks a trigger, a backfill or a workflow's fire.
	Ordered bool `json:"ordered,omitempty"`
	Attempt
	// Recovered marks a run that may have started before, on an agent that was lost.
	Recovered bool `json:"recovered"`
	// Earlier holds the latest attempts before the last, oldest first.
	Earlier []Attempt `json:"earlier,omitempty"`
	// Through and Count describe a range of skipped fires. A negative count means "at least".
	Through time.Time `json:"through,omitzero"`
	Count   int       `json:"count,omitempty"`
	// Missed marks a skip that lateness caused.
	Missed bool `json:"missed,omitempty"`
	// Processed and Rejected count a dataflow's items that succeeded and that failed.
	Processed int64 `json:"processed,omitempty"`
	Rejected  int64 `json:"rejected,omitempty"`
	// Output is the end of what a failed run printed.
	Output string `json:"output,omitempty"`
}

// MainStep is the step of a run that is no hook.
const MainStep = "main"

// Attempt is one start of a run.
type Attempt struct {
	Number  int       `json:"attempt"`
	Node    string    `json:"node"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Outcome is succeeded, failed, cancelled, skipped or lost; moved for an earlier attempt that
	// went on elsewhere; and empty while it runs.
	Outcome string `json:"outcome"`
	// ExitCode is a process's exit code or a response's status; -1 if there was none.
	ExitCode int    `json:"exit_code"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// The outcomes of a run.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
	Cancelled = "cancelled"
	Skipped   = "skipped"
	Lost      = "lost"
)

// LogChunk is a piece of a run's output. The logs endpoint sends one per line of JSON.
type LogChunk struct {
	RunID string `json:"run_id"`
	Step  string `json:"step"`
	Shard int    `json:"shard"`
	Node  string `json:"node"`
	Text  string `json:"text,omitempty"`
	// Note says why output is missing or cut short.
	Note string `json:"note,omitempty"`
}

// Overview is what needs a look now, and how the last while went.
type Overview struct {
	// States counts the jobs by state.
	States map[string]int `json:"states"`
	// Failing, Late, Blocked and Next (to fire) hold up to twenty jobs each.
	Failing []JobSummary `json:"failing"`
	Late    []JobSummary `json:"late"`
	Blocked []JobSummary `json:"blocked"`
	Next    []JobSummary `json:"next"`
	// Series covers the last hour, with one bucket per step, oldest first. It is empty for a token with a prefix.
	Series      []Bucket `json:"series"`
	StepSeconds int      `json:"step_seconds"`
}

// Bucket sums up the runs that ended in one step of time.
type Bucket struct {
	Time      time.Time `json:"time"`
	Succeeded int       `json:"succeeded"`
	Failed    int       `json:"failed"`
	Cancelled int       `json:"cancelled"`
	Skipped   int       `json:"skipped"`
	Lost      int       `json:"lost"`
	// LateP50MS and LateP99MS say how long after their fire times scheduled runs started.
	LateP50MS float64 `json:"late_p50_ms"`
	LateP99MS float64 `json:"late_p99_ms"`
}
