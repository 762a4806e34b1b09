package pool

import (
	"context"

	"github.com/stride-go/stride/internal/gate"
)

var background = context.Background()

// Submit queues task. If the pool is full, it waits for room or returns ErrFull.
func (p *Pool) Submit(ctx context.Context, task func(context.Context) error, wait bool) error {
	if ctx == background && p.offer(task, nil) == nil {
		return nil
	}
	return p.submit(ctx, job{task, valuesOf(ctx)}, wait)
}

func (p *Pool) submit(ctx context.Context, j job, wait bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := p.offer(j.fn, j.values)
	if err == nil {
		return nil
	}
	if !p.engine.TryHold() {
		return ErrClosed
	}
	defer p.engine.Drop()
	switch {
	case p.owns(ctx):
		return p.offerNested(j, wait)
	case err != ErrFull || !wait:
		return err
	case gate.LeaseIn(ctx, p.engine.Gate).Live():
		return p.offerPastBuffer(j)
	}
	return p.offerWhenRoom(ctx, j)
}

// offer accepts a job if the pool is open and has room. It nudges under the lock,
// where the open pool's hold keeps the crew from ending.
func (p *Pool) offer(fn func(context.Context) error, values context.Context) (err error) {
	p.in.Mu.Lock()
	switch {
	case p.in.Closed:
		err = ErrClosed
	case !p.in.HasRoom():
		err = ErrFull
	default:
		p.in.Admitted++
		p.in.Queue.Push(job{fn, values})
		p.engine.Nudge()
	}
	p.in.Mu.Unlock()
	return err
}

func (p *Pool) accept(j job) {
	p.in.Admitted++
	p.in.Queue.Push(j)
	p.engine.Nudge()
}

// offerNested accepts a task from a task. If it made that wait for room, every
// worker could end up waiting for the others.
func (p *Pool) offerNested(j job, pastBuffer bool) error {
	p.in.Mu.Lock()
	defer p.in.Mu.Unlock()
	switch {
	case p.engine.Tasks.Err() != nil:
		return ErrClosed
	case !pastBuffer && !p.in.HasRoom():
		return ErrFull
	}
	p.accept(j)
	return nil
}

// offerPastBuffer accepts a task from one that holds a place of the pool's
// limiter, and so could keep the pool from ever making room.
func (p *Pool) offerPastBuffer(j job) error {
	p.in.Mu.Lock()
	defer p.in.Mu.Unlock()
	if p.in.Closed {
		return ErrClosed
	}
	p.accept(j)
	return nil
}

func (p *Pool) offerWhenRoom(ctx context.Context, j job) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.closing:
		return ErrClosed
	}
	defer p.engine.Recheck() // A worker may have been called for this wait alone.
	var err error
	answered := func() bool {
		err = p.offer(j.fn, j.values)
		return err != ErrFull
	}
	switch {
	case answered() || p.in.AwaitRoom(answered, ctx.Done(), p.closing):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return ErrClosed
}
