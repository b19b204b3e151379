package command

import (
	"context"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/shoaljob/shoal/api"
)

type members struct {
	remote
	formatted
	name, status string
	tags         pairMap
	detailed     bool
}

func (*members) help() help {
	return help{
		synopsis: "List the agents of the cluster",
		text:     "Each line has a name, an address, a status, tags and roles. A pattern must match a whole value.",
		example:  "shoal members -status alive -tag 'role=web|db'",
	}
}

func (c *members) flags(f *flag.FlagSet) {
	f.StringVar(&c.name, "name", "", "Only members whose name matches this `REGEXP`.")
	f.StringVar(&c.status, "status", "", "Only members whose status (alive, leaving, left or failed) matches this `REGEXP`.")
	f.Var(&c.tags, "tag", "Only members with a tag that matches `KEY=REGEXP`. Repeatable.")
	f.BoolVar(&c.detailed, "detailed", false, "Add shards, runs, clock skew, version and handlers.")
}

func (c *members) run(ctx context.Context, t *terminal, _ []string) error {
	list, err := c.client.Members(ctx)
	if err != nil {
		return err
	}
	if list.Members, err = c.filter(list.Members); err != nil {
		return err
	}
	return c.print(t, list, func() {
		var rows table
		for _, m := range list.Members {
			row := []any{m.Name, m.Addr, m.Status, dash(strings.Join(pairs(m.Tags), ",")), dash(rolesOf(m))}
			if c.detailed {
				row = append(row, count(m.Shards, "shard"), fmt.Sprintf("%d/%d running", m.Running, m.Slots),
					fmt.Sprintf("clock %+dms", m.ClockSkewMS), dash(m.Version), strings.Join(m.Handlers, ","))
			}
			rows.add(row...)
		}
		t.table(rows)
	})
}

func (c *members) filter(all []api.Member) ([]api.Member, error) {
	type test struct {
		pattern string
		value   func(api.Member) (string, bool)
	}
	var tests []test
	if c.name != "" {
		tests = append(tests, test{c.name, func(m api.Member) (string, bool) { return m.Name, true }})
	}
	if c.status != "" {
		tests = append(tests, test{c.status, func(m api.Member) (string, bool) { return m.Status, true }})
	}
	for key, pattern := range c.tags {
		tests = append(tests, test{pattern, func(m api.Member) (string, bool) { v, ok := m.Tags[key]; return v, ok }})
	}
	for _, test := range tests {
		if _, err := regexp.Compile(test.pattern); err != nil { // so that the error quotes it as it was given
			return nil, err
		}
		whole, err := regexp.Compile("^(?:" + test.pattern + ")$")
		if err != nil {
			return nil, err
		}
		all = slices.DeleteFunc(all, func(m api.Member) bool {
			value, ok := test.value(m)
			return !ok || !whole.MatchString(value)
		})
	}
	return all, nil
}

func rolesOf(m api.Member) string {
	var roles []string
	if m.Leader {
		roles = append(roles, "leader")
	}
	if m.Voter {
		roles = append(roles, "voter")
	}
	if m.Witness {
		roles = append(roles, "witness")
	}
	if m.Hold != "" {
		roles = append(roles, m.Hold)
	}
	return strings.Join(roles, ",")
}
