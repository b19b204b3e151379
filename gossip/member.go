package gossip

import (
	"fmt"
	"maps"
	"net/netip"
	"strings"

	"github.com/hashicorp/serf/serf"
)

// Status is what gossip believes of a member. It may be wrong.
type Status string

// The statuses of a member.
const (
	Alive   Status = "alive"
	Leaving Status = "leaving"
	Left    Status = "left"
	Failed  Status = "failed"
)

// A Member is one agent, as gossip last heard of it.
type Member struct {
	Name     string
	Addr     string // for gossip, as ip:port
	PeerAddr string // for other traffic between agents: the next port
	Status   Status
	Tags     map[string]string // the user's
	Role     Role
}

// A Role is what an agent tells the others of its part in the cluster.
type Role struct {
	Cluster   string // its cluster's ID, of up to 64 bytes and no spaces; empty until it has one
	HasJobs   bool
	Candidate bool   // it is fit to lead
	Expect    int    // how many agents it waits for, to found a cluster
	Disk      uint64 // identifies its data directory
	Boot      uint64 // identifies this start, so that a fast restart shows; zero picks one
	Protocol  int    // the version of its messages to other agents
}

const (
	reservedPrefix = "shoal:"
	roleTag        = reservedPrefix + "role"
	// A later release may add fields at the end.
	roleFormat = "%d %x %x %d %t %t =%s"

	// maxTagBytes is what the role leaves of the 512 bytes that gossip carries.
	maxTagBytes      = 360
	tagOverheadBytes = 6
)

// CheckTags reports whether gossip can carry a user's tags.
func CheckTags(tags map[string]string) error {
	size := 0
	for key, value := range tags {
		if strings.HasPrefix(key, reservedPrefix) {
			return fmt.Errorf("tag %q: names that start with %q are reserved", key, reservedPrefix)
		}
		size += len(key) + len(value) + tagOverheadBytes
	}
	if size > maxTagBytes {
		return fmt.Errorf("the tags take %d bytes and gossip carries %d: use fewer or shorter ones", size, maxTagBytes)
	}
	return nil
}

func encodeTags(user map[string]string, r Role) map[string]string {
	tags := map[string]string{
		roleTag: fmt.Sprintf(roleFormat, r.Protocol, r.Boot, r.Disk, r.Expect, r.Candidate, r.HasJobs, r.Cluster),
	}
	maps.Copy(tags, user)
	return tags
}

func decodeRole(tags map[string]string) (r Role) {
	// The scan stops early at an empty cluster ID, or at what it cannot read,
	// and leaves the remaining fields zero.
	_, _ = fmt.Sscanf(tags[roleTag], roleFormat, &r.Protocol, &r.Boot, &r.Disk, &r.Expect, &r.Candidate, &r.HasJobs, &r.Cluster)
	return r
}

func decodeMember(m serf.Member) Member {
	addr := addrOf(&m)
	member := Member{
		Name:     m.Name,
		Addr:     addr.String(),
		PeerAddr: netip.AddrPortFrom(addr.Addr(), addr.Port()+1).String(),
		Status:   Status(m.Status.String()),
		Tags:     map[string]string{},
		Role:     decodeRole(m.Tags),
	}
	for key, value := range m.Tags {
		if !strings.HasPrefix(key, reservedPrefix) {
			member.Tags[key] = value
		}
	}
	return member
}

func addrOf(m *serf.Member) netip.AddrPort {
	ip, _ := netip.AddrFromSlice(m.Addr)
	return netip.AddrPortFrom(ip.Unmap(), m.Port)
}
