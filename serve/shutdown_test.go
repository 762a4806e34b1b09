package serve_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/serve"
)

func TestShutdownWaitsForHandlers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ln := &serve.Server{Handler: func(ctx context.Context, conn net.Conn) error {
			derived, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			<-serve.Draining(derived).Done()
			is(t, "the cause of Draining", context.Cause(serve.Draining(ctx)), serve.ErrClosed)
			time.Sleep(time.Minute)
			is(t, "the handler's context", ctx.Err(), nil)
			_, err := io.WriteString(conn, "bye")
			return err
		}}, newBacklog()
		served, conn := start(t, s, ln), ln.dial()
		synctest.Wait()
		began := time.Now()
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(func() {
				is(t, "Shutdown", s.Shutdown(t.Context()), nil)
				expect.Equal(t, "Shutdown took", time.Since(began), time.Minute)
			})
		}
		is(t, "Serve", <-served, serve.ErrClosed)
		expect.Equal(t, "Serve took", time.Since(began), 0)
		expect.Equal(t, "last words", string(must(io.ReadAll(conn))), "bye")
		wg.Wait()
		expect.Equal(t, "Stats", s.Stats(), serve.Stats{Accepted: 1})
	})
}

func TestDroppingAnIdleConnectionIsNoFailure(t *testing.T) {
	for name, drop := range map[string]func(net.Conn) error{
		"deadline": func(conn net.Conn) error { return conn.SetReadDeadline(time.Now()) },
		"close":    net.Conn.Close,
	} {
		s, ln := &serve.Server{Handler: func(ctx context.Context, conn net.Conn) error {
			defer context.AfterFunc(serve.Draining(ctx), func() { _ = drop(conn) })()
			return echo(ctx, conn)
		}}, loopback()
		start(t, s, ln)
		expect.Equal(t, "served", echoes(dial(t, ln)), true)
		is(t, "Shutdown", s.Shutdown(t.Context()), nil)
		expect.Equal(t, name, s.Stats(), serve.Stats{Accepted: 1})
	}
}

func TestAFailureWhileDrainingIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reported error
		s, ln := &serve.Server{OnError: func(err error) { reported = err }, Handler: func(ctx context.Context, _ net.Conn) error {
			<-serve.Draining(ctx).Done()
			return io.ErrShortWrite
		}}, newBacklog()
		start(t, s, ln)
		ln.dial()
		synctest.Wait()
		is(t, "Shutdown", s.Shutdown(t.Context()), nil)
		is(t, "reported", reported, io.ErrShortWrite)
	})
}

func TestShutdownThatGivesUpCancelsAndCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late, stubborn := errors.New("late"), make(chan struct{})
		s, ln := &serve.Server{Handler: func(ctx context.Context, _ net.Conn) error {
			<-stubborn
			is(t, "the handler's cause", context.Cause(ctx), late)
			return context.Cause(ctx)
		}}, newBacklog()
		start(t, s, ln)
		conn := ln.dial()
		synctest.Wait()
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, late)
		defer cancel()
		is(t, "Shutdown", s.Shutdown(ctx), late)
		_, err := conn.Read(make([]byte, 1))
		is(t, "Read", err, io.EOF)
		close(stubborn)
		is(t, "Shutdown again", s.Shutdown(t.Context()), nil)
		expect.Equal(t, "Stats", s.Stats(), serve.Stats{Accepted: 1})
	})
}

// On a pipe, as on a full socket, TLS would try for five seconds to say goodbye.
func TestShutdownDoesNotWaitForATLSPeerThatReadsNothing(t *testing.T) {
	server, client := certificates(t)
	server.SessionTicketsDisabled = true
	synctest.Test(t, func(t *testing.T) {
		s, ln := &serve.Server{Handler: echo}, newBacklog()
		start(t, s, tls.NewListener(ln, server))
		expect.Equal(t, "served", echoes(tls.Client(ln.dial(), client)), true)
		synctest.Wait()
		began := time.Now()
		is(t, "Shutdown", s.Shutdown(expired()), context.DeadlineExceeded)
		is(t, "Shutdown again", s.Shutdown(t.Context()), nil)
		expect.Equal(t, "Shutdown took", time.Since(began), 0)
	})
}

func TestShutdownBeforeServe(t *testing.T) {
	s, ln := &serve.Server{Handler: echo}, newBacklog()
	is(t, "Shutdown", s.Shutdown(expired()), nil)
	is(t, "Serve", s.Serve(ln), serve.ErrClosed)
	expect.Equal(t, "closed", ln.isClosed(), true)
}

func TestShutdownEndsTheWaitForASeatAndThePauseAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &serve.Server{Handler: echo, MaxConns: 1, OnError: func(error) {}}
		full, waiting, failing := newBacklog(), newBacklog(), newBacklog()
		served := []<-chan error{start(t, s, full), start(t, s, waiting), start(t, s, failing)}
		failing.errs <- acceptError(syscall.EMFILE)
		synctest.Wait()
		expect.Equal(t, "served", echoes(full.dial()), true)
		unseated := waiting.dial()
		synctest.Wait()
		began := time.Now()
		go func() { _ = s.Shutdown(t.Context()) }()
		for _, result := range served {
			is(t, "Serve", <-result, serve.ErrClosed)
		}
		expect.Equal(t, "served without a seat", echoes(unseated), false)
		expect.Equal(t, "Serve took", time.Since(began), 0)
	})
}

func TestAHandlerMayShutItsServerDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ln := new(serve.Server), newBacklog()
		s.Handler = func(ctx context.Context, conn net.Conn) error {
			if s.Shutdown(ctx) == nil {
				t.Error("Shutdown claims to have waited for its caller")
			}
			return echo(ctx, conn)
		}
		served, conn := start(t, s, ln), ln.dial()
		is(t, "Serve", <-served, serve.ErrClosed)
		expect.Equal(t, "served", echoes(conn), true)
	})
}

func TestDrainingOutsideAServerIsTheContextItself(t *testing.T) {
	expect.Equal(t, "Draining", serve.Draining(t.Context()), t.Context())
}

// A bubble ends only when all its goroutines have, so this also finds any left behind.
func TestShutdownAtAnyMomentServesWhatWasAccepted(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			soon := func() time.Duration { return time.Duration(random.IntN(4)) * time.Millisecond }
			var answered, inside atomic.Int64
			s, ln := &serve.Server{MaxConns: 1 + random.IntN(8)}, newBacklog()
			s.Handler = func(_ context.Context, conn net.Conn) error {
				defer inside.Add(-1)
				if n := inside.Add(1); n > int64(s.MaxConns) {
					t.Errorf("seed %d: %d handlers at once", seed, n)
				}
				time.Sleep(time.Millisecond)
				_, err := conn.Write([]byte{'!'})
				return err
			}
			start(t, s, ln)
			var clients sync.WaitGroup
			for range 20 {
				wait := soon()
				clients.Go(func() {
					time.Sleep(wait)
					conn := ln.dial()
					_ = conn.SetDeadline(time.Now().Add(time.Minute))
					b, _ := io.ReadAll(conn)
					answered.Add(int64(len(b)))
				})
			}
			time.Sleep(soon())
			is(t, "Shutdown", s.Shutdown(t.Context()), nil)
			expect.Equal(t, "handlers left", inside.Load(), 0)
			clients.Wait()
			taken := uint64(20 - len(ln.conns))
			expect.Equal(t, "Stats", s.Stats(), serve.Stats{Accepted: taken})
			expect.Equal(t, "answered", uint64(answered.Load()), taken)
		})
	}
}
