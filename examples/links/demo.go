package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride"
)

const fastLinks, slowLinks, deadLinks = 400, 100, 8

// demo crawls the same hosts in several ways. The slow host takes delay for a page.
func demo(ctx context.Context, w io.Writer, delay time.Duration) error {
	fmt.Fprintf(w, "A page has %d links to a dead host, %d to a slow one and %d to a fast one.\n", deadLinks, slowLinks, fastLinks)
	fmt.Fprintf(w, "Only the first %d are broken, but others time out if too many wait at the slow host.\n\n", deadLinks)
	const row = "%-18s %10v %10v %7v\n"
	fmt.Fprintf(w, row, "", "fast host", "all hosts", "broken")
	for _, way := range []struct {
		name  string
		limit stride.Option
	}{
		{"8 workers", stride.Workers(8)},
		{"32 workers", stride.Workers(32)},
		{"128 workers", stride.Workers(128)},
		{"2 for each host", stride.PerKey(host, stride.Fixed(2))},
		{"stride", perHost},
	} {
		var fastDone atomic.Int64
		start := time.Now()
		home, stop := serveHosts(delay, func() { fastDone.Store(int64(time.Since(start))) })
		broken, err := check(ctx, []string{home}, way.limit, stride.Timeout(10*delay))
		took := time.Since(start)
		stop()
		if err != nil {
			return err
		}
		fmt.Fprintf(w, row, way.name, time.Duration(fastDone.Load()).Round(time.Millisecond), took.Round(time.Millisecond), len(broken))
	}
	return nil
}

// serveHosts starts the three hosts. The fast one has the home page, and calls served after each other page.
func serveHosts(delay time.Duration, served func()) (home string, stop func()) {
	dead := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	}))
	slots := make(chan struct{}, 4)
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case slots <- struct{}{}:
			time.Sleep(delay)
			<-slots
		case <-r.Context().Done():
		}
	}))
	fast := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			writeLinks(w, dead.URL, deadLinks)
			writeLinks(w, slow.URL, slowLinks)
			writeLinks(w, "", fastLinks)
			return
		}
		time.Sleep(delay / 10)
		served()
	}))
	return fast.URL, func() { fast.Close(); slow.Close(); dead.Close() }
}

func writeLinks(w io.Writer, host string, n int) {
	for i := range n {
		fmt.Fprintf(w, "<a href=\"%s/%d\">%[2]d</a>\n", host, i)
	}
}
