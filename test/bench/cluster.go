package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

// A cluster is what Shoal and a peer are both asked to do.
type cluster interface {
	register(jobSet)
	// list reads the first jobs, or with 0 all of them.
	list(limit int)
	// kill is kill -9 for every node, and launch starts them again without waiting.
	kill()
	launch()
	usage() usage
}

// A starter starts three nodes, whose jobs will be like the given ones.
type starter func(t rig.T, to *sink, like jobSet) cluster

// shoal is a cluster of real agents. The first is its leader.
type shoal struct {
	*rig.Cluster
	t    rig.T
	sink *sink
}

func agentName(i int) string { return fmt.Sprintf("n%02d", i) }

// shoalFor is the starter of agents whose profiles go by the label and the rate.
func (b *bench) shoalFor(label string) starter {
	return func(t rig.T, to *sink, like jobSet) cluster {
		c := &shoal{rig.New(t), t, to}
		var command []string
		if like.driver == byHandler {
			self, err := os.Executable()
			rig.Check(t, err)
			command = []string{self, embeddedCommand, "-pipe", to.pipe}
		}
		c.grow(3, command)
		b.profile(c, fmt.Sprintf("%s-%d", label, like.rate()))
		return c
	}
}

// startShoal starts a sink, and agents with some flags.
func (b *bench) startShoal(t rig.T, label string, agents int, flags ...string) *shoal {
	c := &shoal{t: t, sink: newSink(t, anyLoopbackPort), Cluster: rig.New(t, flags...)}
	c.grow(agents, nil)
	b.profile(c, label)
	return c
}

func (c *shoal) grow(agents int, command []string) {
	founder := c.Add(agentName(0))
	founder.Command = command
	founder.Start()
	for range agents - 1 {
		joiner := c.addJoiner()
		joiner.Command = command
		joiner.Launch()
	}
	c.Settle()
}

func (c *shoal) addJoiner() *rig.Agent {
	return c.Add(agentName(len(c.Agents)), "-retry-join", c.Agents[0].Addr)
}

func (c *shoal) register(jobs jobSet) { c.Agents[0].Apply(jobs.hcl(c.sink)) }

func (c *shoal) list(limit int) {
	c.get(c.Agents[0], fmt.Sprintf("/v1/jobs?limit=%d", limit), nil)
}

func (c *shoal) kill() {
	for _, a := range c.Agents {
		a.Signal(syscall.SIGKILL)
	}
	for _, a := range c.Agents {
		a.Wait()
	}
}

func (c *shoal) launch() {
	for _, a := range c.Agents {
		a.Launch()
	}
}

func (c *shoal) usage() usage {
	var pids []int
	for _, a := range c.Running() {
		pids = append(pids, a.PID())
	}
	return usageOf(c.t, pids...)
}

func (c *shoal) info(a *rig.Agent) api.Info { return *a.Await((*api.Client).Info, nil) }

// get reads an answer into a value, or with nil throws it away.
func (c *shoal) get(a *rig.Agent, path string, into any) {
	rig.Check(c.t, fetch(c.t.Context(), a.Client(), path, func(body io.Reader) error {
		if into == nil {
			return discard(body)
		}
		return json.NewDecoder(body).Decode(into)
	}))
}

// owners names the owner of each shard of a job, or "".
func (c *shoal) owners(job string) []string {
	var grid api.Grid
	c.get(c.Running()[0], "/v1/jobs/"+job+"/grid", &grid)
	owners := make([]string, len(grid.Owner))
	for i, node := range grid.Owner {
		owners[i] = grid.Nodes[node]
	}
	return owners
}

// awaitEven waits until a job's shards are spread evenly over just these agents, and names the owners.
func (c *shoal) awaitEven(job string, agents []*rig.Agent) (owners []string) {
	await(c.t, "an even spread of "+job, 10*time.Millisecond, func() bool {
		owners = c.owners(job)
		var shares []int
		total := 0
		for _, a := range agents {
			share := len(shardsOf(a, owners))
			shares, total = append(shares, share), total+share
		}
		return total == len(owners) && slices.Max(shares)-slices.Min(shares) <= 1
	})
	return owners
}

func shardsOf(a *rig.Agent, owners []string) (indexes []int) {
	for i, owner := range owners {
		if owner == a.Name {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// unmade counts the runs of a job, from the second first up to end, that never reached the sink,
// and those among them that the history does not own up to.
func (c *shoal) unmade(job string, shards int, first, end int64) (unmade, unrecorded count) {
	records := c.Running()[0].Await(rig.History(job), nil)
	records = slices.DeleteFunc(records, func(r api.Run) bool { return r.Outcome == api.Succeeded })
	for index := range shards {
		for second := first; second < end; second++ {
			if c.sink.made(shard{job, index}, second) {
				continue
			}
			unmade++
			if !slices.ContainsFunc(records, func(r api.Run) bool {
				return r.Shard == index && r.FireTime.Unix() <= second && second <= max(r.FireTime.Unix(), r.Through.Unix())
			}) {
				unrecorded++
			}
		}
	}
	return unmade, unrecorded
}

// fetch makes a GET request, and hands on the body of a good answer.
func fetch(ctx context.Context, via http.RoundTripper, url string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	return send(via, request, read)
}

func send(via http.RoundTripper, request *http.Request, read func(io.Reader) error) error {
	response, err := via.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		reason, _ := io.ReadAll(response.Body) // the status alone will do
		return fmt.Errorf("%s %s: %s %.200s", request.Method, request.URL, response.Status, reason)
	}
	return read(response.Body)
}

func discard(body io.Reader) error {
	_, err := io.Copy(io.Discard, body)
	return err
}
