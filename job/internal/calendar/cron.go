package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

const maxExpressionBytes = 1024

var descriptors = map[string]string{
	"@YEARLY":   "0 0 1 1 *",
	"@ANNUALLY": "0 0 1 1 *",
	"@MONTHLY":  "0 0 1 * *",
	"@WEEKLY":   "0 0 * * 0",
	"@DAILY":    "0 0 * * *",
	"@MIDNIGHT": "0 0 * * *",
	"@HOURLY":   "0 * * * *",
}

// ParseCron parses five fields, six with seconds first, or a descriptor such as @daily.
func ParseCron(text string) (*Expression, error) {
	fields, err := split(text)
	if err != nil {
		return nil, err
	}
	if standard, ok := descriptors[strings.Join(fields, " ")]; ok {
		fields = strings.Fields(standard)
	}
	switch {
	case fields[0] == "@EVERY":
		return nil, errors.New(`write an interval as every = "90s"`)
	case fields[0][0] == '@':
		return nil, errors.New("the descriptors are @yearly, @monthly, @weekly, @daily and @hourly")
	case len(fields) == 5:
		fields = append([]string{"0"}, fields...)
	case len(fields) == 7:
		return nil, errors.New("cron takes five fields, or six with seconds first; for a year, use quartz")
	case len(fields) != 6:
		return nil, fmt.Errorf("cron takes five fields (minute, hour, day, month, weekday), or six with seconds first, not %d", len(fields))
	}
	days, err := cronDays(fields[3], fields[5])
	if err != nil {
		return nil, err
	}
	return compile(fields, days, nil, 0)
}

func split(text string) ([]string, error) {
	if len(text) > maxExpressionBytes {
		return nil, fmt.Errorf("an expression has at most %d bytes", maxExpressionBytes)
	}
	fields := strings.Fields(strings.ToUpper(text))
	if len(fields) == 0 {
		return nil, errors.New("the expression is empty; leave it out for a job that runs on demand")
	}
	if strings.Contains(fields[0], "TZ=") {
		return nil, errors.New(`name the zone apart from the expression, as timezone = "Europe/Berlin"`)
	}
	return fields, nil
}

// compile parses the fields that the dialects share. Quartz's steps stop one short of a full cycle.
func compile(fields []string, days dayRule, years []int, stepShortfall int) (*Expression, error) {
	e := &Expression{days: days, years: years, followsClock: fields[1][0] == '*' || fields[2][0] == '*'}
	clock := [...]*set{&e.seconds, &e.minutes, &e.hours}
	var err error
	for i, f := range [...]field{secondField, minuteField, hourField} {
		f.maxStep -= stepShortfall
		if *clock[i], err = f.set(fields[i]); err != nil {
			return nil, err
		}
	}
	if e.months, err = monthField.set(fields[4]); err != nil {
		return nil, err
	}
	if _, ok := e.match(0); !ok {
		return nil, errors.New("it never fires, as no such date exists")
	}
	return e, nil
}

var (
	quartzOnly      = regexp.MustCompile(`^L|\d[LW]|#`)
	numberedWeekday = regexp.MustCompile(`(^|[,-])\d`)
)

// cronDays follows cron's rule: a day matches either field, unless one of them starts with *.
func cronDays(dateText, weekdayText string) (dayRule, error) {
	if dateText == "?" && numberedWeekday.MatchString(weekdayText) {
		return nil, fmt.Errorf("? with a numbered weekday is ambiguous: %s is %s in cron, but %s in Quartz; name the days, or write * for cron's reading, or use quartz",
			weekdayText, reading(cronWeekday, weekdayText), reading(quartzWeekday, weekdayText))
	}
	dateText, weekdayText = starred(dateText), starred(weekdayText)
	if dateText == "*" && weekdayText == "*" {
		return nil, nil
	}
	dates, dateErr := dateField.set(dateText)
	weekdays, weekdayErr := cronWeekday.set(weekdayText)
	switch err := cmp.Or(dateErr, weekdayErr); {
	case err != nil && (quartzOnly.MatchString(dateText) || quartzOnly.MatchString(weekdayText)):
		return nil, errors.New("cron has no L, W or #; use quartz")
	case err != nil:
		return nil, err
	case dateText[0] == '*' || weekdayText[0] == '*':
		return both(onDates(dates), onWeekdays(weekdays)), nil
	}
	return either(onDates(dates), onWeekdays(weekdays)), nil
}

func starred(text string) string {
	if text == "?" {
		return "*"
	}
	return text
}

// reading spells out the weekdays that a dialect takes text for.
func reading(f field, text string) string {
	text, _, _ = strings.Cut(strings.TrimSuffix(text, "L"), "#")
	weekdays, err := f.set(text)
	if err != nil {
		return "invalid"
	}
	var names []string
	for _, n := range weekdays.members() {
		names = append(names, time.Weekday(n).String())
	}
	return strings.Join(names, ", ")
}
