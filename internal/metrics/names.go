package metrics

// jobLabel is not "job", which Prometheus gives to every series of a scrape.
const jobLabel = "job_name"

func describe(name, help string, labels ...string) *family {
	return &family{"shoal_" + name, help, labels}
}

// What an agent has counted.
var (
	runsTotal      = describe("runs_total", "Runs that have ended.", "outcome")
	runTimeouts    = describe("run_timeouts_total", "Runs that failed by their timeout.")
	runLateness    = describe("run_lateness_seconds", "From when a scheduled run was due to its start.")
	runDuration    = describe("run_duration_seconds", "How long the last attempt of a run took.")
	jobRuns        = describe("job_runs_total", "Runs of a job that have ended.", jobLabel, "outcome")
	jobRunDuration = describe("job_run_duration_seconds", "How long the last attempts of a job's runs took.", jobLabel)
	failovers      = describe("failovers_total", "Interrupted runs that were given to a new owner.")
	agentsLost     = describe("agents_lost_total", "Agents that were evicted when their lease ran out.")
	notifications  = describe("notifications_total", "Tries to send a notification.", "type", "result")
)

// How an agent stands.
var (
	buildInfo      = describe("build_info", "The agent's name and version.", "node", "version")
	quorum         = describe("quorum", "1 if a quorum of voters answers the agent.")
	leader         = describe("leader", "1 if the agent leads.")
	voter          = describe("voter", "1 if the agent votes.")
	problem        = describe("problem", "1 for each problem that the agent has, by its code in `shoal status`.", "code")
	lease          = describe("lease_seconds", "The length of the cluster's lease.")
	leaseMargin    = describe("lease_margin_seconds", "What is left of the agent's lease.")
	slots          = describe("slots", "The most runs that the agent has at once.")
	runsRunning    = describe("runs_running", "Runs in progress.")
	runsWaiting    = describe("runs_waiting", "Runs that are due, and wait for a slot.")
	clockSkew      = describe("clock_skew_seconds", "How far the clock is ahead of the voter's that differs most.")
	diskWritable   = describe("disk_writable", "0 while writes to the data directory fail.")
	diskDelay      = describe("disk_write_delay_seconds", "How long the oldest write to the log has been waiting.")
	diskFree       = describe("disk_free_bytes", "Free space in the file system of the data directory.")
	diskSize       = describe("disk_size_bytes", "The size of that file system.")
	historyRecords = describe("history_records", "Run records on disk.")
	historyBytes   = describe("history_bytes", "The size of the run records on disk.")
)

// How the cluster stands, which only the leader tells.
var (
	members              = describe("members", "Agents that are admitted.")
	voters               = describe("voters", "Seats of voters, held by live agents or not.")
	jobs                 = describe("jobs", "Jobs, by their state.", "state")
	jobsUnlabelled       = describe("jobs_unlabelled", "Jobs past the limit, which have no series of their own.")
	shardsUnowned        = describe("shards_unowned", "Shards that no agent holds.")
	jobTrouble           = describe("job_trouble", "1 for a job that is blocked, failing or late.", jobLabel, "state")
	jobLastSuccess       = describe("job_last_success_timestamp_seconds", "The time since which every shard of a job has succeeded; 0 if one never has.", jobLabel)
	notificationsWaiting = describe("notifications_waiting", "Notifications that wait for a throttle, a fire's end or a receiver.")
	notificationsFailing = describe("notifications_failing", "Notify blocks whose latest try failed.")
)
