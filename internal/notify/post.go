package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shoaljob/shoal/job"
)

const (
	maxAnswer = 4096
	// minToken is the shortest piece of a URL that is taken for a token.
	minToken = 6
)

// errorCode matches an answer like Slack's "channel_not_found". Others may echo the URL.
var errorCode = regexp.MustCompile(`^[a-z_]{1,64}$`)

// postError is a failure to post. It holds only text, from which the URL has been taken out.
type postError struct {
	text string
	// retryAfter is how long the receiver has asked to be left alone.
	retryAfter time.Duration
}

func (e *postError) Error() string { return e.text }

func newClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute, MaxIdleConns: maxLanes},
		// A redirect would turn the POST into a GET, and pass the URL on as its referrer.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (n *Notifier) post(ctx context.Context, block *job.Notify, m *message) error {
	address, err := n.address(block)
	if err != nil {
		return err
	}
	retryAfter, err := n.exchange(ctx, address, block, m)
	if err == nil {
		return nil
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	return &postError{conceal(err.Error(), address, block.SecretURL != nil), retryAfter}
}

func (n *Notifier) address(block *job.Notify) (address *url.URL, err error) {
	text := block.URL
	if block.SecretURL != nil {
		if text, err = n.Secrets.Read(*block.SecretURL); err != nil {
			return nil, fmt.Errorf("secret_url: %w", err)
		}
	}
	address, err = url.Parse(strings.TrimSpace(text))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("secret_url must hold one http or https URL, and nothing else")
	}
	if block.SigningSecret != nil {
		key, err := n.Secrets.Read(*block.SigningSecret)
		if err != nil {
			return nil, fmt.Errorf("signing_secret: %w", err)
		}
		sign(address, strings.TrimSpace(key), time.Now())
	}
	return address, nil
}

func (n *Notifier) exchange(ctx context.Context, address *url.URL, block *job.Notify, m *message) (retryAfter time.Duration, err error) {
	service := services[block.Type]
	body, err := json.Marshal(service.body(m, block))
	if err != nil {
		return 0, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	req.Header.Set("Idempotency-Key", m.ID)
	req.Header.Set("User-Agent", "shoal")
	resp, err := n.client.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(resp.Body, maxAnswer)) // the status has said most
	if resp.StatusCode/100 != 2 {
		refusal := fmt.Sprintf("the answer was %d %s %s", resp.StatusCode, http.StatusText(resp.StatusCode), errorCode.Find(answer))
		return parseRetryAfter(resp.Header.Get("Retry-After")), errors.New(strings.TrimSpace(refusal))
	}
	if service.check != nil {
		return 0, service.check(answer)
	}
	return 0, nil
}

// parseRetryAfter reads a date or a number of seconds. Anything else asks for no wait.
func parseRetryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(header, 10, 16)
	return time.Duration(seconds) * time.Second
}

// conceal takes out of a text whatever may be a token in the URL and, if all of it is secret, its host.
func conceal(text string, address *url.URL, host bool) string {
	tokens := strings.Split(address.Path, "/")
	for _, values := range address.Query() {
		tokens = append(tokens, values...)
	}
	tokens = slices.DeleteFunc(tokens, func(token string) bool { return len(token) < minToken })
	if host {
		tokens = append(tokens, address.Host, address.Hostname())
	}
	for _, token := range tokens {
		if token != "" {
			text = strings.NewReplacer(token, "[redacted]", url.QueryEscape(token), "[redacted]").Replace(text)
		}
	}
	return text
}
