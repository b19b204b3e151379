package scheduler

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/internal/runs"
	"github.com/shoaljob/shoal/internal/state"
)

const (
	// linger is how long a report that nobody waits for gathers company.
	linger = 20 * time.Millisecond
	// spacing keeps a busy agent's reports apart, since each costs every voter a write to disk.
	spacing = 60 * time.Millisecond
	// maxUnsentRecords bounds what non-exclusive jobs pile up while there is no quorum.
	maxUnsentRecords = 200_000
)

// outbox gathers progress into numbered reports, of which one at a time is on its way.
type outbox struct {
	dirty   []*shard
	records []runs.Record
	// lastRecords is the number in the last report, and so a guess at that in the next.
	lastRecords int
	since       time.Duration
	urgent      bool

	sent     uint64
	sentAt   time.Duration
	inFlight *state.Report
	horizon  int64

	awaiting []*shard
	saves    []save
}

// save is a checkpoint that is durable once the numbered report is.
type save struct{ handle, report uint64 }

func (o *outbox) pending() bool { return len(o.dirty) > 0 || len(o.records) > 0 }
func (o *outbox) empty() bool   { return o.inFlight == nil && !o.pending() }

func (o *outbox) stored(report uint64) bool {
	return report < o.sent || (report == o.sent && o.inFlight == nil)
}

// covers reports whether a successor would know that the shard's next run may have started.
func (o *outbox) covers(s *shard) bool { return o.stored(s.report) && s.progress.Due <= o.horizon }

// record puts a record in the next report. An exclusive shard waits for that to be stored, so only
// the scheduled runs of non-exclusive jobs, which are promised no record, can pile up.
func (o *outbox) record(record runs.Record, overlap bool) {
	if o.records == nil {
		o.records = make([]runs.Record, 0, o.lastRecords)
	}
	if !overlap || record.Fire.Order != 0 || len(o.records) < maxUnsentRecords {
		o.records = append(o.records, record)
	}
}

// store puts the shard's progress in the next report.
func (sc *Scheduler) store(s *shard) {
	o := &sc.outbox
	if len(o.dirty) == 0 {
		o.since = sc.now.Mono
	}
	if s.report <= o.sent {
		s.report = o.sent + 1
		o.dirty = append(o.dirty, s)
	}
}

func (sc *Scheduler) storeNow(s *shard) {
	sc.store(s)
	sc.outbox.urgent = true
}

// await wakes the shard at the next acknowledgement.
func (sc *Scheduler) await(s *shard) {
	o := &sc.outbox
	o.urgent = o.urgent || s.report > o.sent || o.inFlight == nil
	if !s.awaiting {
		s.awaiting = true
		o.awaiting = append(o.awaiting, s)
	}
}

// Report returns the report that awaits its acknowledgement, making one if it is time; or nil.
// The caller sends it, and sends it again, until it calls Acknowledged.
func (sc *Scheduler) Report() *state.Report {
	o := &sc.outbox
	if o.inFlight != nil || sc.member == 0 {
		return o.inFlight
	}
	horizon := sc.wantedHorizon()
	// The horizon is stored seconds ahead of any fire, so that no start waits for it.
	nearing := sc.timers.Next() <= horizon && o.horizon < horizon-time.Second.Milliseconds()
	if at, ok := sc.ReportAt(); !nearing && !o.urgent && (!ok || at > sc.now.Mono) {
		return nil
	}

	o.sent, o.sentAt = o.sent+1, sc.now.Mono
	o.inFlight = &state.Report{
		Member: sc.member, Number: o.sent, Horizon: horizon,
		Updates: make([]state.Update, 0, len(o.dirty)), Records: o.records,
	}
	for _, s := range o.dirty {
		o.inFlight.Updates = append(o.inFlight.Updates,
			state.Update{Job: s.key.job, Index: s.key.index, Fence: s.fence, Progress: s.progress})
	}
	clear(o.dirty)
	o.dirty, o.records, o.lastRecords, o.urgent = o.dirty[:0], nil, len(o.records), false
	return o.inFlight
}

// ReportAt is when the report that is being gathered should leave, if there is one.
func (sc *Scheduler) ReportAt() (at time.Duration, ok bool) {
	o := &sc.outbox
	return max(o.since+linger, o.sentAt+spacing), sc.member != 0 && o.inFlight == nil && o.pending()
}

// wantedHorizon outlasts the lease, so that a change of leader holds up no start.
func (sc *Scheduler) wantedHorizon() int64 {
	if !sc.conditions.ClockTrusted {
		return 0
	}
	return sc.now.Wall + (max(sc.state.Lease, 3*time.Second) + time.Second).Milliseconds()
}

// Acknowledged says that the member's reports up to that number are stored.
func (sc *Scheduler) Acknowledged(member, number uint64, now clock.Now) {
	o := &sc.outbox
	if o.inFlight == nil || member != sc.member || number < o.sent {
		return
	}
	sc.now = now
	sc.out.Stored = append(sc.out.Stored, o.inFlight)
	o.horizon, o.inFlight = max(o.horizon, o.inFlight.Horizon), nil
	for _, s := range o.awaiting {
		s.awaiting = false
		sc.wake(s)
	}
	o.awaiting = nil
	o.saves = slices.DeleteFunc(o.saves, func(s save) bool {
		if o.stored(s.report) {
			sc.out.Saved = append(sc.out.Saved, s.handle)
		}
		return o.stored(s.report)
	})
}
