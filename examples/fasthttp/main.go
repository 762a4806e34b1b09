// Fasthttp serves HTTP through fasthttp's ServeConn on a serve.Server, and answers
// each request with the SHA-256 of its body. On SIGTERM or an interrupt it drops
// idle connections, finishes the requests under way, and exits.
//
//	go run ./examples/fasthttp [-addr 127.0.0.1:8080] [-grace 30s]
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/stride-go/stride/serve"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "listen on this `address`")
	grace := flag.Duration("grace", 30*time.Second, "how long requests may take to finish after a signal")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*addr, *grace); err != nil {
		fmt.Fprintln(os.Stderr, "fasthttp:", err)
		os.Exit(1)
	}
}

func run(addr string, grace time.Duration) error {
	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	ln, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	fmt.Println("listening on", ln.Addr())

	web := &fasthttp.Server{
		Handler:   digest,
		ConnState: func(conn net.Conn, state fasthttp.ConnState) { conn.(*client).enter(state) },
		// Without these, silent clients could keep all of MaxConns for ever.
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: time.Minute,
	}
	server := &serve.Server{Handler: func(ctx context.Context, conn net.Conn) error {
		return web.ServeConn(&client{TCPConn: conn.(*net.TCPConn), draining: serve.Draining(ctx)})
	}}
	served := make(chan error, 1)
	go func() { served <- server.Serve(ln) }()
	select {
	case err = <-served:
	case <-signalled.Done():
	}
	stop() // A second signal ends the program at once.
	ctx, cancel := context.WithTimeoutCause(context.Background(), grace, fmt.Errorf("requests were cut off after %v", grace))
	defer cancel()
	return errors.Join(err, server.Shutdown(ctx))
}

func digest(ctx *fasthttp.RequestCtx) {
	fmt.Fprintf(ctx, "%x\n", sha256.Sum256(ctx.PostBody()))
	if ctx.Conn().(*client).draining.Err() != nil {
		ctx.SetConnectionClose()
	}
}

// A client is a connection that ends if the server drains while it is idle.
type client struct {
	*net.TCPConn
	draining context.Context
	spare    func() bool // calls that off; nil until it is first idle
}

func (c *client) enter(state fasthttp.ConnState) {
	if state == fasthttp.StateIdle {
		// fasthttp would overwrite a deadline, and Close could cut a request that has just come.
		c.spare = context.AfterFunc(c.draining, func() { _ = c.CloseRead() })
	} else if c.spare != nil {
		c.spare()
	}
}
