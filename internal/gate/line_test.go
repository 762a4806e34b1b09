package gate_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/gate"
)

// A desk is the Holder of many requests. It counts how often the gate looks at one.
type desk struct {
	context.Context
	held  []*gate.Place
	looks int
}

func (d *desk) Deadline() (time.Time, bool) { d.looks++; return time.Time{}, false }

type ticket struct {
	gate.Place
	desk *desk
}

func (t *ticket) Granted()     { t.desk.held = append(t.desk.held, &t.Place) }
func (t *ticket) Backlog() int { t.desk.looks++; return 1 }

func (d *desk) ask(g *gate.Gate, class gate.Class) *gate.Place {
	t := &ticket{desk: d}
	t.Gate, t.Holder, t.User = g, t, patient()
	t.User.Class, t.User.Context = class, d
	t.Request(gate.Lease{})
	return &t.Place
}

// serve ends the try that was granted first.
func (d *desk) serve() {
	p := d.held[0]
	d.held = d.held[1:]
	p.Release(success)
}

func memory() (m runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&m)
	return m
}

func TestAMillionTenantsOverTimeLeaveNoMemory(t *testing.T) {
	const present = 16
	tenants := 1_000_000
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		tenants /= 20
	}
	g, d, before := fixed(4), new(desk), memory()
	for i := range tenants {
		p := d.ask(g, gate.Class{Tenant: strconv.Itoa(i)})
		if i >= present && (i%3 > 0 || !p.Withdraw()) {
			d.serve()
		}
	}
	for len(d.held) > 0 {
		d.serve()
	}
	if kept := int64(memory().HeapAlloc - before.HeapAlloc); kept > 256<<10 {
		t.Errorf("%d bytes are kept", kept)
	}
	wantLoad(t, g, 0, 0)
}

// They arrive during a pause, in which the gate has most reason to look through its line.
func TestManyWaitersWithMixedPrioritiesCostInProportion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waiters = 100_000
		g, d, random := new(gate.Gate), new(desk), rand.New(rand.NewPCG(1, 0))
		g.SetBounds(1, 8)
		enterAs(t.Context(), g, patient()).refused(time.Minute)
		before := memory()
		for i := range waiters {
			d.ask(g, gate.Class{Priority: random.IntN(1 << (i % 20))})
			if i%100 == 0 {
				time.Sleep(time.Millisecond)
			}
		}
		time.Sleep(time.Minute)
		served := 0
		for last := 1 << 20; len(d.held) > 0; served++ {
			priority := d.held[0].User.Class.Priority
			if priority > last {
				t.Fatalf("priority %d follows %d", priority, last)
			}
			last = priority
			d.serve()
			for len(d.held) == 0 && served+1 < waiters { // The refusal has made it space its starts.
				time.Sleep(time.Millisecond)
			}
		}
		expect.Equal(t, "served", served, waiters)
		if looks, bytes := d.looks/waiters, (memory().TotalAlloc-before.TotalAlloc)/waiters; looks > 10 || bytes > 2000 {
			t.Errorf("each waiter cost %d looks and %d bytes", looks, bytes)
		}
	})
}
