package governor

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/machine"
)

// admit starts jobs for a second, and returns their tries.
func admit(t *testing.T, g *Governor) (tries []*Try) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	for pid := 100; len(tries) < 1000; pid++ {
		if g.Admit(ctx) != nil {
			break
		}
		p, _ := g.Begin(t.Context(), true)
		p.Watch(pid)
		tries = append(tries, p)
	}
	return tries
}

func TestMemoryHoldsJobsBackUntilItIsFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var total atomic.Uint64
		total.Store(4 * gib)
		g := New(stride.Bounds{Max: 256}, func(pids []int) (machine.Sight, error) {
			held := uint64(len(pids)) * gib
			return machine.Sight{Jobs: len(pids), Waiting: len(pids), Held: held, Largest: gib, Free: total.Load() - held}, nil
		})
		go g.Run(t.Context())
		first := admit(t, g)
		if s := g.Explain(stride.Stats{Limit: 32}); len(first) != 3 || s.Limit != 3 || !strings.Contains(s.Reason, "1024 MiB each") {
			t.Fatalf("admitted %d in 4 GiB, and explained %+v", len(first), s)
		}
		first[0].End()
		if n := len(admit(t, g)); n != 1 {
			t.Errorf("admitted %d in the place of 1", n)
		}
		total.Store(8 * gib)
		if n := len(admit(t, g)); n != 3 {
			t.Errorf("admitted %d more in 8 GiB, want 3", n)
		}
	})
}

func TestOnlyOneJobWaitsAtTheLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(stride.Fixed(8), nil)
		_ = g.Admit(t.Context())
		_, _ = g.Begin(t.Context(), false) // another job's second try
		if n := len(admit(t, g)); n != 0 {
			t.Errorf("admitted %d past a job that has not started", n)
		}
		_, _ = g.Begin(t.Context(), true)
		if len(admit(t, g)) == 0 {
			t.Error("admitted none after it started")
		}
	})
}

func TestABlindGovernorKeepsToTheCoresAndSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(stride.Bounds{Max: 256}, func([]int) (machine.Sight, error) { return machine.Sight{}, errors.New("no /proc") })
		go g.Run(t.Context())
		n := len(admit(t, g))
		if s := g.Explain(stride.Stats{Limit: n}); n != g.estimate.cores || !strings.Contains(s.Reason, "no /proc") {
			t.Errorf("admitted %d, and explained %+v", n, s)
		}
	})
}

func TestALaterTryWaitsForRoomToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(stride.Bounds{Max: 256}, func([]int) (machine.Sight, error) { return machine.Sight{}, nil })
		first := admit(t, g)
		time.AfterFunc(time.Minute, first[0].End)
		began := time.Now()
		if _, err := g.Begin(t.Context(), false); err != nil || time.Since(began) != time.Minute {
			t.Errorf("began after %v, with %v", time.Since(began), err)
		}
	})
}

func TestARefusedProcessLeavesRoomForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(stride.Fixed(100), nil)
		var tries []*Try
		for pid := range 8 {
			try, _ := g.Begin(t.Context(), false)
			try.Watch(pid + 1)
			tries = append(tries, try)
		}
		refused, _ := g.Begin(t.Context(), false)
		if !refused.Refused() {
			t.Error("no other job is said to run")
		}
		for _, try := range append(tries[:3:3], refused) {
			try.End()
		}
		if n := len(admit(t, g)); n != 1 {
			t.Errorf("admitted %d beside 5, where 8 were too many", n)
		}
		time.Sleep(crowdedTime)
		if len(admit(t, g)) < 90 {
			t.Error("the limit has not lapsed")
		}
	})
}
