package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shoaljob/shoal/api"
)

// choice is a flag with a few possible values.
type choice struct {
	value string
	among []string
}

func (c *choice) String() string { return c.value }

func (c *choice) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(c.among, text) {
		return fmt.Errorf("use one of %s", strings.Join(c.among, ", "))
	}
	c.value = text
	return nil
}

// list is a flag that may be repeated.
type list []string

func (l *list) String() string { return strings.Join(*l, ",") }

func (l *list) Set(text string) error {
	*l = append(*l, text)
	return nil
}

// pairMap is a repeatable flag of the form key=value.
type pairMap map[string]string

func (p *pairMap) String() string { return strings.Join(pairs(*p), ",") }

func (p *pairMap) Set(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" {
		return errors.New("write it as key=value")
	}
	if *p == nil {
		*p = pairMap{}
	}
	(*p)[key] = value
	return nil
}

// shardSet is a repeatable flag such as 0,3-5.
type shardSet []int

func (s *shardSet) String() string { return strings.Trim(fmt.Sprint([]int(*s)), "[]") }

func (s *shardSet) Set(text string) error {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(part), "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.Atoi(from)
		last, badLast := strconv.Atoi(to)
		if badFirst != nil || badLast != nil || first > last || last >= api.MaxPage {
			return errors.New("list shards as in 3 or 0,4-7")
		}
		for shard := first; shard <= last; shard++ {
			*s = append(*s, shard)
		}
	}
	slices.Sort(*s)
	*s = slices.Compact(*s)
	return nil
}

// of names the shards of a job or, without any, the job.
func (s shardSet) of(job string) string {
	switch len(s) {
	case 0:
		return job
	case 1:
		return fmt.Sprintf("shard %d of %s", s[0], job)
	}
	return fmt.Sprintf("%d shards of %s", len(s), job)
}

// optionalText and optionalShard make flags whose zero values differ from their absence.
func optionalText(target **string) func(string) error {
	return func(text string) error {
		if !utf8.ValidString(text) {
			return errors.New("it is not UTF-8, and would not reach the job unchanged")
		}
		*target = &text
		return nil
	}
}

func optionalShard(target **int) func(string) error {
	return func(text string) error {
		shard, err := strconv.Atoi(text)
		if err != nil || shard < 0 {
			return errors.New("a shard is a number from 0")
		}
		*target = &shard
		return nil
	}
}
