package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/expect"
)

func get(ctx context.Context, service http.Handler, url string) *httptest.ResponseRecorder {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	answer := httptest.NewRecorder()
	service.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, url, nil))
	return answer
}

func TestAQuote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := newService(askSupplier)
		expect.Equal(t, "total", get(t.Context(), service, "/checkout?item=a/b&item=cc/dd").Body.String(), "800\n")
		expect.Equal(t, "no items", get(t.Context(), service, "/checkout").Code, http.StatusBadRequest)
		broken := newService(func(context.Context, string) (int, error) { return 0, errors.New("down") })
		expect.Equal(t, "no supplier", get(t.Context(), broken, "/checkout?item=a/b").Code, http.StatusBadGateway)
	})
}

// The supplier can serve 200 of these requests a second. 800 come, and a tenth are checkouts.
func TestAFloodShedsPreviewsAndSparesTheSupplier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const requests = 4000
		var asking, checkouts, previews, refused atomic.Int64
		service := newService(func(ctx context.Context, item string) (int, error) {
			defer asking.Add(-1)
			if n := asking.Add(1); n > mostPerSupplier {
				t.Errorf("the supplier has %d calls", n)
			}
			return askSupplier(ctx, item)
		})
		var clients sync.WaitGroup
		for i := range requests {
			path, served := "/preview", &previews
			if i%10 == 0 {
				path, served = "/checkout", &checkouts
			}
			clients.Go(func() {
				switch get(t.Context(), service, path+"?item=acme/anvil&item=acme/rope").Code {
				case http.StatusOK:
					served.Add(1)
				case http.StatusServiceUnavailable:
					refused.Add(1)
				}
			})
			time.Sleep(time.Second / 800)
		}
		clients.Wait()
		t.Logf("served %d checkouts and %d previews, refused %d", checkouts.Load(), previews.Load(), refused.Load())
		expect.Equal(t, "95% of the checkouts are served", checkouts.Load() >= requests/10*95/100, true)
		expect.Equal(t, "previews use most of the other capacity", previews.Load() > 500, true)
		expect.Equal(t, "most of the rest is refused at the door", refused.Load() > 2500, true)
	})
}
