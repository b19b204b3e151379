package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

// A trial is one cluster under its workload.
type trial struct {
	rig.T
	name    string
	cluster *rig.Cluster
	hosts   []*host
	journal *rig.Journal
	tally   *tally
	// stopWriting returns what was acknowledged.
	stopWriting func() writes
}

func newTrial(t rig.T, number, size int, tally *tally, flags ...string) *trial {
	c := rig.New(t, append(flags, "-log-level", "debug", "-bootstrap-expect", fmt.Sprint(size))...)
	tr := &trial{
		T: t, name: fmt.Sprint("cluster ", number), cluster: c, tally: tally,
		hosts: addHosts(t, c, number, size), journal: rig.NewJournal(t),
	}
	var clients []*api.Client
	for _, h := range tr.hosts {
		for _, seed := range tr.hosts[:3] {
			h.Flags = append(h.Flags, "-retry-join", seed.Addr)
		}
		clients = append(clients, h.Launch().Client())
	}
	c.Settle()
	tr.hosts[0].Apply(workload(tr.journal, t.TempDir()))

	writing, stop := context.WithCancel(t.Context())
	acknowledged := make(chan writes, 1)
	go func() { acknowledged <- keepWriting(writing, clients) }()
	tr.stopWriting = func() writes { stop(); return <-acknowledged }
	tr.awaitRecovery()
	return tr
}

// suffer injects a fault, heals it, and waits until all is well again.
func (tr *trial) suffer(number int, f fault) {
	random := rand.New(rand.NewPCG(*seed, uint64(number)))
	hosts := shuffled(random, tr.hosts)
	if random.IntN(3) == 0 { // the leader is the most interesting victim
		i := slices.Index(hosts, tr.hosts[0])
		hosts[0], hosts[i] = hosts[i], hosts[0]
	}
	// Some faults end around the time that the lease does, and the rest outlast it.
	length := time.Duration(random.Float64() * 1.5 * float64(*lease))
	lasting := random.IntN(3) > 0
	line := fmt.Sprintf("%s  %3d  %s  %-15s %s", time.Now().Format("15:04:05.000"), number, tr.name, f.name, hosts[0].Name)
	defer func() { fmt.Println(line) }()

	since, held := tr.mark(), tr.longShardsOf(hosts[0])
	injected := time.Now()
	heal := f.inject(tr, hosts)
	if lasting && f.effect == failover && len(held) > 0 {
		tr.awaitRuns(since, held, hosts[0].Name)
		line += fmt.Sprintf("  failed over in %v", tr.tally.failover(f.name, time.Since(injected)))
	} else if lasting && heal != nil {
		rig.Sleep(tr, *lease)
	}
	if heal != nil {
		rig.Sleep(tr, length)
		heal()
	}
	healed := time.Now()
	tr.awaitRecovery()
	line += fmt.Sprintf("  recovered in %v", tr.tally.recovery(f.name, time.Since(healed)))

	entries := tr.journal.Entries()
	if tr.report(conduct(entries)); f.effect == harmless {
		tr.report(interruptions(entries[since:]))
	}
}

// mark is the journal's present length.
func (tr *trial) mark() int { return len(tr.journal.Entries()) }

// longShardsOf lists the shards of longJob whose latest runs were on the host.
func (tr *trial) longShardsOf(h *host) map[shard]bool {
	held := map[shard]bool{}
	for _, e := range tr.journal.Entries() {
		if delete(held, shardOf(e)); e.Job == longJob && e.Node == h.Name {
			held[shardOf(e)] = true
		}
	}
	return held
}

// awaitRuns waits until each of the shards has started a run since the mark, but not on one host.
func (tr *trial) awaitRuns(since int, shards map[shard]bool, notOn string) {
	for deadline := time.Now().Add(rig.Patience); ; rig.Sleep(tr, 20*time.Millisecond) {
		for _, e := range tr.journal.Entries()[since:] {
			if since++; e.Event == started && e.Node != notOn {
				delete(shards, shardOf(e))
			}
		}
		if len(shards) == 0 {
			return
		}
		if time.Now().After(deadline) {
			tr.showStatus()
			tr.Fatalf("%s: stuck job: no run for %v of %v", tr.name, rig.Patience, slices.Collect(maps.Keys(shards)))
		}
	}
}

// awaitRecovery waits until the cluster is whole, and every scheduled shard has then started a run.
func (tr *trial) awaitRecovery() {
	tr.cluster.Settle()
	if len(tr.cluster.Running()) < len(tr.hosts) {
		tr.Fatalf("%s: an agent has exited by itself", tr.name)
	}
	shards := map[shard]bool{}
	for job, count := range shardCounts {
		for index := 0; index < count && job != orderJob; index++ {
			shards[shard{job, index}] = true
		}
	}
	tr.awaitRuns(tr.mark(), shards, "")
}

func (tr *trial) showStatus() {
	for _, a := range tr.cluster.Running() {
		status, err := a.Ask((*api.Client).Status)
		tr.Logf("%s: %s says %+v (%v)", tr.name, a.Name, status, err)
	}
}

// conclude holds each agent's records and jobs to the journal. They get time to catch up.
func (tr *trial) conclude() {
	e := evidence{acknowledged: tr.stopWriting(), until: time.Now()}
	for _, h := range tr.hosts {
		rig.Eventually(tr, func() error {
			e.records, e.jobs = nil, nil
			for job := range shardCounts {
				e.records = append(e.records, h.Await(rig.History(job), nil)...)
			}
			allJobs := func(c *api.Client, ctx context.Context) (*api.JobList, error) { return c.Jobs(ctx, api.JobQuery{}) }
			for _, job := range h.Await(allJobs, nil).Jobs {
				e.jobs = append(e.jobs, job.Name)
			}
			e.entries = tr.journal.Entries()
			return verdict(tr.name+", by the records of "+h.Name, e.accounts())
		})
	}
	if !tr.Failed() { // or it has been said
		tr.report(conduct(e.entries))
	}
	tr.tally.add(e)
}

func (tr *trial) report(findings []string) {
	if err := verdict(tr.name, findings); err != nil {
		tr.Errorf("%v", err)
	}
}

func verdict(subject string, findings []string) error {
	if len(findings) == 0 {
		return nil
	}
	shown := strings.Join(findings[:min(len(findings), 20)], "\n  ")
	return fmt.Errorf("%s: %d findings:\n  %s", subject, len(findings), shown)
}
