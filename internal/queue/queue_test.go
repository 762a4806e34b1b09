package queue

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"weak"
)

func TestQueueAgreesWithASlice(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { compareWithSlice(t, rand.New(rand.NewPCG(seed, 1))) })
	}
}

// compareWithSlice does the same random steps on a queue and on a slice.
func compareWithSlice(t *testing.T, r *rand.Rand) {
	var q Queue[int]
	var want []int
	next := 0
	for step := range 100 {
		if q.Len() != len(want) || q.Ready() != (len(want) > 0) {
			t.Fatalf("step %d: Len is %d and Ready %v, with %d items", step, q.Len(), q.Ready(), len(want))
		}
		count := 1 + r.IntN([]int{3, 4 * smallest}[r.IntN(2)])
		switch r.IntN(4) {
		case 0:
			for range count {
				next++
				q.Push(next)
				want = append(want, next)
			}
		case 1:
			for range count {
				got, ok := q.Pop()
				if ok != (len(want) > 0) || ok && got != want[0] {
					t.Fatalf("step %d: Pop: got %d, %v from %v", step, got, ok, want)
				}
				want = want[min(1, len(want)):]
			}
		case 2:
			every, before := 1+r.IntN(5), len(want)
			del := func(v int) bool { return v%every == 0 }
			want = slices.DeleteFunc(want, del)
			if got := q.DeleteFunc(del); got != before-len(want) {
				t.Fatalf("step %d: DeleteFunc: got %d, want %d", step, got, before-len(want))
			}
		case 3:
			q.Trim()
		}
	}
}

func TestEachItemGoesToOneTakerInOrder(t *testing.T) {
	const items = 100_000
	var (
		q      Queue[int]
		seen   [items]atomic.Int32
		ended  atomic.Bool
		takers sync.WaitGroup
	)
	for range 4 {
		takers.Go(func() {
			var run Run
			for last := -1; ; {
				final := ended.Load()
				switch v, ok := q.PopIn(&run); {
				case ok && v <= last:
					t.Errorf("got %d after %d", v, last)
				case ok:
					last = v
					seen[v].Add(1)
				case final:
					return
				default:
					run.End()
					runtime.Gosched()
				}
			}
		})
	}
	for v := range items {
		q.Push(v)
		switch {
		case v%1009 == 0:
			q.DeleteFunc(func(v int) bool { return v%3 == 0 && seen[v].Add(1) > 0 })
		case v%101 == 0 && v/10_000%2 == 0:
			runtime.Gosched()
			q.Trim()
		}
	}
	ended.Store(true)
	takers.Wait()
	for v := range seen {
		if n := seen[v].Load(); n != 1 {
			t.Fatalf("item %d came out %d times", v, n)
		}
	}
}

func TestMemoryFollowsTheLength(t *testing.T) {
	var q Queue[int]
	burst := func() {
		for v := range 8 * large {
			q.Push(v)
		}
		for q.Ready() {
			q.Pop()
		}
	}
	trickle := func() {
		for v := range 2 * large {
			q.Push(v)
			q.Pop()
		}
	}
	for name, after := range map[string]func(){"a trickle": trickle, "Trim": q.Trim} {
		burst()
		after()
		if r := q.first.Load(); r != q.last.Load() || len(r.slots) != smallest {
			t.Errorf("after a burst and %s, the first ring has %d slots", name, len(r.slots))
		}
	}
	if allocs := testing.AllocsPerRun(10, trickle); allocs != 0 {
		t.Errorf("a steady queue made %v allocations", allocs)
	}
}

func TestRemovedItemsAreLetGo(t *testing.T) {
	var q Queue[*[64]byte]
	push := func() weak.Pointer[[64]byte] {
		item := new([64]byte)
		q.Push(item)
		return weak.Make(item)
	}
	popped, deleted := push(), push()
	q.Pop()
	q.DeleteFunc(func(*[64]byte) bool { return true })
	runtime.GC()
	if popped.Value() != nil || deleted.Value() != nil {
		t.Errorf("kept: the popped item %v, the deleted one %v", popped.Value() != nil, deleted.Value() != nil)
	}
	runtime.KeepAlive(&q)
}

func TestARunThatIsNotEndedCostsOneRing(t *testing.T) {
	var (
		q   Queue[int]
		run Run
	)
	q.Push(0)
	q.PopIn(&run)
	rings := map[*ring[int]]bool{}
	for v := range 100 * smallest {
		q.Push(v)
		rings[q.last.Load()] = true
		if got, ok := q.Pop(); !ok || got != v {
			t.Fatalf("got %d, %v; want %d", got, ok, v)
		}
	}
	if len(rings) != 2 {
		t.Errorf("the queue used %d rings; want 2", len(rings))
	}
}
