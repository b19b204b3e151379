package api

import (
	"context"
	"io"
	"net/http"
)

// Status reads the leader, the quorum, and what is wrong.
func (c *Client) Status(ctx context.Context) (*Status, error) {
	return c.get[Status](ctx, "/v1/status", nil)
}

// Members lists every member.
func (c *Client) Members(ctx context.Context) (*MemberList, error) {
	return c.get[MemberList](ctx, "/v1/members", nil)
}

// Info reads the agent's settings and counters.
func (c *Client) Info(ctx context.Context) (*Info, error) {
	return c.get[Info](ctx, "/v1/agent", nil)
}

// Audit lists the latest writes, to one target or to any.
func (c *Client) Audit(ctx context.Context, target string, limit int) (*AuditLog, error) {
	return c.get[AuditLog](ctx, "/v1/audit", params{"target": target, "limit": limit})
}

// Join has the agent join others.
func (c *Client) Join(ctx context.Context, addrs ...string) (*JoinResult, error) {
	return c.call[JoinResult](ctx, http.MethodPost, "/v1/agent/join", JoinRequest{Addrs: addrs})
}

// Leave has the agent finish its runs and leave the cluster for good. It returns once it has.
func (c *Client) Leave(ctx context.Context) error {
	body, err := c.open(ctx, http.MethodPost, "/v1/agent/leave", nil)
	if err != nil {
		return err
	}
	return body.Close()
}

// ForceLeave gives up members that will not come back.
func (c *Client) ForceLeave(ctx context.Context, req ForceLeaveRequest) (*GivenUp, error) {
	return c.call[GivenUp](ctx, http.MethodPost, "/v1/force-leave", req)
}

// Drain moves the shards off a member as their runs end, and gives it no more.
func (c *Client) Drain(ctx context.Context, member string) (*Written, error) {
	return c.call[Written](ctx, http.MethodPost, drainPath(member), nil)
}

// Undrain undoes Drain.
func (c *Client) Undrain(ctx context.Context, member string) (*Written, error) {
	return c.call[Written](ctx, http.MethodDelete, drainPath(member), nil)
}

func drainPath(member string) string { return "/v1/members/" + segment(member) + "/drain" }

// Tags changes the agent's tags, and returns them all.
func (c *Client) Tags(ctx context.Context, req TagsRequest) (*TagsResult, error) {
	return c.call[TagsResult](ctx, http.MethodPost, "/v1/agent/tags", req)
}

// Monitor follows the agent's log from some level up.
func (c *Client) Monitor(ctx context.Context, level string) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, "/v1/agent/monitor"+params{"level": level}.encode(), nil)
}

// SaveSnapshot reads a snapshot of the cluster's jobs, checkpoints and tokens. An agent that reaches
// no quorum refuses, unless a stale snapshot will do.
func (c *Client) SaveSnapshot(ctx context.Context, stale bool) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, "/v1/snapshot"+params{"stale": stale}.encode(), nil)
}

// RestoreSnapshot restores a snapshot into a cluster that has no jobs.
func (c *Client) RestoreSnapshot(ctx context.Context, snapshot io.Reader) (*Restored, error) {
	return c.exchange[Restored](ctx, http.MethodPut, "/v1/snapshot", snapshot)
}
