package shape

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/queue"
	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/wake"
)

// Stream yields the results, and under KeepGoing the failures among them. After
// the join it returns what ended the stream, unless that was yield.
func Stream[T, R any](ctx context.Context, cfg *engine.Config, src call.Source[T], fn func(context.Context, T) (R, error), yield func(R, error) bool) (last R, err error) {
	s := &stream[T, R]{fn: fn}
	s.Begin(ctx, cfg, s, -1)
	s.Source = nil // It is the loop body that yields.
	s.Engine.Wanted = s.wanted
	s.Open(&s.Engine, s.window)
	s.finished.Init()
	s.Engine.Gate.Resized().Add(&s.finished)
	defer s.Engine.Gate.Resized().Remove(&s.finished)
	s.vacant = new(cell[T, R])
	if !cfg.Unordered {
		s.due = s.vacant
	}
	s.cutoff.Store(math.MaxInt64)
	s.Engine.Hold()
	call.Feed(&s.Call, &s.Intake, func(ctx context.Context, yield func(T) bool) error {
		defer s.drain()
		defer s.sourceEnded.Store(true)
		return src(ctx, yield)
	}, s.admit)
	s.Launch()

	broke := false
	func() {
		defer s.dropRest()
		defer s.Join()
		defer s.letGo()
		defer func() {
			if broke {
				s.Escape.Cancel(err)
			}
		}()
		broke = true // also if yield panics
		last, broke, err = s.deliver(yield)
	}()
	s.Escape.Raise()
	if !broke {
		err = s.Err()
	}
	return last, err
}

// A cell is an item on its way through a stream.
type cell[T, R any] struct {
	call.Fed[T]
	result R
	err    error
	state  atomic.Uint32 // publishes result, err and next
	next   *cell[T, R]   // unless Unordered: that of the next item, which may be yet to come
}

// The states of a cell.
const (
	pending = iota
	ran
	skipped
)

// cellsAtOnce is how many cells are allocated together.
const cellsAtOnce = 32

type stream[T, R any] struct {
	call.Call[*cell[T, R]]
	fn       func(context.Context, T) (R, error)
	finished wake.Signal
	cutoff   atomic.Int64 // items from this index on no longer start

	// Queued items may wait for the loop body, with no worker left. So the stream
	// has a hold until the source has ended and the queue is empty.
	sourceEnded, gone atomic.Bool

	engine.Intake[*cell[T, R]]

	// These are guarded by Mu, and kept from the cache lines that workers read.
	vacant *cell[T, R] // for the next item
	spare  []cell[T, R]

	// With Unordered, out has the finished cells. Workers push under outMu.
	out   queue.Queue[*cell[T, R]]
	outMu sync.Mutex
	_     [64]byte
	due   *cell[T, R] // the next for the loop; nil if that has yet to be taken from out
}

func (s *stream[T, R]) window(limit int) int {
	if s.Engine.Quick() {
		return s.Engine.BufferOr(engine.DefaultBuffer)
	}
	return s.Engine.BufferOr(4 * min(limit, math.MaxInt/4))
}

// inWindow reports whether the next item may start. It may have been admitted while the window was wider.
func (s *stream[T, R]) inWindow() bool {
	return s.Engine.Quick() || s.Queue.Popped() < s.Allowed() || s.Engine.Stop.Err() != nil
}

func (s *stream[T, R]) drain() {
	if s.sourceEnded.Load() && s.Queue.Len() == 0 {
		s.letGo()
	}
}

func (s *stream[T, R]) letGo() {
	if !s.gone.Swap(true) {
		s.Engine.Drop()
	}
}

func (s *stream[T, R]) admit(item call.Fed[T], traits engine.Traits) bool {
	if len(s.spare) == 0 {
		s.spare = make([]cell[T, R], min(item.Index+1, cellsAtOnce))
	}
	x := s.vacant
	x.Fed, s.vacant, s.spare = item, &s.spare[0], s.spare[1:]
	if !s.Engine.Unordered {
		x.next = s.vacant
	}
	s.Push(x, traits)
	return s.cutoff.Load() == math.MaxInt64
}

// Take drops the items after a failure, which must not await Rate. The loop never reaches their cells.
func (s *stream[T, R]) Take(*engine.Runner) (t engine.Task[*cell[T, R]], ok bool) {
	for s.inWindow() {
		t.Item, ok = s.Queue.Pop()
		s.drain()
		if !ok {
			break
		}
		if s.wanted(t.Item) {
			t.Past = pastOf(s.Engine.Config, t.Item.Size)
			return t, true
		}
		s.End(t.Item, &retry.Ending{Outcome: retry.Undone})
	}
	return t, false
}

func (s *stream[T, R]) Ready() bool { return s.Queue.Ready() && s.inWindow() }

