// Package errgroup is golang.org/x/sync/errgroup with a limit that sizes itself.
//
// Change the import, and write g.SetLimiter(nil) in place of g.SetLimit(16).
// Everything else behaves as it does there.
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

// A Group runs functions on goroutines of their own, and keeps the first error.
// The zero value has no limit and cancels nothing. Use a Group for one job.
//
// A panic in a function ends the program, as it would under go.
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

// WithContext returns a Group and a child of ctx. That is cancelled by the first
// error, which becomes its cause, or else when Wait returns.
func WithContext(ctx context.Context) (*Group, context.Context) {
	g := new(Group)
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g, g.ctx
}

// SetLimit lets at most n functions run at once; a negative n removes that limit.
// It must not be called while functions run, and panics if they run under an
// earlier limit. Beside SetLimiter, it caps this group's share of the limiter.
func (g *Group) SetLimit(n int) {
	if n < 0 {
		g.seats = nil
		return
	}
	g.mustBeIdle()
	g.seats = make(chan struct{}, n)
}

// SetLimiter makes each function wait for a place of l. A nil l stands for a new,
// self-sizing limiter. Like SetLimit, it must not be called while functions run.
//
// Each function is called once: [stride.Overloaded] lowers the limit, and is then
// an error like any other. Its retryAfter pauses l, and so holds up Go,
// until the context from WithContext is done.
//
// Functions get no context and so lend no place; work that finds more work belongs
// in [stride.Walk]. A group in a task of l borrows that task's place if it comes
// from WithContext with the task's context.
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

// Go waits until the limit allows, and calls f on a new goroutine. It does so
// even after an error. The first call of Go must happen before Wait.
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

// TryGo is like Go if the limit allows at once, and reports whether it did.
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
		if place = &w.Place; granted != nil && w.Withdraw() {
			g.leaveSeat()
			return false
		}
	}
	g.start(f, place)
	return true
}

// Wait returns the first error once every function has returned.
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
			if report = gate.Success; err != nil {
				report, err = gate.Report{}, place.Judge(g.user.Read(g.context(), err), new(retry.History), 0).Err
			}
		}
		if err != nil {
			g.first.Do(func() {
				if g.err = err; g.cancel != nil {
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
