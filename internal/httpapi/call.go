package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
)

const (
	// The most bytes in a request's body.
	maxBody     = 1 << 20
	maxJobsBody = 128 << 20
	maxSnapshot = 1 << 30

	// bodyTimeout bounds the wait for a stranger's body, and uploadTimeout that for a known caller's.
	bodyTimeout   = 30 * time.Second
	uploadTimeout = 30 * time.Minute
	// sendTimeout bounds the wait for a stream's reader.
	sendTimeout = 30 * time.Second
)

// handler returns what to send as JSON, or nil if it has answered by itself.
type handler func(*Server, *call) (any, error)

// call is one request.
type call struct {
	*http.Request
	w     http.ResponseWriter
	query url.Values
	who   api.Identity
	// proof is how the caller showed who it is. It is nil if another agent vouches for it.
	proof credential
	// session is the ID of the console session that the call came in, if any.
	session string
	// badQuery is the first fault that a getter found in the query.
	badQuery error
}

func (s *Server) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, w: w}
		c.expectBodyWithin(bodyTimeout)
		switch response, err := handle(s, c); {
		case err != nil:
			failure, ok := errors.AsType[*api.Error](err)
			if !ok {
				failure = api.Errorf(http.StatusInternalServerError, "%v", err)
			}
			if failure.Status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", "Bearer")
			}
			c.reply(failure.Status, failure)
		case response != nil:
			c.reply(http.StatusOK, response)
		}
	})
}

func (c *call) begin(status int, contentType string) {
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds streams back
	c.w.WriteHeader(status)
}

func (c *call) reply(status int, body any) {
	c.begin(status, "application/json")
	encoder := json.NewEncoder(c.w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // only a caller that has gone can fail it
}

// beginStream sends the headers at once, and returns a writer that flushes each write.
func (c *call) beginStream(contentType string) io.Writer {
	c.begin(http.StatusOK, contentType)
	return c.flusher()
}

func (c *call) flusher() io.Writer {
	stream := flusher{c.w, http.NewResponseController(c.w)}
	_, _ = stream.Write(nil) // the next write fails too
	return stream
}

type flusher struct {
	w       io.Writer
	control *http.ResponseController
}

func (f flusher) Write(p []byte) (int, error) {
	early := f.control.SetWriteDeadline(time.Now().Add(sendTimeout))
	n, err := f.w.Write(p)
	return n, cmp.Or(early, err, f.control.Flush(), f.control.SetWriteDeadline(time.Time{}))
}

// name is the job, member or token in the path.
func (c *call) name() string { return c.PathValue("name") }

func (c *call) sees(job string) bool { return strings.HasPrefix(job, c.who.Prefix) }

func (c *call) mayTouch(job string) error {
	if c.sees(job) {
		return nil
	}
	return forbidden("the token %s is limited to jobs that start with %q, which %.140q does not", c.who.Name, c.who.Prefix, job)
}

// narrow returns the prefix of the jobs that both match a wanted prefix and may be seen.
func (c *call) narrow(wanted string) (string, error) {
	if strings.HasPrefix(c.who.Prefix, wanted) {
		return c.who.Prefix, nil
	}
	return wanted, c.mayTouch(wanted)
}

// expectBodyWithin also covers a body that no handler reads, for which net/http would wait for ever.
// The deadline ends with the body.
func (c *call) expectBodyWithin(d time.Duration) {
	if c.ContentLength != 0 {
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(d)) // only a closed connection fails it
	}
}

// decode reads a small JSON body, which may be empty.
func (c *call) decode(into any) error { return c.decodeUpTo(maxBody, into) }

func (c *call) decodeUpTo(limit int64, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(c.w, c.Body, limit))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		_, err = decoder.Token()
		err = cmp.Or(err, errors.New("more follows its end"))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return api.Errorf(http.StatusRequestEntityTooLarge, "the request is over the limit of %d MB", limit>>20)
	}
	if !errors.Is(err, io.EOF) {
		return invalid("the request's JSON is wrong: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
