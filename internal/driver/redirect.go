package driver

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/shoaljob/shoal/internal/httpconn"
	"github.com/shoaljob/shoal/job"
)

const maxRedirects = 10

func redirects(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location") != ""
	}
	return false
}

// discard closes a response. It reads a short body first, so that the connection can be reused.
func discard(response *http.Response) {
	const short = 4 << 10
	if 0 < response.ContentLength && response.ContentLength <= short {
		_, _ = io.Copy(io.Discard, response.Body)
	}
	response.Body.Close()
}

// redirect aims a request where a response says, if that neither leaks a secret nor drops the body.
func redirect(request *httpconn.Request, response *http.Response, spec *job.HTTP) error {
	status := response.StatusCode
	next, err := request.URL.Parse(response.Header.Get("Location"))
	if err != nil || next.Scheme != "http" && next.Scheme != "https" || next.Hostname() == "" {
		return fmt.Errorf("status %d: the redirect is not to an HTTP URL", status)
	}
	if !strings.EqualFold(next.Host, request.URL.Host) || next.Scheme != request.URL.Scheme {
		if len(spec.SecretHeaders) > 0 || spec.TLS != nil && spec.TLS.CertFile != "" {
			return fmt.Errorf("status %d: the redirect would take the job's credentials to another server", status)
		}
		request.Header.Delete("Host", "Authorization", "Proxy-Authorization", "Cookie")
	}
	reads := request.Method == http.MethodGet || request.Method == http.MethodHead
	switch {
	case status == http.StatusSeeOther:
		request.Body = ""
		request.Header.Delete("Content-Type", "Content-Encoding", "Content-Language", "Content-Location")
		if !reads {
			request.Method = http.MethodGet
		}
	case status < http.StatusSeeOther && !reads:
		return fmt.Errorf("status %d: the redirect would turn %s into GET; put the new URL in the job", status, request.Method)
	}
	request.URL = next
	return nil
}
