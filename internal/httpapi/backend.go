package httpapi

import (
	"context"
	"io"
	"net/http"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/output"
	"github.com/shoaljob/shoal/internal/scheduler"
	"github.com/shoaljob/shoal/internal/state"
)

// Agent is what the handlers need of the agent that serves them.
type Agent interface {
	// Read shows the agent's view of the cluster, which stands still meanwhile. So read must be
	// brief, and may keep only what the state never changes in place.
	Read(read func(View))
	// Submit sends a write to the leader, and returns its receipt once it is durable.
	Submit(ctx context.Context, request *state.Request) (*state.Receipt, error)

	// Gossip lists the members that gossip knows, by name, as far as it knows them.
	Gossip() []api.Member
	// CallPeer sends a request to the PeerHandler of another member.
	CallPeer(member string, req *http.Request) (*http.Response, error)

	// Vitals and Activity tell what only this agent knows: how it fares, and what its shards of a job do.
	Vitals() Vitals
	Activity(job string) []scheduler.Activity
	Info() api.Info
	// Output writes an attempt's output to w. With follow, it goes on until the attempt ends.
	Output(ctx context.Context, w io.Writer, key output.Key, follow bool) error

	Join(addrs []string) (int, error)
	// Leave returns once the agent has left. It exits after that.
	Leave(ctx context.Context) error
	// Forget tells gossip that a failed member has left, and with prune drops it from the list.
	Forget(member string, prune bool) error
	// BeginEpoch goes on without voters that are gone for good.
	BeginEpoch(ctx context.Context) error
	SetTags(set map[string]string, remove []string) (map[string]string, error)

	SaveSnapshot(w io.Writer) error
	ReadSnapshot(r io.Reader) (*state.State, error)
}

// View is the cluster as one agent sees it.
type View struct {
	// State is nil until the agent has founded or joined a cluster.
	*state.State
	// Follows says that the agent has the shards' progress and the history, as voters do.
	Follows bool
	// Admitted says that the agent is a member, so its map is newer than its start.
	Admitted bool
	// Leader is empty if there is none.
	Leader string
	Quorum bool
}

// Vitals is how one agent fares.
type Vitals struct {
	Version string
	// Running counts its runs, and Waiting those that are due but have no slot.
	Running, Waiting int
	// Clock is its wall clock, in Unix milliseconds.
	Clock int64
	// Disk identifies its data directory.
	Disk uint64
	// Revision is the last that it has applied whole.
	Revision uint64
	// Broken says why it cannot work, and Unready why it does not.
	Broken, Unready string
	Problems        []api.Problem
}
