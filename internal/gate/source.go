package gate

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A Source is the source of a call. If it enters that call's gate and yields items from
// there, it could keep their tasks out for ever. So it then lends them its place.
type Source struct {
	gate   *Gate       // the call's, or nil
	borrow func(Lease) // lets the call's workers borrow a place of gate
	outer  *Source     // the one that the call feeds

	entered atomic.Bool  // tries is not empty
	yields  atomic.Int32 // that have not returned
	mu      sync.Mutex
	tries   []Lease // that it has entered and not lent; those that are over go at the next entry
}

// NewSource returns the source of a call on g, and its context. g is nil if the
// call shares no gate. The Source is nil if no call that it feeds does.
func NewSource(ctx context.Context, g *Gate, borrow func(Lease)) (*Source, context.Context) {
	a := AmbientIn(ctx)
	if g == nil && a.Source == nil {
		return nil, ctx
	}
	a.Source = &Source{gate: g, borrow: borrow, outer: a.Source}
	return a.Source, a.Context(ctx)
}

// Yielding lends the places that s holds as it yields an item. s may be nil.
func (s *Source) Yielding() {
	if s != nil && s.yields.Add(1) > 0 && s.entered.Load() {
		s.lend()
	}
}

// Yielded follows Yielding. Between the two, a place that s enters is lent at once.
func (s *Source) Yielded() {
	if s != nil {
		s.yields.Add(-1)
	}
}

func (s *Source) lend() {
	s.mu.Lock()
	tries := s.tries
	s.tries = nil
	s.entered.Store(false)
	s.mu.Unlock()
	for _, l := range tries {
		for fed := s; fed != nil && l.Live(); fed = fed.outer {
			if fed.gate == l.place.Gate {
				l.reluctant = true
				fed.borrow(l)
			}
		}
	}
}

// Enter notes a try that s has begun.
func (s *Source) Enter(l Lease) {
	s.mu.Lock()
	s.tries = append(slices.DeleteFunc(s.tries, func(l Lease) bool { return !l.Live() }), l)
	s.entered.Store(true)
	s.mu.Unlock()
	if s.yields.Load() > 0 {
		s.lend()
	}
}
