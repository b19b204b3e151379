package httpapi

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
)

// parseQuery refuses what would otherwise be passed over: a filter that cannot be read, or a
// parameter of a write, since `cancel?shard=1` must not cancel every shard.
func (c *call) parseQuery() (err error) {
	if c.query, err = url.ParseQuery(c.URL.RawQuery); err != nil {
		return invalid("the query is wrong: %v", err)
	}
	if len(c.query) > 0 && c.Method != http.MethodGet && c.Method != http.MethodHead {
		return invalid("a %s takes no query; its parameters go in a JSON body", c.Method)
	}
	return nil
}

func (c *call) reject(key, wanted string) {
	if c.badQuery == nil {
		c.badQuery = invalid("%s must be %s, not %.80q", key, wanted, c.query.Get(key))
	}
}

// number reads a parameter from 0, which is its default, to most.
func (c *call) number(key string, most int) int {
	n, err := strconv.Atoi(cmp.Or(c.query.Get(key), "0"))
	if err != nil || n < 0 || n > most {
		c.reject(key, "a number from 0 to "+strconv.Itoa(most))
		return 0
	}
	return n
}

func (c *call) shard() *int {
	if !c.query.Has("shard") {
		return nil
	}
	return new(c.number("shard", api.MaxPage-1))
}

func (c *call) flag(key string) bool {
	on, err := strconv.ParseBool(cmp.Or(c.query.Get(key), strconv.FormatBool(c.query.Has(key))))
	if err != nil {
		c.reject(key, "true or false")
	}
	return on
}

// instant reads a time as Unix milliseconds, or 0.
func (c *call) instant(key string) int64 {
	if !c.query.Has(key) {
		return 0
	}
	// A "+" that was not escaped arrives as a space.
	t, err := time.Parse(time.RFC3339, strings.Replace(c.query.Get(key), " ", "+", 1))
	if err != nil {
		c.reject(key, "a time such as 2026-03-01T02:00:00Z")
	}
	return max(t.UnixMilli(), 1)
}

// choices is a filter on words. Without any, it lets all pass.
type choices []string

func (f choices) pass(word string) bool { return len(f) == 0 || slices.Contains(f, word) }

func (c *call) choices(key string, among []string) (chosen choices) {
	for word := range strings.FieldsFuncSeq(strings.Join(c.query[key], ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		if word = strings.ToLower(word); !slices.Contains(among, word) {
			c.reject(key, "among "+strings.Join(among, ", "))
		}
		chosen = append(chosen, word)
	}
	return chosen
}

// window is a page of a list.
type window struct{ offset, limit int }

func (c *call) window(fallback int) window {
	return window{c.number("offset", api.MaxPage), cmp.Or(c.number("limit", api.MaxPage), fallback)}
}

func (w window) holds(i int) bool { return i >= w.offset && i < w.offset+w.limit }

func cut[T any](list []T, w window) []T {
	return list[min(w.offset, len(list)):min(w.offset+w.limit, len(list))]
}
