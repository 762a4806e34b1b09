package recycle

import (
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// cacheLine covers the widest cache lines, and the pairs that x86 fetches together.
const cacheLine = 128

// The caches take at most one part in reservedShare of MaxIdle, since room that is
// set aside for one processor is of no use to the others.
const reservedShare = 4

// A cache is one processor's stack of objects. Get and Put use it with plain
// loads and stores. The race detector never sees that (see pinner), so here is
// why no two goroutines touch n and items at once. There are three ways in:
//
//  1. By Get and Put, pinned to the cache's processor, after seeing under that
//     same pin that the cache is open.
//  2. By getShared and putShared, pinned likewise and holding Pool.mu.
//  3. By age, from anywhere, holding Pool.mu, if the cache is closed.
//
// A processor runs one pinned goroutine at a time and never preempts it, and
// passes between threads only through the scheduler's own synchronisation. That
// orders 1 and 2 among themselves. Pool.mu orders 2 and 3.
//
// That leaves 1 against 3. Only age closes a cache, after it has done its
// draining, so a cache that it finds closed was closed by an earlier call.
// Between two calls the collector has stopped the world (see watcher), which
// waits for every pin to end. So whoever saw the cache open has finished, and
// every later pin sees it closed, until 2 opens it again under Pool.mu.
//
// A change of GOMAXPROCS stops the world too, so an id never names two
// processors at once. The cache of a processor that has gone is drained by 3.
// Clear touches no cache: it drops the list, and none of them is listed again.
type cache[T any] struct {
	limit atomic.Int32 // room while the cache is open, 0 while it is closed; written under Pool.mu
	n     int
	items [maxRoom]T // the first n hold objects

	room     int           // the most that n may be; under Pool.mu
	closedAt time.Duration // under Pool.mu

	_ [cacheLine]byte
}

func (c *cache[T]) isOpen() bool { return c.limit.Load() != 0 }

func (c *cache[T]) push(x T) {
	c.items[c.n] = x
	c.n++
}

// spill moves the n oldest objects to d.
func (c *cache[T]) spill(d *depot[T], n int, idleSince time.Duration) {
	d.push(idleSince, c.items[:n]...)
	c.n = len(slices.Delete(c.items[:c.n], 0, n))
}

// allCaches needs p.mu.
func (p *Pool[T]) allCaches() []*cache[T] {
	if all := p.caches.Load(); all != nil {
		return *all
	}
	return nil
}

// claimCache brings the cache of processor id to the size that demand calls for,
// and returns it, or nil if that size is 0. It needs p.mu and the pin.
func (p *Pool[T]) claimCache(id int) *cache[T] {
	all := p.allCaches()
	if id >= len(all) {
		if p.demand.room == 0 {
			return nil
		}
		all = p.addCaches(id + 1)
	}
	c := all[id]
	if !c.isOpen() {
		p.drain(c)
	}
	room := p.demand.room
	if p.MaxIdle > 0 {
		room = min(room, p.MaxIdle/reservedShare/len(all))
	}
	if more := min(room-c.room, p.vacancies()); more > 0 {
		c.room += more
		p.reserved += more
		c.limit.Store(int32(c.room))
	}
	if c.room == 0 {
		return nil
	}
	return c
}

// addCaches lists at least n caches; the new ones are closed. It needs p.mu.
func (p *Pool[T]) addCaches(n int) []*cache[T] {
	all := slices.Clone(p.allCaches())
	for len(all) < max(n, p.pins.count()) {
		all = append(all, new(cache[T]))
	}
	p.caches.Store(&all)
	return all
}

// drain moves the objects of a closed cache to the depot, and gives up its room.
func (p *Pool[T]) drain(c *cache[T]) {
	if c.room > 0 {
		c.spill(&p.depot, c.n, c.closedAt)
		p.reserved -= c.room
		c.room = 0
	}
}

// vacancies is how many more objects MaxIdle allows. It needs p.mu.
func (p *Pool[T]) vacancies() int {
	if p.MaxIdle == 0 {
		return math.MaxInt
	}
	return p.MaxIdle - p.reserved - p.depot.len()
}
