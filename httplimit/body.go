package httplimit

import (
	"context"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// Reading the page that comes with a refusal saves its connection, which is worth
// only so many bytes and so much time.
const (
	mostDiscarded  = 64 << 10
	longestDiscard = 100 * time.Millisecond
)

// A body of unknown length is a long-lived stream once less than trickle bytes of
// it pass in a period, which is slower than a download, or once it has lasted
// for endless.
const (
	trickle = 16 << 10
	endless = 10 * time.Second
)

// A body holds its request's place until it ends.
type body struct {
	occupancy
	src    io.ReadCloser
	length int64           // -1 if unknown
	ctx    context.Context // of the request
	status int
	leave  func()      // called once, as it ends
	ended  sync.Once   // guards that
	stop   func() bool // stops waiting for ctx

	read   atomic.Int64 // bytes so far
	closed atomic.Bool
}

// hasBody reports whether the exchange goes on after the header, as HTTP.
func hasBody(req *http.Request, resp *http.Response) bool {
	switch resp.StatusCode {
	case http.StatusSwitchingProtocols, http.StatusNoContent, http.StatusNotModified:
		return false
	}
	// HTTP/2 has an empty body of its own in place of NoBody.
	empty := resp.Body == nil || resp.Body == http.NoBody || resp.ProtoMajor >= 2 && resp.ContentLength == 0
	return !empty && req.Method != http.MethodHead
}

// keepUntilRead makes resp's body give back place, and call leave, when it ends.
// It also ends with ctx, which frees the connection of a body that nobody closes.
func keepUntilRead(ctx context.Context, resp *http.Response, place *gate.Place, leave func()) {
	b := &body{occupancy: occupancy{place: place}, src: resp.Body, length: resp.ContentLength, ctx: ctx, status: resp.StatusCode, leave: leave}
	switch {
	case b.length >= 0:
	case isEventStream(resp.Header):
		b.setAside(outcome(b.status)) // The time to the header is a fair sample.
	default:
		b.watchForStream()
	}
	b.stop = context.AfterFunc(ctx, func() { b.end(b.interrupted(ctx.Err())) })
	resp.Body = b
}

func (b *body) watchForStream() {
	began, before := time.Now(), int64(0)
	b.watch(func() {
		read := b.read.Load()
		if read-before < trickle || time.Since(began) >= endless {
			b.setAside(gate.Report{})
		}
		before = read
	})
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.src.Read(p)
	switch read := b.read.Add(int64(n)); {
	case err == io.EOF, read == b.length: // HTTP/2 needs one more Read to say so.
		b.stop()
		b.end(outcome(b.status))
	case err != nil && !b.closed.Load():
		b.stop()
		b.end(b.interrupted(err))
	}
	return n, err
}

// interrupted is the report for a body that err has cut short.
func (b *body) interrupted(err error) gate.Report {
	return gate.Report{Last: new(retry.Policy).Read(b.ctx, err).Outcome}
}

// Close before the end is no failure: many callers want only the status.
func (b *body) Close() error {
	b.closed.Store(true)
	var r gate.Report
	if b.stop() {
		r = outcome(b.status)
	}
	defer b.end(r)
	return b.src.Close()
}

func (b *body) end(r gate.Report) {
	b.ended.Do(func() {
		b.release(r)
		b.leave()
	})
}

// discard closes the body of a response that the caller will not see.
func discard(src io.ReadCloser) {
	if src == nil {
		return
	}
	shut := sync.OnceFunc(func() { _ = src.Close() })
	defer shut()
	defer time.AfterFunc(longestDiscard, shut).Stop()
	_, _ = io.CopyN(io.Discard, src, mostDiscarded)
}
