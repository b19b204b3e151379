package gossip

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/serf/serf"
)

// pollEvery catches the changes for which Serf sends no event, such as leaving.
const pollEvery = 500 * time.Millisecond

// Members returns every known member, this one included, sorted by name. The
// result is shared, and must not be changed.
func (n *Node) Members() []Member { return *n.members.Load() }

// Self returns this agent's own entry in Members.
func (n *Node) Self() Member {
	self, _ := n.member(n.config.Name)
	return self
}

// Changed signals, to one reader, that Members has changed once or more.
func (n *Node) Changed() <-chan struct{} { return n.changed }

func (n *Node) member(name string) (Member, bool) { return find(n.Members(), name) }

func find(members []Member, name string) (Member, bool) {
	i, found := slices.BinarySearchFunc(members, name, func(m Member, name string) int {
		return strings.Compare(m.Name, name)
	})
	if !found {
		return Member{}, false
	}
	return members[i], true
}

// A profile is what this agent says of itself.
type profile struct {
	tags    map[string]string
	role    Role
	encoded map[string]string
}

func newProfile(tags map[string]string, role Role) *profile {
	return &profile{maps.Clone(tags), role, encodeTags(tags, role)}
}

// SetRole changes this agent's role without waiting for the network. Members
// shows it at once; other agents may see only the last of several changes.
func (n *Node) SetRole(role Role) {
	role.Boot = cmp.Or(role.Boot, n.config.Role.Boot)
	n.editProfile(func(old *profile) *profile { return newProfile(old.tags, role) })
}

// SetTags replaces the user's tags, as SetRole does the role.
func (n *Node) SetTags(tags map[string]string) error {
	if err := CheckTags(tags); err != nil {
		return err
	}
	n.editProfile(func(old *profile) *profile { return newProfile(tags, old.role) })
	return nil
}

func (n *Node) editProfile(edit func(*profile) *profile) {
	n.mu.Lock()
	old := n.self.Load()
	edited := edit(old)
	n.self.Store(edited)
	n.mu.Unlock()
	if !maps.Equal(old.encoded, edited.encoded) {
		n.retag.put(struct{}{})
		n.refresh()
	}
}

// publishTags is the one caller of Serf's SetTags, which blocks and has no lock.
func (n *Node) publishTags() {
	n.retag.each(n.ctx, func(struct{}) {
		if err := n.serf.SetTags(n.self.Load().encoded); err != nil {
			n.config.Logger.Debug("new tags are still spreading", "cause", err)
		}
	})
}

// drain keeps Serf's event channel empty. Serf sends with its locks held, so
// this must never block, nor call Serf.
func (n *Node) drain(events <-chan serf.Event) {
	for {
		select {
		case event := <-events:
			switch event := event.(type) {
			case serf.UserEvent:
				n.receiveAnnouncement(event)
			case serf.MemberEvent:
				n.rejoiner.observe(event)
				n.stale.put(struct{}{})
			}
		case <-n.serf.ShutdownCh():
			return
		}
	}
}

func (n *Node) watchMembers() {
	for {
		select {
		case <-n.stale:
		case <-time.After(pollEvery):
		case <-n.ctx.Done():
			return
		}
		n.refresh()
	}
}

// refresh brings Members up to date with Serf.
func (n *Node) refresh() {
	n.mu.Lock()
	defer n.mu.Unlock()
	var members []Member
	for _, m := range n.serf.Members() {
		if m.Name == n.config.Name {
			m.Tags = n.self.Load().encoded
		}
		members = append(members, decodeMember(m))
	}
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	n.leavers = n.leavers.correct(members)
	before := n.Members()
	if reflect.DeepEqual(members, before) {
		return
	}
	n.members.Store(&members)
	n.changed.put(struct{}{})
	for _, m := range members {
		if old, _ := find(before, m.Name); old.Status != m.Status && m.Name != n.config.Name {
			n.config.Logger.Info("a member's status changed", "member", m.Name, "addr", m.Addr, "status", m.Status)
		}
	}
}
