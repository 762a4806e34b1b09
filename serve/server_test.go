package serve_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/serve"
)

func TestGoroutinesAreReusedAndThenLetGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ln, goroutines := newBacklog(), make(chan string, 1)
		start(t, &serve.Server{Handler: func(context.Context, net.Conn) error {
			stack := make([]byte, 64)
			goroutines <- strings.Fields(string(stack[:runtime.Stack(stack, false)]))[1]
			return nil
		}}, ln)
		next := func() string {
			_, err := io.ReadAll(ln.dial())
			is(t, "the end of the connection", err, nil)
			synctest.Wait()
			return <-goroutines
		}
		first := next()
		for range 10 {
			expect.Equal(t, "goroutine", next(), first)
		}
		time.Sleep(2 * time.Second)
		if next() == first {
			t.Error("an idle goroutine stayed")
		}
	})
}

func TestConnectionsPastTheCapStayInTheBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ln := &serve.Server{Handler: echo, MaxConns: 100}, newBacklog()
		start(t, s, ln)
		var conns []net.Conn
		for range 200 {
			conns = append(conns, ln.dial())
		}
		for i, conn := range conns[:100] {
			synctest.Wait()
			expect.Equal(t, "Stats", s.Stats(), serve.Stats{Open: 100, Accepted: uint64(100 + i)})
			expect.Equal(t, "backlog", len(ln.conns), 100-i)
			expect.Equal(t, "served", echoes(conn), true)
			_ = conn.Close()
		}
		expect.Equal(t, "the last is served", echoes(conns[199]), true)
	})
}

func TestListenersShareTheCapAndAnIdleOneTakesNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, a, b := &serve.Server{Handler: echo, MaxConns: 1}, newBacklog(), newBacklog()
		start(t, s, a)
		synctest.Wait()
		start(t, s, b)
		first := b.dial()
		expect.Equal(t, "served beside an idle listener", echoes(first), true)
		second := a.dial()
		synctest.Wait()
		expect.Equal(t, "Open", s.Stats().Open, 1)
		_ = first.Close()
		expect.Equal(t, "served in turn", echoes(second), true)
	})
}

func TestTheLargestCapWorks(t *testing.T) {
	ln := loopback()
	start(t, &serve.Server{Handler: echo, MaxConns: math.MaxInt}, ln)
	for range 2 {
		expect.Equal(t, "served", echoes(dial(t, ln)), true)
	}
}

// certificates borrows httptest's.
func certificates(t *testing.T) (server, client *tls.Config) {
	lender := httptest.NewTLSServer(nil)
	t.Cleanup(lender.Close)
	client = lender.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	client.ServerName = "127.0.0.1"
	return lender.TLS.Clone(), client
}

func TestPlainAndTLSListenersAreServedTogether(t *testing.T) {
	failures := make(chan error, 3)
	s, plain := &serve.Server{Handler: echo, OnError: func(err error) { failures <- err }}, loopback()
	server, config := certificates(t)
	ln := tls.NewListener(loopback(), server)
	served := []<-chan error{start(t, s, plain), start(t, s, ln)}

	dial(t, ln) // It never shakes hands, and must hold up nobody.
	_, _ = io.WriteString(dial(t, ln), "not a handshake\n")
	if _, ok := errors.AsType[tls.RecordHeaderError](<-failures); !ok {
		t.Error("the failed handshake was not reported")
	}
	expect.Equal(t, "served with TLS", echoes(tls.Client(dial(t, ln), config)), true)
	expect.Equal(t, "served without", echoes(dial(t, plain)), true)

	is(t, "Shutdown", s.Shutdown(expired()), context.DeadlineExceeded)
	for _, result := range served {
		is(t, "Serve", <-result, serve.ErrClosed)
	}
}

