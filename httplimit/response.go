package httplimit

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"

	"github.com/stride-go/stride/internal/admit"
	"github.com/stride-go/stride/internal/gate"
)

// buffered is what net/http takes of a response before it can block on the client.
const buffered = 4 << 10

// A response is the ResponseWriter that Next sees. It notes the status, and what
// makes a request give its place back early.
type response struct {
	http.ResponseWriter
	occupancy
	request admit.Request

	status  int   // 0 until the header is written
	written int64 // bytes of the body
	flushed bool

	watched   atomic.Bool
	partRead  atomic.Bool  // the request's body has been read, but not to its end
	streaming atomic.Bool  // it has been flushed, and has no Content-Length
	transfers atomic.Int32 // reads and writes under way, which may be waiting for the client
}

// writer returns w, as an http.Hijacker only if the connection can be hijacked.
func (w *response) writer() http.ResponseWriter {
	for inner := w.ResponseWriter; ; {
		switch t := inner.(type) {
		case http.Hijacker:
			return hijacker{w}
		case interface{ Unwrap() http.ResponseWriter }:
			inner = t.Unwrap()
		default:
			return w
		}
	}
}

// verdict says how the request ended. One whose client has gone counts nowhere,
// unless it was answered anyway: those are the slow ones that show an overload.
func (w *response) verdict(ctx context.Context, returned bool) gate.Report {
	r := outcome(w.status)
	if !returned {
		r = gate.Failure
	}
	if r == gate.Failure || w.status == 0 {
		switch err := ctx.Err(); {
		case errors.Is(err, context.Canceled):
			return gate.Report{}
		case err != nil:
			return gate.Failure
		}
	}
	return r
}

// Unwrap is for http.ResponseController.
func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.setStatus(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(p []byte) (int, error) {
	if w.writing(len(p)) {
		defer w.transfer().Add(-1)
	}
	return w.ResponseWriter.Write(p)
}

func (w *response) WriteString(s string) (int, error) {
	if w.writing(len(s)) {
		defer w.transfer().Add(-1)
	}
	return io.WriteString(w.ResponseWriter, s)
}

// ReadFrom keeps the server's sendfile within reach.
func (w *response) ReadFrom(src io.Reader) (int64, error) {
	defer w.transfer().Add(-1)
	if !isFile(src) {
		src = backend{src, w}
	}
	n, err := io.Copy(w.ResponseWriter, src)
	if n > 0 {
		w.writing(int(min(n, buffered)))
	}
	return n, err
}

// isFile reports whether src is a regular file, which sendfile needs to see unwrapped.
func isFile(src io.Reader) bool {
	if limited, ok := src.(*io.LimitedReader); ok {
		src = limited.R
	}
	file, ok := src.(interface {
		syscall.Conn
		Stat() (fs.FileInfo, error)
	})
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// A backend is what ReadFrom copies. A wait for it is no wait for the client.
type backend struct {
	src io.Reader
	w   *response
}

func (b backend) Read(p []byte) (int, error) {
	b.w.transfers.Add(-1)
	defer b.w.transfers.Add(1)
	return b.src.Read(p)
}

// writing notes n more bytes, and reports whether they may have to wait for the client.
func (w *response) writing(n int) bool {
	if w.status == 0 {
		w.setStatus(http.StatusOK)
	}
	w.written += int64(n)
	return w.written >= buffered
}

func (w *response) setStatus(status int) {
	w.status = status
	w.closeIfTooLarge(status)
}

// transfer counts a read or a write, which the caller takes off again.
func (w *response) transfer() *atomic.Int32 {
	if !w.watched.Swap(true) {
		w.watch(w.look)
	}
	w.transfers.Add(1)
	return &w.transfers
}

func (w *response) look() {
	if w.streaming.Load() || w.transfers.Load() > 0 {
		w.setAside(gate.Report{})
	}
}

func (w *response) Flush() { _ = w.FlushError() }

// FlushError is for http.ResponseController.
func (w *response) FlushError() error {
	if !w.flushed {
		w.flushed = true
		w.writing(0)
		w.streaming.Store(w.Header().Get("Content-Length") == "")
		if isEventStream(w.Header()) {
			w.release(outcome(w.status)) // The time to the header is a fair sample.
		}
	}
	defer w.transfer().Add(-1)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// CloseNotify is deprecated in net/http, but some frameworks assume that it is there.
func (w *response) CloseNotify() <-chan bool {
	if notifier, ok := w.ResponseWriter.(interface{ CloseNotify() <-chan bool }); ok {
		return notifier.CloseNotify()
	}
	return nil
}

type hijacker struct{ *response }

func (w hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, rw, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil {
		w.release(outcome(w.status))
	}
	return conn, rw, err
}
