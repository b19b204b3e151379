package job

import (
	"net/http"
	"net/textproto"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

func (c *checker) actions(s *Spec) {
	c.action(&s.Action)
	c.step("setup", s.Setup)
	c.step("teardown", s.Teardown)
	if s.Before != nil {
		c.step("before", &s.Before.Action)
		if s.Before.Always {
			c.fail("before.always", "applies only to after")
		}
	}
	if s.After != nil {
		c.step("after", &s.After.Action)
	}
}

// step checks an action that is not the job's main one.
func (c *checker) step(key string, a *Action) {
	switch {
	case a == nil:
	case a.Dataflow != nil:
		c.fail(key+".dataflow", "can only be a job's main action")
	default:
		c.inside(key, func() { c.action(a) })
	}
}

func (c *checker) action(a *Action) {
	var kinds []string
	check := func(kind string, present bool, check func()) {
		if present {
			kinds = append(kinds, kind)
			c.inside(kind, check)
		}
	}
	check("exec", a.Exec != nil, func() { c.exec(a.Exec) })
	check("http", a.HTTP != nil, func() { c.http(a.HTTP) })
	check("handler", a.Handler != "", func() { c.name("name", a.Handler) })
	check("dataflow", a.Dataflow != nil, func() { c.dataflow(a.Dataflow) })
	switch {
	case len(kinds) > 1:
		c.fail(kinds[1], "cannot be combined with %s: there is one thing to run", kinds[0])
	case len(kinds) == 0:
		c.fail("", `needs something to run, such as exec { shell = "date" }, http { url = "…" } or handler { name = "…" }`)
	}
}

func (c *checker) exec(e *Exec) {
	if (len(e.Command) == 0) == (e.Shell == "") {
		c.fail("", "needs either command or shell")
	} else if len(e.Command) > 0 && e.Command[0] == "" {
		c.fail("command", "must start with a program")
	}
	c.noNUL("command", e.Command...)
	c.noNUL("shell", e.Shell)
	c.noNUL("dir", e.Dir)
	c.noNUL("user", e.User)
	for _, name := range sortedKeys(e.Env) {
		c.variable("env", name)
		c.noNUL("env."+name, e.Env[name])
	}
	for _, name := range sortedKeys(e.SecretEnv) {
		c.variable("secret_env", name)
		c.secret("secret_env."+name, new(e.SecretEnv[name]))
		if _, twice := e.Env[name]; twice {
			c.fail("secret_env."+name, "is in env too")
		}
	}
	for i, code := range e.SuccessCodes {
		c.between(item("success_codes", i), code, 0, 255)
	}
	c.duration("kill_grace", e.KillGrace)
}

func (c *checker) variable(key, name string) {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		c.fail(key, "%.64q cannot name an environment variable", name)
	}
}

func (c *checker) secret(key string, s *Secret) {
	if s != nil && (s.File == "") == (s.Env == "") {
		c.fail(key, `needs either file or env, as in { file = "/run/secrets/token" }`)
	}
}

func (c *checker) http(h *HTTP) {
	c.url(h.URL)
	// A method is a token, as a header's name is.
	if h.Method != "" && !httpguts.ValidHeaderFieldName(h.Method) {
		c.fail("method", "%.64q is not an HTTP method", h.Method)
	}
	seen := map[string]bool{}
	for _, name := range sortedKeys(h.Headers) {
		c.header("headers", name, seen)
		if !httpguts.ValidHeaderFieldValue(h.Headers[name]) {
			c.fail("headers."+name, "cannot hold a line break or other control character")
		}
	}
	for _, name := range sortedKeys(h.SecretHeaders) {
		c.header("secret_headers", name, seen)
		c.secret("secret_headers."+name, new(h.SecretHeaders[name]))
	}
	for i, status := range h.ExpectStatus {
		c.between(item("expect_status", i), status, 100, 599)
	}
	if h.TLS != nil && (h.TLS.CertFile == "") != (h.TLS.KeyFile == "") {
		c.fail("tls", "cert_file and key_file go together")
	}
}

func (c *checker) header(key, name string, seen map[string]bool) {
	canonical := textproto.CanonicalMIMEHeaderKey(name)
	if !httpguts.ValidHeaderFieldName(name) {
		c.fail(key, "%.64q cannot name a header", name)
	} else if seen[canonical] {
		c.fail(key+"."+name, "is set twice")
	}
	seen[canonical] = true
}

// url does not quote what it refuses, since that may hold a token.
func (c *checker) url(text string) {
	if u, err := url.Parse(text); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		c.fail("url", `must be an http or https URL such as "https://example.com/run"`)
	}
}

func (c *checker) dataflow(d *Dataflow) {
	c.dataflowStep("fetch", &d.Fetch)
	c.dataflowStep("process", &d.Process)
	if p := d.Process; p.Exec != nil && p.Exec.Stdin != "" || p.HTTP != nil && p.HTTP.Body != "" {
		c.fail("process", "takes no stdin or body, since the items go there")
	}
	if h := d.Process.HTTP; h != nil {
		if method := strings.ToUpper(h.Method); method == http.MethodGet || method == http.MethodHead {
			c.fail("process.http.method", "%s cannot carry the items; leave method out for POST", method)
		}
	}
	c.optional("batch", d.Batch, maxBatch)
	c.optional("chunk", d.Chunk, maxBatch)
	c.optional("workers", d.Workers, maxWorkers)
	if d.Ordered && d.Workers > 1 {
		c.fail("workers", "must be 1 when ordered is true")
	}
}

func (c *checker) dataflowStep(key string, a *Action) {
	if a.Exec == nil && a.HTTP == nil {
		c.fail(key, "needs an exec or http block")
		return
	}
	c.step(key, a)
}
