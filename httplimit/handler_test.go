package httplimit

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
)

// call runs one request with no network.
func call(ctx context.Context, h http.Handler) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	return w
}

func takes(d time.Duration) http.Handler {
	return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(d) })
}

type answer struct {
	status int
	after  time.Duration
}

// offer sends n requests, gap apart, and returns their answers in that order.
func offer(ctx context.Context, h http.Handler, n int, gap time.Duration) []answer {
	answers := make([]answer, n)
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() {
			began := time.Now()
			answers[i] = answer{call(ctx, h).Code, time.Since(began)}
		})
		time.Sleep(gap)
	}
	wg.Wait()
	return answers
}

func tallies(t *testing.T, answers []answer, want map[answer]int) {
	t.Helper()
	got := map[answer]int{}
	for _, a := range answers {
		got[a]++
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func served(answers []answer) []answer {
	return slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return a.status != http.StatusOK })
}

func TestAtTheCeilingARequestWaitsForMaxWait(t *testing.T) {
	for maxWait, want := range map[time.Duration]time.Duration{0: 100 * ms, -1: 0, 1: 1, ms: ms, 2500 * ms: 2500 * ms} {
		synctest.Test(t, func(t *testing.T) {
			h := &Handler{Next: takes(time.Minute), Limiter: fixed(2), MaxWait: maxWait}
			tallies(t, offer(t.Context(), h, 3, 0), map[answer]int{{200, time.Minute}: 2, {503, want}: 1})
			expect.Equal(t, "counts", count(h.Limiter), counts{succeeded: 2})
		})
	}
}

func TestRequestsAreAdmittedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for i, a := range offer(t.Context(), &Handler{Next: takes(11 * ms), Limiter: fixed(1)}, 9, ms) {
			expect.Equal(t, fmt.Sprint("request ", i), a, answer{200, time.Duration(11+10*i) * ms})
		}
	})
}

func TestAColdHandlerWithSlowRequestsRefusesNone(t *testing.T) {
	for _, c := range []struct{ maxWait, timeout, longestWait time.Duration }{
		{0, time.Hour, 100 * ms},
		{-1, time.Hour, 0},
		{time.Hour, time.Hour, time.Second},
		{time.Hour, 40 * ms, 20 * ms},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			for _, a := range offer(ctx, &Handler{Next: takes(time.Minute), MaxWait: c.maxWait}, 200, 0) {
				if a.status != http.StatusOK || a.after > time.Minute+c.longestWait {
					t.Fatalf("%+v: got %v", c, a)
				}
			}
		})
	}
}

func TestInsistingStopsAtTheCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &Handler{Next: takes(time.Minute), Limiter: stride.NewLimiter(stride.Bounds{Max: 50})}
		expect.Equal(t, "served", len(served(offer(t.Context(), h, 80, 0))), 50)
	})
}

func TestOnlySoManyWait(t *testing.T) {
	for limit, waiting := range map[int]int{1: 1024, 300: 1200} {
		synctest.Test(t, func(t *testing.T) {
			h := &Handler{Next: takes(time.Minute), Limiter: fixed(limit), MaxWait: time.Second}
			tallies(t, offer(t.Context(), h, limit+waiting+7, 0),
				map[answer]int{{200, time.Minute}: limit, {503, time.Second}: waiting, {503, 0}: 7})
		})
	}
}

func TestAStandingQueueIsKeptShortUntilItEmpties(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &Handler{Next: takes(10 * ms), Limiter: fixed(1)}
		late := served(offer(t.Context(), h, 1100, ms)[100:])
		if len(late) < 99 || slices.ContainsFunc(late, func(a answer) bool { return a.after > 35*ms }) {
			t.Errorf("in a second of overload it served %v", late)
		}
		expect.Equal(t, "served of a later burst", len(served(offer(t.Context(), h, 10, 0))), 10)
	})
}

// Time is virtual here, so this measures the policy and not the machine.
func TestAFloodDoesNotDriveABackendIntoThrashing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inFlight atomic.Int64
		h := &Handler{Next: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			load := float64(inFlight.Add(1)) / 16
			defer inFlight.Add(-1)
			time.Sleep(time.Duration(float64(10*ms) * (1 + load*load))) // at best 800 a second
		})}
		expect.Equal(t, "served at half the capacity", len(served(offer(t.Context(), h, 200, time.Second/400))), 200)
		if n := len(served(offer(t.Context(), h, 6400, time.Second/3200))); n < 1200 {
			t.Errorf("served %d in two seconds, of the 1600 that are possible", n)
		}
	})
}

func TestARequestWhoseContextEndsIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &Handler{Next: takes(time.Minute), Limiter: fixed(1), MaxWait: time.Hour}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		tallies(t, offer(ctx, h, 3, 0), map[answer]int{{200, time.Minute}: 1, {503, time.Second}: 2})
		tallies(t, offer(ctx, h, 1, 0), map[answer]int{{503, 0}: 1})
		expect.Equal(t, "running", h.Limiter.Stats().Running, 0)
	})
}

