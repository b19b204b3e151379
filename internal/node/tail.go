package node

import (
	"slices"
	"time"
)

// A tail may weigh minTailWeight, or as much as the state. An agent that is further behind gets a snapshot.
const minTailWeight = 200_000

// tail holds the latest revisions or changes.
type tail[T any] struct {
	entries []tailEntry[T]
	weight  int
}

type tailEntry[T any] struct {
	item   T
	weight int
	added  time.Duration
}

func (t *tail[T]) add(item T, weight, limit int, now time.Duration) {
	t.entries, t.weight = append(t.entries, tailEntry[T]{item, weight, now}), t.weight+weight
	for t.weight > limit && len(t.entries) > 1 {
		t.dropOldest()
	}
}

func (t *tail[T]) expire(before time.Duration) {
	for len(t.entries) > 0 && t.entries[0].added < before {
		t.dropOldest()
	}
}

func (t *tail[T]) dropOldest() {
	t.weight -= t.entries[0].weight
	t.entries[0] = tailEntry[T]{}
	t.entries = t.entries[1:]
}

// from returns the items from the first that matches onwards, or nil, and their weight.
func (t *tail[T]) from(first func(T) bool) (items []T, weight int) {
	if i := slices.IndexFunc(t.entries, func(e tailEntry[T]) bool { return first(e.item) }); i >= 0 {
		for _, entry := range t.entries[i:] {
			items, weight = append(items, entry.item), weight+entry.weight
		}
	}
	return items, weight
}
