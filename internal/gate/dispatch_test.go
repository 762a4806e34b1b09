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
	u.Policy = retry.Policy{Retries: retry.Default, Patience: time.Hour}
	return u
}

func probingGate(t *testing.T) *gate.Gate {
	g := fixed(8)
	for !g.Probing() {
		r := enterAs(t.Context(), g, patient())
		time.Sleep(time.Millisecond)
		r.refused(0)
	}
	return g
}

func TestProbingGateLetsOneGoUntilOneIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := probingGate(t)
		var r []request
		for range 8 {
			r = append(r, enterAs(t.Context(), g, patient()))
		}
		wantHeld(t, "nnnnnnnn", r...)
		<-r[0].granted
		wantHeld(t, "ynnnnnnn", r...)
		r[0].Release(success)
		wantHeld(t, "yyyyyyyy", r...)
		expect.Equal(t, "probing", g.Probing(), false)
		expect.Equal(t, "limit", g.Limit(), 8)
	})
}

func TestRequestWithNoRetriesPassesThoseThatWaitForAProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := probingGate(t)
		waits, once := enterAs(t.Context(), g, patient()), enter(t.Context(), g)
		wantHeld(t, "ny", waits, once)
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