func TestAFailureEndsOnlyItsConnection(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		fail func() error
		want string
	}{
		"error":      {func() error { return broken }, "broken"},
		"overloaded": {func() error { return stride.Overloaded(broken, 0) }, "broken"},
		"timeout":    {func() error { return os.ErrDeadlineExceeded }, "timeout"},
		"panic":      {func() error { panic(broken) }, "server_test.go"},
		"Goexit":     {func() error { runtime.Goexit(); return nil }, "Goexit"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var reported []error
				s, ln := &serve.Server{MaxConns: 2, OnError: func(err error) { reported = append(reported, err) }}, newBacklog()
				s.Handler = func(ctx context.Context, conn net.Conn) error {
					if s.Stats().Accepted == 2 {
						return c.fail()
					}
					return echo(ctx, conn)
				}
				start(t, s, ln)
				before := ln.dial()
				expect.Equal(t, "served before", echoes(before), true)
				expect.Equal(t, "served though it failed", echoes(ln.dial()), false)
				expect.Equal(t, "served after", echoes(before) && echoes(ln.dial()), true)
				time.Sleep(time.Minute) // Nothing is repeated.
				expect.Equal(t, "Stats", s.Stats(), serve.Stats{Open: 2, Accepted: 3, Failed: 1})
				if len(reported) != 1 || !strings.Contains(reported[0].Error(), c.want) {
					t.Fatalf("reported %v, want one with %q", reported, c.want)
				}
				_, panicked := reported[0].(*stride.PanicError)
				expect.Equal(t, "a *PanicError", panicked, name == "panic")
			})
		})
	}
}

func TestWithoutOnErrorFailuresAreLogged(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	s, ln := &serve.Server{Handler: func(context.Context, net.Conn) error { return errors.New("broken") }}, loopback()
	start(t, s, ln)
	conn := dial(t, ln)
	_, _ = io.ReadAll(conn)
	is(t, "Shutdown", s.Shutdown(t.Context()), nil)
	if want := "address=" + conn.LocalAddr().String() + " error=broken"; !strings.Contains(logged.String(), want) {
		t.Errorf("logged %q, want %q", &logged, want)
	}
}

func acceptError(errno syscall.Errno) error {
	return &net.OpError{Op: "accept", Err: os.NewSyscallError("accept", errno)}
}

func TestFailedAcceptsBackOffAndRecover(t *testing.T) {
	for _, errno := range []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.ECONNABORTED} {
		synctest.Test(t, func(t *testing.T) {
			ln, reported := newBacklog(), make(chan error)
			start(t, &serve.Server{Handler: echo, OnError: func(err error) { reported <- err }}, ln)
			pauseAfter := func(failures int) time.Duration {
				var last time.Time
				for range failures {
					ln.errs <- acceptError(errno)
					is(t, "reported", <-reported, errno)
					last = time.Now()
				}
				expect.Equal(t, "served", echoes(ln.dial()), true)
				return time.Since(last)
			}
			if d := pauseAfter(100); d < 100*time.Millisecond || d > time.Second {
				t.Errorf("%v: paused for %v after many failures", errno, d)
			}
			if d := pauseAfter(1); d == 0 || d > 20*time.Millisecond {
				t.Errorf("%v: paused for %v after one", errno, d)
			}
		})
	}
}

func TestABrokenListenerEndsServeButNotItsConnections(t *testing.T) {
	for _, err := range []error{net.ErrClosed, acceptError(syscall.EBADF), errors.New("broken")} {
		synctest.Test(t, func(t *testing.T) {
			ln := newBacklog()
			served := start(t, &serve.Server{Handler: echo}, ln)
			conn := ln.dial()
			synctest.Wait()
			ln.errs <- err
			is(t, "Serve", <-served, err)
			expect.Equal(t, "closed", ln.isClosed(), true)
			expect.Equal(t, "still served", echoes(conn), true)
		})
	}
}

func TestBadFieldsAreNamed(t *testing.T) {
	for want, s := range map[string]*serve.Server{"Handler is nil": {}, "MaxConns is negative": {Handler: echo, MaxConns: -1}} {
		ln := newBacklog()
		if err := s.Serve(ln); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		expect.Equal(t, "closed", ln.isClosed(), true)
		is(t, "Shutdown", s.Shutdown(t.Context()), nil)
	}
	if err := (&serve.Server{Handler: echo}).Serve(nil); err == nil || !strings.Contains(err.Error(), "listener") {
		t.Errorf("with no listener: got %v", err)
	}
}
