package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// Blackouts holds the times at which nothing fires. Add to it, call Seal, then ask it.
type Blackouts struct {
	once   spans // of instants
	weekly spans // of wall time since Sunday's midnight
}

// Add blacks out a span of instants.
func (b *Blackouts) Add(s Span) { b.once = append(b.once, s) }

// AddWeekly blacks out the clock between two times of day. The window opens on the named
// days, or on every day, and may run past midnight.
func (b *Blackouts) AddWeekly(from, to int64, days []string) error {
	if from == to || from == day {
		return errors.New(`the window is empty; a whole day is from "00:00" to "24:00"`)
	}
	if to < from {
		to += day
	}
	names := strings.ToUpper(strings.Join(days, ","))
	if len(days) == 0 {
		names = "*"
	}
	weekdays, err := cronWeekday.set(names)
	if err != nil || strings.ContainsAny(names, "0123456789") {
		return fmt.Errorf(`days takes names such as "sat" or "mon-fri", not %.64q`, strings.Join(days, ", "))
	}
	for _, weekday := range weekdays.members() {
		midnight := int64(weekday) * day
		// The copy a week earlier is Saturday's window, where it reaches into Sunday.
		b.weekly = append(b.weekly, Span{midnight + from, midnight + to}, Span{midnight + from - week, midnight + to - week})
	}
	return nil
}

// Seal readies b for Skip.
func (b *Blackouts) Seal() { b.once, b.weekly = b.once.merged(), b.weekly.merged() }

// Skip returns t if it is clear, and otherwise the next instant that might be.
func (b *Blackouts) Skip(t int64, z *Zone) int64 {
	if end := b.once.skip(t); end > t || len(b.weekly) == 0 {
		return end
	}
	const sundayToEpoch = 4 * day
	p := z.periods[z.index(t)]
	clock := (t + p.offset + sundayToEpoch) % week
	return min(t+b.weekly.skip(clock)-clock, p.end)
}

type spans []Span

// merged returns the same times as sorted spans that do not touch.
func (s spans) merged() spans {
	slices.SortFunc(s, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	var merged spans
	for _, span := range s {
		if last := len(merged) - 1; last >= 0 && span.From <= merged[last].To {
			merged[last].To = max(merged[last].To, span.To)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

// skip returns the end of the span that holds t, or t if none does.
func (s spans) skip(t int64) int64 {
	if i := sort.Search(len(s), func(i int) bool { return t < s[i].To }); i < len(s) && s[i].From <= t {
		return s[i].To
	}
	return t
}
