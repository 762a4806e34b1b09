// Package serve is the accept loop of a TCP server, with the parts that a hand-written
// one usually lacks.
//
//	server := &serve.Server{Handler: handle}
//	err := server.Serve(listener)
//
// A [Server] caps the number of open connections, survives failed accepts and
// panicking handlers, and shuts down gracefully. It works with any [net.Listener],
// including TLS and Unix sockets.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/stride-go/stride"
)

// ErrClosed is what Serve returns once Shutdown has begun.
var ErrClosed = errors.New("serve: server is closed")

const defaultMaxConns = 10_000

// A Server accepts connections and calls Handler for each, on goroutines that it reuses.
// It is safe for concurrent use. Do not change its fields after the first call of a method.
type Server struct {
	// Handler serves one connection. The server closes the connection when Handler
	// returns, panics or calls runtime.Goexit. Other connections are not affected.
	//
	// The server sets no deadlines. If you do not trust the clients, set them in Handler,
	// or clients that send nothing can take up all of MaxConns.
	//
	// ctx is cancelled when Shutdown gives up waiting. Use [Draining] to learn that a shutdown
	// has begun. ctx does not end when Handler returns, so stop whatever you attach to it.
	Handler func(ctx context.Context, conn net.Conn) error

	// MaxConns is the most connections that are served at once, over all listeners. Zero means
	// 10,000. Further clients wait in the operating system's listen backlog. If there are
	// several listeners, each may have accepted one more connection, which waits too.
	MaxConns int

	// OnError is called when a handler fails or an accept fails. A handler's panic arrives
	// as a [*stride.PanicError]. The calls do not overlap, and Shutdown waits for them.
	// If OnError is nil, the errors are logged to slog.Default().
	//
	// During a shutdown, handlers are expected to end with a cancellation, a closed
	// connection or a passed deadline, so those errors are not reported.
	OnError func(error)

	once     sync.Once // sets the next four
	pool     *stride.Pool
	seats    chan struct{}   // holds one value for each open connection
	draining context.Context // cancelled under mu, as Shutdown begins
	drain    context.CancelCauseFunc

	mu        sync.Mutex // guards the next four
	listeners map[*listener]struct{}
	conns     map[*connection]struct{}
	accepted  uint64
	failed    uint64

	reporting sync.Mutex // held during OnError
}

func (s *Server) init() {
	n := cmp.Or(max(s.MaxConns, 0), defaultMaxConns)
	// The pool hears only of Goexit, which a connection reports by itself.
	s.pool = stride.NewPool(stride.Workers(n), stride.OnError(func(*stride.ItemError) {}))
	s.seats = make(chan struct{}, n)
	s.draining, s.drain = context.WithCancelCause(context.Background())
	s.listeners, s.conns = map[*listener]struct{}{}, map[*connection]struct{}{}
}

// Serve accepts connections from ln until Shutdown is called. It then returns [ErrClosed],
// without waiting for the handlers. It always closes ln. To serve several listeners, call
// Serve for each in a goroutine of its own.
//
// If Accept fails for a temporary reason, such as running out of file descriptors, Serve
// reports the error and tries again. It pauses for about 10 ms at first, and doubles the
// pause each time but keeps it under a second. If the listener is closed or broken, Serve
// returns the error, and the open connections carry on.
func (s *Server) Serve(ln net.Listener) error {
	if ln == nil {
		return errors.New("serve: the listener is nil")
	}
	l := &listener{Listener: ln, done: make(chan struct{})}
	defer func() {
		l.close()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, l)
		close(l.done)
	}()
	switch {
	case s.Handler == nil:
		return errors.New("serve: Handler is nil")
	case s.MaxConns < 0:
		return fmt.Errorf("serve: MaxConns is negative: %d", s.MaxConns)
	}
	s.once.Do(s.init)
	s.mu.Lock()
	s.listeners[l] = struct{}{}
	s.mu.Unlock()
	return s.acceptAll(l)
}

// Shutdown closes the listeners and waits for the handlers. It returns nil once they have
// all returned and their goroutines have ended. A handler that may be waiting on an idle
// connection should watch [Draining], or Shutdown will wait for that client.
//
// If ctx ends first, Shutdown cancels the handlers' context, closes their connections
// and returns ctx's cause. Call it again to wait for those handlers.
//
// Shutdown may be called from many goroutines. A handler cannot wait for itself, so when given
// a running handler's context, Shutdown begins the shutdown and returns an error.
// A server cannot be used again afterwards.
func (s *Server) Shutdown(ctx context.Context) error {
	s.once.Do(s.init)
	s.mu.Lock()
	s.drain(ErrClosed)
	listeners := slices.Collect(maps.Keys(s.listeners))
	s.mu.Unlock()
	for _, l := range listeners {
		l.close()
	}
	for _, l := range listeners {
		select {
		case <-l.done: // It holds no connection that the pool does not know of.
		case <-ctx.Done():
		}
	}
	err := s.pool.Shutdown(ctx)
	if err != nil && ctx.Err() != nil {
		s.mu.Lock()
		conns := slices.Collect(maps.Keys(s.conns))
		s.mu.Unlock()
		for _, c := range conns {
			cut(c.conn)
		}
	}
	return err
}

// Stats describes a [Server] at one moment.
type Stats struct {
	Open     int    // connections being served
	Accepted uint64 // connections accepted so far
	Failed   uint64 // connections whose handler's error or panic was reported
}

// Stats returns the server's current counts.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Stats{Open: len(s.conns), Accepted: s.accepted, Failed: s.failed}
}

func (s *Server) report(what string, addr net.Addr, err error) {
	if s.OnError == nil {
		slog.Default().Error("serve: "+what+" failed", "address", addr, "error", err)
		return
	}
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.OnError(err)
}
