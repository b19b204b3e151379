package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"
)

// HistoryQuery filters and pages run records.
type HistoryQuery struct {
	Job, Node, Fire string
	Shard           *int
	Outcomes        []string
	Since, Until    time.Time
	Cursor          string
	// Limit is 50 by default, and MaxHistoryPage at most.
	Limit int
}

// MaxHistoryPage is the most records in one page of history.
const MaxHistoryPage = 1000

// LogQuery chooses runs. Its zero value is every shard of the latest fire.
type LogQuery struct {
	Run, Fire string
	Shard     *int
	// Follow goes on until the runs end.
	Follow bool
}

// EventQuery filters events.
type EventQuery struct {
	// After is the ID of the last event seen.
	After string
	Job   string
	Types []string
}

// Trigger fires a job now.
func (c *Client) Trigger(ctx context.Context, name string, req TriggerRequest) (*Fire, error) {
	return c.call[Fire](ctx, http.MethodPost, jobPath(name, "/trigger"), req)
}

// Backfill runs the fires of a range of dates.
func (c *Client) Backfill(ctx context.Context, name string, req BackfillRequest) (*FireList, error) {
	return c.call[FireList](ctx, http.MethodPost, jobPath(name, "/backfill"), req)
}

// Cancel stops runs.
func (c *Client) Cancel(ctx context.Context, name string, req CancelRequest) (*Written, error) {
	return c.call[Written](ctx, http.MethodPost, jobPath(name, "/cancel"), req)
}

// Fire says how far a fire has come, after waiting up to a minute for it to be done.
func (c *Client) Fire(ctx context.Context, name, id string, wait time.Duration) (*FireStatus, error) {
	return c.get[FireStatus](ctx, jobPath(name, "/fires/"+segment(id)), params{"wait": wait})
}

// History reads a page of run records.
func (c *Client) History(ctx context.Context, q HistoryQuery) (*History, error) {
	return c.get[History](ctx, "/v1/history", params{
		"job": q.Job, "node": q.Node, "fire": q.Fire, "shard": q.Shard, "outcome": strings.Join(q.Outcomes, ","),
		"since": q.Since, "until": q.Until, "cursor": q.Cursor, "limit": q.Limit,
	})
}

// Logs streams the output of a job's runs.
func (c *Client) Logs(ctx context.Context, name string, q LogQuery) iter.Seq2[LogChunk, error] {
	query := params{"run": q.Run, "fire": q.Fire, "shard": q.Shard, "follow": q.Follow}
	return c.stream[LogChunk](ctx, jobPath(name, "/logs")+query.encode(), "")
}

// Events streams changes until ctx ends or the connection does. To resume, pass the last ID as After.
func (c *Client) Events(ctx context.Context, q EventQuery) iter.Seq2[Event, error] {
	query := params{"after": q.After, "job": q.Job, "types": strings.Join(q.Types, ",")}
	return c.stream[Event](ctx, "/v1/events"+query.encode(), "data: ")
}

// stream decodes the JSON on each line of a response that starts with marker.
func (c *Client) stream[T any](ctx context.Context, path, marker string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		body, err := c.open(ctx, http.MethodGet, path, nil)
		if err != nil {
			yield(zero, err)
			return
		}
		defer body.Close()
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(zero, c.explain(err))
				}
				return
			}
			if data, ok := bytes.CutPrefix(line, []byte(marker)); ok {
				var item T
				if err := json.Unmarshal(data, &item); !yield(item, err) || err != nil {
					return
				}
			}
		}
	}
}
