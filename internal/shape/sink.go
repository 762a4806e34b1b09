package shape

import (
	"context"
	"sync/atomic"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/wake"
)

// A Sink is a Stream on a goroutine of its own, whose source is the calls of Send.
type Sink[T any] struct {
	ctx    context.Context
	turn   chan struct{} // held in each method; it guards sent and closed
	sent   int64
	closed bool

	items    chan T // closed with the sink
	admitted chan struct{}
	passed   atomic.Int64 // results that have been emitted or left out
	progress wake.Signal
	flushing chan struct{} // held by the Flush that awaits progress
	ordered  bool

	done      chan struct{} // closed after the join, when the rest is set
	escape    catch.Escape
	raised    bool
	err       error // what stopped it
	failures  call.Failures
	errClosed error
}

// StartSink starts a zero Sink. errClosed is what Send returns after Close.
func StartSink[T, R any](ctx context.Context, s *Sink[T], cfg *engine.Config, fn func(context.Context, T) (R, error), emit func(R) error, errClosed error) {
	s.turn, s.items, s.admitted, s.done = make(chan struct{}, 1), make(chan T), make(chan struct{}, 1), make(chan struct{})
	s.progress.Init()
	s.flushing, s.ordered = make(chan struct{}, 1), !cfg.Unordered
	s.failures.Bounded, s.errClosed = true, errClosed
	ctx, s.escape.Cancel = context.WithCancelCause(ctx)
	s.ctx = ctx
	go func() {
		defer close(s.done)
		defer s.escape.Cancel(nil)
		s.escape.Guard(func() {
			_, err := Stream(ctx, cfg, s.source, fn, func(result R, failure error) bool {
				if failure != nil {
					s.failures.Add(cfg.IndexOf(failure), failure)
				} else if s.err = emit(result); s.err != nil {
					s.escape.Cancel(s.err)
					return false
				}
				s.passed.Add(1)
				s.progress.Wake()
				return true
			})
			if s.err == nil {
				s.err = err
			}
		})
	}()
}

func (s *Sink[T]) source(ctx context.Context, yield func(T) bool) error {
	for more := true; more && ctx.Err() == nil; {
		select {
		case item, open := <-s.items:
			if !open {
				return nil
			}
			more = yield(item)
			s.admitted <- struct{}{}
		case <-ctx.Done():
		}
	}
	return nil
}

// lock also waits for the join of a sink that has been cancelled.
func (s *Sink[T]) lock() (unlock func()) {
	s.turn <- struct{}{}
	if s.ctx.Err() != nil {
		<-s.done
	}
	return func() { <-s.turn }
}

// stopped is what stopped a sink that is done, or nil. It raises a panic, once.
func (s *Sink[T]) stopped() error {
	if !s.raised {
		s.raised = true
		s.escape.Raise()
	}
	if err := s.escape.Err(); err != nil {
		return err
	}
	return s.err
}

// Send is that of stride.Sink.
func (s *Sink[T]) Send(item T) error {
	defer s.lock()()
	if !s.closed {
		select {
		case s.items <- item:
			s.sent++
			select {
			case <-s.admitted:
			case <-s.done: // The source has panicked, or was stopped meanwhile.
			}
			return nil
		case <-s.done:
		}
	}
	if err := s.stopped(); err != nil {
		return err
	}
	return s.errClosed
}

// Flush is that of stride.Sink.
func (s *Sink[T]) Flush() error {
	unlock := s.lock()
	sent := s.sent
	if s.ordered { // Later results cannot be counted for earlier ones, so others may send meanwhile.
		unlock()
	}
	s.flushing <- struct{}{}
	s.progress.Await(func() bool { return s.passed.Load() >= sent }, s.done, nil)
	<-s.flushing
	if !s.ordered {
		unlock()
	}
	select {
	case <-s.done:
		defer s.lock()()
		return s.stopped()
	default:
		return nil
	}
}

// Close is that of stride.Sink.
func (s *Sink[T]) Close() error {
	defer s.lock()()
	if !s.closed {
		s.closed = true
		close(s.items)
	}
	<-s.done
	return s.failures.Join(s.stopped())
}
