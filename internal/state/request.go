package state

import (
	"time"

	"github.com/shoaljob/shoal/internal/runs"
)

// RequestLife is how long a request may go on being sent.
const RequestLife = time.Minute

// Request is a user's write on its way to the leader. Exactly one of its pointers is set.
// It is sent again until a Receipt bears its ID.
type Request struct {
	ID     uint64
	Author string

	Apply      *ApplyJobs  `msg:",omitempty"`
	Delete     *DeleteJobs `msg:",omitempty"`
	Pause      *PauseJob   `msg:",omitempty"`
	Trigger    *TriggerJob `msg:",omitempty"`
	Cancel     *CancelRuns `msg:",omitempty"`
	Drain      *DrainAgent `msg:",omitempty"`
	ForceLeave *ForceLeave `msg:",omitempty"`
	AddToken   *Token      `msg:",omitempty"`
	// RevokeToken names the token.
	RevokeToken *string `msg:",omitempty"`
	// Restore is a snapshot, whose jobs and tokens go into a cluster that has no jobs.
	Restore *State `msg:",omitempty"`
	// Alerts comes from an agent rather than a user.
	Alerts *AlertNews `msg:",omitempty"`
}

// ApplyJobs creates or updates jobs: all of them, or none.
type ApplyJobs struct {
	Specs []Spec
	// Expect gives the versions that jobs must still have; 0 means that there must be none.
	Expect map[string]uint64
	// Prune deletes every job that starts with PrunePrefix and is not among Specs.
	Prune       bool
	PrunePrefix string
	// Seed passes over content that the cluster has superseded or deleted.
	Seed bool
}

// DeleteJobs deletes jobs: all of them, or none.
type DeleteJobs struct {
	Names []string
}

// PauseJob pauses or resumes a job, or some of its shards.
type PauseJob struct {
	Job    string
	Shards []int
	Resume bool
}

// TriggerJob orders fires of a job, or of some of its shards.
type TriggerJob struct {
	Job    string
	Shards []int
	Param  *string
	// Times gives the fire times of a backfill or a rerun. Without any, the job fires once, now.
	Times []int64
}

// CancelRuns cancels a job's current runs, or those of one fire or some shards.
// A Fire without an Order matches by its time alone.
type CancelRuns struct {
	Job    string
	Shards []int
	Fire   *runs.Fire
}

// DrainAgent empties an agent of shards, or lets it take them again.
type DrainAgent struct {
	Name    string
	Undrain bool
}

// ForceLeave takes the seat of an agent that is gone for good.
type ForceLeave struct {
	Name string
}

// Application is an agent's wish to be a member with this profile, or to stop being one.
type Application struct {
	Profile Profile
	// Depart says that the agent runs nothing and never will again. Leave gives up its seat too.
	Depart, Leave bool
}
