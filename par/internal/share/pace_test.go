package share

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/par/internal/testkit"
)

// settle feeds p chunks of a body with the given costs, and returns its last size.
func settle(p *pace, perCall, perItem time.Duration) int {
	for range 30 {
		p.observe(p.size, perCall+time.Duration(p.size)*perItem)
	}
	return p.size
}

func TestChunkSizeFollowsTheCost(t *testing.T) {
	for name, c := range map[string]struct {
		perCall, perItem time.Duration
		least, most      int
	}{
		"cheap items":        {40, 1, int(chunkTime / 2), int(2 * chunkTime)},
		"heavy items":        {40, time.Millisecond, 1, 2},
		"a cost per call":    {50 * time.Microsecond, 10, 10_000, 100_000},
		"a clock that stops": {0, 0, 1 << 30, math.MaxInt},
	} {
		if size := settle(&pace{size: 1}, c.perCall, c.perItem); size < c.least || size > c.most {
			t.Errorf("%s: chunks of %d, want %d to %d", name, size, c.least, c.most)
		}
	}
}

func TestChunksShrinkWhenItemsGetDearerAndGrowAgain(t *testing.T) {
	p := &pace{size: 1}
	cheap := settle(p, 0, 1)
	if size := settle(p, 0, 100*time.Microsecond); size > 2 {
		t.Errorf("chunks of %d heavy items", size)
	}
	if size := settle(p, 0, 1); size < cheap/2 {
		t.Errorf("chunks of %d cheap items, from %d", size, cheap)
	}
}

func TestHistoryFollowsTheLastCall(t *testing.T) {
	at := SiteOf(settle, 1000)
	at.record(0, 5*time.Millisecond, false)
	past := at.recall()
	if past <= 2500*time.Microsecond || past > 5*time.Millisecond {
		t.Fatalf("recalled %v for 5ms", past)
	}
	for _, other := range []Site{0, at.With(1), SiteOf(settle, 10), SiteOf(testkit.Compute, 1000)} {
		if other.recall() == past {
			t.Errorf("site %x has the history of %x", other, at)
		}
	}
	at.record(past, time.Microsecond, false)
	if at.recall() != brief {
		t.Errorf("recalled %v after a short call", at.recall())
	}
}

func TestAPauseDoesNotLeaveACostlyCallWithSmallChunks(t *testing.T) {
	const perCall = 50 * time.Microsecond
	for pauseAt := range 10 {
		p := &pace{size: 1}
		for range pauseAt {
			p.observe(p.size, perCall)
		}
		p.observe(p.size, 10*time.Millisecond)
		if size := settle(p, perCall, 10); size < 10_000 {
			t.Errorf("chunks of %d after a pause in chunk %d", size, pauseAt)
		}
	}
}

func TestASpinEndsThoughTheClockStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := 0
		spin(func() bool { turns++; return turns > 1e6 })
		if turns > 1e6 {
			t.Error("the spin did not end by itself")
		}
	})
}
