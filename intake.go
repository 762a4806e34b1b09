package stride

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/stride-go/stride/internal/queue"
)

// briskRoom is the room that must open up during a dawdle for a producer to keep its processor.
const briskRoom = 16

// An intake is a queue that holds its producer back: it admits an item only while
// fewer than limit + buffer have been admitted and not yet released.
type intake[T any] struct {
	engine *engine[T]
	buffer func(limit int) int
	_      [64]byte // The producer writes the queue's first fields, and workers read those before it.
	queue  queue.Queue[T]

	mu       sync.Mutex // guards the next four, and pushes
	admitted int64
	allowed  int64  // a bound on admitted as last worked out, to spare the workers' cache line
	bell     uint32 // the gate's at that time: it changes with the limit
	quick    bool   // the engine's, on which buffer may depend
	_        [64]byte

	released atomic.Int64
	room     signal
	blocked  atomic.Int32 // producers that wait for room
	_        [64]byte
}

func (in *intake[T]) init(e *engine[T], buffer func(limit int) int) {
	in.engine, in.buffer = e, buffer
	in.room.init()
	e.repaced = in.room.notify
}

func fixedBuffer(n int) func(int) int { return func(int) int { return n } }

// hasRoom needs mu.
func (in *intake[T]) hasRoom() bool {
	e := in.engine
	return in.admitted < in.allowed && in.bell == e.gate.Bell() && in.quick == e.quick.Load() || in.findRoom()
}

func (in *intake[T]) findRoom() bool {
	e := in.engine
	in.bell, in.quick = e.gate.Bell(), e.quick.Load()
	limit := e.limit()
	const plenty = math.MaxInt64 / 4 // keeps the sum from overflowing
	in.allowed = in.released.Load() + min(int64(limit), plenty) + min(int64(in.buffer(limit)), plenty)
	return in.admitted < in.allowed
}

// awaitRoom waits until admit reports true, or until a or b is closed. One
// producer at a time may call it, and must have a hold.
func (in *intake[T]) awaitRoom(admit func() bool, a, b <-chan struct{}) bool {
	if in.engine.quick.Load() {
		// Room comes sooner than a wake-up would, so let it add up. If it does so
		// slowly, a worker has more use for this processor.
		if in.buffer(1) >= defaultBuffer/4 {
			before := in.released.Load()
			if dawdle(); in.released.Load()-before >= briskRoom && admit() {
				return true
			}
		}
		for range polls {
			if runtime.Gosched(); admit() {
				return true
			}
		}
	}
	resized := in.engine.gate.Resized() // A higher limit makes room too.
	resized.Add(in.room.ch)
	defer resized.Remove(in.room.ch)
	in.blocked.Add(1)
	defer in.blocked.Add(-1)
	in.engine.nudge() // The gate must know that an item waits, or it will not grow.
	return in.room.await(admit, a, b)
}

// release makes room for another item.
func (in *intake[T]) release() {
	in.released.Add(1)
	in.room.notify()
}

func (in *intake[T]) take(*worker) (task[T], bool) {
	item, ok := in.queue.Pop()
	return task[T]{item: item}, ok
}

func (in *intake[T]) queued() bool { return in.queue.Ready() }
func (in *intake[T]) waiting() int { return in.queue.Len() + int(in.blocked.Load()) }

// feed runs src on a goroutine of the call, and hands each item to admit once
// there is room for it. admit is called with in.mu held.
func feed[T, I any](c *call[I], in *intake[I], src Source[T], admit func(index int, item T) bool) {
	if c.stop.Err() != nil {
		c.undone.Store(true)
		return
	}
	open := true // guarded by in.mu
	yield := func(item T) bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		open = open && c.stop.Err() == nil && (in.hasRoom() || in.awaitRoom(in.hasRoom, c.stop.Done(), nil))
		if open {
			in.admitted++
			open = admit(int(in.admitted-1), item)
		}
		return open
	}
	c.holds.Add(1)
	c.alive.Add(1)
	go func() {
		defer c.alive.Done()
		defer c.drop()
		defer func() {
			in.mu.Lock()
			defer in.mu.Unlock()
			if open = false; c.stop.Err() != nil {
				c.undone.Store(true)
			}
		}()
		c.escape.guard(func() { c.sourceErr = src(c.stop, yield) })
	}()
}
