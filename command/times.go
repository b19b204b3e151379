package command

import (
	"cmp"
	"errors"
	"strings"
	"time"
)

// moment is a flag that holds a time: RFC 3339, a date with or without a time of day, or a
// duration ago. A form without an offset is read in a zone that the command chooses.
type moment string

func (m *moment) String() string { return string(*m) }

func (m *moment) Set(text string) error {
	*m = moment(text)
	if m.in(time.UTC).IsZero() {
		return errors.New("write a time as 2026-03-01T02:00:00Z, 2026-03-01 02:00 or 2026-03-01, or a time ago as 90m or 7d")
	}
	return nil
}

// in returns the zero time if the flag was not given.
func (m moment) in(zone *time.Location) time.Time {
	text := strings.Replace(string(m), " ", "T", 1)
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if reading, err := time.Parse(layout, text); err == nil {
			return onClock(reading, zone)
		}
	}
	if ago, err := parseSpan(text); err == nil {
		return time.Now().Add(-ago)
	}
	return time.Time{}
}

// endIn is like in, but takes a bare date for its last instant.
func (m moment) endIn(zone *time.Location) time.Time {
	if day, err := time.Parse(time.DateOnly, string(m)); err == nil {
		return onClock(day.AddDate(0, 0, 1), zone).Add(-time.Millisecond)
	}
	return m.in(zone)
}

// onClock is when a zone's clocks first reach a reading, which is given as UTC. So, as in a
// schedule, a skipped time is the end of its gap, and a repeated one is the first.
func onClock(reading time.Time, zone *time.Location) time.Time {
	const beyondAnyOffset = 24 * time.Hour
	for from := reading.Add(-beyondAnyOffset).In(zone); ; {
		_, offset := from.Zone()
		_, until := from.ZoneBounds()
		switch at := reading.Add(-time.Duration(offset) * time.Second).In(zone); {
		case at.Before(from):
			return from
		case until.IsZero() || at.Before(until) || !until.After(from):
			return at
		}
		from = until
	}
}

// parseSpan reads a positive duration, which may start with days.
func parseSpan(text string) (time.Duration, error) {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	}
	hours, badDays := time.ParseDuration(days + "h")
	more, badRest := time.ParseDuration(cmp.Or(rest, "0"))
	span := 24*hours + more
	if badDays != nil || badRest != nil || strings.Trim(days, "0123456789.") != "" || more < 0 || span <= 0 || span/24 < hours {
		return 0, errors.New("write a duration as 90m, 12h or 30d")
	}
	return span, nil
}
