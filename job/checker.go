package job

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/agext/levenshtein"
)

// The limits of a job.
const (
	maxNameBytes   = 128
	maxTextBytes   = 1 << 20 // all of a job's text together
	maxShards      = 100_000
	maxUpstreams   = 1000
	maxExpressions = 100
	maxDates       = 10_000
	maxBlackouts   = 100
	maxNotify      = 20
	maxAttempts    = 1_000_000
	maxBatch       = 1_000_000
	maxWorkers     = 1024
	maxDuration    = 3660 * day

	day = 24 * time.Hour
)

// problem is a broken rule. Its path leads to the key as a job file spells it, with
// positions from 0: "notify.1.url".
type problem struct{ path, cause string }

// Error leaves out a position of 0, as most lists have one entry.
func (p problem) Error() string {
	if p.path == "" {
		return p.cause
	}
	steps := slices.DeleteFunc(strings.Split(p.path, "."), func(step string) bool { return step == "0" })
	return strings.Join(steps, ".") + ": " + p.cause
}

func item(key string, position int) string { return key + "." + strconv.Itoa(position) }

// checker collects problems.
type checker struct {
	problems []problem
	block    string // the path of the block in hand, with a final dot
}

func (c *checker) fail(key, format string, args ...any) {
	c.problems = append(c.problems, problem{strings.TrimSuffix(c.block+key, "."), fmt.Sprintf(format, args...)})
}

func (c *checker) report(key string, err error) {
	if err != nil {
		c.fail(key, "%v", err)
	}
}

func (c *checker) err() error {
	var errs []error
	for _, p := range c.problems {
		errs = append(errs, p)
	}
	return errors.Join(errs...)
}

// inside runs check with keys taken as those of a nested block.
func (c *checker) inside(block string, check func()) {
	outer := c.block
	c.block += block + "."
	check()
	c.block = outer
}

func (c *checker) count(key string, n, most int) {
	if n > most {
		c.fail(key, "has %d entries; the limit is %d", n, most)
	}
}

func (c *checker) between(key string, n, least, most int) {
	if n < least || n > most {
		c.fail(key, "must be from %d to %d, not %d", least, most, n)
	}
}

// optional checks a number whose zero stands for its default.
func (c *checker) optional(key string, n, most int) {
	if n != 0 {
		c.between(key, n, 1, most)
	}
}

func (c *checker) duration(key string, d time.Duration) {
	if d < 0 || d > maxDuration || d%time.Millisecond != 0 {
		c.fail(key, "must be whole milliseconds from 1ms to %dd, not %v", maxDuration/day, d)
	}
}

func (c *checker) oneOf(key, value string, choices ...string) {
	if !slices.Contains(choices, value) {
		c.fail(key, "%.64q is not one of %s%s", value, strings.Join(choices, ", "), didYouMean(value, choices))
	}
}

func (c *checker) name(key, name string) {
	if !validName(name) {
		c.fail(key, `%.140q is not a name: use 1 to %d bytes of letters, digits and "-_.", and start with a letter, digit or "_"`, name, maxNameBytes)
	}
}

func validName(name string) bool {
	for i, r := range name {
		// Many scripts write their vowels as marks.
		inner := r == '-' || r == '.' || unicode.IsMark(r)
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && (i == 0 || !inner) {
			return false
		}
	}
	return name != "" && len(name) <= maxNameBytes
}

// didYouMean ends a message with the choice that word is a typo of, if there is one.
func didYouMean(word string, choices []string) string {
	if len(word) > maxNameBytes {
		return ""
	}
	advice, least := "", min(3, len(word)/2+1)
	for _, choice := range choices {
		if distance := levenshtein.Distance(strings.ToLower(word), choice, nil); distance < least {
			advice, least = fmt.Sprintf("; did you mean %q?", choice), distance
		}
	}
	return advice
}
