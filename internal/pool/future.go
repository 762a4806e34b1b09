package pool

import (
	"context"
	"sync"

	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// A Future is a task with a result.
type Future[R any] struct {
	promise
	fn     func(context.Context) (R, error)
	result R
}

// Start submits fn as the task of a zero Future.
func (f *Future[R]) Start(ctx context.Context, p *Pool, fn func(context.Context) (R, error)) {
	f.fn, f.task = fn, f
	f.submit(ctx, p)
}

func (f *Future[R]) call(ctx context.Context) (err error) {
	f.result, err = f.fn(ctx)
	return err
}

func (f *Future[R]) forget() { f.fn = nil }

// Wait is that of stride.Future.
func (f *Future[R]) Wait(ctx context.Context) (R, error) {
	if !f.await(ctx) {
		var none R
		return none, context.Cause(ctx)
	}
	return f.result, f.err
}

// A promise is a Future of any type. It is queued, then claimed by one goroutine,
// and then finished. Between its tries, the engine has it.
type promise struct {
	pool *Pool
	task interface {
		call(context.Context) error
		forget()
	}

	// These are for whoever has the claim, and are dropped at the end. The context is the
	// one given to Async. It is embedded so that the promise can travel in a job.
	context.Context
	link *link // nil if that context is never done, or only with the pool's

	mu                sync.Mutex
	claimed, finished bool
	past              *engine.Past  // set once it has been due for another try
	changed           chan struct{} // closed when it is due or finished; made by a waiter
	unwatch           func() bool
	err               error
}

func (f *promise) submit(ctx context.Context, p *Pool) {
	f.pool, f.Context, f.link = p, ctx, p.links.acquire(ctx, p.engine.Tasks)
	cancellable := f.link != nil
	if err := p.submit(ctx, job{values: f}, true); err != nil {
		f.finish(err)
	} else if cancellable {
		f.skipIfCancelled()
	}
}

// skipIfCancelled makes a queued future end as soon as the context given to Async does.
func (f *promise) skipIfCancelled() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.claimed {
		f.unwatch = context.AfterFunc(f.Context, f.skip)
	}
}

func (f *promise) skip() {
	p := f.pool
	if !p.engine.TryHold() {
		return
	}
	defer p.engine.Drop()
	if t, ok := f.claimOutOfTurn(); ok {
		(*shape)(p).End(t.Item, &retry.Ending{Err: engine.ErrSkipped})
		p.engine.Recheck()
	}
}

func (f *promise) run(ctx context.Context) error {
	if f.link != nil && f.Err() != nil {
		return engine.ErrSkipped
	}
	return f.task.call(ctx)
}

func (f *promise) claim() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.claimed {
		return false
	}
	f.claimed = true
	if f.unwatch != nil {
		f.unwatch()
		f.unwatch = nil
	}
	return true
}

// claimOutOfTurn claims a future that is still in the queue, which will skip it.
// The caller has a hold.
func (f *promise) claimOutOfTurn() (engine.Task[job], bool) {
	ok := f.claim()
	if ok {
		f.pool.stale.Add(1)
		f.pool.purge()
	}
	return engine.Task[job]{Item: job{values: f}}, ok
}

func (f *promise) taken() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.claimed
}

func (f *promise) finish(err error) {
	if err == engine.ErrSkipped {
		err = context.Cause(f.Context)
	}
	f.pool.links.release(f.link)
	f.task.forget()
	f.change(func() { f.claimed, f.finished, f.err, f.Context, f.link, f.past = true, true, err, nil, nil, nil })
}

// change applies a change of state and wakes the waiters.
func (f *promise) change(apply func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	apply()
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// watch returns a nil channel if f is finished. Unless it is running its first try, take tries to get it out of turn.
func (f *promise) watch() (changed <-chan struct{}, take func() (engine.Task[job], bool)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.finished {
		return nil, nil
	}
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	if past := f.past; past != nil {
		take = func() (engine.Task[job], bool) { return f.pool.engine.TakeDue(past) }
	} else if !f.claimed {
		take = f.claimOutOfTurn
	}
	return f.changed, take
}

// await reports whether f finished before ctx was done.
func (f *promise) await(ctx context.Context) bool {
	for {
		changed, take := f.watch()
		if changed == nil {
			return true
		}
		if ctx.Err() != nil {
			return false
		}
		place, seat := f.pool.leases(ctx)
		var borrower *crew.Worker
		var suspended <-chan struct{}
		if place.Lends() {
			suspended = place.Suspended()
			if take != nil && f.pool.engine.TryHold() { // It starts a worker for one try, in the waiting task's place.
				borrower = f.pool.engine.RunAhead(take, place.Pinned(), seat)
			}
		}
		var given gate.Suspension
		for waiting := true; waiting; {
			select {
			case <-changed:
				waiting = false
			case <-ctx.Done():
				waiting = false
			case <-suspended: // f may have given up its place in Blocking, and need this one to go on.
				suspended, given = nil, gate.Suspend(seat, place)
			}
		}
		if borrower != nil {
			f.pool.engine.Recall(borrower)
		}
		if given != nil {
			_ = given.Resume(ctx) // The loop sees that ctx is done.
		}
	}
}

// leases names the place and the seat of the task that ctx belongs to, if p could use them.
func (p *Pool) leases(ctx context.Context) (place, seat gate.Lease) {
	if own := gate.LeaseIn(ctx, p); own.Live() {
		seat = own.Holder().(*crew.Worker).SeatLease(own)
	}
	return gate.LeaseIn(ctx, p.engine.Gate), seat
}

// fewStale is how many futures that were taken out of turn may stay in the queue
// beside fewer tasks. It spreads the cost of a purge.
const fewStale = 256

// purge drops those futures from the queue once they make up most of it. While
// every place is lent no worker comes to skip them, and each keeps its result
// alive. The caller has a hold.
func (p *Pool) purge() {
	if stale, live := int(p.stale.Load()), p.live(); stale <= 0 || live > 0 && stale <= max(fewStale, live) {
		return
	}
	p.in.Mu.Lock()
	defer p.in.Mu.Unlock()
	p.stale.Add(-int64(p.in.Queue.DeleteFunc(func(j job) bool { return j.fn == nil && j.future().taken() })))
	p.engine.Relay() // A worker may have found the queue empty meanwhile.
	p.engine.Recheck()
}
