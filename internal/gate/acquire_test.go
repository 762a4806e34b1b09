package gate_test

import (
	"sync"
	"testing"

	"github.com/stride-go/stride/internal/expect"
)

func TestPlacesGoToTheOldestRequestThatRemains(t *testing.T) {
	g := fixed(1)
	var r [6]request
	for i := range r {
		r[i] = enter(t.Context(), g)
	}
	for _, i := range []int{1, 3, 5} {
		expect.Equal(t, "withdrawn", r[i].Withdraw(), true)
	}
	expect.Equal(t, "a held place is withdrawn", r[0].Withdraw(), false)
	last := enter(t.Context(), g)
	r[0].Release(success)
	wantHeld(t, "ynn", r[2], r[4], last)
	r[2].Abandon()
	wantHeld(t, "yn", r[4], last)
	r[4].Release(success)
	wantHeld(t, "ynnn", last, r[1], r[3], r[5])
}

func TestNextKeepsThePlaceUnlessItIsNeeded(t *testing.T) {
	for name, tt := range map[string]struct {
		prepare func(holder request)
		kept    bool
	}{
		"nobody waits":       {func(request) {}, true},
		"its own user waits": {func(r request) { enterAs(t.Context(), r.Gate, r.User) }, true},
		"another waits":      {func(r request) { enter(t.Context(), r.Gate) }, false},
		"the limit fell":     {func(r request) { r.Gate.SetBounds(1, 1) }, false},
	} {
		g := fixed(2)
		holder, _ := enter(t.Context(), g), enter(t.Context(), g)
		tt.prepare(holder)
		kept, _ := holder.Next(success)
		expect.Equal(t, name, kept, tt.kept)
	}
}

func TestAbandoningThatRacesWithAGrantLosesNoPlace(t *testing.T) {
	g := fixed(1)
	for range 2000 {
		holder, waiter := enter(t.Context(), g), enter(t.Context(), g)
		var racers sync.WaitGroup
		racers.Go(func() { holder.Release(success) })
		waiter.Abandon()
		racers.Wait()
		wantLoad(t, g, 0, 0)
		if t.Failed() {
			return
		}
	}
}
