package serve

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"

	"github.com/stride-go/stride/internal/catch"
)

var errGoexit = errors.New("serve: handler called runtime.Goexit")

// A connection is a task of the server's pool, and the context of its handler.
type connection struct {
	context.Context // the task's; nil until that starts
	server          *Server
	conn            net.Conn
}

type drainingKey struct{}

func (c *connection) Value(key any) any {
	if key == (drainingKey{}) {
		return c.server.draining
	}
	return c.Context.Value(key)
}

func (c *connection) String() string { return "serve.Server connection" }

// Draining tells a handler that the server is shutting down. It returns a context that
// ends, with the cause [ErrClosed], as soon as Shutdown begins. This interrupts a handler's Read:
//
//	stop := context.AfterFunc(serve.Draining(ctx), func() { _ = conn.SetReadDeadline(time.Now()) })
//	defer stop()
//
// Pass the handler's context, or one derived from it. The result has none of its values or
// deadlines. Any other context is returned unchanged, so you can test a handler without a server.
func Draining(ctx context.Context) context.Context {
	if draining, ok := ctx.Value(drainingKey{}).(context.Context); ok {
		return draining
	}
	return ctx
}

// serve keeps the handler's error from the pool, which might repeat the task.
func (c *connection) serve(ctx context.Context) error {
	c.Context = ctx
	s := c.server
	defer s.forget(c)
	defer c.conn.Close()
	if ctx.Err() != nil {
		return nil // Shutdown has given up.
	}
	err := errGoexit // unless the handler returns or panics
	defer func() {
		if value := recover(); value != nil {
			c.fail(catch.Wrap(value))
		} else if err != nil && !c.gaveWay(err) {
			c.fail(err)
		}
	}()
	err = s.Handler(c, c.conn)
	return nil
}

func (c *connection) fail(err error) {
	s := c.server
	s.mu.Lock()
	s.failed++
	s.mu.Unlock()
	s.report("handler", c.conn.RemoteAddr(), err)
}

// gaveWay reports whether err only says that the server is shutting down. A handler
// drops an idle connection by closing it, or by setting a deadline that has passed.
func (c *connection) gaveWay(err error) bool {
	is := func(target error) bool { return errors.Is(err, target) }
	return c.server.draining.Err() != nil &&
		slices.ContainsFunc([]error{ErrClosed, context.Canceled, context.Cause(c), net.ErrClosed, os.ErrDeadlineExceeded}, is)
}

// cut closes conn without waiting. A TLS connection would first say goodbye, which
// takes seconds if the peer does not read.
func cut(conn net.Conn) {
	if secure, ok := conn.(interface{ NetConn() net.Conn }); ok {
		_ = secure.NetConn().Close()
	}
	_ = conn.Close()
}
