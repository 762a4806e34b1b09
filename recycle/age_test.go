package recycle

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	"weak"
)

// Let tests date an object back without leaving the clock's range.
func init() { epoch = epoch.Add(-time.Hour) }

type object [1024]byte

// fill puts n new objects, and returns a function that counts those not yet collected.
func fill(p *Pool[*object], n int) (alive func() int) {
	var refs []weak.Pointer[object]
	for range n {
		o := new(object)
		refs = append(refs, weak.Make(o))
		p.Put(o)
	}
	return func() int {
		refs = slices.DeleteFunc(refs, func(r weak.Pointer[object]) bool { return r.Value() == nil })
		return len(refs)
	}
}

// collectUntil fails if done does not come true; finalizers run when they please.
func collectUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for range 10_000 {
		runtime.GC()
		if done() {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Fatal("still waiting until", what)
}

// backdate makes what the depot holds older by d. A time in the future counts as now.
func (p *Pool[T]) backdate(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.depot.entries {
		p.depot.entries[i].idleSince -= d
	}
	p.depot.neededAt -= d
}

func TestObjectsInUseSurviveCollections(t *testing.T) {
	p := Pool[*object]{New: func() *object { return new(object) }}
	for range 20 {
		a, b := p.Get(), p.Get()
		p.Put(a)
		p.Put(b)
		for range 3 {
			runtime.GC()
		}
	}
	if got := p.Stats().Misses; got != 2 {
		t.Errorf("%d misses for 2 objects", got)
	}
}

var global Pool[*object]

func TestACollectionLetsGoOfOldObjectsAndThenOfThePool(t *testing.T) {
	for range 2 { // the second time, watching must start again
		alive := fill(&global, 100)
		global.backdate(lifetime)
		collectUntil(t, "old objects are let go", func() bool { return alive() == 0 })
		global.mu.Lock()
		if global.watched || global.depot.entries != nil {
			t.Error("an empty pool is still watched, or holds memory")
		}
		global.demand = demand{} // or repeats would earn it caches, which backdate cannot reach
		global.mu.Unlock()
	}
}

func TestAPeakShrinksWhileLightUseGoesOn(t *testing.T) {
	p := unwatched[*object](0)
	fill(p, 5000)
	p.age(clock())
	p.age(clock()) // whatever the peak left in caches is in the depot now
	p.backdate(lifetime)
	a, b := p.Get(), p.Get()
	p.Put(a)
	p.Put(b)
	p.depot.neededAt -= lifetime
	p.age(clock())
	if len(p.held()) != 2 || cap(p.depot.entries) > 8 {
		t.Errorf("holds %d objects in an array of %d, want 2", len(p.held()), cap(p.depot.entries))
	}
}

func TestAnIdleProcessorsObjectsAreSharedAndThenExpire(t *testing.T) {
	p := unwatched[*object](0)
	p.setRoom(maxRoom)
	alive := fill(p, 10)
	start := clock()
	p.age(start)
	if p.depot.len() != 0 {
		t.Fatal("a cache was drained while its processor could be using it")
	}
	p.age(start + lifetime - 1)
	if p.depot.len() != 10 {
		t.Fatalf("the depot has %d objects, want 10", p.depot.len())
	}
	if p.age(start + lifetime) {
		t.Error("the pool still holds something")
	}
	collectUntil(t, "the objects are collected", func() bool { return alive() == 0 })
	runtime.KeepAlive(p)
}

func TestAnObjectThatWasTakenIsNotKeptAlive(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p := unwatched[*object](0)
	p.setRoom(8)
	alive := fill(p, 100)
	for p.Get() != nil {
	}
	collectUntil(t, "the objects are collected", func() bool { return alive() == 0 })
	runtime.KeepAlive(p)
}

func TestEverythingIsLetGoNearTheMemoryLimit(t *testing.T) {
	var p Pool[*object]
	p.setRoom(maxRoom)
	alive := fill(&p, 1000)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 20))
	collectUntil(t, "the pool is empty", func() bool {
		p.backdate(-time.Hour) // so that nothing is let go for its age
		return alive() == 0
	})
	runtime.KeepAlive(&p)
}

func TestAnUnreachablePoolIsCollected(t *testing.T) {
	p := new(Pool[*object])
	p.Keep = func(*object) bool { return p != nil } // a cycle must not matter
	fill(p, 10)
	ref := weak.Make(p)
	collectUntil(t, "the pool is collected", func() bool { return ref.Value() == nil })
}

func TestABubblesClockNeitherExpiresNorPreservesObjects(t *testing.T) {
	for _, sleep := range []time.Duration{0, 200 * 365 * 24 * time.Hour} {
		p := unwatched[*object](0)
		synctest.Test(t, func(*testing.T) {
			time.Sleep(sleep)
			fill(p, 10)
		})
		now := clock()
		p.age(now)
		if len(p.held()) != 10 {
			t.Errorf("after %v: fresh objects were let go", sleep)
		}
		if p.age(now + lifetime) {
			t.Errorf("after %v: old objects were kept", sleep)
		}
	}
}

func TestAClosedCacheIsUsedOnlyUnderTheLock(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for want, call := range map[int]func(*Pool[*object]){
		9:  func(p *Pool[*object]) { p.Get() },
		11: func(p *Pool[*object]) { p.Put(new(object)) },
	} {
		p := unwatched[*object](0)
		p.setRoom(maxRoom)
		fill(p, 10)
		p.age(clock())
		call(p)
		if p.depot.len() != want {
			t.Errorf("the depot has %d objects, want all %d", p.depot.len(), want)
		}
	}
}
