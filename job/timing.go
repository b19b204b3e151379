package job

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"runtime"
	"sync"
	"time"
	"weak"
)

// Scheduled reports whether the job fires by the clock, rather than on demand or after others.
func (t *Timing) Scheduled() bool {
	return len(t.Cron)+len(t.Quartz)+len(t.At) > 0 || t.Every != 0 || t.Delay != 0
}

// Equal reports whether two timings are written the same.
func (t *Timing) Equal(other *Timing) bool {
	var a, b [128]byte
	return bytes.Equal(t.appendKey(a[:0]), other.appendKey(b[:0]))
}

// JitterAt returns how long a fire waits: whole milliseconds below Jitter, and the same on every agent.
func (t *Timing) JitterAt(jobName string, fire time.Time) time.Duration {
	if t.Jitter < time.Millisecond {
		return 0
	}
	var buffer [maxNameBytes + 8]byte
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(append(buffer[:0], jobName...), uint64(fire.UnixMilli())))
	return time.Duration(binary.BigEndian.Uint64(sum[:])%uint64(t.Jitter.Milliseconds())) * time.Millisecond
}

// schedules holds each compiled schedule for as long as somebody uses it.
var schedules = struct {
	sync.Mutex
	byKey map[string]weak.Pointer[Schedule]
}{byKey: map[string]weak.Pointer[Schedule]{}}

// Schedule compiles the timing. Equal timings share one Schedule. That of a job which is
// not Scheduled has no fires.
func (t *Timing) Schedule() (*Schedule, error) {
	var c checker
	return c.schedule(t), c.err()
}

func (c *checker) schedule(t *Timing) *Schedule {
	var buffer [128]byte
	key := t.appendKey(buffer[:0])
	schedules.Lock()
	s := schedules.byKey[string(key)].Value()
	schedules.Unlock()
	if s == nil {
		if s = c.compile(t); s != nil {
			rememberSchedule(string(key), s)
		}
	}
	return s
}

func rememberSchedule(key string, s *Schedule) {
	schedules.Lock()
	defer schedules.Unlock()
	schedules.byKey[key] = weak.Make(s)
	runtime.AddCleanup(s, forgetSchedule, key)
}

func forgetSchedule(key string) {
	schedules.Lock()
	defer schedules.Unlock()
	if schedules.byKey[key].Value() == nil {
		delete(schedules.byKey, key)
	}
}

// appendKey appends bytes that only equal timings share.
func (t *Timing) appendKey(key []byte) []byte {
	for _, d := range [...]time.Duration{t.Every, t.Delay, t.Jitter} {
		key = binary.AppendVarint(key, int64(d))
	}
	dates := t.calendar()
	for _, list := range [...][]string{t.Cron, t.Quartz, t.At, dates.Exclude, {t.Timezone, dates.Start, dates.End}} {
		key = appendTexts(key, list...)
	}
	for _, b := range dates.Blackouts {
		key = appendTexts(appendTexts(key, b.From, b.To), b.Days...)
	}
	return key
}

func appendTexts(key []byte, texts ...string) []byte {
	key = binary.AppendUvarint(key, uint64(len(texts)))
	for _, text := range texts {
		key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
	return key
}

// calendar returns the timing's Calendar, or an empty one.
func (t *Timing) calendar() *Calendar {
	if t.Calendar == nil {
		return &Calendar{}
	}
	return t.Calendar
}

func (c *Calendar) empty() bool {
	return c.Start == "" && c.End == "" && len(c.Exclude)+len(c.Blackouts) == 0
}
