// Package simulation runs stride against made-up downstreams, in the virtual time of testing/synctest.
//
// A downstream is written as events, so the fixed counts that stride is set against need no goroutines.
package simulation

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

const (
	ms      = time.Millisecond
	ceiling = 256
)

// The outcomes of a try, besides nil.
var (
	errFailed  = errors.New("failed")
	errRefused = stride.Overloaded(errors.New("busy"), 0)
)

// A downstream takes a try, and sooner or later ends it.
type downstream func(t *try)

// A simulation is the state that a downstream sees.
type simulation struct {
	now   time.Duration
	load  int // tries in flight
	after func(d time.Duration, do func())
}

// A try is one attempt at an item.
type try struct {
	*simulation
	item int
	bad  bool // it fails at any load
	end  func(after time.Duration, outcome error)
}

// A scenario is a downstream and its users.
type scenario struct {
	name  string
	serve downstream
	users int // calls that share it

	items int           // of a whole job; 0: they never run out
	batch int           // they come so many at a time, to one Limiter; 0: all at once
	gap   time.Duration // from the end of a batch to the next; it is not scored

	length time.Duration // of a run whose items never run out
	warmUp time.Duration // the part of length that is not scored
	spell  time.Duration // they come for so long to one Limiter, and stay away as long; 0: they keep coming

	opts []stride.Option
}

// A tally is what a run did, over all users, in the time that is scored.
type tally struct {
	took      time.Duration
	successes int
	lost      int // items of a whole job that might have succeeded, and did not
	inFlight  float64
}

// fixed runs a whole job with so many workers, which try each item once.
func (s scenario) fixed(workers int) (got tally) {
	var events minHeap[func()]
	sim := new(simulation)
	sim.after = func(d time.Duration, do func()) { events.push(sim.now+max(d, 1), do) }
	var next, last int
	var fill func()
	fill = func() {
		for ; next < last && sim.load < workers; next++ {
			t := &try{simulation: sim, item: next}
			t.end = func(after time.Duration, outcome error) {
				sim.after(after, func() {
					if outcome != nil && !t.bad {
						got.lost++
					}
					sim.load--
					fill()
				})
			}
			sim.load++
			s.serve(t)
		}
	}
	for last < s.items {
		last = min(last+cmp.Or(s.batch, s.items), s.items)
		began := sim.now
		for fill(); sim.load > 0; {
			sim.now = events[0].at
			events.pop()()
		}
		got.took += sim.now - began
		sim.now += s.gap
	}
	return got
}

// A bridge lets stride's tasks meet a downstream.
type bridge struct {
	scenario
	began time.Time

	mu sync.Mutex
	simulation
	tally
	busy  time.Duration // the sum of the tries' times
	ended int           // items that have succeeded, or are bad
}

func (b *bridge) locked(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.now = time.Since(b.began)
	do()
}

func (b *bridge) task(_ context.Context, item int) (outcome error) {
	left := make(chan time.Duration, 1)
	t := &try{simulation: &b.simulation, item: item, end: func(after time.Duration, err error) {
		outcome = err
		left <- after
	}}
	began := time.Since(b.began)
	b.locked(func() {
		b.load++
		b.serve(t)
	})
	time.Sleep(max(<-left, 1))
	b.locked(func() {
		end := cmp.Or(b.length, math.MaxInt64)
		b.load--
		b.busy += max(0, min(b.now, end)-max(began, b.warmUp))
		if outcome == nil && b.now > b.warmUp && b.now <= end {
			b.successes++
		}
		if outcome == nil || t.bad {
			b.ended++
		}
	})
	return outcome
}

// simulate runs s through stride.Each, from cold.
func (s scenario) simulate(t *testing.T) (got tally) {
	synctest.Test(t, func(*testing.T) {
		b := &bridge{scenario: s, began: time.Now()}
		b.after = func(d time.Duration, do func()) { time.AfterFunc(max(d, 1), func() { b.locked(do) }) }
		b.opts = append(b.opts, stride.KeepGoing())
		if s.batch > 0 || s.spell > 0 {
			b.opts = append(b.opts, stride.WithLimiter(new(stride.Limiter)))
		}
		if s.items > 0 {
			b.runJob()
		} else {
			b.runStream()
		}
		b.locked(func() { got = b.tally })
		got.inFlight = float64(b.busy) / float64(got.took)
	})
	return got
}

func (b *bridge) runJob() {
	for first := 0; first < b.items; first += cmp.Or(b.batch, b.items) {
		batch := make([]int, min(cmp.Or(b.batch, b.items), b.items-first))
		for i := range batch {
			batch[i] = first + i
		}
		began := time.Now()
		_ = stride.Each(context.Background(), batch, b.task, b.opts...) // The task counts the errors.
		b.took += time.Since(began)
		time.Sleep(b.gap)
	}
	b.lost = b.items - b.ended
}

func (b *bridge) runStream() {
	var users sync.WaitGroup
	for range max(b.users, 1) {
		users.Go(func() {
			spell := cmp.Or(b.spell, b.length)
			for from := time.Duration(0); from < b.length; from += 2 * spell {
				time.Sleep(from - time.Since(b.began))
				ctx, cancel := context.WithCancel(context.Background())
				time.AfterFunc(spell, cancel)
				_ = stride.Each(ctx, make([]struct{}, math.MaxInt32), func(ctx context.Context, _ struct{}) error { return b.task(ctx, 0) }, b.opts...)
			}
		})
	}
	users.Wait()
	b.took = b.length - b.warmUp
}
