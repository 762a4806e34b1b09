// Package recycle keeps objects for reuse, so that they need not be allocated
// and garbage-collected again.
//
//	var buffers = recycle.Pool[*bytes.Buffer]{
//		New: func() *bytes.Buffer { return new(bytes.Buffer) },
//	}
//
//	b := buffers.Get()
//	defer buffers.Put(b)
//	b.Reset()
//
// Unlike a [sync.Pool], a [Pool] is typed, stores a slice without allocating,
// and can be bounded. It drops an object when that has gone unused for a while,
// and not merely because the garbage collector ran. For byte slices of mixed
// sizes, use [Bytes].
//
// A pool is worth having for objects that are large or costly to set up. It is
// cheaper to allocate a small object, or one that can stay on the stack.
package recycle

import (
	"sync"
	"sync/atomic"
)

// A Pool holds idle objects of type T. The zero value is ready to use. Its
// methods are safe for concurrent use, and never wait for an object to come
// back. Once a Pool is in use, do not copy it or change its fields.
//
// An object is handed to one caller at a time, and Put(x) happens before the
// Get that returns x.
//
// Objects in regular use survive any number of garbage collections. An object
// that has been unused for about five seconds is dropped at a later collection,
// and all idle objects are dropped when the heap is near GOMEMLIMIT. A Pool
// owns no goroutine, and is collected with its objects once it is unreachable.
//
// A Pool that is used hundreds of thousands of times a second sets aside up to
// 128 objects for each processor. Get may then call New although another
// processor has idle objects.
type Pool[T any] struct {
	// New makes an object when Get finds the pool empty. If New is nil, Get
	// then returns the zero value.
	New func() T

	// Keep reports whether Put should keep an object. Use it to turn away an
	// oversized buffer, for example. If Keep is nil, all objects are kept.
	Keep func(T) bool

	// MaxIdle is the most objects that the pool holds. Under heavy use, up to a
	// quarter of that room is set aside for particular processors. If MaxIdle
	// is 0, the pool holds as many objects as were recently in use.
	MaxIdle int

	// caches is indexed by what pins.pin returns. It is replaced under mu and
	// never changed in place. See cache for who may touch an element.
	caches atomic.Pointer[[]*cache[T]]
	pins   pinner

	_ [cacheLine]byte // every call reads the fields above; those below are written

	rejected atomic.Uint64 // by Keep

	mu         sync.Mutex // guards the rest; taken before a pin, never under one
	depot      depot[T]
	demand     demand
	reserved   int  // the caches' total room, which counts against MaxIdle
	watched    bool // a collection will call age; true whenever an object is held
	misses     uint64
	overflowed uint64 // dropped for MaxIdle
}

// Stats counts a pool's events since it was made.
type Stats struct {
	Misses  uint64 // calls of Get that found no object
	Dropped uint64 // objects that Put turned away because of Keep or MaxIdle
}

// Get removes an object from the pool and returns it, without resetting it. If
// the pool is empty, it returns the result of New.
func (p *Pool[T]) Get() T {
	id := p.pins.pin()
	// Here and in Put, helper methods cost a third more time, even when inlined.
	if all := p.caches.Load(); all != nil && uint(id) < uint(len(*all)) {
		if c := (*all)[id]; c.limit.Load() != 0 && c.n != 0 {
			var zero T
			c.n--
			slot := &c.items[uint(c.n)%maxRoom]
			x := *slot
			*slot = zero
			p.pins.unpin(id)
			return x
		}
	}
	p.pins.unpin(id)
	x, ok := p.getShared()
	if !ok && p.New != nil {
		return p.New()
	}
	return x
}

// Put gives x to the pool, and the caller must not use x afterwards. Once the
// pool has grown to its working size, Put allocates nothing. It panics if
// MaxIdle is negative.
func (p *Pool[T]) Put(x T) {
	if p.Keep != nil && !p.Keep(x) {
		p.rejected.Add(1)
		return
	}
	id := p.pins.pin()
	if all := p.caches.Load(); all != nil && uint(id) < uint(len(*all)) {
		c := (*all)[id]
		if limit := int(c.limit.Load()); limit != 0 && c.n < limit {
			n := c.n
			c.n = n + 1
			c.items[uint(n)%maxRoom] = x
			p.pins.unpin(id)
			return
		}
	}
	p.pins.unpin(id)
	p.putShared(x)
}

// Clear drops all idle objects. An object that is being Put at the same moment
// may stay in the pool.
func (p *Pool[T]) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A call that is still using one of the caches counts as having come first.
	p.caches.Store(nil)
	p.depot, p.reserved = depot[T]{}, 0
}

// Stats returns the pool's counts.
func (p *Pool[T]) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Stats{Misses: p.misses, Dropped: p.rejected.Load() + p.overflowed}
}

// getShared takes an object from the depot, and half fills the caller's cache.
func (p *Pool[T]) getShared() (x T, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id := p.pins.pin()
	defer p.pins.unpin(id)

	c := p.claimCache(id)
	if c != nil && c.n > 0 { // the caller has moved to another processor
		var zero T
		c.n--
		x, c.items[c.n] = c.items[c.n], zero
		return x, true
	}
	if p.depot.len() == 0 {
		p.misses++
		return x, false
	}
	x = p.depot.pop()
	if c != nil {
		c.n = p.depot.moveTo(c.items[:c.room/2])
	}
	return x, true
}

// putShared makes room for x by moving the older half of the caller's cache to
// the depot. Without a cache, x goes there itself.
func (p *Pool[T]) putShared(x T) {
	if p.MaxIdle < 0 {
		panic("recycle: negative MaxIdle")
	}
	now := clock()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.watched {
		p.watched = true
		watch(p)
	}
	p.demand.visit(now)
	id := p.pins.pin()
	defer p.pins.unpin(id)

	c := p.claimCache(id)
	switch {
	case c != nil && c.n < c.room:
		c.push(x)
	case p.vacancies() == 0:
		p.overflowed++
	case c == nil:
		p.depot.push(now, x)
	default:
		c.spill(&p.depot, min((c.n+1)/2, p.vacancies()), now)
		c.push(x)
	}
}
