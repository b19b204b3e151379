package httpapi

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/history"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/wait"
)

const (
	lastEventHeader = "Last-Event-ID"
	// keptChanges is how far back a stream can resume, in changes of the map.
	keptChanges = 1024
	// maxNamed is the most jobs of one change that get an event each.
	maxNamed = 64
	// eventsPoll gathers a busy cluster's events into fewer writes.
	eventsPoll = 100 * time.Millisecond
	keepAlive  = 15 * time.Second
)

// mapChange says which jobs a revision touched. One name of "" stands for many.
type mapChange struct {
	revision, previous uint64
	time               int64
	jobs               []string
}

// changeLog holds the latest changes of the map, oldest first.
type changeLog struct {
	mu      sync.Mutex
	changes []mapChange
}

// Changed takes note of a change that has just been applied to the state.
func (s *Server) Changed(st *state.State, c *state.Change) {
	names := map[string]bool{}
	for i := 0; i < len(c.Jobs) && len(names) <= maxNamed; i++ {
		names[c.Jobs[i].Name] = true
	}
	for i := 0; i < len(c.Assign) && len(names) <= maxNamed; i++ {
		if j := st.JobByID(c.Assign[i].Job); j != nil {
			names[j.Name] = true
		}
	}
	change := mapChange{c.Revision, c.Previous, c.Time, slices.Sorted(maps.Keys(names))}
	if len(names) > maxNamed || len(c.Evict) > 0 {
		change.jobs = []string{""}
	}
	s.changes.mu.Lock()
	defer s.changes.mu.Unlock()
	s.changes.changes = append(s.changes.changes[max(0, len(s.changes.changes)-keptChanges+1):], change)
}

func (l *changeLog) after(revision uint64) []mapChange {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, _ := slices.BinarySearchFunc(l.changes, revision+1, func(c mapChange, revision uint64) int { return cmp.Compare(c.revision, revision) })
	return slices.Clone(l.changes[i:])
}

// bookmark is how far a stream has come, in terms that every voter shares.
type bookmark struct {
	// cluster is a digest of the cluster's ID, and members one of its members' states.
	cluster, members uint32
	mapRevision      uint64
	runs             history.Position
}

func (b bookmark) String() string {
	return fmt.Sprintf("%x.%x.%d.%s", b.cluster, b.members, b.mapRevision, b.runs)
}

func parseBookmark(id string) (b bookmark, err error) {
	var position string
	if _, err = fmt.Sscanf(id, "%x.%x.%d.%s", &b.cluster, &b.members, &b.mapRevision, &position); err == nil {
		b.runs, err = history.ParsePosition(position)
	}
	if err != nil {
		return b, invalid("%.80q is not the ID of an event", id)
	}
	return b, nil
}

// present is the bookmark of a stream that has missed nothing.
func (s *Server) present() (b bookmark) {
	digest := crc32.NewIEEE()
	for _, m := range s.Agent.Gossip() {
		fmt.Fprint(digest, m.Name, m.Status)
	}
	_ = s.read(func(v View) error { // a stream ends once its agent has no cluster
		b.cluster, b.mapRevision = crc32.ChecksumIEEE([]byte(v.Cluster)), v.MapRevision
		fmt.Fprint(digest, v.Leader, v.Quorum, v.VotersAt, v.Drained)
		for _, m := range v.Members {
			fmt.Fprint(digest, m.ID, m.Serial)
		}
		return nil
	})
	b.members, b.runs = digest.Sum32(), s.History().Head()
	return b
}

// eventStream is one subscriber.
type eventStream struct {
	*call
	out   *bufio.Writer
	at    bookmark
	job   string
	types choices
}

func (s *Server) events(c *call) (_ any, err error) {
	stream := eventStream{
		call: c, at: s.present(), job: c.query.Get("job"),
		types: c.choices("types", []string{api.EventCluster, api.EventJob, api.EventRun}),
	}
	if id := cmp.Or(c.Header.Get(lastEventHeader), c.query.Get("after")); id != "" {
		stream.at, err = parseBookmark(id)
	}
	if err := cmp.Or(err, c.badQuery, c.mayTouch(cmp.Or(stream.job, c.who.Prefix))); err != nil {
		return nil, err
	}
	stream.out = bufio.NewWriterSize(c.beginStream("text/event-stream"), 32<<10)
	stream.send(api.Event{Type: api.EventHello, Time: time.Now().UTC()})
	for spoke := time.Now(); stream.out.Flush() == nil && wait.For(c.Context(), eventsPoll) && s.follows(); {
		if now := s.present(); !s.catchUp(&stream, now) {
			stream.at = now
			stream.send(api.Event{Type: api.EventReset, Time: time.Now().UTC()})
		}
		if time.Since(spoke) > keepAlive {
			fmt.Fprint(stream.out, ":\n\n")
			spoke = time.Now()
		}
	}
	return nil, nil
}

// catchUp sends what has happened up to now. It reports false if some of that is no longer known.
func (s *Server) catchUp(stream *eventStream, now bookmark) bool {
	if now.cluster != stream.at.cluster {
		return false
	}
	if now.members != stream.at.members {
		stream.at.members = now.members
		if stream.types.pass(api.EventCluster) {
			stream.send(api.Event{Type: api.EventCluster, Time: time.Now().UTC()})
		}
	}
	for _, change := range s.changes.after(stream.at.mapRevision) {
		if change.previous != stream.at.mapRevision {
			return false
		}
		stream.sendChange(change)
	}
	if stream.at.mapRevision < now.mapRevision {
		return false
	}
	if !stream.types.pass(api.EventRun) {
		stream.at.runs = now.runs
		return true
	}
	batch, err := s.History().Follow(history.Filter{Job: stream.job, JobPrefix: stream.who.Prefix}, stream.at.runs, history.MaxLimit)
	if err != nil || batch.Incomplete {
		return false
	}
	for i := range batch.Entries {
		entry := &batch.Entries[i]
		stream.at.runs = entry.Position.Next()
		stream.send(api.Event{Type: api.EventRun, Time: timeOf(entry.Ended), Job: entry.Job, Run: new(runOf(&entry.Record))})
	}
	stream.at.runs = batch.Next
	return true
}

// sendChange moves the bookmark with the last event only, so that a stream cut short repeats the others.
func (stream *eventStream) sendChange(change mapChange) {
	jobs := slices.DeleteFunc(slices.Clone(change.jobs), func(name string) bool {
		wanted := name == "" || stream.sees(name) && (stream.job == "" || name == stream.job)
		return !wanted || !stream.types.pass(api.EventJob)
	})
	for i, name := range jobs {
		if i == len(jobs)-1 {
			stream.at.mapRevision = change.revision
		}
		stream.send(api.Event{Type: api.EventJob, Time: timeOf(change.time), Job: cmp.Or(name, stream.job)})
	}
	stream.at.mapRevision = change.revision
}

// send leaves errors to the next flush.
func (stream *eventStream) send(event api.Event) {
	event.ID = stream.at.String()
	data, _ := json.Marshal(event)
	fmt.Fprintf(stream.out, "id: %s\ndata: %s\n\n", event.ID, data)
}
