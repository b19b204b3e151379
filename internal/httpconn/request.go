package httpconn

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Request is a request whose body is at hand.
type Request struct {
	Method string
	URL    *url.URL
	// Header may name the Host, which is otherwise the URL's. Content-Length is added.
	Header Header
	Body   string
}

// Header holds fields in the order of their sending. Letter case does not matter in a name.
type Header []Field

// Field is one line of a Header.
type Field struct{ Name, Value string }

func (f Field) is(name string) bool {
	return len(f.Name) == len(name) && strings.EqualFold(f.Name, name)
}

// sentAsGiven is false for the fields that encode writes itself, and for a User-Agent that a job has emptied.
func (f Field) sentAsGiven() bool {
	return !f.is("Host") && !f.is("Content-Length") && !f.is("Transfer-Encoding") && (f.Value != "" || !f.is("User-Agent"))
}

func (h Header) get(name string) string {
	for _, f := range h {
		if f.is(name) {
			return f.Value
		}
	}
	return ""
}

// Set replaces any field of that name.
func (h *Header) Set(name, value string) {
	h.Delete(name)
	*h = append(*h, Field{name, value})
}

// Delete removes the fields of those names.
func (h *Header) Delete(names ...string) {
	for _, name := range names {
		*h = slices.DeleteFunc(*h, func(f Field) bool { return f.is(name) })
	}
}

// encode appends the request, as it goes to its server or else to a proxy that relays it.
func (r *Request) encode(to []byte, relay *url.URL) ([]byte, error) {
	target := strings.ReplaceAll(r.URL.RequestURI(), " ", "%20") // a query may hold raw spaces
	if relay != nil {
		target = r.URL.Scheme + "://" + wireHost(r.URL.Host) + target
	}
	to = appendRequestLine(to, r.Method, target)
	to = appendField(to, "Host", wireHost(cmp.Or(r.Header.get("Host"), r.URL.Host)))
	for _, f := range r.Header {
		if !httpguts.ValidHeaderFieldName(f.Name) || !httpguts.ValidHeaderFieldValue(f.Value) {
			return nil, fmt.Errorf("header %q has a character that HTTP forbids", f.Name)
		}
		if f.sentAsGiven() {
			to = appendField(to, f.Name, f.Value)
		}
	}
	if r.URL.User != nil && r.Header.get("Authorization") == "" {
		to = appendCredentials(to, "Authorization", r.URL)
	}
	to = appendCredentials(to, "Proxy-Authorization", relay)
	if r.Body != "" || r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch {
		to = appendField(to, "Content-Length", strconv.Itoa(len(r.Body)))
	}
	return appendAll(to, "\r\n", r.Body), nil
}

// encodeConnect asks a proxy for a tunnel.
func encodeConnect(proxy, target *url.URL) []byte {
	to := appendField(appendRequestLine(nil, http.MethodConnect, address(target)), "Host", address(target))
	return appendAll(appendCredentials(to, "Proxy-Authorization", proxy), "\r\n")
}

func appendRequestLine(to []byte, method, target string) []byte {
	return appendAll(to, method, " ", target, " HTTP/1.1\r\n")
}

func appendField(to []byte, name, value string) []byte {
	return appendAll(to, name, ": ", value, "\r\n")
}

// appendCredentials signs in as the user that a URL names, if there is one.
func appendCredentials(to []byte, name string, u *url.URL) []byte {
	if u == nil || u.User == nil {
		return to
	}
	password, _ := u.User.Password()
	return appendField(to, name, "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
}

func appendAll(to []byte, texts ...string) []byte {
	for _, text := range texts {
		to = append(to, text...)
	}
	return to
}
