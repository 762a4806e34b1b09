package engine

import (
	"container/heap"
	"container/list"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

// keys is the Front of PerKey. Each key has a gate, and at most one request in it. Once
// that is granted the key waits for its turn, which is when a worker takes the place.
type keys[T any] struct {
	engine  *Engine[T]
	budget  *Budget
	waiting atomic.Int64 // the length of turns

	mu          sync.Mutex // is taken under a key's gate, never the other way
	byName      map[any]*key[T]
	fresh, idle list.List // of the keys with no task, longest idle first
	busy        int       // the others; while there is one, s has a hold
	stopped     bool
	turns       turns[T]
	clock       int64   // the turn of the key that went last
	arrivals    uint64  // in turns
	typical     float64 // the mean logarithm of a try's time, lately
}

// A key is the tasks for one downstream. keys.mu guards all but its lane and its route.
type key[T any] struct {
	lane[T]
	route route[T] // has no gate until the first turn
	keys  *keys[T]
	name  any

	tasks   int         // that have not ended
	running int         // tries
	place   *gate.Place // requested or granted, and not yet taken by a worker
	asked   bool        // its Request has returned
	taking  bool        // a worker is taking what may be its last task

	turn    int64 // grows with each try, and by more for a slow one
	arrival uint64
	index   int // in turns, or -1

	idleAt *list.Element
	idleIn *list.List
	since  time.Time
}

func (s *keys[T]) Ready() bool  { return s.Waiting() > 0 }
func (s *keys[T]) Waiting() int { return int(s.waiting.Load()) }

func (s *keys[T]) Push(e Entry[T]) {
	k := s.enter(e.Key)
	e.Key = nil
	k.Push(e)
	k.Relay()
}

// unequal stands for the keys that do not equal themselves, such as NaN.
type unequal struct{}

// enter counts a task of the named key.
func (s *keys[T]) enter(name any) *key[T] {
	if same := name; same != name {
		name = unequal{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	k := s.byName[name]
	if k == nil {
		k = &key[T]{keys: s, name: name, index: -1}
		k.budget, k.sized, k.wakes = s.budget, true, k
		k.route.engine, k.route.fresh, k.route.wakes = s.engine, &k.lane, k
		s.byName[name] = k
	}
	if k.tasks++; k.tasks == 1 {
		k.file(nil)
		if s.busy++; s.busy == 1 && !s.stopped {
			s.engine.Hold()
		}
	}
	return k
}

// leave undoes enter. The caller has a hold.
func (k *key[T]) leave() {
	s := k.keys
	var resting *gate.Gate
	s.mu.Lock()
	if k.tasks--; k.tasks == 0 {
		resting = s.retire(k)
		if s.busy--; s.busy == 0 && !s.stopped {
			s.engine.Drop()
		}
	}
	s.mu.Unlock()
	if resting != nil {
		resting.Rest()
	}
}

// Relay asks for a place if the key has a task that could start, and has not asked.
func (k *key[T]) Relay() {
	s := k.keys
	s.mu.Lock()
	if s.stopped || k.place != nil || k.taking || k.index >= 0 || !k.route.ready() {
		s.mu.Unlock()
		return
	}
	if k.route.gate == nil { // A job may have a million keys, of which few have had a turn.
		s.arrive(k)
		s.mu.Unlock()
		return
	}
	p := &gate.Place{Gate: k.route.gate, Holder: k, User: k.route.user}
	k.place, k.asked = p, false
	s.mu.Unlock()

	p.Request(gate.Lease{})
	s.mu.Lock()
	mine := k.place == p
	k.asked = k.asked || mine
	stopped := s.stopped
	s.mu.Unlock()
	if mine && stopped {
		k.abandon()
	}
}

// Granted implements gate.Holder.
func (k *key[T]) Granted() {
	s := k.keys
	s.mu.Lock()
	s.arrive(k)
	s.mu.Unlock()
	if s.engine.TryHold() {
		s.engine.Nudge()
		s.engine.Drop()
	}
}

// Backlog implements gate.Holder.
func (k *key[T]) Backlog() int { return k.route.backlog() }

func (s *keys[T]) arrive(k *key[T]) {
	if !s.stopped {
		s.arrivals++
		k.turn, k.arrival = max(k.turn, s.clock), s.arrivals
		heap.Push(&s.turns, k)
		s.waiting.Add(1)
	}
}

// next returns the key whose turn it is, and its place.
func (s *keys[T]) next() (*key[T], *gate.Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.turns) == 0 {
		return nil, nil
	}
	k := heap.Pop(&s.turns).(*key[T])
	s.waiting.Add(-1)
	s.clock = max(s.clock, k.turn)
	k.turn, k.running, k.taking = k.turn+1, k.running+1, true
	p := k.place
	if k.place = nil; p == nil {
		e := s.engine
		k.route.gate, k.route.user = gate.ForKey(e.KeyMin, e.KeyMax, &e.Alive), &gate.User{Caller: retry.Caller{Policy: e.Policy, Context: e.User.Context}, Rated: true}
		p = k.route.gate.First(k.route.user)
	}
	return k, p
}

func (s *keys[T]) Take(r *Runner) (Task[T], bool) {
	for {
		k, p := s.next()
		if k == nil {
			return Task[T]{}, false
		}
		t, ok := Task[T]{}, false
		if p.Restart() == 0 { // A pause may have begun since the grant.
			t, ok = k.route.take(r)
		}
		s.mu.Lock()
		k.taking = false
		s.mu.Unlock()
		if ok {
			t.Past.key, t.Past.keyPlace = k, p
			k.Relay()
			return t, true
		}
		k.vacate(p)
	}
}

// vacate gives back a place that a worker took.
func (k *key[T]) vacate(p *gate.Place) {
	s, took := k.keys, math.Log(float64(max(p.Age(), time.Millisecond)/time.Millisecond))
	s.mu.Lock()
	// Slow keys get no more than their share of the workers' time.
	s.typical += (took - s.typical) / 64
	k.running, k.turn = k.running-1, k.turn+int64(math.Exp(took-s.typical)/4)
	if k.index >= 0 {
		heap.Fix(&s.turns, k.index)
	}
	s.mu.Unlock()
	p.Release(gate.Report{})
	k.Relay()
}

// abandon gives up the key's request or place, once that is safe.
func (k *key[T]) abandon() {
	k.keys.mu.Lock()
	p := k.place
	if !k.asked {
		p = nil
	}
	if p != nil {
		k.place = nil
	}
	k.keys.mu.Unlock()
	if p != nil && !p.Withdraw() {
		p.Release(gate.Report{})
	}
}

func (s *keys[T]) Stop() {
	s.mu.Lock()
	held, all := !s.stopped && s.busy > 0, slices.Collect(maps.Values(s.byName))
	s.stopped, s.turns = true, nil
	s.waiting.Store(0)
	for _, k := range all {
		k.index = -1
	}
	s.mu.Unlock()
	for _, k := range all {
		k.abandon()
	}
	if held {
		s.engine.Drop()
	}
}

func (s *keys[T]) Rest(yield func(T)) {
	for _, k := range s.byName {
		k.Rest(yield)
	}
}