func (s *stream[T, R]) wanted(x *cell[T, R]) bool { return int64(x.Index) < s.cutoff.Load() }

func (s *stream[T, R]) Run(ctx context.Context, x *cell[T, R]) (err error) {
	if !s.wanted(x) {
		return engine.ErrSkipped
	}
	x.result, err = s.fn(ctx, x.Value)
	return err
}

func (s *stream[T, R]) RunBurst(r *engine.Runner, item **cell[T, R]) (err error) {
	ctx := r.Context()
	for e := &s.Engine; r.More() && e.Quick() && e.Stop.Err() == nil; s.Succeeded() {
		x, ok := s.Queue.Pop()
		if s.sourceEnded.Load() {
			s.drain()
		}
		if !ok {
			break
		}
		e.Relay()
		*item = x
		r.Begin(ctx)
		if !s.wanted(x) {
			return engine.ErrSkipped
		}
		if x.result, err = s.fn(ctx, x.Value); err != nil {
			return err
		}
		r.Succeeded(false)
		s.publish(x, ran)
	}
	return nil
}

func (s *stream[T, R]) End(x *cell[T, R], e *retry.Ending) {
	switch {
	case e == nil:
		s.Succeeded()
		s.publish(x, ran)
	case s.Undone(x.Value, e):
		s.publish(x, skipped)
	default:
		failure := s.Engine.ItemError(x.Index, x.Value, e.Err)
		if s.Engine.Policy.KeepGoing {
			x.err = failure
			s.Announce(failure) // OnError has the item, so that must not leave the Budget or pass a Flush yet.
			s.publish(x, ran)
			return
		}
		x.err = e.Err
		s.cut(x.Index)
		s.publish(x, ran)
		s.Announce(failure)
	}
}

// cut keeps the items after a failed one from starting.
func (s *stream[T, R]) cut(failed int) {
	if s.Engine.Unordered {
		failed = 0
	}
	s.outMu.Lock()
	defer s.outMu.Unlock()
	s.cutoff.Store(min(s.cutoff.Load(), int64(failed)))
}

func (s *stream[T, R]) publish(x *cell[T, R], state uint32) {
	var none T
	x.Value = none
	x.state.Store(state)
	if s.Engine.Unordered && state == ran {
		s.outMu.Lock()
		s.out.Push(x)
		s.outMu.Unlock()
	}
	s.finished.Wake()
}

// deliver yields until the results run out, or until yield or a failure breaks off.
func (s *stream[T, R]) deliver(yield func(R, error) bool) (last R, broke bool, failure error) {
	e, ready := &s.Engine, s.ready
	for (ready() || s.awaitResult(ready)) && s.due.state.Load() == ran {
		if e.Stop.Err() != nil && s.Escape.Aborted() {
			break
		}
		size := s.due.Size
		result, err := s.consume()
		if err != nil && !e.Policy.KeepGoing {
			return result, true, err
		}
		if !yield(result, err) {
			return last, true, nil
		}
		s.Release()
		if !e.Quick() {
			s.widened()
		}
		e.Budget.Release(size)
	}
	return last, false, nil
}

// ready reports whether the task of the loop's next cell has ended.
func (s *stream[T, R]) ready() bool {
	if s.due == nil {
		s.due, _ = s.out.Pop()
	}
	return s.due != nil && s.due.state.Load() != pending
}

// consume empties that cell. One that is kept must not keep all later ones.
func (s *stream[T, R]) consume() (result R, err error) {
	x := s.due
	result, err, x.result, x.err, x.next, s.due = x.result, x.err, result, nil, nil, x.next
	return result, err
}

// dropRest tells OnDrop of the results that the loop has not had, after the join.
func (s *stream[T, R]) dropRest() {
	for s.Engine.OnDrop != nil && (s.ready() || s.due != nil) {
		succeeded := s.due.state.Load() == ran
		if result, err := s.consume(); succeeded && err == nil {
			s.Drop(result)
		}
	}
}

// widened nudges for the items that may have come into the window.
func (s *stream[T, R]) widened() {
	if e := &s.Engine; !e.Quick() && e.Ready() && e.TryHold() {
		e.Nudge()
		e.Drop()
	}
}

// awaitResult reports whether due became true before the last task had ended.
func (s *stream[T, R]) awaitResult(due func() bool) bool {
	e := &s.Engine
	if e.Quick() && s.Queue.Ready() {
		runtime.Gosched()
		if due() {
			return true
		}
	}
	if s.finished.Await(func() bool { s.widened(); return due() }, e.Alive.Zero(), e.Stop.Done()) {
		return true
	}
	if e.Stop.Err() != nil {
		e.Halt()
		s.letGo()
	}
	return s.finished.Await(due, e.Alive.Zero(), nil) || due()
}
