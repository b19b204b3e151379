package httpapi

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestARankingAgreesWithAFullSort(t *testing.T) {
	random, order := rand.New(rand.NewPCG(1, 0)), orderings["next_fire"].reversed()
	for _, wanted := range []int{1, 7, maxSifted / 2, maxSifted, 3 * maxSifted} {
		r, all := ranking{order: order, wanted: wanted}, make([]standing, 2*maxSifted+1)
		for i := range all {
			all[i].next = random.Int64N(1000)
			r.add(all[i])
		}
		slices.SortFunc(all, order)
		if r.total != len(all) || !slices.Equal(r.first(), cut(all, window{limit: wanted})) {
			t.Errorf("the first %d of %d differ", wanted, r.total)
		}
	}
}
