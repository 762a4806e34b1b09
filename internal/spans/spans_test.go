package spans_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stride-go/stride/internal/spans"
)

func TestEachNumberIsHandedOutOnce(t *testing.T) {
	for _, n := range []int{0, 1, 9, 50_000} {
		x, taken := spans.Range{N: n}, make([]atomic.Int32, n)
		var workers sync.WaitGroup
		for _, most := range []int{1, 2, 16, 4096} {
			workers.Go(func() {
				var own *spans.Span
				for {
					i, ok := own.Take()
					if !ok {
						i, own, ok = x.Claim(own, most)
						if !ok {
							return
						}
					}
					taken[i].Add(1)
				}
			})
		}
		workers.Wait()
		for i := range taken {
			if times := taken[i].Load(); times != 1 {
				t.Fatalf("%d of %d was taken %d times", i, n, times)
			}
		}
	}
}

func TestOthersTakeWhatASlowWorkerHasClaimed(t *testing.T) {
	x := spans.Range{N: 100}
	_, slow, _ := x.Claim(nil, 10)
	for left := 99; left > 0; left-- {
		if got := x.Left(); got != left {
			t.Fatalf("Left is %d, want %d", got, left)
		}
		if _, _, ok := x.Claim(nil, 1); !ok {
			t.Fatalf("found nothing with %d left", left)
		}
	}
	if i, ok := slow.Take(); ok || x.Left() != 0 {
		t.Errorf("the slow worker took %d, %v; Left is %d", i, ok, x.Left())
	}
}
