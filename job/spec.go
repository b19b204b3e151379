package job

import "time"

// Spec defines a job. The zero value of every field but Name and Action is a safe default.
// Its JSON form is what the API carries and what agents store; there, durations are nanoseconds.
type Spec struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`

	// Timing says when the job fires. Without one it runs on demand, or after DependsOn.
	Timing
	DependsOn []string `json:"depends_on,omitempty"`
	// StartPaused creates the job paused. It has no effect on a job that exists.
	StartPaused bool `json:"start_paused,omitempty"`

	Shards int `json:"shards,omitempty"`
	// ShardParams is empty, or has one entry for each shard.
	ShardParams []string `json:"shard_params,omitempty"`
	Param       string   `json:"param,omitempty"`
	Strategy    string   `json:"strategy,omitempty"`
	// Require lists the tags that an agent must carry. The key "node" matches its name.
	Require map[string]string `json:"require,omitempty"`
	// MaxParallel bounds the shards that run at once across the cluster; 0 is no bound.
	MaxParallel int `json:"max_parallel,omitempty"`

	Misfire Misfire `json:"misfire,omitempty"`
	// CatchUp is how far back MisfireAll makes up fires.
	CatchUp time.Duration `json:"catch_up,omitempty"`
	OnCrash OnCrash       `json:"on_crash,omitempty"`
	// MaxRecoveries bounds the reruns of one run that keeps losing its agent.
	MaxRecoveries int `json:"max_recoveries,omitempty"`
	// Overlap is `exclusive = false`: runs need no lease, and may overlap or repeat.
	Overlap bool          `json:"overlap,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	Retry   *Retry        `json:"retry,omitempty"`

	// Action is what each shard does.
	Action
	// Setup and Teardown run around each shard's action, on its agent.
	Setup    *Action `json:"setup,omitempty"`
	Teardown *Action `json:"teardown,omitempty"`
	// Before and After run once per fire, across the cluster.
	Before *Hook `json:"before,omitempty"`
	After  *Hook `json:"after,omitempty"`

	Notify []Notify `json:"notify,omitempty"`
}

// Timing is the part of a job that decides when it fires. Its forms add up, except Delay.
type Timing struct {
	Cron   []string `json:"cron,omitempty"`
	Quartz []string `json:"quartz,omitempty"`
	// Every counts from Start or, without one, from the Unix epoch, so that all agents agree.
	Every time.Duration `json:"every,omitempty"`
	// Delay counts from the end of the last run.
	Delay time.Duration `json:"delay,omitempty"`
	At    []string      `json:"at,omitempty"`

	// Timezone is an IANA name or a fixed offset such as "+08:00". The default is UTC.
	Timezone string `json:"timezone,omitempty"`
	// Calendar narrows the fires to some dates and hours.
	Calendar *Calendar `json:"calendar,omitempty"`
	// Jitter delays each fire by up to this much, by an amount that all agents agree on.
	Jitter time.Duration `json:"jitter,omitempty"`
}

// Calendar holds the dates and hours outside which a job does not fire.
type Calendar struct {
	Start     string     `json:"start,omitempty"`
	End       string     `json:"end,omitempty"`
	Exclude   []string   `json:"exclude,omitempty"`
	Blackouts []Blackout `json:"blackouts,omitempty"`
}

// Blackout is a window without fires: between two instants, or between two times of day.
type Blackout struct {
	From string   `json:"from"`
	To   string   `json:"to"`
	Days []string `json:"days,omitempty"`
}

// Misfire says what becomes of fires that could not start on time.
type Misfire string

// The misfire policies.
const (
	MisfireOnce Misfire = "once" // run the latest at once, and skip the rest
	MisfireAll  Misfire = "all"  // run each in order, within CatchUp
	MisfireSkip Misfire = "skip" // wait for the next fire
)

// OnCrash says what becomes of a run whose agent was lost.
type OnCrash string

// The crash policies.
const (
	OnCrashRerun OnCrash = "rerun" // start it again elsewhere, marked as recovered
	OnCrashSkip  OnCrash = "skip"  // record it as lost; no run ever starts twice
)

// Retry reruns a failed run, doubling the wait each time.
type Retry struct {
	// Attempts counts all attempts, the first included.
	Attempts   int           `json:"attempts"`
	Backoff    time.Duration `json:"backoff,omitempty"`
	MaxBackoff time.Duration `json:"max_backoff,omitempty"`
}

// Hook is a step that runs once per fire.
type Hook struct {
	Action
	// Always runs an After hook even if the fire failed.
	Always bool `json:"always,omitempty"`
}

// Notify sends a message when something happens to a job.
type Notify struct {
	// Type is webhook, slack, dingtalk, wecom or email.
	Type string `json:"type"`
	// On lists failure, timeout, missed, overlong and recovery.
	On []string `json:"on,omitempty"`
	// Overlong is how long a run may take before it counts as overlong.
	Overlong time.Duration `json:"overlong,omitempty"`
	// Throttle is the least time between two messages.
	Throttle time.Duration `json:"throttle,omitempty"`

	URL string `json:"url,omitempty"`
	// SecretURL stands in for a URL that holds a token.
	SecretURL *Secret `json:"secret_url,omitempty"`
	// SigningSecret and Keyword are DingTalk's two ways to admit a message.
	SigningSecret *Secret `json:"signing_secret,omitempty"`
	Keyword       string  `json:"keyword,omitempty"`
	// To lists the recipients of an e-mail. The mail server is in the agent's config.
	To []string `json:"to,omitempty"`
}
