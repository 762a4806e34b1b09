package httplimit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
)

// downFor is a Base that refuses everything for d, and counts what it gets meanwhile.
func downFor(d time.Duration, lines string, refused *atomic.Int64) fake {
	back := time.Now().Add(d)
	return func(req *http.Request) (*http.Response, error) {
		if time.Now().Before(back) {
			refused.Add(1)
			return says(http.StatusServiceUnavailable, lines)(req)
		}
		return says(http.StatusOK, "")(req)
	}
}

func TestPatienceDecidesWhichOutageIsOutlasted(t *testing.T) {
	for _, c := range []struct {
		patience, outage time.Duration
		header           string
		status           int
		least, most      time.Duration
	}{
		{0, time.Second, "", 200, time.Second, 5 * time.Second},
		{0, time.Hour, "", 503, time.Second, 5 * time.Second},
		{time.Minute, 40 * time.Second, "", 200, 40 * time.Second, 70 * time.Second},
		{time.Minute, time.Hour, "", 503, time.Minute, 70 * time.Second},
		{0, 5 * time.Minute, "Retry-After: 300", 503, 0, 0},
		{10 * time.Minute, 5 * time.Minute, "Retry-After: 300", 200, 5 * time.Minute, 301 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			via, began := &Transport{Base: downFor(c.outage, c.header, new(atomic.Int64)), Patience: c.patience}, time.Now()
			status := get(t, via, site).StatusCode
			if took := time.Since(began); status != c.status || took < c.least || took > c.most {
				t.Errorf("%+v: got %d after %v", c, status, took)
			}
		})
	}
}

func TestWithPatienceManyRequestsOutlastAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		via := &Transport{Base: downFor(30*time.Second, "", new(atomic.Int64)), Patience: time.Minute}
		var wg sync.WaitGroup
		for range 200 {
			wg.Go(func() { expect.Equal(t, "status", get(t, via, site).StatusCode, http.StatusOK) })
		}
		wg.Wait()
	})
}

func TestAnIdleOriginIsNotForgottenDuringALongPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		via, began := &Transport{Base: refusesOnce("300"), Patience: 10 * time.Minute}, time.Now()
		expect.Equal(t, "a POST", send(t, via, request(t, http.MethodPost, site, nil)).StatusCode, http.StatusTooManyRequests)
		time.Sleep(3 * time.Minute)
		get(t, via, site)
		expect.Equal(t, "sent after", time.Since(began), 5*time.Minute)
	})
}

func TestRefusedReplacesTheDefault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages, l, began := []string{"slow down", "no such thing"}, new(stride.Limiter), time.Now()
		via := through(answers(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
			must(io.WriteString(w, pages[0]))
			pages = pages[1:]
		}), l)
		via.Refused = func(resp *http.Response) (time.Duration, bool) {
			page := reply{resp}.text()
			resp.Body = io.NopCloser(strings.NewReader(page))
			return 7 * time.Second, page == "slow down"
		}
		expect.Equal(t, "page", get(t, via, site).text(), "no such thing")
		expect.Equal(t, "waited", time.Since(began), 7*time.Second)
		expect.Equal(t, "counts", count(l), counts{overloaded: 1, failed: 1})
	})
}

func TestRequestsFailUnsentDuringAPauseThatIsTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent atomic.Int64
		via := &Transport{Base: downFor(10*time.Minute, "Retry-After: 3600", &sent)}
		expect.Equal(t, "status", get(t, via, site).StatusCode, http.StatusServiceUnavailable)
		body := &tracked{Reader: strings.NewReader("data")}
		err := fails(via, request(t, http.MethodPost, site, body))
		expect.Equal(t, fmt.Sprint(err), errors.Is(err, stride.ErrOverloaded) && strings.Contains(err.Error(), "503"), true)
		expect.Equal(t, "closed", body.closed, true)
		expect.Equal(t, "sent", sent.Swap(0), 1)

		for range 11 * 60 {
			time.Sleep(time.Second)
			err = fails(via, request(t, http.MethodGet, site, nil))
		}
		expect.Equal(t, "sent in the outage, at one a minute", sent.Load(), 9)
		expect.Equal(t, "after it", err, nil)
	})
}

