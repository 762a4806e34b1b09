package tests

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

var (
	errBroken  = errors.New("broken")
	errStopped = errors.New("stopped by the caller")
	errSource  = errors.New("the source broke")
	errBusy    = errors.New("busy")
)

type itemFunc = func(ctx context.Context, i int) error

// A joiningCall runs fn for the items 0 to n-1, so that one test serves every call.
type joiningCall struct {
	name string
	run  func(ctx context.Context, n int, fn itemFunc, opts ...stride.Option) error
}

// A sourceCall is a call that takes a source.
type sourceCall struct {
	name string
	run  func(ctx context.Context, src stride.Source[int], fn itemFunc, opts ...stride.Option) error
}

var sourceCalls = []sourceCall{
	{"Consume", stride.Consume[int]},
	{"ConsumeByKey", func(ctx context.Context, src stride.Source[int], fn itemFunc, opts ...stride.Option) error {
		return stride.ConsumeByKey(ctx, src, func(i int) int { return i }, fn, opts...)
	}},
	{"Stream", func(ctx context.Context, src stride.Source[int], fn itemFunc, opts ...stride.Option) error {
		_, err := drain(stride.Stream(ctx, src, echoing(fn), opts...))
		return err
	}},
	{"UnorderedStream", func(ctx context.Context, src stride.Source[int], fn itemFunc, opts ...stride.Option) error {
		_, err := drain(stride.Stream(ctx, src, echoing(fn), append(slices.Clip(opts), stride.Unordered())...))
		return err
	}},
	{"Pipe", func(ctx context.Context, src stride.Source[int], fn itemFunc, opts ...stride.Option) error {
		return stride.Pipe(src, echoing(fn), opts...)(ctx, func(int) bool { return true })
	}},
}

var joiningCalls = func() []joiningCall {
	calls := []joiningCall{
		{"Each", func(ctx context.Context, n int, fn itemFunc, opts ...stride.Option) error {
			return stride.Each(ctx, upTo(n), fn, opts...)
		}},
		{"Map", func(ctx context.Context, n int, fn itemFunc, opts ...stride.Option) error {
			_, err := stride.Map(ctx, upTo(n), echoing(fn), opts...)
			return err
		}},
		{"Walk", func(ctx context.Context, n int, fn itemFunc, opts ...stride.Option) error {
			return stride.Walk(ctx, upTo(n), func(ctx context.Context, i int, _ func(int)) error { return fn(ctx, i) }, opts...)
		}},
	}
	for _, c := range sourceCalls {
		calls = append(calls, joiningCall{c.name, func(ctx context.Context, n int, fn itemFunc, opts ...stride.Option) error {
			return c.run(ctx, stride.FromSlice(upTo(n)), fn, opts...)
		}})
	}
	return calls
}()

// bubble runs a subtest in virtual time. It also fails if a goroutine is left blocked.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func forEveryCall(t *testing.T, test func(*testing.T, joiningCall)) {
	for _, c := range joiningCalls {
		bubble(t, c.name, func(t *testing.T) { test(t, c) })
	}
}

func forEverySourceCall(t *testing.T, test func(*testing.T, sourceCall)) {
	for _, c := range sourceCalls {
		bubble(t, c.name, func(t *testing.T) { test(t, c) })
	}
}

func upTo(n int) []int {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	return items
}

// echoing makes fn return its item as its result.
func echoing(fn itemFunc) func(context.Context, int) (int, error) {
	return func(ctx context.Context, i int) (int, error) { return i, fn(ctx, i) }
}

func succeeding(context.Context, int) error { return nil }

func sleeping(d time.Duration) itemFunc {
	return func(ctx context.Context, _ int) error { return nap(ctx, d) }
}

