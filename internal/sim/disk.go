package sim

import (
	"slices"
	"time"

	"github.com/shoaljob/shoal/internal/node"
	"github.com/shoaljob/shoal/internal/quorum"
	"github.com/shoaljob/shoal/internal/state"
)

// compactAt is short, so that most restarts begin from a snapshot.
const compactAt = 40

// disk is a data directory.
type disk struct {
	seat  quorum.Seat
	saved node.Saved
	// stalledUntil holds every write up.
	stalledUntil time.Duration
}

func (d *disk) save(w node.Write) {
	s := &d.saved
	if w.Snapshot != nil {
		s.Snapshot, s.Entries = w.Snapshot, nil
	}
	for _, entry := range w.Entries {
		if i := slices.IndexFunc(s.Entries, func(e *state.Revision) bool { return e.Number == entry.Number }); i >= 0 {
			s.Entries[i] = entry
		} else {
			s.Entries = append(s.Entries, entry)
		}
	}
	s.Decided, s.Vote = w.Decided, w.Vote
	if len(s.Entries) >= compactAt {
		d.compact()
	}
}

func (d *disk) compact() {
	s := &d.saved
	s.Snapshot = s.Snapshot.Clone()
	for len(s.Entries) > 0 && s.Entries[0].Number <= s.Decided {
		s.Snapshot.Apply(s.Entries[0])
		s.Entries = s.Entries[1:]
	}
}

// reaches reports whether the disk has stored anything for the revision, or got beyond it.
func (d *disk) reaches(revision uint64) bool {
	return d.saved.Decided >= revision || d.saved.Vote.Slot == revision
}

// load returns what an agent finds on its disk when it starts.
func (m *machine) load() node.Saved {
	saved := m.disk.saved
	saved.Entries = slices.Clone(saved.Entries)
	if m.encodes && saved.Snapshot != nil {
		saved.Snapshot, saved.Vote = m.recode(saved.Snapshot), *m.recode(&saved.Vote)
		for i, entry := range saved.Entries {
			saved.Entries[i] = m.recode(entry)
		}
	}
	return saved
}

// sync makes the writes so far durable, after a while, and then tells the agent.
func (p *process) sync() {
	count := len(p.unsynced)
	if p.syncing || count == 0 {
		return
	}
	p.syncing = true
	p.after(max(p.disk.stalledUntil-p.now, 0)+p.between(ms, 4*ms), func() {
		if p.dead {
			return
		}
		for _, w := range p.unsynced[:count] {
			p.disk.save(w)
		}
		p.unsynced, p.syncing = p.unsynced[count:], false
		p.input(func() { p.node.Stored(count, p.clock()) })
		p.sync()
	})
}
