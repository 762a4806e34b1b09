package httplimit

import (
	"context"
	"net/http"
	"reflect"
	"sync"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/keyed"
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

// current returns http.DefaultTransport, or a copy of it that keeps more idle connections. A request that has
// come back from it once may be its own, as for a token. After the second pass it is taken to be a loop.
func (b *defaultBase) current(passes int) http.RoundTripper {
	b.mu.Lock()
	defer b.mu.Unlock()
	if passes > 1 {
		b.circular = reflect.ValueOf(http.DefaultTransport)
	}
	std, plain := http.DefaultTransport.(*http.Transport)
	if !plain && http.DefaultTransport != nil && reflect.ValueOf(http.DefaultTransport) != b.circular {
		return http.DefaultTransport
	}
	if b.own == nil || b.original != std {
		if b.own != nil {
			b.own.CloseIdleConnections()
		}
		b.original, b.own = std, &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: keyed.ForgetAfter}
		if plain {
			b.own = std.Clone()
		}
		b.own.MaxIdleConnsPerHost = gate.Ceiling()
		b.own.MaxIdleConns = 4 * gate.Ceiling() // A few busy origins do not evict each other.
	}
	return b.own
}

// passes is how often b has given req, or the request that led to it, to unknown code.
func (b *defaultBase) passes(req *http.Request) int {
	n, _ := req.Context().Value(b).(int)
	return n
}

func (b *defaultBase) RoundTrip(req *http.Request) (*http.Response, error) {
	passes := b.passes(req)
	next := b.current(passes)
	if _, plain := next.(*http.Transport); plain {
		return next.RoundTrip(req)
	}
	resp, err := next.RoundTrip(req.WithContext(context.WithValue(req.Context(), b, passes+1)))
	if resp != nil && resp.Request != nil && b.passes(resp.Request) > passes {
		resp.Request = req
	}
	return resp, err
}

// CloseIdleConnections leaves alone those of other code, which may lead back here.
func (b *defaultBase) CloseIdleConnections() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.own != nil {
		b.own.CloseIdleConnections()
	}
}
