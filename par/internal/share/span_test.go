package share

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stride-go/stride/par/internal/testkit"
)

// A thief that gave up too soon would leave items behind a slow chunk, with a processor idle.
func TestAThiefFindsItemsThatAreOnTheMove(t *testing.T) {
	const thieves = 4
	testkit.SetProcs(t, thieves)
	j := &job{lead: span{hi: 1, task: yieldingTask{}}, spans: testkit.Generate(thieves, func(int) *span { return new(span) })}
	// Nobody claims the one item, so it is always there to be stolen.
	var wg sync.WaitGroup
	for _, own := range j.spans {
		wg.Go(func() {
			for range 2000 {
				if !own.hasItems() && !j.steal(own) {
					t.Error("a thief found nothing")
					return
				}
				runtime.Gosched()
			}
		})
	}
	wg.Wait()
}

// A yieldingTask lets others run in the middle of a split.
type yieldingTask struct{ rangeTask }

func (t yieldingTask) Fork(int) Task { runtime.Gosched(); return t }

func TestAHelperSearchesNearTheFront(t *testing.T) {
	testkit.SetProcs(t, 2)
	const n, hit = 1_000_000, 1000
	j := &job{lead: span{lo: hit, hi: n, task: rangeTask(nil)}, style: frontFirst}
	var own span
	j.split(&j.lead, &own)
	if lo, hi := own.lo, own.hi; lo != hit || hi <= lo || hi > hit+hit/lookAhead || j.lead.lo != hi {
		t.Errorf("a helper took [%d, %d), and left the caller at %d", lo, hi, j.lead.lo)
	}
}
