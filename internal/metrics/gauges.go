package metrics

import (
	"slices"
	"syscall"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/build"
	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/notify"
	"github.com/shoaljob/shoal/internal/state"
)

var (
	troubledStates = []string{api.JobBlocked, api.JobFailing, api.JobLate}
	otherStates    = []string{api.JobRunning, api.JobScheduled, api.JobPaused, api.JobIdle, api.JobFinished}
)

// node samples how the agent stands, and reports whether it leads.
func (p page) node(n *node.Node, r *Reading) (leads bool) {
	st, status := n.State(), n.Status()
	leads = status.Leader == r.Name
	p.flag(quorum, status.Quorum)
	p.flag(leader, leads)
	p.flag(voter, status.Voter)
	p.gauge(lease, st.Lease.Seconds())
	p.gauge(leaseMargin, status.LeaseMargin.Seconds())
	p.gauge(runsRunning, float64(status.Running))
	p.gauge(runsWaiting, float64(status.Waiting))
	p.gauge(clockSkew, status.ClockSkew.Seconds())
	p.gauge(diskDelay, status.DiskDelay.Seconds())
	for _, found := range n.Problems() {
		p.gauge(problem, 1, found.Code)
	}
	if leads {
		p.gauge(members, float64(len(st.Members)))
		p.gauge(voters, float64(len(st.Voters)))
		p.gauge(notificationsWaiting, float64(r.Notify.Waiting))
		p.gauge(notificationsFailing, float64(len(r.Notify.Failures)))
	}
	return leads
}

func (p page) agent(r *Reading) {
	p.gauge(buildInfo, 1, r.Name, build.This().Version)
	p.gauge(slots, float64(r.Slots))
	p.flag(diskWritable, r.DiskError == nil && r.History.Err == nil)
	p.gauge(historyRecords, float64(r.History.Records))
	p.gauge(historyBytes, float64(r.History.Bytes))
	var disk syscall.Statfs_t
	if syscall.Statfs(r.DataDir, &disk) == nil {
		p.gauge(diskFree, float64(disk.Bavail)*float64(disk.Bsize))
		p.gauge(diskSize, float64(disk.Blocks)*float64(disk.Bsize))
	}
	for _, kind := range notify.Types {
		p.counter(notifications, float64(r.Notify.Counts[kind].Delivered), kind, "delivered")
		p.counter(notifications, float64(r.Notify.Counts[kind].Failed), kind, "failed")
	}
}

// jobs samples how the jobs stand. One that is in trouble is named even if it has no other series.
func (p page) jobs(agent Agent) {
	var total, unowned int
	byState := map[string]int{}
	agent.EachJob(func(j *state.Job, jobState string) {
		total++
		byState[jobState]++
		succeeded := clock.Never
		for i := range j.Shards {
			if succeeded = min(succeeded, j.Shards[i].Progress.Succeeded); j.Shards[i].Owner == 0 {
				unowned++
			}
		}
		if total <= maxLabelled && len(j.Shards) > 0 {
			p.gauge(jobLastSuccess, seconds(succeeded), j.Name)
		}
		if slices.Contains(troubledStates, jobState) && byState[jobState] <= maxLabelled {
			p.gauge(jobTrouble, 1, j.Name, jobState)
		}
	})
	for _, jobState := range slices.Concat(troubledStates, otherStates) {
		p.gauge(jobs, float64(byState[jobState]), jobState)
	}
	p.gauge(jobsUnlabelled, float64(max(total-maxLabelled, 0)))
	p.gauge(shardsUnowned, float64(unowned))
}
