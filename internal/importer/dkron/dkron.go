// Package dkron imports Dkron's JSON: one job, or the list that GET /v1/jobs returns.
package dkron

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shoaljob/shoal/internal/importer"
	"github.com/shoaljob/shoal/job"
)

// runtimeState is what an export says of a job's past, rather than of the job.
var runtimeState = strings.Fields("id success_count error_count last_success last_error status next")

// Read reads the jobs of a file.
func Read(r *importer.Report, text string, opts importer.Options) {
	children := map[*importer.Job][]importer.Setting{}
	for _, object := range importer.ReadJSON(r, text) {
		if r.Overfull() {
			return
		}
		j := r.Add(object.Line)
		c := converter{j, importer.NewSettings(j, object.Settings)}
		children[j] = c.settings.TakeAll("dependent_jobs")
		c.convert(opts)
	}
	link(r.Jobs, children)
}

type converter struct {
	*importer.Job
	settings *importer.Settings
}

func (c converter) convert(opts importer.Options) {
	if c.Name = c.settings.Take("name").Value; c.Name == "" {
		c.Errorf(c.Line, "the job has no name")
		return
	}
	c.StartPaused = c.settings.Bool("disabled", false)
	if retries := c.settings.Int("retries", 0); retries != 0 {
		c.Retry = &job.Retry{Attempts: retries + 1}
	}
	c.readOwner()
	c.readTiming(opts.Timezone)
	c.readTags()
	c.readConcurrency()
	c.readExecutor()
	if c.settings.Bool("ephemeral", false) {
		c.Warnf(c.Line, "ephemeral is not carried over: the job stays, and keeps its schedule, after it succeeds")
	}
	c.settings.TakeAll(runtimeState...)
	c.settings.Drop("Shoal keeps each run's output itself, for shoal jobs logs", "processors")
	c.settings.Drop("it is from before Dkron had executors, which ignore it", "shell", "command", "environment_variables")
	c.settings.DropRest()
}

func (c converter) readOwner() {
	c.Description = c.settings.Take("displayname").Value
	if owner := c.settings.Take("owner").Value; owner != "" {
		c.Description = strings.TrimPrefix(c.Description+"; owner: "+owner, "; ")
	}
	if email := c.settings.Take("owner_email"); email.Value != "" {
		c.NotifyOfFailure(email.Line, job.Notify{Type: "email", To: []string{email.Value}})
		c.Warnf(email.Line, "Dkron mails the owner after every run, but Shoal after failures only, through the mail server in the agent's config")
	}
}

// readTags reads tags such as "role": "web:2". The least count is the number of nodes that run the job.
func (c converter) readTags() {
	const everyNode = math.MaxInt
	nodes, line := everyNode, c.Line
	for _, tag := range c.settings.TakeAll("tags") {
		_, name, _ := strings.Cut(tag.Key, ".")
		value, countText, counted := strings.Cut(tag.Value, ":")
		c.RequireTag(name, value)
		line = tag.Line
		if count, err := strconv.Atoi(countText); err == nil && count > 0 {
			nodes = min(nodes, count)
		} else if counted {
			c.Errorf(line, "the tag %s is %.64q; after the colon comes a count of nodes, from 1", name, tag.Value)
		}
	}
	switch {
	case nodes == everyNode:
		c.Warnf(line, "with no count in its tags, Dkron runs the job on every node that matches, but Shoal runs it on one; set shards for more")
	case nodes > 1:
		c.Shards = nodes
		c.Warnf(line, "%d nodes become %[1]d shards; with fewer matching agents than that, one agent runs several", nodes)
	}
}

func (c converter) readConcurrency() {
	switch concurrency := c.settings.Take("concurrency"); strings.ToLower(concurrency.Value) {
	case "", "allow":
		c.Overlap = true
	case "forbid":
	default:
		c.Errorf(concurrency.Line, "concurrency is %.64q, not allow or forbid", concurrency.Value)
	}
}

// link fits parents and children to each other, and names those that the file lacks.
func link(jobs []*importer.Job, children map[*importer.Job][]importer.Setting) {
	imported, parents := map[string]bool{}, map[string]bool{}
	for _, j := range jobs {
		imported[j.Name] = !j.Failed()
		for _, parent := range j.DependsOn {
			parents[parent] = true
		}
	}
	for _, j := range jobs {
		relatives := slices.Clone(j.DependsOn)
		for _, child := range children[j] {
			relatives = append(relatives, child.Value)
		}
		for _, name := range relatives {
			if !imported[name] {
				j.Warnf(j.Line, "the job is chained to %.128q, which is not imported here; import that one too", name)
			}
		}
		j.Chained = len(relatives) > 0 || parents[j.Name]
	}
}
