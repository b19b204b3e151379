package calendar

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

// field is one position of an expression. robfig/cron parses its terms, once they are rewritten
// without what that lacks: long names, Quartz's weekdays, 7 as Sunday and ranges that wrap.
type field struct {
	name     string
	position cron.ParseOption
	// min and max bound the numbers that a user writes.
	min, max int
	// The values in a set are the size numbers from base on.
	base, size int
	// maxStep is the longest step that keeps its meaning: robfig/cron would run */90 every hour.
	maxStep int
	names   []string
}

const allMonths set = 1<<13 - 2

var (
	monthNames   = strings.Fields("JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER")
	weekdayNames = strings.Fields("SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY")

	secondField = field{name: "second", position: cron.Second, max: 59, size: 60, maxStep: 60}
	minuteField = field{name: "minute", position: cron.Minute, max: 59, size: 60, maxStep: 60}
	hourField   = field{name: "hour", position: cron.Hour, max: 23, size: 24, maxStep: 24}
	dateField   = field{name: "day of month", position: cron.Dom, min: 1, max: 31, base: 1, size: 31, maxStep: 31}
	monthField  = field{name: "month", position: cron.Month, min: 1, max: 12, base: 1, size: 12, maxStep: 12, names: monthNames}
	// In the sets of both dialects, Sunday is 0.
	cronWeekday   = field{name: "weekday", position: cron.Dow, max: 7, size: 7, maxStep: 7, names: weekdayNames}
	quartzWeekday = field{name: "weekday", position: cron.Dow, min: 1, max: 7, size: 7, maxStep: 7, names: weekdayNames}
)

// set parses an upper-case list of terms.
func (f field) set(text string) (set, error) {
	var all set
	for term := range strings.SplitSeq(text, ",") {
		values, err := f.term(term)
		if err != nil {
			return 0, err
		}
		all |= values
	}
	return all, nil
}

func (f field) term(text string) (set, error) {
	span, step, err := cutStep(f.name, text, f.maxStep)
	if err != nil {
		return 0, err
	}
	from, to, isRange := strings.Cut(span, "-")
	switch {
	case span == "*":
		return f.parse(span, step)
	case !isRange:
		return f.word(span, step)
	}
	first, firstErr := f.value(from)
	last, lastErr := f.value(to)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return 0, err
	}
	length := (last - first + f.size) % f.size
	if length == 0 && f.position == cron.Dow && f.min == 0 && isSeven(to) && !isSeven(from) {
		length = f.size - 1 // cron's 0-7 is the whole week, not Sunday to Sunday
	}
	// A range may wrap around, so it is parsed as if it began the field, and then turned into place.
	values, err := f.parse(fmt.Sprintf("%d-%d", f.base, f.base+length), step)
	values, turn := values>>f.base, first-f.base
	return (values<<turn | values>>(f.size-turn)) & (1<<f.size - 1) << f.base, err
}

func isSeven(word string) bool { return strings.TrimLeft(word, "0") == "7" }

// cutStep returns a step of 0 if the term has none. A lone step means one over *.
func cutStep(name, term string, maxStep int) (span string, step int, err error) {
	span, text, stepped := strings.Cut(term, "/")
	if !stepped {
		return span, 0, nil
	}
	if step, err = number(name+" step", text, 1, maxStep); err != nil {
		return "", 0, fmt.Errorf("%w; for other intervals use every", err)
	}
	return cmp.Or(span, "*"), step, nil
}

// value parses a number or a name.
func (f field) value(word string) (int, error) {
	values, err := f.word(word, 0)
	return values.from(0), err
}

// plainWord keeps from robfig/cron what it would take for something else, or panic on.
var plainWord = regexp.MustCompile(`^\w+$`)

// word parses a number or a name. With a step, it runs on to the field's end.
func (f field) word(word string, step int) (set, error) {
	if spelt := f.spell(word); plainWord.MatchString(spelt) {
		if values, err := f.parse(spelt, step); err == nil {
			return values, nil
		}
	}
	err := notInRange(f.name, word, f.min, f.max)
	if f.names != nil {
		err = fmt.Errorf("%w, nor a name such as %.3s", err, f.names[1])
	}
	return 0, err
}

// spell writes a word as robfig/cron knows it, or returns "" for a weekday's number that is none.
func (f field) spell(word string) string {
	for _, name := range f.names {
		if len(word) >= 3 && strings.HasPrefix(name, word) {
			return name[:3]
		}
	}
	if f.position != cron.Dow {
		return word
	}
	n, err := number(f.name, word, f.min, f.max)
	if err != nil {
		return ""
	}
	return strconv.Itoa((n - f.min) % f.size)
}

func (f field) parse(span string, step int) (set, error) {
	if step > 0 {
		span += "/" + strconv.Itoa(step)
	}
	// As the parser's only field, the span lands in its position, and the others take defaults.
	schedule, err := cron.NewParser(f.position).Parse(span)
	if err != nil {
		return 0, err
	}
	s := schedule.(*cron.SpecSchedule)
	bits := map[cron.ParseOption]uint64{
		cron.Second: s.Second, cron.Minute: s.Minute, cron.Hour: s.Hour, cron.Dom: s.Dom, cron.Month: s.Month, cron.Dow: s.Dow,
	}
	const star = 1 << 63
	return set(bits[f.position] &^ star), nil
}

func number(what, text string, least, most int) (int, error) {
	n, err := strconv.ParseUint(text, 10, 16)
	if err != nil || int(n) < least || int(n) > most {
		return 0, notInRange(what, text, least, most)
	}
	return int(n), nil
}

func notInRange(what, text string, least, most int) error {
	return fmt.Errorf("%s %q is not a number from %d to %d", what, text, least, most)
}