func TestOutcomes(t *testing.T) {
	status := func(codes ...int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			for _, code := range codes {
				w.WriteHeader(code)
			}
		}
	}
	abort := func(http.ResponseWriter) { panic(http.ErrAbortHandler) }
	ok, bad, none := counts{succeeded: 1}, counts{failed: 1}, counts{}
	for name, c := range map[string]struct {
		answer               func(http.ResponseWriter)
		usual, gone, tooLate counts
	}{
		"silence":       {status(), ok, none, bad},
		"404":           {status(404), ok, ok, ok},
		"500":           {status(500), bad, none, bad},
		"103, then 502": {status(103, 502), bad, none, bad},
		"body, then 500": {func(w http.ResponseWriter) {
			_, _ = w.Write([]byte("ok"))
			w.WriteHeader(http.StatusInternalServerError)
		}, ok, ok, ok},
		"panic":  {abort, bad, none, bad},
		"Goexit": {func(http.ResponseWriter) { runtime.Goexit() }, bad, none, bad},
	} {
		for cause, want := range map[error]counts{nil: c.usual, context.Canceled: c.gone, context.DeadlineExceeded: c.tooLate} {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				h := &Handler{Limiter: fixed(1), Next: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					switch cause {
					case context.Canceled:
						cancel()
					case context.DeadlineExceeded:
						<-ctx.Done()
					}
					c.answer(w)
				})}
				panicked := make(chan any)
				go func() {
					defer func() { panicked <- recover() }()
					call(ctx, h)
				}()
				expect.Equal(t, "the panic passes unchanged", <-panicked == http.ErrAbortHandler, name == "panic")
				expect.Equal(t, fmt.Sprint(name, ", ", cause), count(h.Limiter), want)
			})
		}
	}
}

func TestNextMayUseTheSameLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := fixed(1)
		inner := &Handler{Limiter: l, Next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = l.Do(r.Context(), func(context.Context) error { w.WriteHeader(http.StatusTeapot); return nil })
		})}
		expect.Equal(t, "status", call(t.Context(), &Handler{Limiter: l, Next: inner}).Code, http.StatusTeapot)
		expect.Equal(t, "counts", count(l), counts{succeeded: 3})
	})
}

func TestANilNextIsNamed(t *testing.T) {
	defer func() { expect.Equal(t, "named", strings.Contains(fmt.Sprint(recover()), "Next is nil"), true) }()
	call(t.Context(), new(Handler))
}

func TestAClientThatHangsUpLeavesTheQueue(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		h := &Handler{Limiter: fixed(1), MaxWait: time.Hour, Next: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			expect.Equal(t, "path", r.URL.Path, "/first")
			<-r.Context().Done()
		})}
		s := p.serve(t, h)
		visit := func(path string) context.CancelFunc {
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				if resp, err := s.Client().Do(must(http.NewRequestWithContext(ctx, http.MethodGet, s.URL+path, nil))); err == nil {
					_ = resp.Body.Close()
				}
			}()
			return cancel
		}
		awaitQueue := func(n int) {
			eventually(t, "the queue's length", func() int { return h.Limiter.Stats().Waiting }, n)
		}
		first := visit("/first")
		settles(t, h.Limiter, counts{running: 1})
		second := visit("/second")
		awaitQueue(1)
		second()
		awaitQueue(0)
		first()
		settles(t, h.Limiter, counts{})
	})
}

func TestARefusalSaysWhenToComeBack(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		h := &Handler{Limiter: fixed(1), MaxWait: -1, Next: http.NotFoundHandler()}
		s := p.serve(t, h)
		_ = h.Limiter.Do(t.Context(), func(context.Context) error {
			resp := get(t, s.Client().Transport, s.URL)
			expect.Equal(t, "status", resp.StatusCode, http.StatusServiceUnavailable)
			expect.Equal(t, "Retry-After", resp.Header.Get("Retry-After"), "1")
			return nil
		})
	})
}

func TestOuterMiddlewareSeesThePattern(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /users/{id}", func(_ http.ResponseWriter, r *http.Request) { expect.Equal(t, "id", r.PathValue("id"), "7") })
	mux.HandleFunc("/abort", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for path, want := range map[string]string{"/users/7": "GET /users/{id}", "/abort": "/abort", "/other": ""} {
		r := httptest.NewRequest(http.MethodGet, path, nil)
		func() {
			defer func() { expect.Equal(t, "panicked", recover() != nil, path == "/abort") }()
			(&Handler{Next: mux}).ServeHTTP(httptest.NewRecorder(), r)
		}()
		expect.Equal(t, path, r.Pattern, want)
	}
}
