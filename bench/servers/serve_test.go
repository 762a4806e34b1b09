package servers

import (
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/stride-go/stride/bench/internal/turns"
	"github.com/stride-go/stride/bench/internal/usage"
	"github.com/stride-go/stride/serve"
)

type handler = func(context.Context, net.Conn) error

// pooled serves ln with package serve until the benchmark ends.
func pooled(b *testing.B, ln net.Listener, maxConns int, h handler) {
	// wrk resets its connections as it ends.
	s := &serve.Server{Handler: h, MaxConns: maxConns, OnError: func(error) {}}
	go func() { _ = s.Serve(ln) }()
	b.Cleanup(func() { _ = s.Shutdown(b.Context()) })
}

// plain is the usual accept loop.
func plain(b *testing.B, ln net.Listener, _ int, h handler) {
	go func() {
		for {
			conn, err := ln.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_ = h(b.Context(), conn)
			}()
		}
	}()
}

var loops = []struct {
	name  string
	start func(*testing.B, net.Listener, int, handler)
}{{"serve", pooled}, {"go", plain}}

// answerOnce is the least that satisfies wrk, whose requests come in one piece.
func answerOnce(_ context.Context, conn net.Conn) error {
	if _, err := conn.Read(make([]byte, 256)); err != nil {
		return err
	}
	_, err := io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok")
	return err
}

var wrkFigures = regexp.MustCompile(`(?s)(\d+) requests in.*Requests/sec:\s*([\d.]+)`)

// wrk makes one request on each connection, from 64 clients, for a second.
func wrk(b *testing.B, ln net.Listener) {
	before := usage.ProcessorTime()
	out, err := exec.CommandContext(bounded(b), "wrk", "-t2", "-c64", "-d1s", "-H", "Connection: close", "http://"+ln.Addr().String()).Output()
	check(b, err)
	found := wrkFigures.FindSubmatch(out)
	if found == nil {
		b.Fatalf("wrk gave no rate:\n%s", out)
	}
	conns, err := strconv.ParseFloat(string(found[1]), 64)
	check(b, err)
	rate, err := strconv.ParseFloat(string(found[2]), 64)
	check(b, err)
	b.ReportMetric(rate, "conns/s")
	b.ReportMetric(float64(usage.ProcessorTime()-before)/conns, "cpu-ns/conn")
}

func BenchmarkShort(b *testing.B) {
	fast := func() *fasthttp.Server {
		return &fasthttp.Server{Handler: func(c *fasthttp.RequestCtx) { c.SetBodyString("ok") }}
	}
	for _, loop := range turns.Order(loops) {
		b.Run("case=raw/impl="+loop.name, once(func(b *testing.B) {
			ln := listen(b)
			loop.start(b, ln, 0, answerOnce)
			wrk(b, ln)
		}))
	}
	var g turns.Group
	g.Add("case=http/impl=serve", once(func(b *testing.B) {
		ln, s := listen(b), fast()
		pooled(b, ln, 0, func(_ context.Context, conn net.Conn) error { return s.ServeConn(conn) })
		wrk(b, ln)
	}))
	g.Add("case=http/impl=fasthttp", once(func(b *testing.B) {
		ln, s := listen(b), fast()
		go func() { _ = s.Serve(ln) }()
		wrk(b, ln)
	}))
	g.Run(b)
}

// BenchmarkIdle has clients that are answered once and then stay. Twice the cap
// still fits in Linux's default backlog, of 4,096. Run each case in a process of
// its own, since the runtime keeps what goroutines and descriptors once took.
func BenchmarkIdle(b *testing.B) {
	const maxConns = 2000
	for _, clients := range []int{maxConns, 2 * maxConns} {
		for _, loop := range loops {
			b.Run(fmt.Sprintf("clients=%d/impl=%s", clients, loop.name), once(func(b *testing.B) {
				ln, before := listen(b), usage.LiveBytes()
				loop.start(b, ln, maxConns, func(_ context.Context, conn net.Conn) error {
					_, err := io.CopyBuffer(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}, make([]byte, 4096))
					return err
				})
				finish := load{Addr: ln.Addr().String(), Idle: clients}.start(b)
				time.Sleep(time.Second)
				b.ReportMetric(float64(usage.LiveBytes()-before), "held-B")
				b.ReportMetric(float64(finish().OK), "served")
			}))
		}
	}
}
