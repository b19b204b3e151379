package api

import (
	"context"
	"net/http"
	"strings"
)

// JobQuery filters, sorts and pages jobs. Its zero value lists them all.
type JobQuery struct {
	// Search is text in the name or description, in any case.
	Search string
	Prefix string
	States []string
	// Node keeps the jobs that have a shard on this member.
	Node string
	// Sort is name, state, next_fire, last_fire or shards. A leading "-" reverses it.
	Sort          string
	Offset, Limit int
}

// ShardQuery filters and pages shards. The default Limit is 100.
type ShardQuery struct {
	States        []string
	Node          string
	Offset, Limit int
}

// MaxPage is the most jobs or shards in one page: as many as there can be.
const MaxPage = 100_000

func jobPath(name, rest string) string { return "/v1/jobs/" + segment(name) + rest }

// Jobs lists jobs.
func (c *Client) Jobs(ctx context.Context, q JobQuery) (*JobList, error) {
	return c.get[JobList](ctx, "/v1/jobs", params{
		"search": q.Search, "prefix": q.Prefix, "state": strings.Join(q.States, ","), "node": q.Node,
		"sort": q.Sort, "offset": q.Offset, "limit": q.Limit,
	})
}

// Job reads one job.
func (c *Client) Job(ctx context.Context, name string) (*Job, error) {
	return c.get[Job](ctx, jobPath(name, ""), nil)
}

// Shards lists a job's shards.
func (c *Client) Shards(ctx context.Context, name string, q ShardQuery) (*ShardList, error) {
	return c.get[ShardList](ctx, jobPath(name, "/shards"), params{
		"state": strings.Join(q.States, ","), "node": q.Node, "offset": q.Offset, "limit": q.Limit,
	})
}

// Versions lists the kept versions of a job.
func (c *Client) Versions(ctx context.Context, name string) (*VersionList, error) {
	return c.get[VersionList](ctx, jobPath(name, "/versions"), nil)
}

// Export returns the named jobs as HCL or, without names, all whose names start with prefix.
func (c *Client) Export(ctx context.Context, prefix string, names ...string) (*Export, error) {
	return c.get[Export](ctx, "/v1/export", params{"prefix": prefix, "job": names})
}

// Plan says what Apply would do.
func (c *Client) Plan(ctx context.Context, req ApplyRequest) (*Plan, error) {
	return c.call[Plan](ctx, http.MethodPost, "/v1/plan", req)
}

// Apply creates, updates and prunes jobs, and returns once that is durable.
func (c *Client) Apply(ctx context.Context, req ApplyRequest) (*Applied, error) {
	return c.call[Applied](ctx, http.MethodPost, "/v1/apply", req)
}

// Revert applies an old version of a job anew; 0 is the one before the present.
func (c *Client) Revert(ctx context.Context, name string, version uint64) (*Applied, error) {
	return c.call[Applied](ctx, http.MethodPost, jobPath(name, "/revert"), RevertRequest{Version: version})
}

// Delete deletes a job. Its runs in hand finish.
func (c *Client) Delete(ctx context.Context, name string) (*Written, error) {
	return c.call[Written](ctx, http.MethodDelete, jobPath(name, ""), nil)
}

// Pause pauses some shards or, without any, the job.
func (c *Client) Pause(ctx context.Context, name string, shards ...int) (*Written, error) {
	return c.call[Written](ctx, http.MethodPost, jobPath(name, "/pause"), PauseRequest{Shards: shards})
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, name string, shards ...int) (*Written, error) {
	return c.call[Written](ctx, http.MethodPost, jobPath(name, "/resume"), PauseRequest{Shards: shards})
}
