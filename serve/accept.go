package serve

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"

	"github.com/stride-go/stride/internal/retry"
)

// slowestRetry is the failure in a row after which the pause grows no more. That
// keeps it under a second.
const slowestRetry = 7

// A listener is one call of Serve.
type listener struct {
	net.Listener
	once sync.Once
	done chan struct{} // closed as Serve returns
}

func (l *listener) close() { l.once.Do(func() { _ = l.Close() }) }

// acceptAll takes a seat only after Accept has returned. Otherwise a listener
// with no clients would keep one from the others.
func (s *Server) acceptAll(l *listener) error {
	for failures := 0; s.awaitRoom(); {
		conn, err := l.Accept()
		switch {
		case err == nil:
			failures = 0
			if !s.admit(conn) {
				cut(conn)
			}
		case s.draining.Err() != nil:
		case !mayPass(err):
			return err
		default:
			s.report("accept", l.Addr(), err)
			failures = min(failures+1, slowestRetry)
			_ = retry.Sleep(s.draining, retry.Backoff(failures)) // awaitRoom sees why it ended.
		}
	}
	return ErrClosed
}

// awaitRoom waits until a seat is free, and reports whether the server is still open.
func (s *Server) awaitRoom() bool {
	if len(s.seats) == cap(s.seats) && s.takeSeat() {
		<-s.seats
	}
	return s.draining.Err() == nil
}

// takeSeat takes a free seat even after Shutdown has begun, so that a connection
// that was accepted just before is served.
func (s *Server) takeSeat() bool {
	select {
	case s.seats <- struct{}{}:
		return true
	default:
	}
	select {
	case s.seats <- struct{}{}:
		return true
	case <-s.draining.Done():
		return false
	}
}

// admit hands conn to the pool, unless Shutdown begins first.
func (s *Server) admit(conn net.Conn) bool {
	if !s.takeSeat() {
		return false
	}
	c := &connection{server: s, conn: conn}
	s.mu.Lock()
	s.conns[c] = struct{}{}
	s.accepted++
	s.mu.Unlock()
	if s.pool.Submit(context.Background(), c.serve) != nil {
		s.forget(c)
		return false
	}
	return true
}

func (s *Server) forget(c *connection) {
	s.mu.Lock()
	delete(s.conns, c)
	s.mu.Unlock()
	<-s.seats
}

// mayPass reports whether a listener may work again after err. Of the system's
// errors, accept(2) blames only three on the socket; the others come from a lack
// of resources or from the one connection.
func mayPass(err error) bool {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno != syscall.EBADF && errno != syscall.EINVAL && errno != syscall.ENOTSOCK
	}
	var marked interface{ Temporary() bool }
	return errors.As(err, &marked) && marked.Temporary()
}
