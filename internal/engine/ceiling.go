package engine

import (
	"math"
	"sync/atomic"

	"github.com/stride-go/stride/internal/gate"
)

// A ceiling bounds the workers of an engine whose Limiter has no Max, and so may grow far for its many users.
type ceiling struct {
	seats *gate.Cap    // nil if the Limiter had a Max from the start
	most  atomic.Int64 // 0 once it has one
}

func (e *Engine[T]) keepUnderCeiling() {
	most := e.Limiter.Share()
	if most == 0 {
		return
	}
	own := 0 // A pool's task may lend its seat, which takes a shared one.
	if e.Policy.MayDrop {
		own = most - 1 // These cost next to nothing.
	}
	e.ceiling.seats = &gate.Cap{Seats: most - own}
	e.ceiling.most.Store(int64(most))
	e.Share(e.ceiling.seats, own)
}

// followLimiter lifts the ceiling once the user has given the Limiter higher bounds.
func (e *Engine[T]) followLimiter() {
	most := int(e.ceiling.most.Load())
	if most == 0 {
		return
	}
	if share := e.Limiter.Share(); share == 0 || share > most {
		e.ceiling.most.Store(0)
		e.ceiling.seats.Gate().SetBounds(math.MaxInt32, math.MaxInt32)
	}
}

// Capped reports whether e's workers need a seat besides a place of its Limiter.
func (e *Engine[T]) Capped() bool { return e.Limiter != nil && e.Max > 0 || e.ceiling.seats != nil }
