package gate_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/gate"
)

func TestPlaceIsLentToOneAtATimeAheadOfTheLine(t *testing.T) {
	g := fixed(1)
	lender, stranger := enter(t.Context(), g), enter(t.Context(), g)
	a, b, c := lender.nested(), lender.nested(), lender.nested()
	wantHeld(t, "ynnn", a, b, c, stranger)
	wantLoad(t, g, 1, 3)
	b.Abandon()
	a.Release(success)
	wantHeld(t, "nyn", b, c, stranger)
	c.Release(success)
	wantHeld(t, "n", stranger)
	lender.Release(success)
	wantHeld(t, "y", stranger)
	wantLoad(t, g, 1, 0)
}

func TestPlaceIsLentAtAnyDepthAndCountedOnce(t *testing.T) {
	g := fixed(2)
	chain := []request{enter(t.Context(), g)}
	for i := range 100 {
		chain = append(chain, chain[i].nested())
		wantHeld(t, "y", chain[i+1])
	}
	for _, r := range slices.Backward(chain) {
		wantLoad(t, g, 1, 0)
		r.Release(success)
	}
	wantLoad(t, g, 0, 0)
}

func TestNestedRequestTakesAFreePlaceIfThatComesFirst(t *testing.T) {
	g := fixed(2)
	lender, stranger := enter(t.Context(), g), enter(t.Context(), g)
	a, b, c := lender.nested(), lender.nested(), lender.nested()
	stranger.Release(success)
	wantHeld(t, "yyn", a, b, c)
	a.Release(success)
	wantHeld(t, "y", c)
	wantLoad(t, g, 2, 0)
}

func TestBorrowerThatOutlivesItsLenderKeepsThePlace(t *testing.T) {
	g := fixed(1)
	lender, stranger := enter(t.Context(), g), enter(t.Context(), g)
	heir, sibling := lender.nested(), lender.nested()
	lender.Release(success)
	wantHeld(t, "nn", stranger, sibling)
	wantLoad(t, g, 1, 2)
	heir.Release(success)
	wantHeld(t, "yn", stranger, sibling)
}

func TestRequestsOfAFinishedTryBorrowFromTheTryAroundIt(t *testing.T) {
	g := fixed(1)
	outer := enter(t.Context(), g)
	middle := outer.nested()
	ctx := middle.under(t.Context())
	heir, waiting := enter(ctx, g), enter(ctx, g)
	middle.Release(success)
	late := enter(ctx, g)
	wantHeld(t, "ynn", heir, waiting, late)
	heir.Release(success)
	wantHeld(t, "yn", waiting, late)
	waiting.Release(success)
	wantHeld(t, "y", late)
	wantLoad(t, g, 1, 0)
}

func TestLeaseEndsWithItsTryThoughThePlaceIsKept(t *testing.T) {
	g := fixed(1)
	holder := enter(t.Context(), g)
	ctx := holder.under(t.Context())
	expect.Equal(t, "live", gate.LeaseIn(ctx, g).Live(), true)
	expect.Equal(t, "must report", holder.EndLease(), false)
	expect.Equal(t, "live after the try", gate.LeaseIn(ctx, g).Live(), false)
	wantHeld(t, "ny", enter(ctx, g), holder.nested())
	expect.Equal(t, "must report after a loan", holder.EndLease(), true)
	kept, _ := holder.Next(success)
	expect.Equal(t, "kept a place that is lent", kept, false)
}

func TestContextCarriesALeaseForEachGate(t *testing.T) {
	g, h := fixed(1), fixed(1)
	ctx := enter(t.Context(), g).under(t.Context())
	expect.Equal(t, "held in another gate", gate.LeaseIn(ctx, h).Live(), false)
	ctx = context.WithoutCancel(enter(ctx, h).under(ctx))
	wantHeld(t, "yy", enter(ctx, g), enter(ctx, h))
}

func TestPlaceIsLentEvenAboveTheLimit(t *testing.T) {
	g := fixed(2)
	a, b := enter(t.Context(), g), enter(t.Context(), g)
	g.SetBounds(1, 1)
	wantHeld(t, "yy", a.nested(), b.nested())
}

func TestPauseHoldsUpALoanUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lender := enter(t.Context(), fixed(1))
		a, b := lender.nested(), lender.nested()
		began := time.Now()
		a.refused(time.Second)
		<-b.granted
		expect.Equal(t, "time", time.Since(began), time.Second)
	})
}

func TestStrangerVisitsALentPlaceForOneTry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := fixed(1)
		lender, stranger := enter(t.Context(), g), enter(t.Context(), g)
		a, b, c := lender.nested(), lender.nested(), lender.nested()
		a.Release(success)
		wantHeld(t, "yn", b, stranger)
		time.Sleep(time.Second)
		b.Release(success)
		wantHeld(t, "ny", c, stranger)
		wantLoad(t, g, 1, 1)
		kept, _ := stranger.Next(success)
		expect.Equal(t, "the visitor kept the place", kept, false)
		wantHeld(t, "y", c)
	})
}

func TestVisitorMovesToThePlaceThatIsFreedFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := fixed(2)
		lender, other := enter(t.Context(), g), enter(t.Context(), g)
		visitor, late := enter(t.Context(), g), enter(t.Context(), g)
		time.Sleep(time.Second)
		first, nested := lender.nested(), lender.nested()
		time.Sleep(time.Second)
		first.Release(success)
		wantHeld(t, "ynn", visitor, late, nested)
		other.Release(success)
		wantHeld(t, "ny", late, nested)
		wantLoad(t, g, 2, 1)
	})
}

func TestNobodyVisitsBelowAPinnedLeaseOrWithAPlaceOfTheirOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := fixed(1)
		lender := enter(t.Context(), g)
		sibling := enterAs(t.Context(), g, lender.User)
		time.Sleep(time.Second)
		first := lender.nested()
		wantHeld(t, "ny", sibling, first)
		first.Release(success)

		stranger := enter(t.Context(), g)
		time.Sleep(time.Second)
		pinned := enter(context.WithValue(t.Context(), g, new(lender.Lease().Pinned())), g)
		wantHeld(t, "nyy", stranger, pinned, pinned.nested())
	})
}

func TestRandomLoansLoseNoPlaceAndStrandNoRequest(t *testing.T) { synctest.Test(t, randomLoans) }

func randomLoans(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		limit := 1 + random.IntN(3)
		g := fixed(limit)
		contexts := []context.Context{t.Context()} // of tries, finished ones too
		var open []request
		from := map[*gate.Waiter]gate.Lease{}
		for range 80 {
			switch i := random.IntN(len(open) + 1); {
			case i == len(open) || random.IntN(3) == 0:
				ctx := contexts[random.IntN(len(contexts))]
				r := enter(ctx, g)
				open, from[r.Waiter] = append(open, r), gate.LeaseIn(ctx, g)
				time.Sleep(time.Duration(random.IntN(40)+1) * time.Millisecond) // Some become visitors.
			case open[i].held() && random.IntN(2) == 0:
				contexts = append(contexts, open[i].under(t.Context()))
			default:
				open[i].Abandon()
				open = slices.Delete(open, i, i+1)
			}
			if s := g.Stats(nil); s.Running > limit || s.Waiting > 0 && s.Running < limit {
				t.Fatalf("seed %d: %+v", seed, s)
			}
			for _, r := range open {
				if r.held() || !from[r.Waiter].Live() {
					continue
				}
				if held := len(open) - g.Stats(nil).Waiting; held <= limit {
					t.Fatalf("seed %d: a nested request waits, and no place is lent", seed)
				}
			}
		}
		for len(open) > 0 {
			i := slices.IndexFunc(open, request.held)
			if i < 0 {
				t.Fatalf("seed %d: %d requests wait, and none runs", seed, len(open))
			}
			open[i].Release(success)
			open = slices.Delete(open, i, i+1)
		}
		wantLoad(t, g, 0, 0)
	}
}
