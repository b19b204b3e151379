package state

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/shoaljob/shoal/internal/clock"
	"github.com/shoaljob/shoal/job"
)

//msgp:ignore Spec

// Definition is one version of a job. It is never changed.
type Definition struct {
	Spec    Spec
	Version uint64
	Author  string
	Time    int64
	// Since is when the spec's timing took effect. Eras holds the timings before it that still
	// had fires pending, so that an edit loses none.
	Since int64
	Eras  []Era

	// counted remembers the last range of skips, since a job's shards tend to skip the same one.
	counted countedRange
}

// Era is a timing that was in effect after From, up to and including Until.
type Era struct {
	From, Until int64
	Spec        Spec
}

// Spec is a valid job.Spec with its defaults filled in and its schedule compiled. It is never changed.
type Spec struct {
	job.Spec
	schedule *job.Schedule
	// text is its JSON, which would otherwise be made anew for each agent and each snapshot.
	text []byte
}

// NewSpec checks a spec and readies it for the cluster.
func NewSpec(spec job.Spec) (Spec, error) {
	if err := spec.Validate(); err != nil {
		return Spec{}, err
	}
	s := Spec{Spec: spec.WithDefaults()}
	var err error
	s.text, err = json.Marshal(&s.Spec)
	return s, errors.Join(err, s.compile())
}

func (s *Spec) compile() (err error) {
	if s.Scheduled() {
		s.schedule, err = s.Schedule()
	}
	return err
}

// TimingOnly returns the part of the spec that an Era needs.
func (s *Spec) TimingOnly() Spec {
	timing := Spec{Timing: s.Timing, schedule: s.schedule}
	timing.text, _ = json.Marshal(&timing.Spec) // it could be encoded as part of the whole
	return timing
}

// Next is the first fire after the given time, or clock.Never.
func (s *Spec) Next(after int64) int64 {
	if s.schedule == nil {
		return clock.Never
	}
	next := s.schedule.Next(time.UnixMilli(after))
	if next.IsZero() {
		return clock.Never
	}
	return next.UnixMilli()
}

// Digest identifies the spec's content.
func (s *Spec) Digest() uint64 {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(&s.Spec) // plain data into a hash cannot fail
	return binary.BigEndian.Uint64(hash.Sum(nil))
}

// MarshalMsg stores the spec in its public JSON form, so that job needs no second encoding.
func (s *Spec) MarshalMsg(b []byte) ([]byte, error) { return msgp.AppendBytes(b, s.text), nil }

// UnmarshalMsg is the reverse of MarshalMsg.
func (s *Spec) UnmarshalMsg(b []byte) ([]byte, error) {
	text, rest, err := msgp.ReadBytesBytes(b, nil)
	if err != nil {
		return b, err
	}
	if err := json.Unmarshal(text, &s.Spec); err != nil {
		return b, err
	}
	s.text = text
	return rest, s.compile()
}

// Msgsize is about the encoded size.
func (s *Spec) Msgsize() int { return msgp.BytesPrefixSize + len(s.text) }
