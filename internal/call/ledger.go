package call

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/retry"
	"github.com/stride-go/stride/internal/wake"
)

// A Ledger records how the tasks of a call end, and tells its callbacks.
type Ledger struct {
	Escape   catch.Escape
	config   *engine.Config
	serially func(func()) // calls the callbacks about items; nil if there are none
	progress *progress    // nil without OnProgress
	undone   atomic.Bool  // an item did not run, or gave way to a cancellation

	mu        sync.Mutex
	first     error // the first failure, without KeepGoing
	failures  Failures
	sourceErr error
}

type limited interface{ Limit() int }

// open returns the context that a failure cancels.
func (l *Ledger) open(ctx context.Context, cfg *engine.Config, total int, limit limited) context.Context {
	l.config, l.failures.Bounded = cfg, total < 0
	if cfg.OnError != nil || cfg.OnSkip != nil || cfg.OnDrop != nil {
		l.serially = wake.Serial(l.Escape.Apart)
	}
	ctx, l.Escape.Cancel = context.WithCancelCause(ctx)
	if cfg.OnProgress != nil {
		l.progress = startProgress(total, limit, cfg.OnProgress, &l.Escape)
	}
	return ctx
}

func (l *Ledger) close() {
	if l.progress != nil {
		l.progress.finish()
	}
	l.Escape.Cancel(nil)
}

// Succeeded counts a success. It is on the path of every task.
func (l *Ledger) Succeeded() {
	if l.progress != nil {
		l.progress.count(false)
	}
}

// Record notes how a task ended. A failure stops the call, unless that keeps going.
func (l *Ledger) Record(index int, item any, e *retry.Ending) {
	if l.Undone(item, e) {
		return
	}
	failure := l.config.ItemError(index, item, e.Err)
	l.mu.Lock()
	if l.config.Policy.KeepGoing {
		l.failures.Add(index, failure)
	} else if l.first == nil {
		l.first = e.Err
		l.Escape.Cancel(e.Err)
	}
	l.mu.Unlock()
	l.Announce(failure)
}

// Undone reports whether a task that did not succeed is undone work and no failure, and notes that.
func (l *Ledger) Undone(item any, e *retry.Ending) bool {
	if !e.Cancelled() && !l.Escape.Aborted() {
		return false
	}
	l.undone.Store(true)
	if !e.Aborted {
		l.Skip(item)
	}
	return true
}

// Skip tells OnSkip of an item.
func (l *Ledger) Skip(item any) { l.tell(l.config.OnSkip, item) }

// Drop tells OnDrop of a result.
func (l *Ledger) Drop(result any) { l.tell(l.config.OnDrop, result) }

func (l *Ledger) tell(fn func(any), v any) {
	if fn != nil {
		l.serially(func() { fn(v) })
	}
}

// Announce tells the callbacks of a failure.
func (l *Ledger) Announce(itemError error) {
	if l.progress != nil {
		l.progress.count(true)
	}
	if l.config.OnError != nil {
		l.serially(func() { l.config.OnError(itemError) })
	}
}

func (l *Ledger) err(stop context.Context) error {
	if l.first != nil {
		return l.first
	}
	if l.undone.Load() {
		return l.failures.Join(context.Cause(stop))
	}
	if _, refused := retry.Find(l.sourceErr); refused {
		// An outer call that repeated its task would run the source's items again.
		return l.failures.Join(retry.Spend(l.sourceErr))
	}
	return l.failures.Join(l.sourceErr)
}
