package httplimit

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
)

// proxy puts a Handler, a ReverseProxy and a Transport before backend. Both have
// the limiter l, so a request that failed to borrow its own place would hang.
func proxy(t *testing.T, p protocol, l *stride.Limiter, backend http.HandlerFunc) *httptest.Server {
	back := p.serve(t, backend)
	reverse := httputil.NewSingleHostReverseProxy(must(url.Parse(back.URL)))
	reverse.Transport, reverse.ErrorLog = through(back.Client().Transport, l), back.Config.ErrorLog
	return p.serve(t, &Handler{Next: reverse, Limiter: l, MaxWait: patience})
}

func TestAProxyRepeatsWhatItMayAndPassesOnTheRest(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		var tries atomic.Int64
		l := fixed(1)
		s := proxy(t, p, l, func(w http.ResponseWriter, r *http.Request) {
			body := must(io.ReadAll(r.Body))
			if tries.Add(1) != 3 {
				w.WriteHeader(http.StatusTooManyRequests)
			}
			must(w.Write(append(body, '!')))
		})
		resp := get(t, s.Client().Transport, s.URL)
		expect.Equal(t, "GET", resp.Status+resp.text(), "200 OK!")
		resp = send(t, s.Client().Transport, request(t, http.MethodPost, s.URL, strings.NewReader(", once")))
		expect.Equal(t, "POST", resp.Status+resp.text(), "429 Too Many Requests, once!")
		settles(t, l, counts{succeeded: 3, overloaded: 3})
	})
}

func TestAProxyPassesOnStreamsAsTheyCome(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		l, events := new(stride.Limiter), make(chan string)
		s := proxy(t, p, l, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for flush(w, "one"); ; {
				select {
				case event := <-events:
					flush(w, event)
				case <-r.Context().Done():
					close(events)
					return
				}
			}
		})
		resp := get(t, s.Client().Transport, s.URL)
		expect.Equal(t, "event", resp.next(3), "one")
		expect.Equal(t, "counts", count(l), counts{succeeded: 2})
		events <- "two"
		expect.Equal(t, "event", resp.next(3), "two")
		_ = resp.Body.Close()
		<-events // The backend learns that the client has gone.
		expect.Equal(t, "counts", count(l), counts{succeeded: 2})
	})
}

func TestUpgradesPassThroughAProxyAndHoldNoPlace(t *testing.T) {
	l := fixed(1)
	s := proxy(t, 1, l, func(w http.ResponseWriter, _ *http.Request) {
		conn, rw, err := http.NewResponseController(w).Hijack()
		expect.Equal(t, "Hijack", err, nil)
		defer conn.Close()
		must(io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n"))
		_, _ = io.Copy(conn, rw)
	})
	via := through(s.Client().Transport, fixed(1))
	var tunnels []reply
	for range 3 {
		req := request(t, http.MethodGet, s.URL, nil)
		req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}}
		tunnels = append(tunnels, send(t, via, req))
	}
	for _, tunnel := range tunnels {
		expect.Equal(t, "status", tunnel.StatusCode, http.StatusSwitchingProtocols)
		must(io.WriteString(tunnel.Body.(io.Writer), "ping"))
		expect.Equal(t, "echo", tunnel.next(4), "ping")
	}
	expect.Equal(t, "counts", count(l), counts{succeeded: 6})
}
