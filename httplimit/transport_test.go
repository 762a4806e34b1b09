package httplimit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/retry"
)

const site = "http://site.test/"

// A fake is a Base with no network.
type fake func(*http.Request) (*http.Response, error)

func (f fake) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// answers is a Base that gives each request to h.
func answers(h http.HandlerFunc) fake {
	return func(req *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		h(w, req)
		resp := w.Result()
		resp.Request = req
		return resp, nil
	}
}

// says is a Base that always gives the same status and header.
func says(status int, lines string) fake {
	return func(req *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: header(lines), Body: http.NoBody, Request: req}, nil
	}
}

func through(base http.RoundTripper, l *stride.Limiter) *Transport {
	return &Transport{Base: base, NewLimiter: func(string) *stride.Limiter { return l }}
}

// A tracked body knows whether it was closed.
type tracked struct {
	io.Reader
	closed bool
}

func (b *tracked) Close() error { b.closed = true; return nil }

func TestWhichRequestsAreRepeated(t *testing.T) {
	none := func() io.Reader { return nil }
	known := func() io.Reader { return strings.NewReader("data") } // NewRequest gives this one a GetBody.
	opaque := func() io.Reader { return io.MultiReader(known()) }
	for _, c := range []struct {
		method, header string
		body           func() io.Reader
		tries          int
	}{
		{"GET", "", none, 9}, {"HEAD", "", none, 9}, {"OPTIONS", "", none, 9}, {"TRACE", "", none, 9},
		{"POST", "", none, 1}, {"PUT", "", known, 9}, {"PUT", "", opaque, 1}, {"DELETE", "", none, 9}, {"PATCH", "", known, 1},
		{"POST", "Idempotency-Key", known, 9}, {"PATCH", "X-Idempotency-Key", none, 9},
		{"GET", "", known, 9}, {"GET", "", opaque, 1}, {"POST", "Idempotency-Key", opaque, 1},
	} {
		for _, status := range []int{429, 503} {
			synctest.Test(t, func(t *testing.T) {
				tries, l, req := 0, new(stride.Limiter), request(t, c.method, site, c.body())
				if c.header != "" {
					req.Header.Set(c.header, "1")
				}
				body := req.Body
				resp := send(t, through(answers(func(w http.ResponseWriter, r *http.Request) {
					tries++
					if body != nil {
						expect.Equal(t, "the body sent", string(must(io.ReadAll(r.Body))), "data")
					}
					http.Error(w, fmt.Sprint("try ", tries), status)
				}), l), req)
				what := fmt.Sprintf("%s %s %T", c.method, c.header, c.body())
				expect.Equal(t, what, count(l), counts{overloaded: uint64(c.tries)})
				expect.Equal(t, "status", resp.StatusCode, status)
				expect.Equal(t, "the last page", resp.text(), fmt.Sprintln("try", c.tries))
				expect.Equal(t, "the caller's request, unchanged", resp.Request == req && req.Body == body, true)
			})
		}
	}
}

func TestMaxTriesAndOtherFailures(t *testing.T) {
	for _, c := range []struct {
		maxTries, status int
		want             counts
	}{{1, 429, counts{overloaded: 1}}, {3, 503, counts{overloaded: 3}}, {3, 500, counts{failed: 1}}, {3, 404, counts{succeeded: 1}}} {
		synctest.Test(t, func(t *testing.T) {
			l := new(stride.Limiter)
			via := through(answers(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(c.status) }), l)
			via.MaxTries = c.maxTries
			get(t, via, site).text()
			expect.Equal(t, fmt.Sprint(c.status), count(l), c.want)
		})
	}
}

func TestIfGetBodyFailsTheCallerGetsTheRefusal(t *testing.T) {
	req := request(t, http.MethodGet, site, strings.NewReader("data"))
	req.GetBody = func() (io.ReadCloser, error) { return nil, io.ErrUnexpectedEOF }
	resp := send(t, &Transport{Base: answers(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "busy", http.StatusTooManyRequests)
	})}, req)
	expect.Equal(t, "page", resp.text(), "busy\n")
}

// refusesOnce refuses the first request that it gets.
func refusesOnce(retryAfter string) fake {
	var refused atomic.Bool
	return answers(func(w http.ResponseWriter, _ *http.Request) {
		if !refused.Swap(true) {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
}

func TestRetryAfterIsObeyedOrHarmless(t *testing.T) {
	for _, c := range []struct {
		value   string
		timeout time.Duration
		status  int
		wait    time.Duration
	}{
		{"3", time.Hour, 200, 3 * time.Second},
		{"Sat, 01 Jan 2000 00:00:07 GMT", time.Hour, 200, 7 * time.Second}, // A bubble begins at midnight.
		{"", time.Hour, 200, 0},
		{"-1", time.Hour, 200, 0},
		{"soon", time.Hour, 200, 0},
		{"3", time.Second, 429, 0},
		{"61", time.Hour, 429, 0},
		{"99999999999999999999999", time.Hour, 429, 0},
		{"Fri, 31 Dec 9999 23:59:59 GMT", time.Hour, 429, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			via, began := &Transport{Base: refusesOnce(c.value)}, time.Now()
			resp := send(t, via, request(t, http.MethodGet, site, nil).WithContext(ctx))
			expect.Equal(t, c.value, resp.StatusCode, c.status)
			resp.text()
			expect.Equal(t, c.value+": waited", time.Since(began).Truncate(20*ms), c.wait)
			time.Sleep(time.Minute)
			expect.Equal(t, "a request a minute later", get(t, via, site).StatusCode, http.StatusOK)
		})
	}
}

func TestRetryAfterPausesItsOriginAndNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		via, began := &Transport{Base: refusesOnce("30"), MaxTries: 1}, time.Now()
		get(t, via, site)
		for _, other := range []string{"https://site.test/", "http://site.test:81/", "http://other.test/"} {
			get(t, via, other)
		}
		expect.Equal(t, "the others waited", time.Since(began), 0)
		get(t, via, "http://SITE.test:80/elsewhere")
		expect.Equal(t, "the same origin waited", time.Since(began), 30*time.Second)
	})
}

