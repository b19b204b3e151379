package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// answerTimeout is longer than an agent ever takes over one answer, so it ends only a wait for a frozen one.
const answerTimeout = 2 * time.Minute

// params is a query string. Zero values are left out.
type params map[string]any

func (p params) encode() string {
	query := url.Values{}
	for key, value := range p {
		if reflect.ValueOf(value).IsZero() {
			continue
		}
		switch value := value.(type) {
		case []string:
			query[key] = value
		case *int:
			query.Set(key, strconv.Itoa(*value))
		case time.Time:
			query.Set(key, value.Format(time.RFC3339Nano))
		default:
			query.Set(key, fmt.Sprint(value))
		}
	}
	return strings.TrimSuffix("?"+query.Encode(), "?")
}

// segment escapes a name for a path, where "." and ".." would lead elsewhere.
func segment(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.ReplaceAll(name, ".", "%2E")
	}
	return url.PathEscape(name)
}

func (c *Client) get[T any](ctx context.Context, path string, query params) (*T, error) {
	return c.call[T](ctx, http.MethodGet, path+query.encode(), nil)
}

func (c *Client) call[T any](ctx context.Context, method, path string, request any) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if request == nil {
		return c.exchange[T](ctx, method, path, nil)
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return c.exchange[T](ctx, method, path, bytes.NewReader(body))
}

func (c *Client) exchange[T any](ctx context.Context, method, path string, request io.Reader) (*T, error) {
	body, err := c.open(ctx, method, path, request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, c.explain(err)
	}
	var response T
	if err := json.Unmarshal(data, &response); err != nil {
		return nil, fmt.Errorf("the answer from %s is not a Shoal agent's: %w", c.base.Host, err)
	}
	return &response, nil
}

// open sends a request, and returns the body of a response that reports success.
func (c *Client) open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	resp, err := c.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	return nil, ErrorFrom(resp)
}

// ErrorFrom reads the Error of a failed request.
func ErrorFrom(resp *http.Response) *Error {
	failure := &Error{Status: resp.StatusCode}
	if json.NewDecoder(resp.Body).Decode(failure) != nil || failure.Message == "" {
		failure.Message = fmt.Sprintf("%s answered %q, as no Shoal agent would; check the address", resp.Request.URL.Host, resp.Status)
	}
	return failure
}
