package httplimit

import (
	"context"
	"net/http"
	"reflect"
	"sync"

	"github.com/stride-go/stride/internal/gate"
)

// A defaultBase stands in for a nil Base.
type defaultBase struct {
	mu sync.Mutex
	// circular is the http.DefaultTransport that has led back to this Transport. As a
	// Value it compares by identity, where == on a func type would panic.
	circular reflect.Value
	original *http.Transport // what own is a copy of; nil if it is none
	own      *http.Transport
}

// A trip is the mark on a request that a defaultBase has given to unknown code.
type trip struct {
	via    http.RoundTripper
	url    string
	nested bool // the request had come from that code
}

// current returns http.DefaultTransport, or a copy of it that keeps more idle connections.
func (b *defaultBase) current() http.RoundTripper {
	b.mu.Lock()
	defer b.mu.Unlock()
	std, plain := http.DefaultTransport.(*http.Transport)
	if !plain && http.DefaultTransport != nil && reflect.ValueOf(http.DefaultTransport) != b.circular {
		return http.DefaultTransport
	}
	if b.own == nil || b.original != std {
		if b.own != nil {
			b.own.CloseIdleConnections()
		}
		if b.original, b.own = std, (&http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: forgetAfter}); plain {
			b.own = std.Clone()
		}
		b.own.MaxIdleConnsPerHost = gate.Ceiling()
		b.own.MaxIdleConns = 4 * gate.Ceiling() // A few busy origins do not evict each other.
	}
	return b.own
}

// RoundTrip marks a request that leaves for unknown code, so that cameBack knows it.
func (b *defaultBase) RoundTrip(req *http.Request) (*http.Response, error) {
	next := b.current()
	if _, plain := next.(*http.Transport); plain {
		return next.RoundTrip(req)
	}
	ctx := req.Context()
	resp, err := next.RoundTrip(req.WithContext(context.WithValue(ctx, b, trip{next, req.URL.String(), ctx.Value(b) != nil})))
	if resp != nil && resp.Request != nil && resp.Request.Context().Value(b) != nil {
		resp.Request = req
	}
	return resp, err
}

// cameBack reports whether req is one that b has sent. One with another URL may be
// that code's own, as for a token. The second time round, the code rewrites URLs.
func (b *defaultBase) cameBack(req *http.Request) bool {
	sent, ok := req.Context().Value(b).(trip)
	if !ok || !sent.nested && sent.url != req.URL.String() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.circular = reflect.ValueOf(sent.via)
	return true
}

// CloseIdleConnections leaves alone those of other code, which may lead back here.
func (b *defaultBase) CloseIdleConnections() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.own != nil {
		b.own.CloseIdleConnections()
	}
}
