package engine

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/crew"
	"github.com/stride-go/stride/internal/queue"
	"github.com/stride-go/stride/internal/wake"
)

// briskRoom is the room that must open up during a spin for a producer to keep its processor.
const briskRoom = 16

// An Intake is a queue that holds its producer back: it admits an item only while
// fewer than limit + buffer have been admitted and not yet released. A Shape may
// embed it for Take, Ready and Waiting.
type Intake[T any] struct {
	engine *Engine[T]
	buffer func(limit int) int
	_      [64]byte // The producer writes the queue's first fields, and workers read those before it.
	Queue  queue.Queue[T]

	Mu       sync.Mutex // guards the next five, and pushes
	Closed   bool       // to new items
	Admitted int64
	allowed  int64  // a bound on Admitted as last worked out, to spare the workers' cache line
	bell     uint32 // the gate's at that time: it changes with the limit
	quick    bool   // the engine's, on which buffer may depend
	_        [64]byte

	released atomic.Int64
	aside    atomic.Int64 // items that do not count; see Spare
	wakeAt   atomic.Int64 // releases before this wake nobody
	Room     wake.Signal
	blocked  atomic.Int32 // producers that wait for room
	_        [64]byte
}

// Open readies the intake, with a buffer that may depend on the limit.
func (in *Intake[T]) Open(e *Engine[T], buffer func(limit int) int) {
	in.engine, in.buffer = e, buffer
	in.Room.Init()
	if e.Key != nil || e.Serial != nil {
		e.route.fresh = fedFront[T]{e.OpenFront(false), in}
		in.buffer = FixedBuffer(e.BufferOr(DefaultBuffer)) // Other keys must be found behind a slow one.
	}
}

// A fedFront is a Front that an Intake feeds. As in the Intake's own queue, an item that finds no room waits too.
type fedFront[T any] struct {
	Front[T]
	in *Intake[T]
}

func (f fedFront[T]) Waiting() int { return f.Front.Waiting() + f.in.Blocked() }

// FixedBuffer is a buffer of n at any limit.
func FixedBuffer(n int) func(int) int { return func(int) int { return n } }

// Spare keeps up to DefaultBuffer items that are refused or blocking from counting, so that they hold up no others.
func (in *Intake[T]) Spare() {
	in.engine.Aside = func(delta int) bool {
		if in.aside.Add(int64(delta)) > DefaultBuffer && delta > 0 {
			in.aside.Add(-1)
			return false
		}
		in.Room.Wake()
		return true
	}
}

// HasRoom needs Mu.
func (in *Intake[T]) HasRoom() bool {
	e := in.engine
	return in.Admitted < in.allowed && in.bell == e.Gate.Bell() && in.quick == e.Quick() || in.findRoom()
}

func (in *Intake[T]) findRoom() bool {
	in.bell, in.quick = in.engine.Gate.Bell(), in.engine.Quick()
	in.allowed = in.Allowed()
	return in.Admitted < in.allowed
}

// Allowed is how many items may have been admitted by now.
func (in *Intake[T]) Allowed() int64 {
	const plenty = math.MaxInt64 / 4 // keeps the sum from overflowing
	limit := in.engine.Limit()
	return in.released.Load() + in.aside.Load() + min(int64(limit), plenty) + min(int64(in.buffer(limit)), plenty)
}

// AwaitRoom waits until admit reports true, or until a or b is closed. One
// producer at a time may call it, and must have a hold.
func (in *Intake[T]) AwaitRoom(admit func() bool, a, b <-chan struct{}) bool {
	if in.engine.Quick() {
		// Room comes sooner than a wake-up would, so let it add up. If it does so
		// slowly, a worker has more use for this processor.
		if buffer := in.buffer(1); buffer >= DefaultBuffer/4 {
			before := in.released.Load()
			crew.Spin()
			released := in.released.Load() - before
			if released > 0 && released < briskRoom && !in.engine.trivial.Load() {
				released = briskRoom
				in.awaitReleases(before+int64(min(buffer, DefaultBuffer))/2, a, b)
			}
			if released >= briskRoom && admit() {
				return true
			}
		}
		for range crew.Polls {
			runtime.Gosched()
			if admit() {
				return true
			}
		}
	}
	resized := in.engine.Gate.Resized() // A higher limit makes room too.
	resized.Add(&in.Room)
	defer resized.Remove(&in.Room)
	in.blocked.Add(1)
	defer in.blocked.Add(-1)
	in.engine.Nudge() // The gate must know that an item waits, or it will not grow.
	return in.Room.Await(admit, a, b)
}

// awaitReleases blocks until there have been n in all, or for a moment if the tasks turn slow.
// It would take that moment from the clock of a synctest bubble, so there it does nothing.
func (in *Intake[T]) awaitReleases(n int64, a, b <-chan struct{}) {
	if wake.InBubble() {
		return
	}
	in.wakeAt.Store(n)
	defer in.wakeAt.Store(0)
	defer time.AfterFunc(time.Millisecond, func() { in.wakeAt.Store(0); in.Room.Wake() }).Stop()
	in.Room.Await(func() bool { return in.released.Load() >= in.wakeAt.Load() }, a, b)
}

// AwaitBudget reports whether the Budget, if there is one, let an item in before the engine was stopped.
func (in *Intake[T]) AwaitBudget(size int64) bool {
	b := in.engine.Budget
	if b == nil {
		return true
	}
	var paid atomic.Bool
	return b.Acquire(size, func() { paid.Store(true); in.Room.Wake() }) || in.Room.Await(paid.Load, in.engine.Stop.Done(), nil)
}

// Push queues an item of a source, in the engine's Front if it has one. It needs Mu.
func (in *Intake[T]) Push(item T, traits Traits) {
	if front := in.engine.Front; front != nil {
		front.Push(Entry[T]{Item: item, Traits: traits})
	} else {
		in.Queue.Push(item)
	}
	in.engine.Nudge()
}

// Release makes room for another item.
func (in *Intake[T]) Release() {
	if in.released.Add(1) >= in.wakeAt.Load() {
		in.Room.Wake()
	}
}

// Released is the number of calls of Release.
func (in *Intake[T]) Released() int64 { return in.released.Load() }

// Take implements Shape.
func (in *Intake[T]) Take(*Runner) (Task[T], bool) {
	item, ok := in.Queue.Pop()
	return Task[T]{Item: item}, ok
}

// Ready implements Shape.
func (in *Intake[T]) Ready() bool { return in.Queue.Ready() }

// Waiting implements Shape.
func (in *Intake[T]) Waiting() int { return in.Queue.Len() + in.Blocked() }

// Blocked is the number of producers that wait for room.
func (in *Intake[T]) Blocked() int { return int(in.blocked.Load()) }
