package gate_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/gate"
)

// A desk is the Holder of many requests. It counts how often the gate looks at one.
type desk struct {
	context.Context
	held  chan *gate.Place
	looks atomic.Int64
}

func newDesk() *desk { return &desk{held: make(chan *gate.Place, 8)} }

// crowd is n, or far fewer under the race detector, which is slow.
func crowd(n int) int {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return n / 20
	}
	return n
}

func (d *desk) Deadline() (time.Time, bool) { d.looks.Add(1); return time.Time{}, false }

type ticket struct {
	gate.Place
	desk *desk
}

func (t *ticket) Granted()     { t.desk.held <- &t.Place }
func (t *ticket) Backlog() int { t.desk.looks.Add(1); return 1 }

func (d *desk) ask(g *gate.Gate, class gate.Class) *gate.Place {
	t := &ticket{desk: d}
	t.Gate, t.Holder, t.User = g, t, patient()
	t.User.Class, t.User.Context = class, d
	t.Request(gate.Lease{})
	return &t.Place
}

// serve ends the try that was granted first.
func (d *desk) serve() gate.Class {
	p := <-d.held
	p.Release(success)
	return p.User.Class
}

func memory() (m runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&m)
	return m
}

func TestAMillionTenantsOverTimeLeaveNoMemory(t *testing.T) {
	const present = 16
	g, d, before := fixed(4), newDesk(), memory()
	for i := range crowd(1_000_000) {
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
		waiters := crowd(100_000)
		g, d, random := new(gate.Gate), newDesk(), rand.New(rand.NewPCG(1, 0))
		g.SetBounds(1, 8)
		enterAs(t.Context(), g, patient()).refused(time.Minute)
		before := memory()
		for i := range waiters {
			d.ask(g, gate.Class{Priority: random.IntN(1 << (i % 20))})
			if i%100 == 0 {
				time.Sleep(time.Millisecond)
			}
		}
		last := 1 << 20
		for range waiters {
			priority := d.serve().Priority
			if priority > last {
				t.Fatalf("priority %d follows %d", priority, last)
			}
			last = priority
		}
		if looks, bytes := int(d.looks.Load())/waiters, int(memory().TotalAlloc-before.TotalAlloc)/waiters; looks > 10 || bytes > 2000 {
			t.Errorf("each waiter cost %d looks and %d bytes", looks, bytes)
		}
	})
}
