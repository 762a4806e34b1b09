package shape

import (
	"cmp"
	"context"
	"time"

	"github.com/stride-go/stride/internal/call"
	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/gate"
)

// Batch runs the source that stride.Batch returns.
func Batch[T any](ctx context.Context, src call.Source[T], size int, maxWait time.Duration, yield func([]T) bool) (err error) {
	b := &batcher[T]{size: size, yield: yield}
	defer b.flush() // also if src panics
	if maxWait == 0 {
		err = src(ctx, b.add)
	} else {
		err = b.collect(ctx, src, maxWait)
	}
	if b.stopped {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}

type batcher[T any] struct {
	size    int
	yield   func([]T) bool
	batch   []T
	stopped bool // yield has returned false
}

func (b *batcher[T]) add(item T) bool {
	b.batch = append(b.batch, item)
	if len(b.batch) == b.size {
		b.flush()
	}
	return !b.stopped
}

func (b *batcher[T]) flush() {
	if batch := b.batch; len(batch) > 0 && !b.stopped {
		b.batch = nil
		b.stopped = !b.yield(batch)
	}
}

// collect runs src on another goroutine, so that a batch can go while src blocks.
func (b *batcher[T]) collect(ctx context.Context, src call.Source[T], maxWait time.Duration) (err error) {
	var esc catch.Escape
	ctx, esc.Cancel = context.WithCancelCause(ctx)
	source, ctx := gate.NewSource(ctx, nil, nil)
	items, ended, deaf := make(chan T), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		esc.Guard(func() {
			err = src(ctx, func(item T) bool {
				source.Yielding()
				defer source.Yielded()
				select {
				case items <- item:
					return ctx.Err() == nil
				case <-deaf:
					call.Leftover(ctx, []T{item})
					return false
				}
			})
		})
	}()
	func() {
		defer func() { esc.Cancel(nil); close(deaf); <-ended }()
		b.receive(items, ended, maxWait)
	}()
	esc.Raise()
	return err
}

func (b *batcher[T]) receive(items <-chan T, ended <-chan struct{}, maxWait time.Duration) {
	timer := time.NewTimer(maxWait)
	defer timer.Stop()
	for !b.stopped {
		var due <-chan time.Time
		if len(b.batch) > 0 {
			due = timer.C
		}
		select {
		case item := <-items:
			if len(b.batch) == 0 {
				timer.Reset(maxWait)
			}
			b.add(item)
		case <-due:
			b.flush()
		case <-ended:
			return
		}
	}
}
