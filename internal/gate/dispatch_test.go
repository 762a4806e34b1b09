package gate_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

func patient() *gate.User {
	u := new(gate.User)
	u.Policy = retry.Policy{Retries: retry.Retries, Patience: time.Hour}
	return u
}

func closedGate(t *testing.T) *gate.Gate {
	g := fixed(8)
	for !g.Closed() {
		r := enterAs(t.Context(), g, patient())
		time.Sleep(time.Millisecond)
		r.refused(0)
	}
	return g
}

func TestClosedGateLetsOneProbeGoAndThenTwiceAsMany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := closedGate(t)
		var r []request
		for range 8 {
			r = append(r, enterAs(t.Context(), g, patient()))
		}
		wantHeld(t, "nnnnnnnn", r...)
		<-r[0].granted
		wantHeld(t, "ynnnnnnn", r...)
		r[0].Release(success)
		wantHeld(t, "yyynnnnn", r...)
		expect.Equal(t, "closed", g.Closed(), false)
		<-r[3].granted
		synctest.Wait()
		wantHeld(t, "yyyyyyyn", r...)
		expect.Equal(t, "limit", g.Limit(), 8)
	})
}

func TestRequestWithNoRetriesPassesThoseThatWaitForAProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := closedGate(t)
		waits, once := enterAs(t.Context(), g, patient()), enter(t.Context(), g)
		wantHeld(t, "nyy", waits, once, enterAs(once.under(t.Context()), g, patient()))
		waits.Abandon()
	})
}

func TestUrgentRequestPassesAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := fixed(2)
		enter(t.Context(), g).refused(time.Minute)
		u := new(gate.User)
		u.Urgent.Store(true)
		waits := enter(t.Context(), g)
		wantHeld(t, "ny", waits, enterAs(t.Context(), g, u))
		waits.Abandon()
	})
}
