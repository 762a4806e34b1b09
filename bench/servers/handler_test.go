package servers

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"github.com/failsafe-go/failsafe-go/failsafehttp"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/httplimit"
)

// The backend that thrashes takes unloaded × (1 + (n/best)²) with n in flight, so
// it serves most, capacity a second, at best.
const (
	unloaded = 10 * time.Millisecond
	best     = 16
	capacity = int(best * time.Second / (2 * unloaded))
)

// length is how long a load is offered to it.
const length = 3 * time.Second

// thrashing does not notice clients that have gone, only the end of the benchmark.
func thrashing(b *testing.B) http.Handler {
	var inFlight atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		load := float64(inFlight.Add(1)) / best
		defer inFlight.Add(-1)
		select {
		case <-time.After(time.Duration(float64(unloaded) * (1 + load*load))):
			w.WriteHeader(http.StatusOK)
		case <-b.Context().Done():
		}
	})
}

// queueing serves n requests at once and queues the rest.
func queueing(n int, each time.Duration) http.Handler {
	slots := make(chan struct{}, n)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		slots <- struct{}{}
		time.Sleep(each)
		<-slots
		_, _ = w.Write([]byte("ok"))
	})
}

// mixed takes 200 ms over every fifth request and 1 ms over the others, at any load.
func mixed() http.Handler {
	var n atomic.Int64
	return http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if n.Add(1)%5 == 0 {
			time.Sleep(200 * time.Millisecond)
		} else {
			time.Sleep(time.Millisecond)
		}
	})
}

var guards = []struct {
	name string
	wrap func(http.Handler) http.Handler
}{
	{"stride", func(h http.Handler) http.Handler { return &httplimit.Handler{Next: h} }},
	{"bare", func(h http.Handler) http.Handler { return h }},
	{"failsafe", func(h http.Handler) http.Handler {
		// Its default windows, of a second or more, are made for longer runs than these.
		return failsafehttp.NewHandler(h, adaptivelimiter.NewBuilder[*http.Response]().
			WithRecentWindow(100*time.Millisecond, time.Second, 50).
			WithQueueing(2, 3).WithMaxWaitTime(100*time.Millisecond).Build())
	}},
	{"fixed", func(h http.Handler) http.Handler {
		return &httplimit.Handler{Next: h, Limiter: stride.NewLimiter(stride.Fixed(best))}
	}},
}

func offer(b *testing.B, h http.Handler, l load) {
	l.Addr = serveHTTP(b, h)
	t := l.start(b)()
	b.ReportMetric(float64(t.OK)/l.For.Seconds(), "goodput/s")
	b.ReportMetric(float64(t.P99), "p99-ns")
	b.ReportMetric(100*float64(t.Refused)/float64(t.Sent), "refused-%")
}

// BenchmarkOverload offers a fixed rate to a backend that thrashes. A warm server
// has first had half a second at half its capacity.
func BenchmarkOverload(b *testing.B) {
	for _, offered := range []int{capacity / 2, capacity, 4 * capacity} {
		var contestants turns.Group
		for _, g := range guards {
			contestants.Add(fmt.Sprintf("case=warm/offered=%d/impl=%s", offered, g.name), once(func(b *testing.B) {
				offer(b, g.wrap(thrashing(b)), load{Rate: offered, For: length, WarmRate: capacity / 2, WarmDuration: time.Second / 2})
			}))
			if g.name == "stride" && offered > capacity {
				contestants.Add(fmt.Sprintf("case=cold/offered=%d/impl=%s", offered, g.name), once(func(b *testing.B) {
					offer(b, g.wrap(thrashing(b)), load{Rate: offered, For: length})
				}))
			}
		}
		contestants.Run(b)
	}
}

// BenchmarkBursts sends bursts of 200, four a second, to backends that can take them.
func BenchmarkBursts(b *testing.B) {
	for _, backend := range []struct {
		name string
		http.Handler
	}{{"wide", queueing(1000, 100*time.Millisecond)}, {"mixed", mixed()}} {
		for _, g := range turns.Order(guards[:3]) {
			b.Run(fmt.Sprintf("case=%s/impl=%s", backend.name, g.name), once(func(b *testing.B) {
				offer(b, g.wrap(backend), load{Rate: 800, Burst: 200, For: 2 * time.Second})
			}))
		}
	}
}

// BenchmarkRoomy keeps a thousand requests in flight, to a backend that can take them.
func BenchmarkRoomy(b *testing.B) {
	for _, g := range turns.Order(guards[:3]) {
		b.Run("impl="+g.name, once(func(b *testing.B) {
			offer(b, g.wrap(queueing(4000, 500*time.Millisecond)), load{Rate: 2000, For: length})
		}))
	}
}

type nowhere struct{ http.ResponseWriter }

func (nowhere) WriteHeader(int) {}

// BenchmarkOverhead calls a handler that does nothing, with no network.
func BenchmarkOverhead(b *testing.B) {
	empty := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusOK) })
	for _, g := range turns.Order(guards[:3]) {
		b.Run("impl="+g.name, func(b *testing.B) {
			h, r := g.wrap(empty), httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/", nil)
			var w http.ResponseWriter = nowhere{httptest.NewRecorder()}
			for b.Loop() {
				h.ServeHTTP(w, r)
			}
		})
	}
}
