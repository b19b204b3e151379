package calendar

import (
	"math/bits"
	"slices"
	"time"
)

// Expression is a compiled cron or Quartz expression.
type Expression struct {
	seconds, minutes, hours, months set
	days                            dayRule // nil is every day
	years                           []int   // sorted; nil is every year
	// followsClock is set if the hour or minute field starts with *.
	followsClock bool
}

// set holds numbers below 64.
type set uint64

func (s set) has(n int) bool { return s>>n&1 != 0 }

// from returns the least member that is n or more, or else 64.
func (s set) from(n int) int { return bits.TrailingZeros64(uint64(s >> n << n)) }

// members lists the set in order.
func (s set) members() (list []int) {
	for n := s.from(0); n < 64; n = s.from(n + 1) {
		list = append(list, n)
	}
	return list
}

// First returns the first fire at or after instant t, which is between 0 and Never.
//
// An expression that follows the clock fires whenever the clock shows a match. Any other
// fires once for each match: as the gap ends if it is skipped, the first time if it is repeated.
func (e *Expression) First(t int64, z *Zone) int64 {
	if !e.followsClock {
		if wall, ok := e.match(z.unseen(t)); ok {
			return z.reach(wall)
		}
		return Never
	}
	for t < Never {
		p := z.periods[z.index(t)]
		wall, ok := e.match(t + p.offset)
		switch {
		case ok && wall-p.offset < p.end:
			return wall - p.offset
		case p.end-t < day: // the clock may be about to go back over a match
			t = p.end
		case ok:
			t = max(p.end, wall-day)
		default:
			return Never
		}
	}
	return Never
}

// match returns the first matching wall time at or after wall.
func (e *Expression) match(wall int64) (int64, bool) {
	wall = max(wall, 0) + second - 1
	today := wall - wall%day
	if clock, ok := e.matchClock(int(wall % day / second)); ok {
		if date, ok := e.matchDate(today); !ok || date == today {
			return date + clock, ok
		}
	}
	clock, _ := e.matchClock(0)
	date, ok := e.matchDate(today + day)
	return date + clock, ok
}

// matchClock returns the first matching time of day, at or after so many seconds into the day.
func (e *Expression) matchClock(seconds int) (int64, bool) {
	h, m, s := seconds/3600, seconds/60%60, e.seconds.from(seconds%60)
	if s > 59 {
		m, s = m+1, e.seconds.from(0)
	}
	if !e.minutes.has(m) {
		m, s = e.minutes.from(m), e.seconds.from(0)
	}
	if m > 59 {
		h, m = h+1, e.minutes.from(0)
	}
	if !e.hours.has(h) {
		h, m, s = e.hours.from(h), e.minutes.from(0), e.seconds.from(0)
	}
	return int64(h*hour + m*minute + s*second), h < 24
}

// matchDate returns the first midnight, at or after the given one, that starts a matching day.
func (e *Expression) matchDate(midnight int64) (int64, bool) {
	if e.days == nil && e.months == allMonths && e.years == nil {
		return midnight, true
	}
	y, m, d := time.UnixMilli(midnight).UTC().Date()
	for ; y <= lastYear; y, m, d = y+1, time.January, 1 {
		if e.years != nil {
			i, listed := slices.BinarySearch(e.years, y)
			if i == len(e.years) {
				break
			}
			if !listed {
				y, m, d = e.years[i], time.January, 1
			}
		}
		for ; m <= time.December; m, d = m+1, 1 {
			if !e.months.has(int(m)) {
				continue
			}
			month := monthOf(y, m)
			if e.days != nil {
				d = e.days(month).from(d)
			}
			if d <= month.length {
				return month.start + int64(d-1)*day, true
			}
		}
	}
	return 0, false
}
