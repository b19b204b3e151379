package command

import (
	"testing"
	"time"
)

func TestTimesFollowDaylightSavingAsSchedulesDo(t *testing.T) {
	for _, c := range []struct{ zone, text, from, to string }{
		{"America/New_York", "2027-03-14 02:30", "2027-03-14T03:00:00-04:00", "2027-03-14T03:00:00-04:00"},
		{"Europe/Berlin", "2027-03-28 02:30", "2027-03-28T03:00:00+02:00", "2027-03-28T03:00:00+02:00"},
		{"Europe/Berlin", "2026-10-25 02:30", "2026-10-25T02:30:00+02:00", "2026-10-25T02:30:00+02:00"},
		{"America/Santiago", "2024-09-07", "2024-09-07T00:00:00-04:00", "2024-09-07T23:59:59-04:00"},
		{"America/Santiago", "2024-09-08", "2024-09-08T01:00:00-03:00", "2024-09-08T23:59:59-03:00"},
		{"Asia/Shanghai", "2026-03-01", "2026-03-01T00:00:00+08:00", "2026-03-01T23:59:59+08:00"},
		{"Asia/Shanghai", "2026-03-01T02:00:00Z", "2026-03-01T02:00:00Z", "2026-03-01T02:00:00Z"},
	} {
		m, zone := moment(c.text), zoneOf(c.zone)
		if from, to := m.in(zone).Format(time.RFC3339), m.endIn(zone).Format(time.RFC3339); from != c.from || to != c.to {
			t.Errorf("%s in %s is from %s to %s, want %s to %s", c.text, c.zone, from, to, c.from, c.to)
		}
	}
}

func TestSpansMayStartWithDays(t *testing.T) {
	const refused = 0
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "7d": 168 * time.Hour, "1.5d": 36 * time.Hour, "3d3h": 75 * time.Hour,
		"12h1d": refused, "1d-1h": refused, "-1d": refused, "0d": refused, "d": refused, "": refused, "300000d": refused,
	} {
		if got, err := parseSpan(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q is %v (%v), want %v", text, got, err, want)
		}
	}
}
