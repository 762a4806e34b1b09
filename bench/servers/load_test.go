// Package servers measures serve, httplimit and a service that fans out, on loopback. The load comes from
// a second process: wrk, or this program again, running vegeta. It needs Linux,
// wrk and nginx. Each benchmark is one bounded run, so give -benchtime=1x to all
// but Overhead.
package servers

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
)

const (
	// loadEnv holds the load of the second process.
	loadEnv = "SERVERS_LOAD"
	// longestRun bounds every run and every child process.
	longestRun = 30 * time.Second
	// patience is how long a client waits for an answer.
	patience = time.Second
)

// A load is what the second process does.
type load struct {
	Addr string

	Idle     int // if not 0, open this many connections, greet on each, and stay
	Backends int // if not 0, be this many backends until told to stop

	Rate, Burst  int           // or else Rate a second arrive, Burst at a time,
	For          time.Duration // for this long,
	WarmRate     int           // after this many a second that are not counted,
	WarmDuration time.Duration // for this long
}

// A tally is what the second process saw.
type tally struct {
	Sent, OK, Refused int
	Median, P99       time.Duration // of those admitted, with timeouts at the time they were given up
}

func TestMain(m *testing.M) {
	spec := os.Getenv(loadEnv)
	if spec == "" {
		os.Exit(m.Run())
	}
	var l load
	if err := json.Unmarshal([]byte(spec), &l); err != nil {
		log.Fatal(err)
	}
	run := l.attack
	if l.Idle > 0 {
		run = l.idle
	} else if l.Backends > 0 {
		run = l.backends
	}
	if err := json.NewEncoder(os.Stdout).Encode(run()); err != nil {
		log.Fatal(err)
	}
}

// awaitStop returns when the first process says so, or has gone.
func awaitStop() { _, _ = io.Copy(io.Discard, os.Stdin) }

// Pace implements vegeta.Pacer.
func (l load) Pace(elapsed time.Duration, hits uint64) (wait time.Duration, stop bool) {
	var at time.Duration
	if n := int(hits) - l.warmHits(); n < 0 {
		at = time.Duration(hits) * time.Second / time.Duration(l.WarmRate)
	} else {
		at = l.WarmDuration + time.Duration(n-n%max(l.Burst, 1))*time.Second/time.Duration(l.Rate)
	}
	return at - elapsed, at >= l.WarmDuration+l.For
}

func (l load) warmHits() int { return int(float64(l.WarmRate) * l.WarmDuration.Seconds()) }

type pacer struct{ load }

func (p pacer) Rate(time.Duration) float64 { return float64(p.load.Rate) }

func (l load) attack() (t tally) {
	attacker := vegeta.NewAttacker(vegeta.Timeout(patience), vegeta.Proxy(nil))
	go func() {
		awaitStop()
		attacker.Stop()
	}()
	var admitted vegeta.LatencyMetrics
	target := vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: "http://" + l.Addr})
	for r := range attacker.Attack(target, pacer{l}, longestRun, "") {
		if int(r.Seq) < l.warmHits() {
			continue
		}
		t.Sent++
		switch {
		case r.Code == http.StatusServiceUnavailable, r.Code == http.StatusTooManyRequests:
			t.Refused++
			continue
		case r.Error == "":
			t.OK++
		}
		admitted.Add(r.Latency)
	}
	if t.Sent > t.Refused {
		t.Median, t.P99 = admitted.Quantile(0.5), admitted.Quantile(0.99)
	}
	return t
}

// idle counts as OK the connections on which the server has answered when it is told to stop.
func (l load) idle() (t tally) {
	var conns []net.Conn
	for range l.Idle {
		conn, err := net.DialTimeout("tcp", l.Addr, patience)
		if err == nil {
			_, err = conn.Write([]byte("?"))
		}
		if err != nil {
			log.Fatal(err)
		}
		conns = append(conns, conn)
	}
	awaitStop()
	answers := make(chan int)
	for _, conn := range conns {
		go func() {
			_ = conn.SetReadDeadline(time.Now().Add(patience / 4))
			n, _ := conn.Read(make([]byte, 1))
			answers <- n
		}()
	}
	for range conns {
		t.Sent++
		t.OK += <-answers
	}
	return t
}

// start runs l in a second process. finish waits for it, after telling it to stop
// if it has no end of its own.
func (l load) start(b *testing.B, inherited ...*os.File) (finish func() tally) {
	spec, err := json.Marshal(l)
	check(b, err)
	self, err := os.Executable()
	check(b, err)
	cmd := exec.CommandContext(bounded(b), self)
	var out bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Environ(), loadEnv+"="+string(spec)), &out, os.Stderr
	cmd.ExtraFiles = inherited
	stdin, err := cmd.StdinPipe()
	check(b, err)
	check(b, cmd.Start())
	return func() (t tally) {
		if l.For == 0 {
			check(b, stdin.Close())
		}
		check(b, cmd.Wait())
		check(b, json.Unmarshal(out.Bytes(), &t))
		return t
	}
}

func bounded(b *testing.B) context.Context {
	ctx, cancel := context.WithTimeout(b.Context(), longestRun)
	b.Cleanup(cancel)
	return ctx
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func listen(b *testing.B) net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check(b, err)
	b.Cleanup(func() { _ = ln.Close() })
	return ln
}

// serveHTTP serves h until the benchmark ends, and returns the address.
func serveHTTP(b *testing.B, h http.Handler) string {
	ln, s := listen(b), &http.Server{Handler: h}
	go func() { _ = s.Serve(ln) }()
	b.Cleanup(func() { _ = s.Close() })
	return ln.Addr().String()
}

// once makes a benchmark that is one run, whose metrics replace the time.
func once(run func(*testing.B)) func(*testing.B) {
	return func(b *testing.B) {
		if b.N > 1 {
			b.Fatal("run this with -benchtime=1x")
		}
		run(b)
		b.ReportMetric(0, "ns/op")
	}
}