func TestARequestThatIsNotSentHasItsBodyClosed(t *testing.T) {
	late := errors.New("late")
	for want, spoil := range map[string]func(*Transport, *http.Request){
		"late":     func(via *Transport, _ *http.Request) { get(t, via, site) }, // Its unread body has the only place.
		"MaxTries": func(via *Transport, _ *http.Request) { via.MaxTries = -1 },
		"Patience": func(via *Transport, _ *http.Request) { via.Patience = -1 },
		"no URL":   func(_ *Transport, req *http.Request) { req.URL = nil },
	} {
		via := through(answers(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "1") }), fixed(1))
		ctx, cancel := context.WithTimeoutCause(t.Context(), 10*ms, late)
		defer cancel()
		body := &tracked{Reader: strings.NewReader("data")}
		req := request(t, http.MethodPost, site, body).WithContext(ctx)
		spoil(via, req)
		if err := fails(via, req); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		expect.Equal(t, want+": closed", body.closed, true)
	}
}

func fails(via http.RoundTripper, req *http.Request) error {
	resp, err := via.RoundTrip(req)
	if err == nil {
		_ = resp.Body.Close()
	}
	return err
}

func TestCancellingDuringAPauseClosesEveryBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		page, again := &tracked{Reader: strings.NewReader("busy")}, new(tracked)
		req := request(t, http.MethodGet, site, strings.NewReader("data")).WithContext(ctx)
		req.GetBody = func() (io.ReadCloser, error) { return again, nil }
		expect.Equal(t, "error", fails(&Transport{Base: fake(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"9"}}, Body: page}, nil
		})}, req), context.Canceled)
		expect.Equal(t, "closed", page.closed && again.closed, true)
	})
}

func TestABaseThatFailsOrPanicsLosesNoPlace(t *testing.T) {
	l := fixed(1)
	expect.Equal(t, "error", fails(through(fake(func(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF }), l),
		request(t, http.MethodGet, site, nil)), io.ErrUnexpectedEOF)
	defer func() {
		expect.Equal(t, "panic", recover(), "broken")
		expect.Equal(t, "counts", count(l), counts{failed: 2})
	}()
	get(t, through(fake(func(*http.Request) (*http.Response, error) { panic("broken") }), l), site)
}

func TestEverythingGetsThroughAServerThatRefuses(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		var inside atomic.Int64
		s := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			defer inside.Add(-1)
			if inside.Add(1) > 4 {
				http.Error(w, "busy", http.StatusTooManyRequests)
				return
			}
			time.Sleep(2 * ms)
			must(io.WriteString(w, "ok"))
		}))
		l := new(stride.Limiter)
		via := through(s.Client().Transport, l)
		var wg sync.WaitGroup
		for range 200 {
			wg.Go(func() { expect.Equal(t, "page", get(t, via, s.URL).text(), "ok") })
		}
		wg.Wait()
		got := count(l)
		expect.Equal(t, "counts", got, counts{succeeded: 200, overloaded: got.overloaded})
	})
}

func TestARefusalWhosePageNeverEndsIsGivenUp(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		var tries atomic.Int64
		s := p.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if try := tries.Add(1); try <= 2 {
				w.WriteHeader(http.StatusServiceUnavailable)
				for flush(w, "busy"); try == 2 && r.Context().Err() == nil; {
					flush(w, strings.Repeat("busy", 1000))
				}
				<-r.Context().Done()
			}
		}))
		expect.Equal(t, "status", get(t, &Transport{Base: s.Client().Transport}, s.URL).StatusCode, http.StatusOK)
	})
}

func TestTheDefaultBaseKeepsItsConnectionsUntilToldToCloseThem(t *testing.T) {
	const callers = 20
	var opened, closed atomic.Int64
	var together sync.WaitGroup
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		together.Done()
		together.Wait()
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			opened.Add(1)
		case http.StateClosed:
			closed.Add(1)
		}
	}
	s.Start()
	defer s.Close()
	via := through(nil, fixed(callers))
	for range 3 {
		together.Add(callers)
		var wg sync.WaitGroup
		for range callers {
			wg.Go(func() { get(t, via, s.URL) })
		}
		wg.Wait()
	}
	expect.Equal(t, "opened", opened.Load(), callers)
	(&http.Client{Transport: via}).CloseIdleConnections()
	eventually(t, "closed", closed.Load, callers)
}

func TestWaitingForAPlaceDoesNotUseUpTheClientsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &http.Client{Timeout: 3 * time.Second, Transport: &Transport{Base: fake(func(req *http.Request) (*http.Response, error) {
			if err := retry.Sleep(req.Context(), time.Second); err != nil {
				return nil, err
			}
			return says(http.StatusOK, "")(req)
		})}}
		var lost atomic.Int64
		var wg sync.WaitGroup
		for range 300 {
			wg.Go(func() {
				if resp, err := client.Get(site); err != nil || resp.Body.Close() != nil {
					lost.Add(1)
				}
			})
		}
		wg.Wait()
		expect.Equal(t, "timed out", lost.Load(), 0)
	})
}
