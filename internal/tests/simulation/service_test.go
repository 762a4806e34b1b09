package simulation

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/httplimit"
)

// arrive calls request at random times, each on a goroutine of its own, and waits for them all.
func (w *world) arrive(perSecond float64, length time.Duration, request func(at time.Duration)) {
	var requests sync.WaitGroup
	gaps := newWorld(w.Uint64())
	for began := time.Now(); time.Since(began) < length; time.Sleep(seconds(gaps.ExpFloat64() / perSecond)) {
		at := time.Since(began)
		requests.Go(func() { request(at) })
	}
	requests.Wait()
}

// A period is what became of the requests that came in some stretch of time.
type period struct {
	served  []time.Duration
	refused int
	limits  int // the sum of the limits that they met
}

func (p period) requests() int         { return len(p.served) + p.refused }
func (p period) refusedShare() float64 { return float64(p.refused) / float64(p.requests()) }
func (p period) limit() int            { return p.limits / p.requests() }
func (p period) p99() time.Duration {
	return slices.Sorted(slices.Values(p.served))[len(p.served)*99/100]
}

// A statusWriter keeps only the status.
type statusWriter struct{ status int }

func (*statusWriter) Header() http.Header         { return http.Header{} }
func (*statusWriter) Write(b []byte) (int, error) { return len(b), nil }
func (w *statusWriter) WriteHeader(status int)    { w.status = status }

// handle sends requests to a default Handler for so many periods.
func (w *world) handle(t *testing.T, backend answer, perSecond float64, each time.Duration, n int) []period {
	periods := make([]period, n)
	synctest.Test(t, func(*testing.T) {
		var mu sync.Mutex
		began, load := time.Now(), 0
		h := &httplimit.Handler{Limiter: new(stride.Limiter), Next: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			mu.Lock()
			load++
			took, _ := backend(time.Since(began), load)
			mu.Unlock()
			time.Sleep(took)
			mu.Lock()
			load--
			mu.Unlock()
		})}
		w.arrive(perSecond, time.Duration(n)*each, func(at time.Duration) {
			var out statusWriter
			limit := h.Limiter.Stats().Limit
			h.ServeHTTP(&out, &http.Request{Method: http.MethodGet})
			mu.Lock()
			defer mu.Unlock()
			p := &periods[at/each]
			p.limits += limit
			if out.status == http.StatusServiceUnavailable {
				p.refused++
			} else {
				p.served = append(p.served, time.Since(began)-at)
			}
		})
	})
	return periods
}

func TestHandlerPassesTheCeilingIfItsBackendHasRoom(t *testing.T) {
	w := plainWorld(500*ms, "long-tailed")
	if p := w.handle(t, w.unbounded, 2000, 6*time.Second, 2)[1]; p.refusedShare() > 0.01 {
		t.Errorf("%d of %d were refused, at a limit of %d", p.refused, p.requests(), p.limit())
	}
}

func TestHandlerFollowsADependencyThatSlowsDownAtAnyLoad(t *testing.T) {
	const each = 20 * time.Second
	unsettled := 0
	for _, shape := range []string{"constant", "long-tailed", "two-humped"} {
		for _, by := range []float64{3, 10} {
			w := plainWorld(100*ms, shape)
			slowing := func(now time.Duration, _ int) (time.Duration, error) {
				if now < each {
					return w.service(1), nil
				}
				return w.service(by), nil
			}
			ps := w.handle(t, slowing, 150, each, 3)
			t.Logf("%s, %v times as slow: refused %.1f%%, then %.1f%%", shape, by, 100*ps[1].refusedShare(), 100*ps[2].refusedShare())
			if ps[1].refusedShare() > 0.2 || ps[2].refusedShare() > 0.1 {
				t.Error("that is too many")
			}
			if ps[2].refusedShare() > 0.02 {
				unsettled++
			}
		}
	}
	if unsettled > 1 { // About one run in thirty has a dip of the limit in its last period.
		t.Errorf("%d runs still refuse requests", unsettled)
	}
}

// The requests are slow, so that a day has few enough.
func TestOverloadedHandlerKeepsItsGoodputAndDoesNotCreep(t *testing.T) {
	const capacity, overload = 16, 4
	mean, each := time.Minute, 4*time.Hour
	if *long {
		mean = 5 * time.Second
	}
	for _, shape := range []string{"constant", "long-tailed"} {
		w := plainWorld(mean, shape)
		possible := capacity / mean.Seconds()
		for i, p := range w.handle(t, w.slots(capacity, steady), overload*possible, each, int(24*time.Hour/each)) {
			goodput := float64(len(p.served)) / each.Seconds() / possible
			t.Logf("%s, period %d: goodput %.0f%%, p99 %v, mean limit %d", shape, i, 100*goodput, p.p99().Round(time.Second), p.limit())
			if i > 0 && (goodput < 0.9 || p.limit() > 3*capacity || p.p99() > 10*mean) {
				t.Errorf("that is not right for a capacity of %d and requests of %v", capacity, mean)
			}
		}
	}
}

func TestCallsOnOneLimiterPassTheCeilingTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const backends, each = 40, 20 * ms
		shared := stride.WithLimiter(new(stride.Limiter))
		var calls, slow atomic.Int64
		newWorld(*firstSeed).arrive(400, 2*time.Second, func(at time.Duration) {
			began := time.Now()
			_ = stride.Each(t.Context(), make([]int, backends), func(context.Context, int) error { time.Sleep(each); return nil }, shared)
			if at > time.Second {
				calls.Add(1)
				if time.Since(began) > 2*each {
					slow.Add(1)
				}
			}
		})
		if 20*slow.Load() > calls.Load() {
			t.Errorf("%d of %d calls took over %v", slow.Load(), calls.Load(), 2*each)
		}
	})
}

func TestOneCallStaysUnderTheCeilingOnALimiterThatHasPassedIt(t *testing.T) {
	shared := []stride.Option{stride.WithLimiter(new(stride.Limiter))}
	w := plainWorld(100*ms, "constant")
	s := w.plain(ceiling, w.unbounded)
	s.opts, s.warmUp, s.length = shared, time.Second, 2*time.Second
	for _, users := range []int{3, 1} {
		s.users = users
		if got, want := s.simulate(t).inFlight, float64(users*ceiling); got > want || got < 0.9*want {
			t.Errorf("%d calls ran %.0f at once, want %.0f", users, got, want)
		}
	}
}

func TestLimiterStaysUnderTheCeilingWhileNothingFinishes(t *testing.T) {
	w := plainWorld(1000*time.Hour, "constant")
	for i, p := range w.handle(t, w.unbounded, 0.1, time.Hour, 8) {
		if p.limit() > ceiling {
			t.Errorf("in hour %d the limit was %d", i, p.limit())
		}
	}
}
