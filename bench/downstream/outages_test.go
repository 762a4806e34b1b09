package downstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/nginx"
	"github.com/stride-go/stride/internal/pgtest"
	"github.com/stride-go/stride/internal/testport"
)

const (
	// A server that goes away has so many slots, and an item takes one for serviceTime.
	slots, serviceTime = 20, 200 * time.Millisecond
	steadyItems        = 8000
	steadyTime         = steadyItems * serviceTime / slots
	downtime           = 20 * time.Second
	// longestJob is half as much again as the longest best time. What is not done by then counts as lost.
	longestJob = (steadyTime + downtime) * 3 / 2
)

// A troubledJob is a job whose server refuses it for a while.
type troubledJob struct {
	name    string
	items   int
	best    time.Duration // without the outage
	try     task
	disturb func() // returns when the server is back; nil if it stays

	tries, done atomic.Int64
	took, down  time.Duration
	err         error
}

// quotaJob meets a limit of 60 requests a minute. The refusals have no Retry-After.
func quotaJob(b *testing.B, name string, burst int) *troubledJob {
	const seconds = 90
	limit := "limit_req zone=quota"
	if burst > 0 {
		limit += fmt.Sprintf(" burst=%d nodelay", burst)
	}
	s := nginx.Start(b, fmt.Sprintf(`
		limit_req_zone $server_port zone=quota:1m rate=60r/m;
		server { listen $ADDR; location / { %s; empty_gif; } }`, limit))
	client := newClient(b)
	return &troubledJob{name: name, items: 1 + burst + seconds, best: seconds * time.Second, try: func() error { return get(client, s.URL) }}
}

func newClient(b *testing.B) *http.Client {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: ceiling}}
	b.Cleanup(client.CloseIdleConnections)
	return client
}

// slotted returns a function that waits for a slot, and spends serviceTime in it.
func slotted() func() {
	taken := make(chan struct{}, slots)
	return func() {
		taken <- struct{}{}
		time.Sleep(serviceTime)
		<-taken
	}
}

// brokenBackendJob has every other request refused, whatever the load.
func brokenBackendJob(b *testing.B) *troubledJob {
	work := slotted()
	healthy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { work() }))
	b.Cleanup(healthy.Close)
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	b.Cleanup(broken.Close)
	s := nginx.Start(b, fmt.Sprintf(`
		upstream both { server %s; server %s; }
		server { listen $ADDR; location / { proxy_pass http://both; } }`, healthy.Listener.Addr(), broken.Listener.Addr()))
	client := newClient(b)
	return &troubledJob{name: "broken-backend", items: steadyItems, best: steadyTime, try: func() error { return get(client, s.URL) }}
}

// stoppedNginxJob marks broken connections as well as refused ones.
func stoppedNginxJob(b *testing.B) *troubledJob {
	work := slotted()
	backend := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { work() }))
	b.Cleanup(backend.Close)
	s := nginx.Start(b, fmt.Sprintf("server { listen $ADDR; location / { proxy_pass %s; } }", backend.URL))
	client := newClient(b)
	return &troubledJob{
		name: "nginx-stopped", items: steadyItems, best: steadyTime,
		try: func() error {
			err := get(client, s.URL)
			if _, ok := errors.AsType[net.Error](err); ok {
				return stride.Overloaded(err, 0)
			}
			return err
		},
		disturb: func() { s.Stop(); time.Sleep(downtime); s.Restart() },
	}
}

// dialJob makes a connection for each item, and marks only the errors of dialling.
func dialJob(b *testing.B) *troubledJob {
	work, addr := slotted(), fmt.Sprint("127.0.0.1:", testport.Reserve(b))
	var ln net.Listener
	listen := func() {
		own, err := net.Listen("tcp", addr)
		if err != nil {
			b.Fatal(err)
		}
		ln = own
		b.Cleanup(func() { _ = own.Close() })
		go func() {
			for conn, err := own.Accept(); err == nil; conn, err = own.Accept() {
				go func() {
					defer conn.Close()
					work()
					_, _ = conn.Write([]byte{0}) // The client sees a failure.
				}()
			}
		}()
	}
	listen()
	return &troubledJob{
		name: "dial", items: steadyItems, best: steadyTime,
		try: func() error {
			conn, err := net.Dial("tcp", addr)
			if err != nil {
				return stride.Overloaded(err, 0)
			}
			defer conn.Close()
			_, err = io.ReadFull(conn, make([]byte, 1))
			return err
		},
		disturb: func() { _ = ln.Close(); time.Sleep(downtime); listen() },
	}
}

// restartedPostgresJob marks the errors of connections, and those of a server that stops or starts.
func restartedPostgresJob(b *testing.B) *troubledJob {
	s := pgtest.New(b)
	pool := connect(b, s, "postgres", slots)
	return &troubledJob{
		name: "pg-restarted", items: steadyItems, best: steadyTime,
		try: func() error {
			_, err := pool.Exec(context.Background(), "select pg_sleep($1)", serviceTime.Seconds())
			if e, answered := errors.AsType[*pgconn.PgError](err); err != nil && (!answered || strings.HasPrefix(e.Code, "57P")) {
				return stride.Overloaded(err, 0)
			}
			return err
		},
		disturb: s.Restart,
	}
}

func (j *troubledJob) run(ctx context.Context) {
	// No deadline, since stride would give up on refused items ahead of one.
	ctx, cancel := context.WithCancel(ctx)
	defer time.AfterFunc(longestJob, cancel).Stop()
	began := time.Now()
	j.err = stride.Each(ctx, make([]struct{}, j.items), func(context.Context, struct{}) error {
		err := j.try()
		j.tries.Add(1)
		if err == nil {
			j.done.Add(1)
		}
		return err
	}, stride.WithLimiter(new(stride.Limiter))) // It starts cold.
	j.took = time.Since(began)
}

func (j *troubledJob) report(b *testing.B) {
	if j.err != nil {
		b.Log(j.err)
	}
	done, best := float64(j.done.Load()), j.best+j.down
	b.ReportMetric(float64(j.took), "ns/op")
	b.ReportMetric(float64(best), "best-ns")
	b.ReportMetric(float64(j.items), "items")
	b.ReportMetric(float64(j.items)-done, "lost")
	b.ReportMetric(float64(j.tries.Load())-done, "refused")
	b.ReportMetric(100*done/float64(j.items)*best.Seconds()/j.took.Seconds(), "speed-%")
}

// The jobs mostly wait, so they run side by side. Their servers go away one after
// the other.
func BenchmarkOutages(b *testing.B) {
	all := []*troubledJob{quotaJob(b, "quota", 59), quotaJob(b, "pace", 0), brokenBackendJob(b), stoppedNginxJob(b), dialJob(b), restartedPostgresJob(b)}
	var wg sync.WaitGroup
	for _, j := range all {
		wg.Go(func() { j.run(b.Context()) })
	}
	time.Sleep(steadyTime / 4)
	for _, j := range all {
		if began := time.Now(); j.disturb != nil {
			j.disturb()
			j.down = time.Since(began)
		}
	}
	wg.Wait()
	for _, j := range all {
		b.Run("case="+j.name, j.report)
	}
}
