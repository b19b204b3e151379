package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ParseQuartz parses Quartz's six fields, or seven with the year.
func ParseQuartz(text string) (*Expression, error) {
	fields, err := split(text)
	if err != nil {
		return nil, err
	}
	if len(fields) != 6 && len(fields) != 7 {
		return nil, fmt.Errorf("quartz takes six fields (second, minute, hour, day, month, weekday), or seven with the year, not %d; for five, use cron", len(fields))
	}
	var days dayRule
	switch date, weekday := fields[3], fields[5]; {
	case (date == "?") == (weekday == "?"):
		err = errors.New("exactly one of the day of month and the weekday must be ?")
	case date == "*" || weekday == "*":
	case date == "?":
		days, err = quartzWeekdays(weekday)
	default:
		days, err = quartzDates(date)
	}
	if err != nil {
		return nil, err
	}
	var years []int
	if len(fields) == 7 && fields[6] != "*" {
		if years, err = quartzYears(fields[6]); err != nil {
			return nil, err
		}
	}
	return compile(fields, days, years, 1)
}

// quartzDates parses a plain list, or one of L, L-3, LW, L-3W and 15W.
func quartzDates(text string) (dayRule, error) {
	if !strings.ContainsAny(text, "LW") {
		dates, err := dateField.set(text)
		return onDates(dates), err
	}
	if strings.Contains(text, ",") {
		return nil, errors.New("there can be no L or W in a list; give several expressions instead")
	}
	text, workday := strings.CutSuffix(text, "W")
	rule, err := quartzDate(text)
	if workday {
		rule = nearestWorkday(rule)
	}
	return rule, err
}

func quartzDate(text string) (dayRule, error) {
	if text == "L" {
		return beforeLast(0), nil
	}
	if offset, ok := strings.CutPrefix(text, "L-"); ok {
		n, err := number("offset from the last day", offset, 0, 30)
		return beforeLast(n), err
	}
	date, err := dateField.value(text)
	return onDates(1 << date), err
}

// quartzWeekdays parses a plain list, or one of L (Saturday), 6L and 6#3.
func quartzWeekdays(text string) (dayRule, error) {
	if text == "L" {
		text = "SAT"
	}
	if !strings.ContainsAny(text, "L#") {
		weekdays, err := quartzWeekday.set(text)
		return onWeekdays(weekdays), err
	}
	if strings.Contains(text, ",") {
		return nil, errors.New("there can be no L or # in a list; give several expressions instead")
	}
	name, week := strings.TrimSuffix(text, "L"), dayRule(lastWeek)
	if before, nth, ok := strings.Cut(text, "#"); ok {
		n, err := number("the week after #", nth, 1, 5)
		if err != nil {
			return nil, err
		}
		name, week = before, nthWeek(n)
	}
	weekday, err := quartzWeekday.value(name)
	return both(onWeekdays(1<<weekday), week), err
}

// quartzYears parses a list of years into its sorted values. robfig/cron has no such field.
func quartzYears(text string) (years []int, err error) {
	for term := range strings.SplitSeq(text, ",") {
		span, step, err := cutStep("year", term, lastYear-firstYear)
		if err != nil {
			return nil, err
		}
		first, last, err := yearRange(span, step > 0)
		if err != nil {
			return nil, err
		}
		for year := first; year <= last; year += max(step, 1) {
			years = append(years, year)
		}
	}
	slices.Sort(years)
	return slices.Compact(years), nil
}

func yearRange(span string, stepped bool) (first, last int, err error) {
	if span == "*" {
		return firstYear, lastYear, nil
	}
	from, to, isRange := strings.Cut(span, "-")
	first, err = number("year", from, firstYear, lastYear)
	switch {
	case !isRange && stepped:
		return first, lastYear, err
	case !isRange:
		return first, first, err
	}
	last, lastErr := number("year", to, firstYear, lastYear)
	if err = cmp.Or(err, lastErr); err == nil && last < first {
		err = fmt.Errorf("year range %s runs backwards", span)
	}
	return first, last, err
}
