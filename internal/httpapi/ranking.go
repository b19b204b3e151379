package httpapi

import (
	"cmp"
	"slices"
	"strings"
)

// maxSifted bounds what a ranking sorts during a scan, while the agent stands still.
const maxSifted = 2000

type ordering func(a, b standing) int

func byName(a, b standing) int { return strings.Compare(a.def.Spec.Name, b.def.Spec.Name) }

// orderings compare jobs by the keys that a list can be sorted on.
var orderings = map[string]ordering{
	"name":      byName,
	"state":     func(a, b standing) int { return slices.Index(jobStates, a.state) - slices.Index(jobStates, b.state) },
	"next_fire": func(a, b standing) int { return cmp.Compare(a.next, b.next) },
	"last_fire": func(a, b standing) int { return cmp.Compare(a.last, b.last) },
	"shards":    func(a, b standing) int { return a.def.Spec.Shards - b.def.Spec.Shards },
}

func (o ordering) reversed() ordering { return func(a, b standing) int { return o(b, a) } }

func (o ordering) thenByName() ordering {
	return func(a, b standing) int {
		if order := o(a, b); order != 0 {
			return order
		}
		return byName(a, b)
	}
}

// ranking counts jobs and finds the first few in an order, without keeping or sorting them all.
type ranking struct {
	order  ordering
	wanted int
	total  int
	kept   []standing
	// sifted says that kept starts with as many as are wanted, in order.
	sifted bool
}

func (r *ranking) add(st standing) {
	r.total++
	if r.sifted && r.order(st, r.kept[r.wanted-1]) > 0 {
		return
	}
	r.kept = append(r.kept, st)
	if len(r.kept) == 2*r.wanted && len(r.kept) <= maxSifted {
		r.kept, r.sifted = r.first(), true
	}
}

func (r *ranking) first() []standing {
	slices.SortFunc(r.kept, r.order)
	return cut(r.kept, window{limit: r.wanted})
}
