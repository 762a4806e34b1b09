package servers

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/turns"
)

const (
	backendTime = 10 * time.Millisecond
	// The service gets fanOutRequests, at a rate that makes backendRate calls a second, which two cores
	// take with room to spare, but at no more than mostFanOutRate.
	fanOutRequests, backendRate, mostFanOutRate = 100, 4000, 200
	// firstExtraFile is the descriptor of a child's first file after the standard three.
	firstExtraFile = 3
)

// backends answers on the sockets that the process inherited, until it is told to stop.
func (l load) backends() tally {
	for i := range l.Backends {
		ln, err := net.FileListener(os.NewFile(uintptr(firstExtraFile+i), "backend"))
		if err != nil {
			log.Fatal(err)
		}
		go func() {
			log.Fatal(http.Serve(ln, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(backendTime) })))
		}()
	}
	awaitStop()
	return tally{}
}

// startBackends serves n ports from another process, whose work stride cannot take for the service's own.
func startBackends(b *testing.B, n int) (urls []string, stop func() tally) {
	var sockets []*os.File
	for range n {
		ln := listen(b)
		socket, err := ln.(*net.TCPListener).File()
		check(b, err)
		defer socket.Close()
		urls, sockets = append(urls, "http://"+ln.Addr().String()), append(sockets, socket)
	}
	return urls, load{Backends: n}.start(b, sockets...)
}

type fanOut = func(ctx context.Context, urls []string, fetch func(context.Context, string) error) error

func withErrgroup(limit int) fanOut {
	return func(ctx context.Context, urls []string, fetch func(context.Context, string) error) error {
		g, ctx := errgroup.WithContext(ctx)
		g.SetLimit(limit)
		for _, url := range urls {
			g.Go(func() error { return fetch(ctx, url) })
		}
		return g.Wait()
	}
}

func withEach(ctx context.Context, urls []string, fetch func(context.Context, string) error) error {
	return stride.Each(ctx, urls, fetch)
}

// BenchmarkFanOut times a service that asks every backend for each request. stride remembers
// the limit of the one call site, so run each number of backends in a process of its own.
func BenchmarkFanOut(b *testing.B) {
	for _, n := range []int{5, 50, 200} {
		for _, c := range turns.Order([]struct {
			name string
			ask  fanOut
		}{{"stride", withEach}, {"errgroup", withErrgroup(-1)}, {"sixteen", withErrgroup(16)}}) {
			b.Run(fmt.Sprintf("backends=%d/impl=%s", n, c.name), once(func(b *testing.B) {
				urls, stop := startBackends(b, n)
				defer stop()
				client := &http.Client{Transport: newCounter(b)}
				fetch := func(ctx context.Context, url string) error {
					if !get(ctx, client, url) {
						return fmt.Errorf("%s did not answer", url)
					}
					return nil
				}
				service := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if err := c.ask(r.Context(), urls, fetch); err != nil {
						http.Error(w, err.Error(), http.StatusBadGateway)
						if r.Context().Err() == nil { // It would count as a quick answer.
							b.Error(err)
						}
					}
				})
				rate := min(backendRate/n, mostFanOutRate)
				t := load{
					Addr: serveHTTP(b, service), Rate: rate, For: fanOutRequests * time.Second / time.Duration(rate),
					WarmRate: rate, WarmDuration: time.Second / 2,
				}.start(b)()
				b.ReportMetric(float64(t.Median), "median-ns")
				b.ReportMetric(float64(t.P99), "p99-ns")
				b.ReportMetric(float64(t.Sent-t.OK), "lost")
			}))
		}
	}
}
