package tests

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

// distant is a server that a try takes 20 ms to reach. It refuses the try if all its slots are then taken.
func distant(slots int, retryAfter time.Duration, serve func(item int)) func(context.Context, int) error {
	taken := make(chan struct{}, slots)
	return func(_ context.Context, i int) error {
		time.Sleep(20 * ms)
		select {
		case taken <- struct{}{}:
			serve(i)
			<-taken
			return nil
		default:
			return stride.Overloaded(errBusy, retryAfter)
		}
	}
}

// The server is full until an item has only its last try left. Then one slot frees, so long after another
// try has left. The pauses are random, and about one run in 20,000 loses an item later in the job.
func TestALastTryGetsTheSlotThatItWaitedFor(t *testing.T) {
	lost := 0
	for _, after := range []time.Duration{5 * ms, 30 * ms} {
		for range 20 {
			synctest.Test(t, func(t *testing.T) {
				var tries [50]atomic.Int32
				var waiting, freed atomic.Bool
				free := make(chan struct{})
				send := distant(4, 0, func(i int) {
					select {
					case <-free:
					case <-time.After(time.Duration(100+i) * time.Second):
					}
				})
				err := stride.Each(t.Context(), upTo(len(tries)), func(ctx context.Context, i int) error {
					if tries[i].Add(1) == 8 {
						time.AfterFunc(2*time.Second, func() { waiting.Store(true) })
					}
					if waiting.Load() && !freed.Swap(true) {
						time.AfterFunc(after, func() { free <- struct{}{} })
					}
					return send(ctx, i)
				})
				if err != nil {
					lost++
				}
				wantEqual(t, "a slot was freed for a last try", freed.Load(), true)
			})
		}
	}
	wantBetween(t, "runs of 40 that lost an item", lost, 0, 2)
}

func TestTriesOnTheirWayLeaveNoLimitTooHigh(t *testing.T) {
	var speeds []float64
	for seed := range 12 {
		synctest.Test(t, func(t *testing.T) {
			slots, r := 35+2*seed, rand.New(rand.NewPCG(uint64(seed), 0))
			costs, work := make([]time.Duration, 100*slots), time.Duration(0)
			for i := range costs {
				costs[i] = time.Duration(float64(300*ms) * math.Exp(0.4*r.NormFloat64()))
				work += 20*ms + costs[i]
			}
			began := time.Now()
			wantErr(t, stride.Each(t.Context(), upTo(len(costs)), distant(slots, time.Second, func(i int) { time.Sleep(costs[i]) })), nil)
			speeds = append(speeds, work.Seconds()/float64(slots)/time.Since(began).Seconds())
		})
	}
	if slices.Sort(speeds); speeds[len(speeds)/4] < 0.6 {
		t.Errorf("the jobs kept these shares of the slots busy: %.2f", speeds)
	}
}
