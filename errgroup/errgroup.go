// Package errgroup is golang.org/x/sync/errgroup with a limit that sizes
// itself.
//
// Change the import, and replace SetLimit with [Group.SetLimiter]:
//
//	g, ctx := errgroup.WithContext(ctx)
//	g.SetLimiter(nil) // was g.SetLimit(16)
//
// Everything else behaves as it does in the original.
package errgroup

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// A Group runs each function on a goroutine of its own, and keeps the first
// error. The zero value has no limit and cancels nothing. Do not reuse a Group
// for a second job.
//
// A panic in a function ends the program, as it would in any goroutine.
type Group struct {
	ctx    context.Context // nil unless from WithContext
	cancel context.CancelCauseFunc

	seats  chan struct{} // SetLimit's; holds one value for each running function
	gate   *gate.Gate    // SetLimiter's
	user   *gate.User
	placed atomic.Int64 // functions that hold a place of gate

	running sync.WaitGroup
	first   sync.Once
	err     error
}

// WithContext returns a Group and a context derived from ctx. The context is
// cancelled when a function first returns an error, which becomes its cause, or
// else when Wait returns.
func WithContext(ctx context.Context) (*Group, context.Context) {
	g := new(Group)
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g, g.ctx
}

// SetLimit lets at most n functions run at once. A negative n removes that
// limit. If the group also has a limiter, n caps the group's share of it.
//
// SetLimit must not be called while functions are running, and panics if they
// are running under an earlier limit.
func (g *Group) SetLimit(n int) {
	if n < 0 {
		g.seats = nil
		return
	}
	g.mustBeIdle()
	g.seats = make(chan struct{}, n)
}

// SetLimiter lets l decide how many functions run at once. If l is nil, the
// group gets a new, self-sizing limiter. Like SetLimit, it must not be called
// while functions are running.
//
// A group never retries a function. If one returns [stride.Overloaded], the
// limit falls, and the error is then treated like any other. A retryAfter in
// that error pauses l, so Go waits until the pause is over or the context from
// [WithContext] is done.
//
// A function that calls Go, or otherwise waits for more work on l, can
// deadlock, as it can with SetLimit. Use [stride.Walk] for work that finds more
// work. A stride task that runs on l may safely use a group on l, if it makes
// the group by passing its own context to WithContext.
func (g *Group) SetLimiter(l *stride.Limiter) {
	g.mustBeIdle()
	if l == nil {
		l = new(stride.Limiter)
	}
	g.gate, g.user = (*gate.Gate)(l), new(gate.User)
}

func (g *Group) mustBeIdle() {
	if active := max(len(g.seats), int(g.placed.Load())); active != 0 {
		panic(fmt.Errorf("errgroup: modify limit while %v goroutines in the group are still active", active))
	}
}

// Go waits until the limit allows one more function, and calls f on a new
// goroutine. It does so even after another function has failed. The first call
// of Go must happen before Wait.
func (g *Group) Go(f func() error) {
	if g.seats != nil {
		g.seats <- struct{}{}
	}
	var place *gate.Place
	if g.gate != nil {
		place = g.acquire()
	}
	g.start(f, place)
}

// TryGo is like Go, but starts f only if the limit allows that without waiting.
// It reports whether it started f.
func (g *Group) TryGo(f func() error) bool {
	if g.seats != nil {
		select {
		case g.seats <- struct{}{}:
		default:
			return false
		}
	}
	var place *gate.Place
	if g.gate != nil {
		w, granted := g.enter()
		place = &w.Place
		if granted != nil && w.Withdraw() {
			g.leaveSeat()
			return false
		}
	}
	g.start(f, place)
	return true
}

// Wait waits until every function has returned, and returns the first error.
func (g *Group) Wait() error {
	g.running.Wait()
	if g.cancel != nil {
		g.cancel(g.err)
	}
	return g.err
}

func (g *Group) context() context.Context {
	if g.ctx == nil {
		return context.Background()
	}
	return g.ctx
}

func (g *Group) enter() (*gate.Waiter, <-chan struct{}) {
	if g.context().Err() != nil {
		g.user.Urgent.Store(true)
	}
	w := new(gate.Waiter)
	return w, w.Enter(g.context(), g.gate, g.user)
}

// acquire waits for a place. Once the group is cancelled, it asks again for one that no pause holds up.
func (g *Group) acquire() *gate.Place {
	w, granted := g.enter()
	if granted != nil {
		select {
		case <-granted:
		case <-g.context().Done():
			if w.Withdraw() {
				w, granted = g.enter()
			}
		}
	}
	if granted != nil {
		<-granted
	}
	return &w.Place
}

func (g *Group) start(f func() error, place *gate.Place) {
	g.running.Add(1)
	if place != nil {
		g.placed.Add(1)
	}
	go func() {
		report := gate.Failure // unless f returns
		defer func() {
			if place != nil {
				place.Release(report)
				g.placed.Add(-1)
			}
			g.leaveSeat()
			g.running.Done()
		}()
		err := f()
		if place != nil {
			report = gate.Success
			if err != nil {
				report, err = gate.Report{}, place.Judge(g.user.Read(g.context(), err), new(retry.History), 0).Err
			}
		}
		if err != nil {
			g.first.Do(func() {
				g.err = err
				if g.cancel != nil {
					g.cancel(err)
				}
			})
		}
	}()
}

func (g *Group) leaveSeat() {
	if g.seats != nil {
		<-g.seats
	}
}
