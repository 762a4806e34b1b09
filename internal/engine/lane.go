package engine

import (
	"container/heap"
	"sync"
	"sync/atomic"
)

// A Front holds new tasks in place of the shape's own queue, where their sizes,
// their keys or their priorities decide which starts next.
type Front[T any] interface {
	Queue[T]
	// Push adds a task. The caller has a hold, and nudges unless it is about to take a task.
	Push(Entry[T])
	// Stop is called once no task may start. After it, Rest yields the items that are left.
	Stop()
	Rest(yield func(T))
}

// Traits are what the options Size, PerKey and SerialBy say of an item.
type Traits struct {
	Size        int64
	Key, Serial any
}

// An Entry is a new task in a Front.
type Entry[T any] struct {
	Item T
	Traits
	Priority int64 // the highest starts first, and among equals the oldest
	number   uint64
}

// OpenFront makes the engine take its tasks from a Front, and returns that. If
// budgeted, they count against the Budget from their first try until they end.
func (e *Engine[T]) OpenFront(budgeted bool) Front[T] {
	budget := e.Budget
	if !budgeted {
		budget = nil
	}
	if e.Key != nil {
		e.Front = newKeys(e, budget)
	} else {
		e.Front = &lane[T]{budget: budget, sized: e.Size != nil || e.Serial != nil, wakes: e}
	}
	if e.Serial != nil {
		e.Front = &serial[T]{Front: e.Front, chains: make(map[any]*chain[T])}
	}
	e.route.fresh, e.burster = e.Front, nil
	return e.Front
}

// A lane is a Front without keys, or the new tasks of one key.
type lane[T any] struct {
	budget *Budget // may be nil
	sized  bool    // its tasks need a Past
	wakes  interface{ Relay() }

	startable atomic.Int64

	mu      sync.Mutex
	entries entries[T]
	pushed  uint64
	head    *Entry[T] // has left entries, and has asked the budget
	unpaid  bool      // which has yet to let it in
}

type entries[T any] []Entry[T]

func (h entries[T]) Len() int      { return len(h) }
func (h entries[T]) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h entries[T]) Less(i, j int) bool {
	return h[i].Priority > h[j].Priority || h[i].Priority == h[j].Priority && h[i].number < h[j].number
}

// Push and Pop only change the length, since an any would cost an allocation.
func (h *entries[T]) Push(any) {}
func (h *entries[T]) Pop() any {
	last := len(*h) - 1
	(*h)[last] = Entry[T]{}
	*h = (*h)[:last]
	if last == 0 && cap(*h) > 4 {
		*h = nil
	}
	return nil
}

func (l *lane[T]) Push(e Entry[T]) {
	l.mu.Lock()
	defer l.unlock()
	l.pushed++
	e.number = l.pushed
	l.entries = append(l.entries, e)
	heap.Push(&l.entries, nil)
}

func (l *lane[T]) unlock() {
	n := len(l.entries)
	if l.unpaid {
		n = 0
	} else if l.head != nil {
		n++
	}
	l.startable.Store(int64(n))
	l.mu.Unlock()
}

func (l *lane[T]) Take(*Runner) (t Task[T], ok bool) {
	l.mu.Lock()
	defer l.unlock()
	var e Entry[T]
	switch {
	case !l.prepay():
		return t, false
	case l.head != nil:
		e, l.head = *l.head, nil
	default:
		e = l.entries[0]
		heap.Pop(&l.entries)
	}
	t.Item = e.Item
	if l.sized {
		t.Past = &Past{size: e.Size, budgeted: l.budget != nil, chain: e.Serial}
	}
	return t, true
}

// Prepay reports whether there is a next task, and the budget has let it in.
func (l *lane[T]) Prepay() bool {
	l.mu.Lock()
	defer l.unlock()
	return l.prepay()
}

func (l *lane[T]) prepay() bool {
	if l.head == nil && l.budget != nil && len(l.entries) > 0 {
		l.head = new(l.entries[0])
		heap.Pop(&l.entries)
		l.unpaid = !l.budget.Acquire(l.head.Size, l.paid)
	}
	return !l.unpaid && (l.head != nil || len(l.entries) > 0)
}

func (l *lane[T]) paid() {
	l.mu.Lock()
	l.unpaid = false
	l.unlock()
	l.wakes.Relay()
}

func (l *lane[T]) Ready() bool  { return l.Waiting() > 0 }
func (l *lane[T]) Waiting() int { return int(l.startable.Load()) }
func (l *lane[T]) Stop()        {}

func (l *lane[T]) Rest(yield func(T)) {
	if l.head != nil {
		yield(l.head.Item)
	}
	for l.head = nil; len(l.entries) > 0; {
		item := l.entries[0].Item
		heap.Pop(&l.entries)
		yield(item)
	}
}
