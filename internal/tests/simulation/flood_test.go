package simulation

import (
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/httplimit"
)

// A limit that quiet times never filled is no ground for a long step when a flood comes.
func TestASuddenFloodDoesNotSwampAQuietHandler(t *testing.T) {
	for best, unloaded := range map[float64]time.Duration{16: 20 * ms, 24: 40 * ms, 30: 100 * ms} {
		synctest.Test(t, func(t *testing.T) {
			var running, swamped atomic.Int64
			h := &httplimit.Handler{Next: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				defer running.Add(-1)
				load := float64(running.Add(1)) / best
				if load > 4 {
					swamped.Add(1)
				}
				time.Sleep(seconds(unloaded.Seconds() * (1 + load*load)))
			})}
			request := func(time.Duration) { h.ServeHTTP(new(statusWriter), &http.Request{Method: http.MethodGet}) }
			w, capacity := newWorld(1), best/2/unloaded.Seconds()
			w.arrive(capacity/2, 3*time.Second, request)
			w.arrive(4*capacity, time.Second, request)
			if n := swamped.Load(); n > 0 {
				t.Errorf("%d requests were let in far past the best load of %v", n, best)
			}
		})
	}
}
