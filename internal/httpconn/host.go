package httpconn

import (
	"cmp"
	"net"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// address returns where a URL's server listens.
func address(u *url.URL) string {
	return net.JoinHostPort(asciiName(u.Hostname()), cmp.Or(u.Port(), defaultPorts[u.Scheme]))
}

// wireHost returns a host, and its port if it has one, as a request names them.
func wireHost(host string) string {
	if ip, zone, ok := strings.Cut(host, "%"); ok && host[0] == '[' {
		_, port, _ := strings.Cut(zone, "]")
		return ip + "]" + port // a zone means something only on this machine
	}
	name, _, _ := strings.Cut(host, ":")
	if ascii := asciiName(name); ascii != name {
		return ascii + host[len(name):]
	}
	return host
}

// asciiName returns an international name as the DNS knows it.
func asciiName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		if ascii, err := idna.Lookup.ToASCII(name); err == nil {
			return ascii
		}
	}
	return name
}