func TestADeadHostDoesNotHoldUpACrawl(t *testing.T) {
	for lines, longest := range map[string]time.Duration{"": time.Minute, "Retry-After: 30": 10 * time.Minute, "Retry-After: 3600": time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			const pages, hosts = 2000, 10
			var refused, fetched atomic.Int64
			dead, began := downFor(24*time.Hour, lines, &refused), time.Now()
			via := &Transport{Base: fake(func(req *http.Request) (*http.Response, error) {
				time.Sleep(50 * ms)
				if req.URL.Host == "0.test" {
					return dead(req)
				}
				fetched.Add(1)
				return says(http.StatusOK, "")(req)
			})}
			var next atomic.Int64
			var wg sync.WaitGroup
			for range 32 {
				wg.Go(func() {
					for i := next.Add(1); i <= pages; i = next.Add(1) {
						err := fails(via, request(t, http.MethodGet, fmt.Sprintf("http://%d.test/", i%hosts), nil))
						if err != nil && (i%hosts != 0 || !errors.Is(err, stride.ErrOverloaded)) {
							t.Errorf("%q, page %d: %v", lines, i, err)
						}
					}
				})
			}
			wg.Wait()
			expect.Equal(t, "healthy pages", fetched.Load(), pages-pages/hosts)
			if took := time.Since(began); took > longest || refused.Load() > 2*pages/hosts {
				t.Errorf("%q: took %v, with %d tries at the dead host", lines, took, refused.Load())
			}
		})
	}
}

func TestARequestInATaskHasItsPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		via := &Transport{Base: downFor(time.Minute, "", new(atomic.Int64))}
		_ = stride.Each(t.Context(), make([]int, 100), func(ctx context.Context, _ int) error {
			expect.Equal(t, "status", send(t, via, request(t, http.MethodGet, site, nil).WithContext(ctx)).StatusCode, http.StatusOK)
			return nil
		}, stride.Patience(2*time.Minute))
	})
}

func TestAWaitForOneCredentialHoldsBackNoOther(t *testing.T) {
	for status, shared := range map[int]bool{429: false, 403: false, 503: true} {
		for _, spent := range []string{"", "Bearer spent"} {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				via := &Transport{Base: fake(func(req *http.Request) (*http.Response, error) {
					if req.Header.Get("Authorization") == spent && time.Since(began) < 30*time.Second {
						expect.Equal(t, "time of a refused request", time.Since(began), 0)
						return says(status, "Retry-After: 30")(req)
					}
					return says(http.StatusOK, "")(req)
				})}
				took := func(credential string) time.Duration {
					req := request(t, http.MethodGet, site, nil)
					req.Header.Set("Authorization", credential)
					expect.Equal(t, "status", send(t, via, req).StatusCode, http.StatusOK)
					return time.Since(began)
				}
				var wg sync.WaitGroup
				for range 50 {
					wg.Go(func() { expect.Equal(t, "the spent credential's wait", took(spent), 30*time.Second) })
					synctest.Wait()
				}
				expect.Equal(t, fmt.Sprint("another waits, after ", status), took("Bearer fresh") > 0, shared)
				wg.Wait()
			})
		}
	}
}

func TestTimeoutCoversATryAndItsBodyButNoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries, began, l := 0, time.Now(), new(stride.Limiter)
		via := through(fake(func(req *http.Request) (*http.Response, error) {
			tries++
			if tries == 1 {
				return says(http.StatusTooManyRequests, "Retry-After: 30")(req)
			}
			page, sender := io.Pipe()
			context.AfterFunc(req.Context(), func() { sender.CloseWithError(req.Context().Err()) })
			return &http.Response{StatusCode: http.StatusOK, ContentLength: 1, Body: page}, nil
		}), l)
		via.Timeout = time.Second
		_, err := io.ReadAll(get(t, via, site).Body)
		expect.Equal(t, "timed out", errors.Is(err, context.DeadlineExceeded), true)
		expect.Equal(t, "after", time.Since(began), 31*time.Second)
		synctest.Wait()
		expect.Equal(t, "running", l.Stats().Running, 0)
	})
}

func TestQuick4xxRaisesNoLimit(t *testing.T) {
	for status, grows := range map[int]bool{200: true, 401: false} {
		synctest.Test(t, func(t *testing.T) {
			l := new(stride.Limiter)
			via := through(fake(func(req *http.Request) (*http.Response, error) {
				time.Sleep(5 * ms)
				return says(status, "")(req)
			}), l)
			_ = stride.Each(t.Context(), make([]int, 3000), func(context.Context, int) error {
				get(t, via, site).text()
				return nil
			}, stride.Workers(200))
			expect.Equal(t, fmt.Sprint("the limit has grown on ", status), l.Stats().Limit > 64, grows)
		})
	}
}
