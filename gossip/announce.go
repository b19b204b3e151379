package gossip

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/hashicorp/serf/serf"

	"github.com/shoaljob/shoal/internal/wait"
)

// MaxAnnouncement is the largest payload, in bytes, that fits one packet along
// with the cluster's ID. Serf would accept a larger one, and never gossip it.
const MaxAnnouncement = 1200

// An announcement travels as a user event named for its cluster.
type announcement struct {
	cluster string
	payload []byte
}

// Announce gossips payload to our cluster's members, without waiting. Of a
// burst, the middle may be dropped, but the newest always goes out.
func (n *Node) Announce(payload []byte) error {
	if len(payload) > MaxAnnouncement {
		return fmt.Errorf("an announcement of %d bytes is over the limit of %d", len(payload), MaxAnnouncement)
	}
	n.outgoing.put(announcement{n.self.Load().role.Cluster, bytes.Clone(payload)})
	return nil
}

func (n *Node) sendAnnouncements() {
	n.outgoing.each(n.ctx, func(a announcement) {
		if err := n.serf.UserEvent(a.cluster, a.payload, false); err != nil {
			n.config.Logger.Error("cannot announce", "error", err)
		}
		wait.For(n.ctx, timeToSpread(len(n.Members())))
	})
}

// timeToSpread is how long a full packet keeps the gossip queue busy: it is sent
// four times for each digit of the cluster's size, and a round sends three packets.
func timeToSpread(members int) time.Duration {
	return 2 * gossipEvery * time.Duration(math.Ceil(math.Log10(float64(members+1))))
}

func (n *Node) receiveAnnouncement(event serf.UserEvent) {
	if n.config.OnAnnouncement != nil && event.Name == n.self.Load().role.Cluster {
		n.incoming.put(bytes.Clone(event.Payload))
	}
}

func (n *Node) deliverAnnouncements() { n.incoming.each(n.ctx, n.config.OnAnnouncement) }
