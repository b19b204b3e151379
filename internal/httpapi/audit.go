package httpapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/state"
)

func (s *Server) audit(c *call) (any, error) {
	const defaultPage, maxPage = 100, 2000
	target, limit := c.query.Get("target"), cmp.Or(c.number("limit", maxPage), defaultPage)
	var receipts []*state.Receipt
	err := s.read(func(v View) error {
		receipts = v.Receipts
		return c.badQuery
	})
	// The receipt of an apply of many jobs does not name them, but their versions bear its time.
	defs, _ := s.definitions(target)
	log := api.AuditLog{Entries: []api.AuditEntry{}}
	for _, r := range slices.Backward(receipts) {
		touched := target == "" || r.Subject == target || slices.Contains(r.Pruned, target) ||
			len(r.Effects) > 0 && slices.ContainsFunc(defs, func(def *state.Definition) bool { return def.Time == r.Time })
		if r.Refusal == nil && touched && len(log.Entries) < limit {
			log.Entries = append(log.Entries, api.AuditEntry{
				Time: timeOf(r.Time), Revision: r.Revision, Author: r.Author, Action: r.Action, Target: r.Subject, Detail: detailOf(r),
			})
		}
	}
	return log, err
}

func detailOf(r *state.Receipt) string {
	var parts []string
	var counts [state.Superseded + 1]int
	for _, effect := range r.Effects {
		counts[effect]++
	}
	for effect, n := range counts {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state.Effect(effect)))
		}
	}
	if len(r.Pruned) > 0 {
		parts = append(parts, "pruned "+some(r.Pruned))
	}
	if len(r.Fires) == 1 {
		parts = append(parts, "fire "+fireID(r.Fires[0]))
	} else if len(r.Fires) > 1 {
		parts = append(parts, fmt.Sprintf("%d fires from %s", len(r.Fires), stamp(r.Fires[0].Time)))
	}
	return strings.Join(parts, ", ")
}
