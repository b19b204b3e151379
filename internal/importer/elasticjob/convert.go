package elasticjob

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/shoaljob/shoal/internal/importer"
	"github.com/shoaljob/shoal/job"
)

const (
	historyIsBuiltIn = "Shoal keeps every run's record itself, for shoal jobs history"
	maxShards        = 100_000
)

// definition is one job's settings, with the rules of the format that they came in.
type definition struct {
	importer.Object
	// placeholders is nil for the registry, whose values are final.
	placeholders placeholders
	// spel is set if Spring evaluates #{…} in values.
	spel bool
	// onByDefault is the default of misfire and monitorExecution. Spring Boot alone has them off.
	onByDefault bool
}

type converter struct {
	*importer.Job
	settings *importer.Settings
}

func convert(r *importer.Report, d definition) {
	if r.Overfull() {
		return
	}
	j := r.Add(d.Line)
	c := converter{j, importer.NewSettings(j, d.Settings)}
	var unresolved importer.Notes
	if d.placeholders != nil {
		c.settings.Expand = func(s importer.Setting) string { return c.expand(d, s, &unresolved) }
	}
	c.readName()
	c.Description = c.settings.Take("description").Value
	c.Param = c.settings.Take("jobParameter").Value
	c.StartPaused = c.settings.Bool("disabled", false)
	c.readSchedule()
	c.readShards()
	c.readStrategy()
	c.readPolicies(d.onByDefault)
	c.readAction()
	c.readErrorHandler()
	c.dropRest()
	if len(unresolved) > 0 {
		c.Notes = unresolved // the other notes would only follow from these
	}
}

// expand resolves a value, or else notes why it cannot.
func (c converter) expand(d definition, s importer.Setting, unresolved *importer.Notes) string {
	value, err := d.placeholders.expand(s.Value, func(name string) {
		c.Warnf(s.Line, "%s takes the default of ${%s}; if the application gets another value, give it with -var", s.Key, name)
	})
	if err == nil && d.spel && strings.Contains(value, "#{") {
		err = errors.New("only Spring can evaluate #{…}; write its value")
	}
	if err != nil {
		unresolved.Errorf(s.Line, "%s is unresolved: %v", s.Key, err)
		return ""
	}
	return value
}

var notInName = regexp.MustCompile(`[^\pL\pM\p{Nd}_.-]+|^[.-]+`)

func (c converter) readName() {
	name := c.settings.Take("jobName", "id")
	if c.Name = notInName.ReplaceAllString(name.Value, "_"); c.Name != name.Value {
		c.Warnf(name.Line, "the name %.128q becomes %q, in the job's context too", name.Value, c.Name)
	}
}

// gmtOffset is Java's syntax for a fixed zone: GMT+8, GMT+0800 or GMT+08:00.
var gmtOffset = regexp.MustCompile(`^(?i:GMT)([+-])(\d\d?):??(\d\d)??$`)

func (c converter) readSchedule() {
	cron, zone := c.settings.Take("cron"), c.settings.Take("timeZone")
	fields := strings.Fields(strings.ToUpper(cron.Value))
	if len(fields) == 0 {
		return
	}
	c.Quartz = []string{strings.Join(fields, " ")}
	c.Timezone = strings.TrimSpace(zone.Value)
	if match := gmtOffset.FindStringSubmatch(c.Timezone); match != nil {
		c.Timezone = fmt.Sprintf("%s%02s:%02s", match[1], match[2], match[3])
	}
}

func (c converter) readShards() {
	shards := c.settings.Int("shardingTotalCount", 0)
	params := c.settings.Take("shardingItemParameters")
	if shards < 1 || shards > maxShards {
		c.Errorf(c.Line, "shardingTotalCount must be from 1 to %d", maxShards)
		return
	}
	if shards > 1 {
		c.Shards = shards
	}
	for _, pair := range splitList(params.Value) {
		index, param, _ := strings.Cut(pair, "=")
		shard, err := strconv.Atoi(strings.TrimSpace(index))
		switch {
		case err != nil || param == "" || strings.Contains(param, "="):
			c.Errorf(params.Line, "%s holds %.64q; ElasticJob takes only pairs such as 0=a,1=b", params.Key, pair)
		case shard < 0 || shard >= shards:
			c.Warnf(params.Line, "the parameter of shard %d is left out, as the shards end at %d", shard, shards-1)
		default:
			if c.ShardParams == nil {
				c.ShardParams = make([]string, shards)
			}
			c.ShardParams[shard] = strings.TrimSpace(param)
		}
	}
}

// strategies goes by the folded type of 3.x, or class of 2.x.
var strategies = map[string]string{
	"avgallocation":                         "average",
	"averageallocationjobshardingstrategy":  "average",
	"odevity":                               "odevity",
	"odevitysortbynamejobshardingstrategy":  "odevity",
	"roundrobin":                            "round-robin",
	"rotateserverbynamejobshardingstrategy": "round-robin",
}

func (c converter) readStrategy() {
	strategy := c.settings.Take("jobShardingStrategyType", "jobShardingStrategyClass")
	name := simpleName(strategy.Value)
	if c.Strategy = strategies[importer.Fold(name)]; c.Strategy == "" && name != "" {
		c.Warnf(strategy.Line, "the strategy %.64q is not built into Shoal, so the job uses balanced", name)
	}
}

// simpleName strips a Java class of its package.
func simpleName(class string) string {
	return strings.TrimSpace(class[strings.LastIndexByte(class, '.')+1:])
}

func (c converter) readPolicies(onByDefault bool) {
	if c.settings.Bool("misfire", onByDefault) {
		c.Misfire = job.MisfireOnce
	}
	// Unmonitored runs still never overlap on one instance, so every job stays exclusive.
	monitored := c.settings.Bool("monitorExecution", onByDefault)
	failover := c.settings.Bool("failover", false)
	if failover {
		c.OnCrash = job.OnCrashRerun
	}
	if failover && !monitored {
		c.Warnf(c.Line, `with monitorExecution off, ElasticJob's failover recovers nothing, but Shoal's does; on_crash = "skip" never reruns`)
	}
}

// dropRest names the settings that have no counterpart, unless they are at their defaults.
func (c converter) dropRest() {
	// These wire a job to Spring and ZooKeeper, and say nothing of how it runs.
	c.settings.TakeAll("registryCenterRef", "regCenter", "jobBootstrapBeanName", "overwrite", "reconcileIntervalMinutes", "monitorPort")
	if c.settings.Int("maxTimeDiffSeconds", -1) >= 0 {
		c.Warnf(c.Line, "not carried over: maxTimeDiffSeconds; Shoal watches the clocks of all its agents")
	}
	if c.settings.Bool("staticSharding", false) {
		c.Warnf(c.Line, "not carried over: staticSharding; shards move when agents come and go, so pin them with require")
	}
	pool := c.settings.Take("jobExecutorThreadPoolSizeProviderType", "jobExecutorServiceHandlerType",
		"executorServiceHandler", "jobProperties.executor_service_handler")
	if name := cmp.Or(simpleName(pool.Value), "CPU"); !strings.EqualFold(name, "CPU") && name != "DefaultExecutorServiceHandler" {
		c.Warnf(pool.Line, "not carried over: the thread pool %.64q; max_parallel bounds the shards that run at once", name)
	}
	c.settings.Drop("use setup and teardown around each shard, or before and after around each fire", "jobListenerTypes", "listener", "distributedListener")
	c.settings.Drop(historyIsBuiltIn, "tracingRef", "eventTraceRdbDataSource", "jobExtraConfigurations")
	c.settings.DropRest()
}
