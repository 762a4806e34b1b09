package httplimit

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
)

const (
	ms = time.Millisecond
	// patience is how long a test waits for what must happen.
	patience = 30 * time.Second
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fixed(n int) *stride.Limiter { return stride.NewLimiter(stride.Fixed(n)) }

// counts is the part of Stats that does not depend on time.
type counts struct {
	running                       int
	succeeded, failed, overloaded uint64
}

func count(l *stride.Limiter) counts {
	s := l.Stats()
	return counts{s.Running, s.Succeeded, s.Failed, s.Overloaded}
}

// eventually waits for what a real server does in its own time.
func eventually[T comparable](t *testing.T, what string, got func() T, want T) {
	t.Helper()
	for began := time.Now(); got() != want; time.Sleep(ms) {
		if time.Since(began) > patience {
			t.Fatalf("%s: got %+v, want %+v", what, got(), want)
		}
	}
}

func settles(t *testing.T, l *stride.Limiter, want counts) {
	t.Helper()
	eventually(t, "counts", func() counts { return count(l) }, want)
}

// A protocol is 1 for HTTP/1.1 in the clear, or 2 for HTTP/2 with TLS.
type protocol int

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	t.Parallel()
	t.Run("HTTP1", func(t *testing.T) { t.Parallel(); test(t, 1) })
	t.Run("HTTP2", func(t *testing.T) { t.Parallel(); test(t, 2) })
}

// serve starts h on loopback.
func (p protocol) serve(t *testing.T, h http.Handler) *httptest.Server {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		expect.Equal(t, "protocol", r.ProtoMajor, int(p))
		h.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.EnableHTTP2 = p == 2
	if s.EnableHTTP2 {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// send returns a response whose body is closed when the test ends.
func send(t *testing.T, via http.RoundTripper, req *http.Request) reply {
	t.Helper()
	resp, err := via.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = resp.Body.Close() })
	return reply{resp}
}

func get(t *testing.T, via http.RoundTripper, url string) reply {
	t.Helper()
	return send(t, via, request(t, http.MethodGet, url, nil))
}

func request(t *testing.T, method, url string, body io.Reader) *http.Request {
	return must(http.NewRequestWithContext(t.Context(), method, url, body))
}

type reply struct{ *http.Response }

func (r reply) text() string { return string(must(io.ReadAll(r.Body))) }

func (r reply) next(n int) string {
	b := make([]byte, n)
	must(io.ReadFull(r.Body, b))
	return string(b)
}

func flush(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	w.(http.Flusher).Flush()
}
