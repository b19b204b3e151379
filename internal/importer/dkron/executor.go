package dkron

import (
	"encoding/base64"
	"encoding/json"
	"net/textproto"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/shoaljob/shoal/internal/importer"
	"github.com/shoaljob/shoal/job"
)

const (
	config             = "executor_config."
	defaultHTTPSeconds = 30
)

func (c converter) readExecutor() {
	switch executor := c.settings.Take("executor"); strings.ToLower(executor.Value) {
	case "shell":
		c.readShell()
	case "http":
		c.readHTTP()
	default:
		c.settings.TakeAll("executor_config")
		c.Errorf(executor.Line, "the executor is %.64q, and only shell and http carry over; write this job as a command or a Go handler", executor.Value)
	}
}

func (c converter) readShell() {
	c.Exec = &job.Exec{Dir: c.settings.Take(config + "cwd").Value}
	command := c.settings.Take(config + "command")
	if c.settings.Bool(config+"shell", false) {
		c.Exec.Shell = command.Value
	} else {
		c.readArguments(command)
	}
	c.readEnv()
	su := c.settings.Take(config + "su")
	user, group, _ := strings.Cut(su.Value, ":")
	if c.Exec.User = user; group != "" {
		c.Warnf(su.Line, "the group %.64q is not carried over: the command runs with the groups of %s", group, user)
	}
	payload := c.settings.Take(config + "payload")
	stdin, err := base64.StdEncoding.DecodeString(payload.Value)
	if c.Exec.Stdin = string(stdin); err != nil {
		c.Errorf(payload.Line, "the payload is not base64: %v", err)
	}
	if timeout := c.settings.Take(config + "timeout"); timeout.Value != "" {
		if c.Timeout, err = time.ParseDuration(timeout.Value); err != nil {
			c.Errorf(timeout.Line, "the timeout is %.64q, not a duration such as 90s", timeout.Value)
		}
	}
}

// readArguments splits a command with the library that Dkron uses.
func (c converter) readArguments(command importer.Setting) {
	words := &shellwords.Parser{}
	arguments, err := words.Parse(command.Value)
	if c.Exec.Command = arguments; err != nil {
		c.Errorf(command.Line, `without "shell": "true", Dkron cannot split this command: it has an open quote or a bare parenthesis`)
	} else if words.Position >= 0 {
		c.Warnf(command.Line, `without "shell": "true", Dkron drops the command from its first ; & | < or > on, and so does this job`)
	}
}

func (c converter) readEnv() {
	c.Exec.Env = map[string]string{}
	env := c.settings.Take(config + "env")
	for pair := range strings.SplitSeq(env.Value, ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			c.Exec.Env[name] = value
		} else if pair != "" {
			c.Warnf(env.Line, "a part of env has no =, and is left out; Dkron splits env at every comma")
		}
	}
	c.Exec.Env["ENV_JOB_NAME"] = c.Name // Dkron tells this to every command
}

func (c converter) readHTTP() {
	c.HTTP = &job.HTTP{
		URL:    c.settings.Take(config + "url").Value,
		Method: strings.ToUpper(c.settings.Take(config + "method").Value),
		Body:   c.settings.Take(config + "body").Value,
	}
	if c.HTTP.Method == "" {
		c.Errorf(c.Line, "the http executor needs a method")
	}
	c.Timeout = time.Duration(c.settings.Int(config+"timeout", defaultHTTPSeconds)) * time.Second
	c.readHeaders(c.settings.Take(config + "headers"))
	c.readStatuses(c.settings.Take(config + "expectCode"))
	c.readTLS()
	c.settings.Drop("Shoal judges a reply by its status alone", config+"expectBody")
	c.settings.Drop("shoal jobs logs shows the reply", config+"debug")
}

// readHeaders reads a JSON array of "Name: value" that is itself held in a string.
func (c converter) readHeaders(setting importer.Setting) {
	var headers []string
	if err := json.Unmarshal([]byte(setting.Value), &headers); err != nil && setting.Value != "" {
		c.Errorf(setting.Line, `headers must hold a JSON array such as ["Accept: text/plain"]`)
	}
	c.HTTP.Headers = map[string]string{}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if ok {
			c.HTTP.Headers[textproto.CanonicalMIMEHeaderKey(name)] = strings.TrimSpace(value)
		} else if header != "" {
			c.Errorf(setting.Line, "a header has no colon")
		}
		if strings.Contains(value, ":") {
			c.Warnf(setting.Line, "Dkron cuts the header %s at its second colon, but Shoal sends all of it", name)
		}
	}
}

func (c converter) readStatuses(codes importer.Setting) {
	for code := range strings.FieldsSeq(strings.ReplaceAll(codes.Value, ",", " ")) {
		status, err := strconv.Atoi(code)
		if err != nil {
			c.Errorf(codes.Line, "expectCode holds %.64q, which is not a status", code)
		}
		c.HTTP.ExpectStatus = append(c.HTTP.ExpectStatus, status)
	}
	if len(c.HTTP.ExpectStatus) == 0 {
		c.Warnf(codes.Line, "without expectCode, Dkron takes any reply for a success, but Shoal only a 2xx")
	}
}

func (c converter) readTLS() {
	files := job.TLS{
		CAFile:   c.settings.Take(config + "tlsRootCAsFile").Value,
		CertFile: c.settings.Take(config + "tlsCertificateFile").Value,
		KeyFile:  c.settings.Take(config + "tlsCertificateKeyFile").Value,
	}
	if files != (job.TLS{}) {
		c.HTTP.TLS = &files
	}
	if c.settings.Bool(config+"tlsNoVerifyPeer", false) {
		c.Warnf(c.Line, "tlsNoVerifyPeer is not carried over: Shoal always checks certificates, so name the server's in tls { ca_file }")
	}
}
