package gossip

import "time"

// leaveLimit is well over the time that a real leave takes.
const leaveLimit = 3 * time.Second

// leavers holds the time since which Serf has shown each member as leaving.
//
// When a member has left and come back, a peer that is behind can make Serf take it to be leaving
// again. Nothing tells the member, so Serf would say so for ever, though it answers every probe.
type leavers map[string]time.Time

// correct makes alive those who have been leaving for too long. It returns the leavers of now.
func (before leavers) correct(members []Member) leavers {
	now := leavers{}
	for i, m := range members {
		if m.Status != Leaving {
			continue
		}
		since, known := before[m.Name]
		if !known {
			since = time.Now()
		}
		if now[m.Name] = since; time.Since(since) > leaveLimit {
			members[i].Status = Alive
		}
	}
	return now
}
