package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/job"
	"github.com/shoaljob/shoal/test/rig"
)

// The jobs, of which all but the last fire every second.
const (
	// steadyJob must run every fire.
	steadyJob = "steady"
	// longJob outlasts the lease, and has a shard on every agent, so each fault meets a run.
	longJob    = "long"
	longShards = 6
	// onceJob must never start a run twice.
	onceJob = "once"
	// orderJob runs when it is triggered.
	orderJob = "orders"
)

// The events in the journal.
const (
	started    = "start"
	ended      = "end"
	overlapped = "overlap"
)

var shardCounts = map[string]int{steadyJob: 4, longJob: longShards, onceJob: 3, orderJob: 2}

const writeEvery = 500 * time.Millisecond

// workload returns the job file. A run holds its shard's lock for as long as any of its processes
// lives, and one of those leaves the run's session, as a daemon would.
func workload(journal *rig.Journal, lockDir string) string {
	sleeper := func(name string, length time.Duration, settings ...string) string {
		script := strings.Join([]string{
			fmt.Sprintf(`exec 9>"%s/$SHOAL_JOB.$SHOAL_SHARD"`, lockDir),
			"flock -n 9 || " + journal.Note(overlapped),
			journal.Note(started),
			"echo working",
			fmt.Sprintf("setsid sleep %v & wait $! && %s", length.Seconds(), journal.Note(ended)),
		}, "\n")
		return rig.ShellJob(name, script, append(settings, fmt.Sprint("shards = ", shardCounts[name]), "max_recoveries = 100")...)
	}
	const everySecond = `every = "1s"`
	return sleeper(steadyJob, 100*time.Millisecond, everySecond, `misfire = "all"`) +
		sleeper(longJob, 2**lease, everySecond) +
		sleeper(onceJob, 700*time.Millisecond, everySecond, `on_crash = "skip"`) +
		sleeper(orderJob, 50*time.Millisecond)
}

// writes lists what the cluster has acknowledged.
type writes struct {
	jobs []string
	// fires holds the IDs of orderJob's fires.
	fires []string
}

// keepWriting creates jobs and triggers fires, at each host in turn and whatever its state.
func keepWriting(ctx context.Context, clients []*api.Client) (acknowledged writes) {
	for n := 0; ctx.Err() == nil; n++ {
		client := clients[n/2%len(clients)]
		turn, cancel := context.WithTimeout(ctx, writeEvery)
		if n%2 == 0 {
			name := fmt.Sprint("write-", n)
			if apply(turn, client, name, "true") == nil {
				acknowledged.jobs = append(acknowledged.jobs, name)
			}
		} else if fire, err := client.Trigger(turn, orderJob, api.TriggerRequest{}); err == nil {
			acknowledged.fires = append(acknowledged.fires, fire.ID)
		}
		<-turn.Done()
		cancel()
	}
	return acknowledged
}

// apply writes a job that never runs, and waits only briefly for that to be acknowledged.
func apply(ctx context.Context, client *api.Client, name, script string) error {
	ctx, cancel := context.WithTimeout(ctx, writeEvery)
	defer cancel()
	_, err := client.Apply(ctx, api.ApplyRequest{Jobs: []job.Spec{{Name: name, Exec: &job.Exec{Shell: script}}}})
	return err
}
