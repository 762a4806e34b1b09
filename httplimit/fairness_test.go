package httplimit

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
)

// letIn sends h a request of a tenant, and reports whether it was let in.
func letIn(t *testing.T, h *Handler, tenant string, priority int) bool {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, (&http.Request{Host: tenant}).WithContext(stride.WithPriority(t.Context(), priority)))
	return w.Code == http.StatusOK
}

func byHost(r *http.Request) string { return r.Host }

func TestAFloodCostsQuietTenantsAndUrgentRequestsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &Handler{Next: takes(50 * ms), Limiter: fixed(8), Tenant: byHost}
		var refused [3]atomic.Int64
		var all sync.WaitGroup
		for i := range 4000 {
			kind := map[int]int{0: 1, 20: 2}[i%40]
			all.Go(func() {
				if !letIn(t, h, []string{"loud", "quiet", "loud"}[kind], kind/2) {
					refused[kind].Add(1)
				}
			})
			time.Sleep(ms)
		}
		all.Wait()
		expect.Equal(t, "most of the flood is refused", refused[0].Load() > 3000, true)
		expect.Equal(t, "quiet and urgent requests that are", refused[1].Load()+refused[2].Load(), 0)
	})
}

func TestAFullQueueMakesRoomForWhatOutranksIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &Handler{Next: takes(time.Second), Limiter: fixed(1), Tenant: byHost, MaxWait: 10 * time.Second}
		var all sync.WaitGroup
		for range 1500 {
			all.Go(func() { letIn(t, h, "loud", 0) })
		}
		synctest.Wait()
		all.Go(func() { expect.Equal(t, "a quiet tenant is served", letIn(t, h, "quiet", 0), true) })
		all.Go(func() { expect.Equal(t, "an urgent request is served", letIn(t, h, "loud", 1), true) })
		synctest.Wait()
		expect.Equal(t, "waiting", h.Limiter.Stats().Waiting, 1024)
		all.Wait()
	})
}
