package job

import "time"

// Action is something to run. Exactly one field is set.
type Action struct {
	Exec *Exec `json:"exec,omitempty"`
	HTTP *HTTP `json:"http,omitempty"`
	// Handler names a Go handler that an embedding program has registered.
	Handler  string    `json:"handler,omitempty"`
	Dataflow *Dataflow `json:"dataflow,omitempty"`
}

// Exec runs a process: Command as it stands, or Shell through /bin/sh.
type Exec struct {
	Command []string          `json:"command,omitempty"`
	Shell   string            `json:"shell,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// SecretEnv adds variables whose values only the running agent knows.
	SecretEnv map[string]Secret `json:"secret_env,omitempty"`
	Dir       string            `json:"dir,omitempty"`
	User      string            `json:"user,omitempty"`
	Stdin     string            `json:"stdin,omitempty"`
	// SuccessCodes lists the exit codes that count as success; by default only 0.
	SuccessCodes []int `json:"success_codes,omitempty"`
	// KillGrace is the time between SIGTERM and SIGKILL.
	KillGrace time.Duration `json:"kill_grace,omitempty"`
	// ElasticJobContext adds ElasticJob's JSON context as the last argument.
	ElasticJobContext bool `json:"elasticjob_context,omitempty"`
}

// HTTP makes one request.
type HTTP struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// SecretHeaders adds headers whose values only the running agent knows.
	SecretHeaders map[string]Secret `json:"secret_headers,omitempty"`
	Body          string            `json:"body,omitempty"`
	// ExpectStatus lists the statuses that count as success; by default any 2xx.
	ExpectStatus []int `json:"expect_status,omitempty"`
	TLS          *TLS  `json:"tls,omitempty"`
	// ElasticJobContext adds ElasticJob's JSON context as the shardingContext header.
	ElasticJobContext bool `json:"elasticjob_context,omitempty"`
}

// TLS names PEM files on the agent that makes a request.
type TLS struct {
	CAFile   string `json:"ca_file,omitempty"`
	CertFile string `json:"cert_file,omitempty"`
	KeyFile  string `json:"key_file,omitempty"`
}

// Secret says where an agent finds a value: in a file or in one of its variables.
type Secret struct {
	File string `json:"file,omitempty"`
	Env  string `json:"env,omitempty"`
}

// Dataflow fetches items and processes them, with commands or HTTP endpoints, over JSON lines.
type Dataflow struct {
	Fetch   Action `json:"fetch"`
	Process Action `json:"process"`
	// Ordered handles a shard's items one after another, and stops at a failure.
	Ordered bool `json:"ordered,omitempty"`
	// Stream fetches again and again, until a fetch is empty.
	Stream bool `json:"stream,omitempty"`
	// Batch is the most items to ask of one fetch.
	Batch   int `json:"batch,omitempty"`
	Workers int `json:"workers,omitempty"`
	// Chunk is the most items in one request to an HTTP process step.
	Chunk int `json:"chunk,omitempty"`
}
