// Package pool is the machinery of stride.Pool: an engine that stays open, the
// contexts of its tasks, and futures.
package pool

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/wake"
)

// The errors of stride.Pool.
var (
	ErrFull   = errors.New("stride: no room")
	ErrClosed = errors.New("stride: pool is closed")

	errOwnShutdown = errors.New("stride: Shutdown has begun, but a task cannot wait for its own pool")
)

// linger is how long a worker stays without work.
const linger = time.Second

// A Pool runs jobs in the background.
type Pool struct {
	engine  engine.Engine[job]
	in      engine.Intake[job]
	meter   gate.Meter
	onError func(error)

	cancel context.CancelCauseFunc // of engine.Tasks
	links  links

	closing chan struct{} // closed with in. Until then, the pool has a hold on its crew
	turn    chan struct{} // held by the first of the submitters that wait for room

	stale atomic.Int64 // futures in the queue that were taken out of turn

	tallyMu      sync.Mutex // keeps unsuccessful in step with in.Released
	unsuccessful uint64     // tasks that ended without success
}

// A job is a task as it was submitted.
type job struct {
	fn     func(context.Context) error // nil for a future
	values context.Context             // nil if it has none; a *promise for a future
}

func (j job) future() *promise { return j.values.(*promise) }

// Init readies a zero Pool.
func (p *Pool) Init(cfg *engine.Config) {
	p.closing, p.turn, p.onError = make(chan struct{}), make(chan struct{}, 1), wake.Serial(cfg.OnError)
	e := &p.engine
	e.Init(cfg, (*shape)(p), (*shape)(p))
	p.in.Open(e, engine.FixedBuffer(cfg.BufferOr(engine.DefaultBuffer)))
	e.Tasks, p.cancel = context.WithCancelCause(context.Background())
	e.Tasks.Done() // Made now, the channel belongs to no later synctest bubble.
	e.Stop, e.Labels, e.Leases = context.Background(), context.Background(), true
	e.Parks, e.Linger, e.Rested, e.User.Meter = true, linger, p.trim, &p.meter
}

// Shutdown is that of stride.Pool.
func (p *Pool) Shutdown(ctx context.Context) error {
	e := &p.engine
	p.in.Mu.Lock()
	first := !p.in.Closed
	p.in.Closed = true
	p.in.Mu.Unlock()
	if first {
		close(p.closing)
		e.Drop()
	}
	if p.owns(ctx) {
		return errOwnShutdown
	}
	select {
	case <-e.Alive.Zero():
		return nil
	case <-ctx.Done():
	}
	if !e.TryHold() {
		<-e.Alive.Zero() // Only parked workers are left, and they are leaving.
		return nil
	}
	defer e.Drop()
	p.cancel(context.Cause(ctx))
	p.links.cancelAll(e.Tasks)
	e.Gate.Hurry(&e.User)
	e.Resummon()
	return context.Cause(ctx)
}

// Stats is that of stride.Pool.
func (p *Pool) Stats() gate.Stats {
	s := p.engine.Gate.Stats(&p.meter)
	places := s.Running

	// The meter hears of quick successes only now and then.
	p.tallyMu.Lock()
	s.Succeeded = uint64(p.in.Released()) - p.unsuccessful
	p.tallyMu.Unlock()

	p.in.Mu.Lock()
	held := int(p.in.Admitted - p.in.Released())
	s.Waiting = p.live()
	p.in.Mu.Unlock()
	s.Waiting += p.engine.Retrying()
	s.Running = max(0, min(held-s.Waiting, places))
	return s
}

// live is the number of tasks in the queue. It may be too low for a moment, while
// someone passes over or moves a future, but they look for work afterwards.
func (p *Pool) live() int { return max(0, p.in.Queue.Len()-int(p.stale.Load())) }

// trim lets go of the memory of a past backlog.
func (p *Pool) trim() {
	if !p.engine.TryHold() {
		return
	}
	defer p.engine.Drop()
	p.purge()
	p.in.Mu.Lock()
	defer p.in.Mu.Unlock()
	p.in.Queue.Trim()
}
