package httplimit

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// originOf returns scheme://host:port, in lower case and with the port spelled out.
func originOf(u *url.URL) string {
	scheme, port := strings.ToLower(u.Scheme), u.Port()
	switch scheme {
	case "http":
		port = cmp.Or(port, "80")
	case "https":
		port = cmp.Or(port, "443")
	}
	return scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}
