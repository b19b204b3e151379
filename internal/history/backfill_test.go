package history

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/shoaljob/shoal/internal/runs"
)

func backfill(t *testing.T, s *Store, from http.Handler) error {
	server := httptest.NewServer(from)
	defer server.Close()
	return s.Backfill(t.Context(), server.Client(), server.URL)
}

// apply appends the revisions of a log that pass a test.
func apply(s *Store, log [][]runs.Record, seen func(revision int) bool) *Store {
	for revision, records := range log {
		if seen(revision) {
			s.Append(uint64(revision), records)
		}
	}
	return s
}

func always(int) bool { return true }

func TestVotersCompleteEachOther(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			log := randomLog(random, 40)
			keeper := random.Perm(len(log))
			var voters [3]*Store
			for i := range voters {
				voters[i] = apply(open(t, Limits{}), log, func(r int) bool { return r == 40 || keeper[r]%3 == i || keeper[r] < 5 })
			}
			want := expected(log, Filter{})
			for i, s := range voters {
				check(t, backfill(t, s, voters[(i+1)%3]))
				check(t, backfill(t, s, voters[(i+2)%3]))
				equal(t, "records", followAll(t, s, Filter{}, MaxLimit), want)
				equal(t, "stored and gaps", []int{int(s.Stats().Records), len(s.snapshot().Gaps)}, []int{len(want), 0})
			}
			copied, err := voters[0].Series()
			check(t, err)
			whole, err := apply(open(t, Limits{}), log, always).Series()
			check(t, err)
			equal(t, "runs in the series", total(copied), total(whole))
		})
	}
}

func total(hour []Minute) (n int64) {
	for _, minute := range hour {
		for _, runs := range minute.Runs {
			n += runs
		}
	}
	return n
}

func TestBackfillResumesAfterARestart(t *testing.T) {
	log := [][]runs.Record{nil, {record("a", runs.Failed)}, repeat(noisy("a"), 3*exportBlocks), nil}
	source, path := apply(open(t, Limits{}), log, always), tempPath(t)
	s := openAt(t, path, Limits{})
	s.Append(3, nil)
	requests := 0
	err := backfill(t, s, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests++; requests > 2 {
			http.Error(w, "going away", http.StatusServiceUnavailable)
			return
		}
		source.ServeHTTP(w, r)
	}))
	if err == nil || !strings.Contains(err.Error(), "going away") {
		t.Fatalf("got %v", err)
	}
	check(t, s.Close())

	s = openAt(t, path, Limits{})
	defer s.Close()
	equal(t, "gaps", s.snapshot().Gaps, spans{{2, 2}})
	check(t, backfill(t, s, source))
	equal(t, "records", followAll(t, s, Filter{}, 0), expected(log, Filter{}))
	equal(t, "gaps", len(s.snapshot().Gaps), 0)
}

func TestWhatThePeerLacksStaysAGap(t *testing.T) {
	const leap = 1 << 32
	source, s := open(t, Limits{}), open(t, Limits{})
	add(source, record("old", runs.Succeeded))
	s.Append(leap+5, nil)
	check(t, backfill(t, s, open(t, Limits{})))
	check(t, backfill(t, s, source))
	equal(t, "gaps, from a peer that is behind", s.snapshot().Gaps, spans{{2, leap + 4}})

	source.Append(leap, []runs.Record{record("new", runs.Succeeded)})
	for range 10 {
		add(source)
	}
	check(t, backfill(t, s, source))
	equal(t, "gaps", s.snapshot().Gaps, spans{{2, leap - 1}})
	equal(t, "records", count(t, s, Filter{}), 2)
}

func TestBackfillKeepsToTheLimits(t *testing.T) {
	source, s := open(t, Limits{}), open(t, Limits{Records: 100})
	add(source, repeat(record("a", runs.Succeeded), 1000)...)
	s.Append(2, nil)
	check(t, backfill(t, s, source))
	if stored := s.Stats().Records; stored == 0 || stored > 100 {
		t.Errorf("%d records stored", stored)
	}
}

func TestDamagedBlockIsDroppedAndCopiedBack(t *testing.T) {
	log := randomLog(rand.New(rand.NewPCG(1, 0)), 30)
	source, s := apply(open(t, Limits{}), log, always), apply(open(t, Limits{}), log, always)
	trim(t, s)
	check(t, s.file.db.Update(func(tx *bolt.Tx) error {
		key, data := seek(tx.Bucket(blocksBucket).Cursor(), Position{Revision: 15})
		data = bytes.Clone(data)
		data[len(data)-20] ^= 1
		return tx.Bucket(blocksBucket).Put(key, data)
	}))
	_, queried := s.Query(Filter{}, "", MaxLimit)
	_, followed := s.Follow(Filter{}, Position{}, MaxLimit)
	learner := open(t, Limits{})
	learner.Append(31, nil)
	for _, err := range []error{queried, followed, backfill(t, learner, s)} {
		if err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v", err)
		}
	}
	check(t, backfill(t, learner, source))
	trim(t, s)
	check(t, backfill(t, s, learner))
	equal(t, "records", followAll(t, s, Filter{}, 0), expected(log, Filter{}))
}

func TestBadAnswersChangeNothing(t *testing.T) {
	for answer, want := range map[string]string{
		`{"Format": 1, "Next": {"Revision": 5}`:                      "unexpected EOF",
		`{"Format": 2, "Next": {"Revision": 5}}`:                     "format 2",
		`{"Format": 1, "Next": {"Revision": 6}}`:                     "outside the range",
		`{"Format": 1, "Next": {"Revision": 1}, "More": true}`:       "outside the range",
		`{"Format": 1, "Next": {"Revision": 5}, "Blocks": ["AAAA"]}`: "damaged",
	} {
		s := open(t, Limits{})
		s.Append(5, nil)
		err := backfill(t, s, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", answer, err, want)
		}
		equal(t, "gaps", s.snapshot().Gaps, spans{{1, 4}})
	}
}

func TestExportRefusesABadRange(t *testing.T) {
	w := httptest.NewRecorder()
	open(t, Limits{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/?from=1-0", nil))
	equal(t, "status", w.Code, http.StatusBadRequest)
}

func TestGapsStayFewAndForgetNothing(t *testing.T) {
	s := open(t, Limits{})
	for i := range uint64(3 * maxGaps) {
		s.Append(2*i+2, nil)
	}
	gaps := s.snapshot().Gaps
	equal(t, "gaps", len(gaps), maxGaps)
	for i := range uint64(3 * maxGaps) {
		equal(t, "an odd revision is in a gap", gaps.overlaps(span{2*i + 1, 2*i + 1}), true)
	}
}
