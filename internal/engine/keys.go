package engine

import (
	"cmp"
	"container/heap"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/keyed"
)

const (
	// unusedFor is how long a key may hold a place that other calls could use while no worker comes for it.
	// The workers may all be waiting for that very place.
	unusedFor = 10 * time.Millisecond
	// A try costs its key one turn, and one more for each slowTries typical tries that it lasts.
	slowTries = 4
	// typicalOf is how many tries make the typical time.
	typicalOf = 64
)

// keys is the Front of PerKey. A key with a task that could start waits for its turn, which is when
// a worker asks its gate for a place. If that is not granted at once, the key waits for it, and then
// for another turn. So a key has at most one request in its gate.
type keys[T any] struct {
	engine  *Engine[T]
	budget  *Budget
	gates   *keyed.Set
	newGate func(key any) *gate.Gate
	nest    func() *keyed.Nest
	waiting atomic.Int64 // the length of turns

	mu       sync.Mutex      // is taken under a key's gate, never the other way
	byName   map[any]*key[T] // those with a task; while there is one, s has a hold
	stopped  bool
	turns    turns[T]
	clock    int64   // the turn of the key that went last
	arrivals uint64  // in turns
	typical  float64 // the mean logarithm of a try's time, lately
}

// A key is the tasks for one downstream. keys.mu guards all but its lane and its route.
type key[T any] struct {
	lane[T]
	route route[T] // has no gate until the first turn
	keys  *keys[T]
	name  any
	entry *keyed.Entry

	tasks   int         // that have not ended
	running int         // tries
	place   *gate.Place // requested, and not yet taken by a worker
	granted bool
	unused  *time.Timer // gives it back
	taking  bool        // it is having its turn

	turn    int64 // grows with each try, and by more for a slow one
	arrival uint64
	index   int // in turns, or -1
}

func newKeys[T any](e *Engine[T], budget *Budget) *keys[T] {
	s := &keys[T]{engine: e, budget: budget, gates: e.Keys, newGate: e.NewKey, byName: make(map[any]*key[T])}
	s.nest = sync.OnceValue(func() *keyed.Nest { return s.gates.Nest(e.User.Context) })
	if s.gates == nil {
		s.gates = new(keyed.Set)
		s.newGate = func(any) *gate.Gate {
			g := gate.ForKey()
			g.Init(e.KeyMin, e.KeyMax, &e.Alive)
			g.Own(nil)
			return g
		}
	}
	return s
}

func (s *keys[T]) Ready() bool  { return s.Waiting() > 0 }
func (s *keys[T]) Waiting() int { return int(s.waiting.Load()) }

func (s *keys[T]) Push(e Entry[T]) {
	k := s.enter(e.Key)
	e.Key = nil
	k.Push(e)
	k.queue()
}

// enter counts a task of the named key.
func (s *keys[T]) enter(name any) *key[T] {
	found := keyed.Name(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	k := s.byName[found]
	if k == nil {
		k = &key[T]{keys: s, name: name, index: -1}
		k.budget, k.sized, k.wakes = s.budget, true, k
		k.route.engine, k.route.fresh, k.route.wakes = s.engine, &k.lane, k
		s.byName[found] = k
		if len(s.byName) == 1 && !s.stopped {
			s.engine.Hold()
		}
	}
	k.tasks++
	return k
}

// leave undoes enter. The caller has a hold.
func (k *key[T]) leave() {
	s := k.keys
	s.mu.Lock()
	k.tasks--
	last := k.tasks == 0
	if last {
		delete(s.byName, keyed.Name(k.name))
		if len(s.byName) == 0 && !s.stopped {
			s.engine.Drop()
		}
	}
	s.mu.Unlock()
	if last {
		k.abandon()
		k.entry.Leave()
	}
}

// queue lets the key wait for a turn, if it has a task that could start and waits for nothing else.
func (k *key[T]) queue() bool {
	s := k.keys
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped || k.taking || k.index >= 0 || k.place != nil && !k.granted || !k.route.ready() {
		return false
	}
	s.arrivals++
	k.turn, k.arrival = max(k.turn, s.clock+1), s.arrivals // so that no stream of new keys starves one that has had a turn
	heap.Push(&s.turns, k)
	s.waiting.Add(1)
	return true
}

// Relay is queue, and calls a worker.
func (k *key[T]) Relay() {
	if e := k.keys.engine; k.queue() && e.TryHold() {
		e.Nudge()
		e.Drop()
	}
}

// Granted implements gate.Holder.
func (k *key[T]) Granted() {
	s := k.keys
	s.mu.Lock()
	k.granted = true
	k.watchUnused()
	s.mu.Unlock()
	k.Relay()
}

// watchUnused starts the timer if the key has a shared place that no worker is taking. It needs keys.mu.
func (k *key[T]) watchUnused() {
	if k.keys.engine.Keys != nil && k.place != nil && k.granted && !k.taking {
		k.unused = time.AfterFunc(unusedFor, func() { k.abandon(); k.Relay() })
	}
}

// Backlog implements gate.Holder.
func (k *key[T]) Backlog() int { return k.route.backlog() }

// next returns the key whose turn it is, or nil.
func (s *keys[T]) next() *key[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.turns) == 0 {
		return nil
	}
	k := heap.Pop(&s.turns).(*key[T])
	s.waiting.Add(-1)
	s.clock, k.taking = max(s.clock, k.turn), true
	return k
}

