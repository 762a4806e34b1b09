package engine

import (
	"sync"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/recall"
)

// A kit is the own gate and the workers of a call, which are most of its memory. A program
// makes the same short call again and again, so they are kept for the next.
//
// Only the contexts of a call's tasks outlive it. They reach the kit only under a hold on the crew.
type kit struct {
	gate       gate.Gate
	used, free *runner[int] // lists
}

var kits = sync.Pool{New: func() any { return new(kit) }}

// Reusing says, before Init, that the engine's caller will call Recycle. site serves a Config that has none.
func Reusing(e *Engine[int], site *recall.Site) { e.reuses, e.site = true, site }

// Recycle gives the kit of a Reusing engine to a later call. All its goroutines have gone, and it is not used again.
func Recycle(e *Engine[int]) {
	k := e.kit
	if k == nil {
		return
	}
	for k.used != nil {
		r := k.used
		k.used = r.next
		*r = runner[int]{next: k.free}
		k.free = r
	}
	k.gate = gate.Gate{}
	e.kit = nil
	kits.Put(k)
}

// hire returns a zero runner. The crew's lock guards the lists.
func (k *kit) hire() *runner[int] {
	r := k.free
	if r == nil {
		r = new(runner[int])
	}
	k.free, r.next, k.used = r.next, k.used, r
	return r
}
