package driver

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/shoaljob/shoal/internal/httpconn"
	"github.com/shoaljob/shoal/job"
)

const (
	checkpointHeader = "Shoal-Checkpoint"
	recoveredHeader  = "Shoal-Recovered"
)

// runHTTP makes a request. The response's body is its output.
func (a *attempt) runHTTP(ctx context.Context, spec *job.HTTP, s step) (int, error) {
	response, err := a.request(ctx, spec, s)
	if err != nil {
		return statusOf(response), err
	}
	defer response.Body.Close()
	if err := a.capture(response.Body); err != nil {
		return response.StatusCode, fmt.Errorf("read the response: %w", err)
	}
	if values := response.Header[checkpointHeader]; len(values) > 0 {
		if value := decodeHeader(values[0]); value != a.Checkpoint() {
			err = a.SaveCheckpoint(context.WithoutCancel(ctx), value)
		}
	}
	return response.StatusCode, err
}

func statusOf(response *http.Response) int {
	if response == nil {
		return noExitCode
	}
	return response.StatusCode
}

// request sends a request. If the status is not an expected one, it returns an error with the
// response, whose body has gone to the output. Otherwise the caller closes the body.
func (a *attempt) request(ctx context.Context, spec *job.HTTP, s step) (*http.Response, error) {
	if err := a.allow("http"); err != nil {
		return nil, err
	}
	request, err := a.newRequest(spec, s)
	if err != nil {
		return nil, err
	}
	transport, err := a.runner.transports.get(spec.TLS)
	if err != nil {
		return nil, err
	}
	for range 1 + maxRedirects {
		response, err := a.send(ctx, transport, request)
		switch {
		case err != nil:
			// A reason goes into notifications, and the rest of a URL may hold a token.
			return nil, fmt.Errorf("%s %s://%s: %w", request.Method, request.URL.Scheme, request.URL.Host, err)
		case expected(spec, response.StatusCode):
			return response, nil
		case !redirects(response):
			defer response.Body.Close()
			_ = a.capture(response.Body) // the status is the better reason
			return response, fmt.Errorf("status %s", response.Status)
		}
		discard(response)
		if err := redirect(request, response, spec); err != nil {
			return response, err
		}
	}
	return nil, fmt.Errorf("more than %d redirects", maxRedirects)
}

// send sends a request at most once unmarked.
//
// When a reused connection breaks before any reply, nobody can know whether the server acted.
// But a server that closes an idle connection just as it is reused should not fail a job.
// So a job that allows reruns gets one more try, on a new connection, marked as recovered.
func (a *attempt) send(ctx context.Context, transport *httpconn.Transport, request *httpconn.Request) (*http.Response, error) {
	response, err := transport.Send(ctx, request)
	if !errors.Is(err, httpconn.ErrUnanswered) || a.task.Spec.OnCrash == job.OnCrashSkip {
		return response, err
	}
	request.Header.Set(recoveredHeader, "true")
	return transport.SendAfresh(ctx, request)
}

func expected(spec *job.HTTP, status int) bool {
	if len(spec.ExpectStatus) == 0 {
		return status/100 == 2
	}
	return slices.Contains(spec.ExpectStatus, status)
}

func (a *attempt) newRequest(spec *job.HTTP, s step) (*httpconn.Request, error) {
	target, err := url.Parse(spec.URL)
	if err != nil {
		return nil, err
	}
	header := a.contextHeader(spec, s)
	if spec.Body != "" {
		header.Set("Content-Type", contentType(spec, s))
	}
	for name, value := range spec.Headers {
		header.Set(name, value)
	}
	for name, secret := range spec.SecretHeaders {
		value, err := a.reveal(name, secret)
		if err != nil {
			return nil, err
		}
		if scheme, token, ok := strings.Cut(value, " "); ok && strings.EqualFold(scheme, "Bearer") {
			a.conceal(token)
		}
		header.Set(name, value)
	}
	return &httpconn.Request{Method: spec.Method, URL: target, Header: header, Body: spec.Body}, nil
}

func (a *attempt) contextHeader(spec *job.HTTP, s step) httpconn.Header {
	const usual = 12
	header := make(httpconn.Header, 0, usual)
	add := func(_, name, value string) {
		if value != "" {
			header = append(header, httpconn.Field{Name: name, Value: encodeHeader(value)})
		}
	}
	s.tell(add)
	add("", "User-Agent", "shoal")
	if spec.ElasticJobContext {
		add("", "shardingContext", a.elasticJobContext())
	}
	return header
}

func contentType(spec *job.HTTP, s step) string {
	switch {
	case s.name == processStep:
		return "application/x-ndjson"
	case spec.ElasticJobContext:
		return "application/x-www-form-urlencoded"
	case json.Valid([]byte(spec.Body)):
		return "application/json"
	}
	return "text/plain; charset=utf-8"
}

const encodedWordPrefix = "=?utf-8?b?"

// encodeHeader leaves text as it is, UTF-8 included, unless a header cannot carry it.
// Then it makes an encoded word of it (RFC 2047).
func encodeHeader(value string) string {
	control := func(r rune) bool { return r < ' ' || r == 0x7f }
	if value[0] != ' ' && value[len(value)-1] != ' ' && !strings.ContainsFunc(value, control) && !strings.HasPrefix(value, encodedWordPrefix) {
		return value
	}
	return encodedWordPrefix + base64.StdEncoding.EncodeToString([]byte(value)) + "?="
}

func decodeHeader(value string) string {
	if strings.HasPrefix(value, encodedWordPrefix) {
		if decoded, err := new(mime.WordDecoder).Decode(value); err == nil {
			return decoded
		}
	}
	return value
}
