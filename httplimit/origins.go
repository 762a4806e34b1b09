package httplimit

import (
	"cmp"
	"container/list"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/gate"
)

const (
	// forgetAfter outlasts the longest pause that is honoured by default. It is also
	// how long net/http keeps an idle connection.
	forgetAfter = 90 * time.Second
	// mostIdle bounds what a crawler, which meets new origins all the time, keeps.
	mostIdle = 4096
)

// origins holds the limiter of each origin in use or lately used. It has no timer:
// later requests drop the stale ones.
type origins struct {
	mu     sync.Mutex
	byName map[string]*origin
	idle   list.List // of *origin, longest idle first
}

type origin struct {
	name string
	gate func() *gate.Gate // makes the limiter on first use, outside origins.mu

	// Guarded by origins.mu.
	users int           // requests that wait, run, pause or have their body open
	idle  *list.Element // nil unless users is 0
	since time.Time
}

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

// enter returns the origin, which is kept until a matching call of leave.
func (s *origins) enter(name string, newLimiter func(string) *stride.Limiter, patience time.Duration) *origin {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(patience)
	o := s.byName[name]
	if o == nil {
		o = &origin{name: name, gate: sync.OnceValue(func() *gate.Gate {
			if newLimiter != nil {
				if l := newLimiter(name); l != nil {
					return (*gate.Gate)(l)
				}
			}
			return new(gate.Gate)
		})}
		if s.byName == nil {
			s.byName = map[string]*origin{}
		}
		s.byName[name] = o
	}
	if o.users++; o.idle != nil {
		s.idle.Remove(o.idle)
		o.idle = nil
	}
	return o
}

func (s *origins) leave(o *origin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o.users--; o.users == 0 {
		o.idle, o.since = s.idle.PushBack(o), time.Now()
	}
}

// forget spares an origin for as long as a pause that patience allows may last.
func (s *origins) forget(patience time.Duration) {
	for s.idle.Len() > 0 {
		o := s.idle.Front().Value.(*origin)
		if s.idle.Len() <= mostIdle && time.Since(o.since)-patience < forgetAfter {
			return
		}
		s.idle.Remove(o.idle)
		delete(s.byName, o.name)
	}
}