func (s *keys[T]) Take(r *Runner) (Task[T], bool) {
	for k := s.next(); k != nil; k = s.next() {
		t, ok, p := Task[T]{}, false, k.acquire()
		if p != nil && p.Restart() == 0 { // A pause may have begun since the grant.
			t, ok = k.route.take(r)
		}
		s.mu.Lock()
		k.taking = false
		k.watchUnused() // It may have been granted just too late for this turn.
		if ok {
			k.turn, k.running = k.turn+1, k.running+1
		}
		stopped := s.stopped
		s.mu.Unlock()
		if ok {
			t.Past.key, t.Past.keyPlace = k, p
			k.queue()
			return t, true
		}
		if p != nil {
			p.Release(gate.Report{})
		}
		if stopped {
			k.abandon()
		}
		k.queue()
	}
	return Task[T]{}, false
}

// acquire returns a place of the key whose turn it is, or nil if the key must wait.
func (k *key[T]) acquire() *gate.Place {
	s, e := k.keys, k.keys.engine
	if k.route.gate == nil {
		if !k.Prepay() { // A job may have a million keys, of which few can have a turn.
			return nil
		}
		k.entry = s.gates.Enter(k.name)
		k.route.gate = s.gateOf(k.entry)
		k.route.user = &gate.User{Class: gate.Class{Priority: e.Ambient.Priority}, Key: s.nest().Key(k.entry, k.route.gate), Rated: true}
		k.route.user.Policy, k.route.user.Context = e.Policy, e.User.Context
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if k.place == nil {
		p := &gate.Place{Gate: k.route.gate, Holder: k, User: k.route.user}
		k.place, k.granted = p, false
		s.mu.Unlock()
		from := gate.Lease{}
		if e.Keys != nil {
			from = gate.LeaseIn(e.User.Context, p.Gate)
		}
		p.Request(from)
		s.mu.Lock()
	}
	if !k.granted {
		return nil
	}
	return k.takePlace()
}

// gateOf runs the user's code, whose panic stops the call.
func (s *keys[T]) gateOf(entry *keyed.Entry) (g *gate.Gate) {
	defer func() {
		if value := recover(); value != nil {
			s.engine.host.Abort(catch.Wrap(value))
			g = gate.Fixed(1)
		}
	}()
	return entry.Gate(s.newGate)
}

// takePlace needs keys.mu.
func (k *key[T]) takePlace() *gate.Place {
	if k.unused != nil {
		k.unused.Stop()
	}
	p := k.place
	k.place, k.unused = nil, nil
	return p
}

// vacate gives back a place that a worker took.
func (k *key[T]) vacate(p *gate.Place) {
	s, took := k.keys, math.Log(float64(max(p.Age(), time.Millisecond)/time.Millisecond))
	s.mu.Lock()
	// Slow keys get no more than their share of the workers' time.
	s.typical = cmp.Or(s.typical, took)
	s.typical += (took - s.typical) / typicalOf
	k.running, k.turn = k.running-1, k.turn+int64(math.Exp(took-s.typical)/slowTries)
	if k.index >= 0 {
		heap.Fix(&s.turns, k.index)
	}
	s.mu.Unlock()
	p.Release(gate.Report{})
}

// abandon gives up the key's request or place. During its turn, that is left to the worker.
func (k *key[T]) abandon() {
	var p *gate.Place
	k.keys.mu.Lock()
	if !k.taking {
		p = k.takePlace()
	}
	k.keys.mu.Unlock()
	if p != nil && !p.Withdraw() {
		p.Release(gate.Report{})
	}
}

func (s *keys[T]) Stop() {
	s.mu.Lock()
	held, all := !s.stopped && len(s.byName) > 0, slices.Collect(maps.Values(s.byName))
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
		if k.entry != nil {
			k.entry.Leave()
		}
	}
	for _, k := range s.byName {
		k.Rest(yield)
	}
	s.nest().End()
}
