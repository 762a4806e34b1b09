package serve_test

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stride-go/stride/serve"
)

// patience is how long a test waits for what must happen.
const patience = 30 * time.Second

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func is(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// start serves ln until the test ends, and returns what Serve will.
func start(t *testing.T, s *serve.Server, ln net.Listener) <-chan error {
	served := make(chan error, 1)
	go func() { served <- s.Serve(ln) }()
	t.Cleanup(func() {
		_ = s.Shutdown(t.Context()) // That is done by now, so this one cuts.
		is(t, "the last Shutdown", s.Shutdown(context.Background()), nil)
	})
	return served
}

func loopback() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

func dial(t *testing.T, ln net.Listener) net.Conn {
	conn := must(net.Dial(ln.Addr().Network(), ln.Addr().String()))
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return conn
}

func expired() context.Context {
	ctx, cancel := context.WithDeadline(context.Background(), time.Time{})
	cancel()
	return ctx
}

func echo(_ context.Context, conn net.Conn) error {
	_, err := io.Copy(conn, conn)
	if err == io.ErrClosedPipe {
		return net.ErrClosed // as a socket would say
	}
	return err
}

// echoes reports whether a byte comes back.
func echoes(conn net.Conn) bool {
	b := []byte{'?'}
	if _, err := conn.Write(b); err != nil {
		return false
	}
	_, err := conn.Read(b)
	return err == nil
}

// A backlog is a listener in memory, for synctest bubbles.
type backlog struct {
	conns  chan net.Conn
	errs   chan error // Accept returns these
	closed chan struct{}
	once   sync.Once
}

func newBacklog() *backlog {
	return &backlog{conns: make(chan net.Conn, 1000), errs: make(chan error), closed: make(chan struct{})}
}

func (l *backlog) dial() net.Conn {
	client, server := net.Pipe()
	l.conns <- server
	return client
}

func (l *backlog) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case err := <-l.errs:
		return nil, err
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *backlog) Close() error   { l.once.Do(func() { close(l.closed) }); return nil }
func (l *backlog) Addr() net.Addr { return &net.UnixAddr{Name: "backlog"} }

func (l *backlog) isClosed() bool {
	select {
	case <-l.closed:
		return true
	default:
		return false
	}
}