// nap waits for d, or returns ctx.Err() as most functions do.
func nap(ctx context.Context, d time.Duration) error {
	if d == 0 {
		return nil // Timers of no length in a bubble can crash the race detector.
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// endless is a source of 0, 1, 2 and so on that counts what it has offered.
func endless(offered *atomic.Int64) stride.Source[int] {
	return func(_ context.Context, yield func(int) bool) error {
		for yield(int(offered.Add(1) - 1)) {
		}
		return nil
	}
}

// thenBlock is a source of the items 0 to n-1 that then waits for its context.
func thenBlock(n int) stride.Source[int] {
	return func(ctx context.Context, yield func(int) bool) error {
		for i := 0; i < n && yield(i); i++ {
		}
		<-ctx.Done()
		return ctx.Err()
	}
}

// thenFail is a source of the items 0 to n-1 that ends with err.
func thenFail(n int, err error) stride.Source[int] {
	return func(_ context.Context, yield func(int) bool) error {
		for i := 0; i < n && yield(i); i++ {
		}
		return err
	}
}

// drain returns a stream's results, and its error as it is or its errors joined.
func drain[R any](seq iter.Seq2[R, error]) (results []R, _ error) {
	var errs []error
	for r, err := range seq {
		if err != nil {
			errs = append(errs, err)
		} else {
			results = append(results, r)
		}
	}
	if len(errs) == 1 {
		return results, errs[0]
	}
	return results, errors.Join(errs...)
}

// A census counts the tries of the functions that it watches.
type census struct {
	mu                     sync.Mutex
	started, running, peak int
}

func (c *census) watch(fn itemFunc) itemFunc {
	return func(ctx context.Context, i int) error {
		c.mu.Lock()
		c.started++
		c.running++
		c.peak = max(c.peak, c.running)
		c.mu.Unlock()
		defer func() {
			c.mu.Lock()
			c.running--
			c.mu.Unlock()
		}()
		return fn(ctx, i)
	}
}

// A diary records values from many goroutines, in order.
type diary[T any] struct {
	mu      sync.Mutex
	entries []T
}

func (d *diary[T]) note(v T) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, v)
}

// rateFunc is a function as the argument of stride.Rate.
type rateFunc func(context.Context) error

func (f rateFunc) Wait(ctx context.Context) error { return f(ctx) }

// An ending is how a function ended. Neither field is set after Goexit.
type ending struct {
	returned bool
	panicked any
}

func endingOf(fn func()) (e ending) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { e.panicked = recover() }()
		fn()
		e.returned = true
	}()
	<-done
	return e
}

// wantPanicError checks that fn panics with value, wrapped once.
func wantPanicError(t *testing.T, value any, fn func()) *stride.PanicError {
	t.Helper()
	e := endingOf(fn)
	p, ok := e.panicked.(*stride.PanicError)
	if !ok || p.Value != value {
		t.Fatalf("ended with %+v, want a *PanicError of %v", e, value)
	}
	return p
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// wantErr checks that err is want itself, not a wrapper.
func wantErr(t *testing.T, err, want error) {
	t.Helper()
	wantEqual(t, "error", err, want)
}

func wantMatch(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("error %v does not match %v", err, target)
		}
	}
}

// wantList compares two slices by their text, so that nil equals empty.
func wantList[T any](t *testing.T, what string, got, want []T) {
	t.Helper()
	wantEqual(t, what, fmt.Sprint(got), fmt.Sprint(want))
}

func wantBetween[T int | int64 | float64 | time.Duration](t *testing.T, what string, got, lo, hi T) {
	t.Helper()
	if got < lo || got > hi {
		t.Errorf("%s: got %v, want %v to %v", what, got, lo, hi)
	}
}

func failedIndexes(err error) (indexes []int) {
	for _, e := range stride.Failures(err) {
		indexes = append(indexes, e.Index)
	}
	return indexes
}

// stopAfter returns a context that is cancelled after d, with the cause errStopped.
func stopAfter(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithCancelCause(t.Context())
	timer := time.AfterFunc(d, func() { cancel(errStopped) })
	t.Cleanup(func() { timer.Stop() })
	return ctx
}

func stoppedContext(t *testing.T) context.Context {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errStopped)
	return ctx
}
