// Package seam lets shoaltest put something into a public config, without that config having to
// export a field for it.
package seam

// A Slot holds a T. A struct that embeds one, under an unexported alias, shows nothing of it.
type Slot[T any] struct{ value T }

func (s *Slot[T]) slot() *T { return &s.value }

// Of returns the place of the value in a struct that embeds a Slot.
func Of[T any](holder interface{ slot() *T }) *T { return holder.slot() }
