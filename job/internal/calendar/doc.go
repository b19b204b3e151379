// Package calendar finds the instants that cron expressions, Quartz expressions and
// blackout windows name in a time zone.
//
// It counts in milliseconds. An instant counts from the Unix epoch. A wall time is what a
// zone's clock shows, counted as if that zone were UTC. Expressions match wall times, and
// only Zone knows of daylight saving.
//
// robfig/cron parses the terms of both dialects, and this package adds what that lacks.
// Its search for the next fire is not used, as it loses and doubles runs at daylight saving.
package calendar

const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day

	firstYear = 1970
	lastYear  = 2199

	// Never is the start of 2200 in UTC, where the calendar ends. A search that finds
	// nothing returns it.
	Never int64 = 84006 * day
)
