package recycle

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// unwatched returns a pool that no collection ages, for as long as it holds
// anything, so that the test may call age itself.
func unwatched[T any](maxIdle int) *Pool[T] { return &Pool[T]{MaxIdle: maxIdle, watched: true} }

// setRoom stands in for the heavy use that earns a pool its caches.
func (p *Pool[T]) setRoom(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.demand.room = n
}

// held lists what p holds. No other goroutine may be using p.
func (p *Pool[T]) held() (xs []T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.depot.entries {
		xs = append(xs, e.x)
	}
	for _, c := range p.allCaches() {
		xs = append(xs, c.items[:c.n]...)
	}
	return xs
}

// forSeeds checks a property on many seeds. A failure's name holds its seed.
func forSeeds(t *testing.T, check func(t *testing.T, r *rand.Rand)) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { check(t, rand.New(rand.NewPCG(seed, 1))) })
	}
}

// upTo draws from 0 to most. It favours both ends and small numbers, where mistakes hide.
func upTo(r *rand.Rand, most int) int {
	return []int{0, most, r.IntN(min(most, 3) + 1), r.IntN(most + 1), r.IntN(most + 1)}[r.IntN(5)]
}

func TestThePoolAgreesWithASet(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		p := unwatched[int]([]int{0, 1, 10, 70, 500}[r.IntN(5)])
		p.Keep = func(x int) bool { return x%17 != 0 }
		idle := map[int]bool{}
		var want Stats
		last := 0
		for range 50 {
			switch r.IntN(5) {
			case 0:
				for range 1 + upTo(r, 299) {
					last++
					p.Put(last)
					switch {
					case p.Stats().Dropped == want.Dropped && p.Keep(last):
						idle[last] = true
					case p.Keep(last) && (p.MaxIdle == 0 || len(idle) < p.MaxIdle-p.MaxIdle/4):
						t.Fatalf("dropped an object while holding %d", len(idle))
					default:
						want.Dropped++
					}
				}
			case 1:
				for range 1 + upTo(r, 299) {
					x := p.Get()
					switch {
					case x == 0 && p.depot.len() > 0:
						t.Fatal("missed while the depot had objects")
					case x == 0:
						want.Misses++
					case !idle[x]:
						t.Fatalf("got %d, which the pool should not hold", x)
					}
					delete(idle, x)
				}
			case 2:
				p.setRoom(upTo(r, maxRoom))
			case 3:
				p.age(0)
				p.watched = true
			case 4:
				p.Clear()
				clear(idle)
			}
			held := p.held()
			if len(held) != len(idle) || p.MaxIdle > 0 && len(held) > p.MaxIdle {
				t.Fatalf("holds %d objects, want %d", len(held), len(idle))
			}
			if got := p.Stats(); got != want {
				t.Fatalf("stats are %+v, want %+v", got, want)
			}
		}
	})
}

func TestNewAndKeepMayUseThePoolAndPanic(t *testing.T) {
	p := unwatched[int](0)
	p.New = func() int { p.Clear(); runtime.Gosched(); panic("from New") }
	p.Keep = func(x int) bool { p.Stats(); runtime.Gosched(); return 1/x == 1 }
	p.setRoom(4)
	wantPanic(t, "from New", func() { p.Get() })
	wantPanic(t, "divide by zero", func() { p.Put(0) })
	p.Clear()
	p.setRoom(0)
	p.Put(1)
	if p.Get() != 1 {
		t.Error("the pool is of no use after a panic")
	}
}

func TestNegativeArgumentsPanic(t *testing.T) {
	wantPanic(t, "MaxIdle", func() { (&Pool[int]{MaxIdle: -1}).Put(1) })
	wantPanic(t, "MaxCap", func() { (&Bytes{MaxCap: -1}).Get(1) })
	wantPanic(t, "negative n", func() { new(Bytes).Get(-1) })
}

func wantPanic(t *testing.T, text string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !strings.Contains(got, text) {
			t.Errorf("panicked with %s, want %q", got, text)
		}
	}()
	f()
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	for _, room := range []int{0, 1, maxRoom} {
		p := unwatched[[]byte](0)
		p.setRoom(room)
		for range 1000 + maxRoom*p.pins.count() {
			p.Put(make([]byte, 1))
		}
		held := make([][]byte, 1000)
		allocs := testing.AllocsPerRun(20, func() {
			for i := range held {
				held[i] = p.Get()
			}
			for _, buf := range held {
				p.Put(buf)
			}
		})
		if allocs != 0 || p.Stats().Misses != 0 {
			t.Errorf("room %d: %v allocations, %+v", room, allocs, p.Stats())
		}
	}
}

func TestObjectsPassFromConsumersToAProducer(t *testing.T) {
	const inFlight, consumers = 16, 4
	p := unwatched[*int](0)
	p.New = func() *int { return new(int) }
	p.setRoom(maxRoom)
	ch := make(chan *int, inFlight)
	var wg sync.WaitGroup
	for range consumers {
		wg.Go(func() {
			for x := range ch {
				*x++ // unordered, unless Put happens before Get
				p.Put(x)
			}
		})
	}
	for range 50_000 {
		x := p.Get()
		*x++
		ch <- x
	}
	close(ch)
	wg.Wait()
	if got, most := p.Stats().Misses, inFlight+consumers+1+maxRoom*p.pins.count(); got > uint64(most) {
		t.Errorf("%d misses, want at most %d", got, most)
	}
}

func TestOnlyABusyDepotEarnsCaches(t *testing.T) {
	for _, c := range []struct {
		gap           time.Duration
		ceiling, want int
	}{
		{10 * time.Microsecond, 0, 0},
		{time.Microsecond, 0, maxRoom},
		{0, 0, maxRoom},
		{time.Microsecond, 5, 5},
	} {
		d := demand{ceiling: c.ceiling}
		for i := range 20 * busyVisits {
			d.visit(time.Duration(i) * c.gap)
		}
		if d.room != c.want {
			t.Errorf("visits %v apart: room %d, want %d", c.gap, d.room, c.want)
		}
	}
}
