package failover

import (
	"time"

	"github.com/shoaljob/shoal/internal/quorum"
)

// usable is the part of a lease that its holder may run in. The last tenth is left for killing
// processes, and for clocks that run at different rates.
func usable(lease time.Duration) time.Duration { return lease - lease/10 }

// Grant is a voter's yes to one renewal.
type Grant struct {
	// Sent is when the holder sent the renewal, by its own clock. The voter counts from the
	// renewal's arrival, which is later, so the holder's lease always ends first.
	Sent time.Duration
	// VotersAt is the revision of the last change of voters that the voter has applied.
	VotersAt uint64
	// Pending is a further change that the voter has accepted, and that may be decided already.
	Pending quorum.Voters
}

// Lease gathers the grants to one incarnation of an agent. The zero value holds none.
type Lease struct {
	grants map[quorum.Seat]Grant
	until  time.Duration
}

// Until is when the holder's exclusive runs must be dead. It only rises.
func (l *Lease) Until() time.Duration { return l.until }

// Add keeps a grant, unless that voter has answered a later renewal.
func (l *Lease) Add(from quorum.Seat, grant Grant) {
	if l.grants == nil {
		l.grants = map[quorum.Seat]Grant{}
	}
	if grant.Sent >= l.grants[from].Sent {
		l.grants[from] = grant
	}
}

// Extend lengthens the lease as far as the grants allow, given the holder's view of the voters.
func (l *Lease) Extend(voters quorum.Voters, votersAt uint64, length time.Duration) {
	for _, grant := range l.grants {
		if until := grant.Sent + usable(length); until > l.until && l.grantedSince(grant.Sent, voters, votersAt) {
			l.until = until
		}
	}
}

// grantedSince reports whether every set that could be deciding evictions has a quorum that
// granted a renewal sent at or after the given time.
func (l *Lease) grantedSince(sent time.Duration, voters quorum.Voters, votersAt uint64) bool {
	counts := func(seat quorum.Seat) bool {
		grant, ok := l.grants[seat]
		// A grant from beyond the holder's map may hide voters that the holder has never asked.
		return ok && grant.Sent >= sent && grant.VotersAt <= votersAt
	}
	for _, seat := range voters {
		grant := l.grants[seat]
		if counts(seat) && grant.VotersAt == votersAt && len(grant.Pending) > 0 && !grant.Pending.Quorum(counts) {
			return false
		}
	}
	return voters.Quorum(counts)
}
