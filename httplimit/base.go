package httplimit

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/stride-go/stride/internal/gate"
)

// A defaultBase stands in for a nil Base.
type defaultBase struct {
	circular atomic.Bool // http.DefaultTransport has led back to this Transport

	mu       sync.Mutex
	original *http.Transport // what own is a copy of; nil if it is none
	own      *http.Transport
}

// current returns http.DefaultTransport, or a copy of it that keeps more idle connections.
func (b *defaultBase) current() http.RoundTripper {
	std, plain := http.DefaultTransport.(*http.Transport)
	if !plain && !b.circular.Load() {
		return http.DefaultTransport
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.own == nil || b.original != std {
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
	marked := req.WithContext(context.WithValue(req.Context(), b, req.URL.String()))
	resp, err := next.RoundTrip(marked)
	if resp != nil && resp.Request != nil && resp.Request.Context().Value(b) != nil {
		resp.Request = req
	}
	return resp, err
}

// cameBack reports whether req is one that b has sent.
func (b *defaultBase) cameBack(req *http.Request) bool {
	if url, ok := req.Context().Value(b).(string); !ok || url != req.URL.String() {
		return false
	}
	b.circular.Store(true)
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
