package httplimit

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
)

func TestABodyHoldsThePlaceUntilItEnds(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "4")
			flush(w, "ab")
			switch r.URL.Path {
			case "/whole":
				flush(w, "cd")
			case "/stuck":
				<-r.Context().Done()
			}
		}))
		for name, c := range map[string]struct {
			path string
			end  func(reply, context.CancelFunc)
			want counts
		}{
			"read to EOF":      {"/whole", func(r reply, _ context.CancelFunc) { r.text() }, counts{succeeded: 1}},
			"read to its size": {"/whole", func(r reply, _ context.CancelFunc) { r.next(4) }, counts{succeeded: 1}},
			"closed early":     {"/stuck", func(r reply, _ context.CancelFunc) { _ = r.Body.Close() }, counts{succeeded: 1}},
			"closed while read": {"/stuck", func(r reply, _ context.CancelFunc) {
				time.AfterFunc(10*ms, func() { _ = r.Body.Close() })
				_, _ = io.ReadAll(r.Body)
			}, counts{succeeded: 1}},
			"cut short": {"/cut", func(r reply, _ context.CancelFunc) { _, _ = io.ReadAll(r.Body) }, counts{failed: 1}},
			"abandoned": {"/stuck", func(_ reply, cancel context.CancelFunc) { cancel() }, counts{}},
		} {
			t.Run(name, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				l := fixed(1)
				resp := send(t, through(s.Client().Transport, l), request(t, http.MethodGet, s.URL+c.path, nil).WithContext(ctx))
				expect.Equal(t, "before", count(l), counts{running: 1})
				c.end(resp, cancel)
				settles(t, l, c.want)
				_ = resp.Body.Close()
				expect.Equal(t, "after another Close", count(l), c.want)
			})
		}
	})
}

func TestAnEmptyBodyHoldsNoPlace(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		s := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodHead {
				w.Header().Set("Content-Length", "4")
			}
			w.WriteHeader(must(strconv.Atoi(r.URL.Path[1:])))
		}))
		for _, c := range [][2]string{{"GET", "/200"}, {"GET", "/204"}, {"GET", "/304"}, {"HEAD", "/200"}} {
			l := fixed(1)
			send(t, through(s.Client().Transport, l), request(t, c[0], s.URL+c[1], nil))
			expect.Equal(t, c[0]+c[1], count(l), counts{succeeded: 1})
		}
	})
}

// A feed gives that many bytes every tenth of a second.
type feed int

func (f feed) Read(p []byte) (int, error) { time.Sleep(100 * ms); return min(len(p), int(f)), nil }

func TestWhichResponsesKeepTheirPlace(t *testing.T) {
	const always = time.Hour
	for name, c := range map[string]struct {
		mediaType string
		length    int64
		feed      feed
		keeps     time.Duration // without a Max
	}{
		"slow, of known length": {"", 1 << 40, 10, always},
		"events":                {"text/event-stream", -1, 8 << 10, 0},
		"trickle":               {"", -1, 10, period},
		"torrent":               {"", -1, 8 << 10, endless},
	} {
		for l, keeps := range map[*stride.Limiter]time.Duration{new(stride.Limiter): c.keeps, fixed(1): always} {
			synctest.Test(t, func(t *testing.T) {
				resp := get(t, through(fake(func(*http.Request) (*http.Response, error) {
					header := http.Header{"Content-Type": {c.mediaType}}
					return &http.Response{StatusCode: http.StatusOK, Header: header, ContentLength: c.length, Body: io.NopCloser(c.feed)}, nil
				}), l), site)
				go func() {
					defer resp.Body.Close()
					must(io.CopyN(io.Discard, resp.Body, 600*int64(c.feed))) // for a minute
				}()
				keepsPlace(t, name, l, keeps)
				time.Sleep(2 * time.Minute)
				expect.Equal(t, name+": running at the end", count(l).running, 0)
			})
		}
	}
}

func TestStreamsThatKeepTheirPlaceDoNotMoveTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Bounds{Max: 100})
		via := through(answers(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(10 * ms)
			w.Header().Set("Content-Type", r.FormValue("type"))
		}), l)
		for range 100 {
			get(t, via, site).text()
		}
		var streams []reply
		for range 30 {
			streams = append(streams, get(t, via, site+"?type=text/event-stream"))
		}
		time.Sleep(time.Hour)
		before := l.Stats()
		for _, stream := range streams {
			stream.text()
		}
		after := l.Stats()
		expect.Equal(t, "limit", after.Limit, before.Limit)
		expect.Equal(t, "reason", after.Reason, before.Reason)
	})
}
