package gate_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/sizing"
)

func TestLongestPauseHoldsUpEveryStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := fixed(3)
		a, b := enter(t.Context(), g), enter(t.Context(), g)
		began, bell := time.Now(), g.Bell()
		a.refused(5 * time.Second)
		b.refused(time.Second)
		expect.Equal(t, "the bell rang", g.Bell() != bell, true)
		expect.Equal(t, "Reason", g.Stats(nil).Reason, "paused for 5s, as the downstream asked")
		<-enter(t.Context(), g).granted
		expect.Equal(t, "time", time.Since(began), 5*time.Second)
	})
}

func TestBlockedTriesRaiseTheLimitOnlyIfSomethingWaits(t *testing.T) {
	procs := runtime.GOMAXPROCS(0)
	synctest.Test(t, func(t *testing.T) {
		g := new(gate.Gate)
		for range procs {
			enter(t.Context(), g)
		}
		time.Sleep(time.Minute)
		expect.Equal(t, "limit while nothing waits", g.Limit(), procs)
		<-enter(t.Context(), g).granted
		time.Sleep(time.Minute)
		if limit := g.Limit(); limit <= procs || limit > max(sizing.Wave, procs)+1 {
			t.Errorf("the limit went from %d to %d", procs, limit)
		}
	})
}

// A counter is an Owner.
type counter struct{ n atomic.Int64 }

func (c *counter) Add(delta int) { c.n.Add(int64(delta)) }
func (c *counter) Done()         { c.Add(-1) }

func TestIdleGateHasNoTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var timers counter
		g := new(gate.Gate)
		g.Init(1, 1, &timers)
		enter(t.Context(), g).refused(time.Minute)
		expect.Equal(t, "timers in a pause that holds up nobody", timers.n.Load(), 0)
		waiting := enter(t.Context(), g)
		expect.Equal(t, "timers while a request waits", timers.n.Load(), 1)
		waiting.Abandon()
		expect.Equal(t, "timers after it has left", timers.n.Load(), 0)
	})
}

// Under -race, this crashes if gates set timers that are already due.
func TestManyGatesCanFillAtOnceInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var users sync.WaitGroup
		for range 4 {
			users.Go(func() {
				for range 2000 {
					g := new(gate.Gate)
					var requests []request
					for range g.Limit() + 1 {
						requests = append(requests, enter(t.Context(), g))
					}
					for _, r := range requests {
						r.Abandon()
					}
					wantLoad(t, g, 0, 0)
				}
			})
		}
		users.Wait()
	})
}
