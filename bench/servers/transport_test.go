package servers

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride/bench/internal/nginx"
	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/httplimit"
)

const (
	gets      = 10_000
	callers   = 256 // goroutines that share the GETs, unless they are tuned by hand
	mostConns = 20
	mostRate  = 2500
)

const nginxConf = `
	limit_conn_zone $server_port zone=conns:1m;
	limit_req_zone $server_port zone=rate:1m rate=%[3]dr/s;
	upstream backend { server %[1]s; keepalive 256; keepalive_requests 100000; }
	server {
		listen $ADDR;
		proxy_http_version 1.1;
		proxy_set_header Connection "";
		location /conn { limit_conn conns %[2]d; proxy_pass http://backend; }
		location /req { limit_req zone=rate burst=50 nodelay; proxy_pass http://backend; }
	}`

// limited starts nginx before a backend that takes 5 ms, and returns its URL.
func limited(b *testing.B) string {
	backend := serveHTTP(b, queueing(callers, 5*time.Millisecond))
	return nginx.Start(b, fmt.Sprintf(nginxConf, backend, mostConns, mostRate)).URL
}

// A counter is a transport that counts tries and refusals.
type counter struct {
	http.Transport
	tries, refused atomic.Int64
}

func newCounter(b *testing.B) *counter {
	c := &counter{Transport: http.Transport{MaxIdleConnsPerHost: callers}}
	b.Cleanup(c.CloseIdleConnections)
	return c
}

func (c *counter) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := c.Transport.RoundTrip(req)
	c.tries.Add(1)
	if err == nil && resp.StatusCode == http.StatusServiceUnavailable {
		c.refused.Add(1)
	}
	return resp, err
}

func get(ctx context.Context, client *http.Client, url string) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	resp, err := client.Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err == nil && resp.StatusCode == http.StatusOK
}

// fetchAll shares the GETs among workers, and reports how they went.
func fetchAll(b *testing.B, c *counter, workers int, fetch func() bool) {
	var next, ok atomic.Int64
	var wg sync.WaitGroup
	began := time.Now()
	for range workers {
		wg.Go(func() {
			for next.Add(1) <= gets {
				if fetch() {
					ok.Add(1)
				}
			}
		})
	}
	wg.Wait()
	b.ReportMetric(float64(ok.Load())/time.Since(began).Seconds(), "goodput/s")
	b.ReportMetric(float64(gets-ok.Load()), "lost")
	b.ReportMetric(100*float64(c.refused.Load())/float64(c.tries.Load()), "refused-%")
}

// BenchmarkNginx compares Transport with a client that knows nginx's limit: it has
// exactly that many workers or keeps exactly that pace, and repeats what is refused.
func BenchmarkNginx(b *testing.B) {
	for _, path := range []string{"conn", "req"} {
		var g turns.Group
		g.Add("case="+path+"/impl=stride", once(func(b *testing.B) {
			url, c, ctx := limited(b)+"/"+path, newCounter(b), bounded(b)
			client := &http.Client{Transport: &httplimit.Transport{Base: c}}
			fetchAll(b, c, callers, func() bool { return get(ctx, client, url) })
		}))
		g.Add("case="+path+"/impl=tuned", once(func(b *testing.B) {
			url, c, ctx := limited(b)+"/"+path, newCounter(b), bounded(b)
			client, workers, gap := &http.Client{Transport: c}, mostConns, time.Duration(0)
			if path != "conn" {
				workers, gap = 32, time.Second/mostRate
			}
			var turn atomic.Int64
			began := time.Now()
			fetchAll(b, c, workers, func() bool {
				for ctx.Err() == nil {
					time.Sleep(time.Until(began.Add(time.Duration(turn.Add(1)) * gap)))
					if get(ctx, client, url) {
						return true
					}
				}
				return false
			})
		}))
		g.Run(b)
	}
}

// BenchmarkNeighbours measures the rate to three healthy hosts, with 16 callers
// each, with and without 64 more who call a host that refuses everything.
func BenchmarkNeighbours(b *testing.B) {
	refuse := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	for _, c := range turns.Order([]struct {
		name    string
		refused int
	}{{"alone", 0}, {"beside", 64}}) {
		b.Run("case="+c.name, once(func(b *testing.B) {
			const length = 1500 * time.Millisecond
			client := &http.Client{Transport: new(httplimit.Transport)}
			defer client.CloseIdleConnections()
			ctx, cancel := context.WithTimeout(b.Context(), length)
			defer cancel()
			var ok atomic.Int64
			var wg sync.WaitGroup
			call := func(callers int, h http.Handler) {
				url := "http://" + serveHTTP(b, h)
				for range callers {
					wg.Go(func() {
						for ctx.Err() == nil {
							if get(ctx, client, url) {
								ok.Add(1)
							}
						}
					})
				}
			}
			for range 3 {
				call(16, queueing(16, 10*time.Millisecond))
			}
			call(c.refused, refuse)
			wg.Wait()
			b.ReportMetric(float64(ok.Load())/length.Seconds(), "goodput/s")
		}))
	}
}
