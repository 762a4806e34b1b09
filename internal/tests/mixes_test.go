package tests

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

var mixes = flag.Int("mixes", 1500, "how many random mixes of calls and options to try")

// A mix is one call with random options and a random way to end, and what became of its items.
type mix struct {
	*rand.Rand
	t    *testing.T
	name string
	opts []stride.Option

	items, stopAt          int
	stop                   string
	cancel                 context.CancelCauseFunc
	workers, perKey, bytes int // bounds; 0: none
	results                bool

	mu              sync.Mutex
	taken           int
	ends            map[int][]string
	tries           map[int]int
	running         int
	runningByKey    [3]int
	held, heldItems int
	counted         map[int]bool
}

func sizeOf(i int) int { return i * i % 23 }

func (m *mix) with(odds int, name string, opt stride.Option) bool {
	if m.IntN(odds) > 0 {
		return false
	}
	m.name, m.opts = m.name+" "+name, append(m.opts, opt)
	return true
}

// note files how an item has ended.
func (m *mix) note(i int, end string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ends[i] = append(m.ends[i], end)
	if m.counted[i] {
		m.held, m.heldItems, m.counted[i] = m.held-sizeOf(i), m.heldItems-1, false
	}
}

func (m *mix) enter(i int) (try int, leave func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running++
	m.runningByKey[i%3]++
	if m.tries[i]++; m.tries[i] == 1 {
		m.held, m.heldItems, m.counted[i] = m.held+sizeOf(i), m.heldItems+1, true
	}
	if m.workers > 0 && m.running > m.workers || m.perKey > 0 && m.runningByKey[i%3] > m.perKey || m.bytes > 0 && m.heldItems > 1 && m.held > m.bytes {
		m.t.Errorf("%s: %d run, %v by key, and %d bytes are held", m.name, m.running, m.runningByKey, m.held)
	}
	return m.tries[i], func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.running--
		m.runningByKey[i%3]--
	}
}

func (m *mix) task(ctx context.Context, i int) error {
	try, leave := m.enter(i)
	defer leave()
	if err := nap(ctx, time.Duration(i*7%5)*time.Millisecond); err != nil {
		return err
	}
	switch {
	case i%11 == 3 && try < 3:
		return stride.Overloaded(errBusy, time.Duration(i%2)*time.Second)
	case i%13 == 5 && m.stop == "refusals":
		return stride.Overloaded(errBusy, 0)
	case i != m.stopAt:
	case m.stop == "failure":
		return errBroken
	case m.stop == "panic":
		m.note(i, "panicked")
		explode()
	case m.stop == "cancellation":
		m.cancel(errStopped)
	}
	if !m.results {
		m.note(i, "succeeded")
	}
	return nil
}

func (m *mix) source(_ context.Context, yield func(int) bool) error {
	for m.taken = 1; yield(m.taken-1) && m.taken < m.items; m.taken++ {
	}
	return nil
}

func (m *mix) consume(i int) bool {
	time.Sleep(time.Millisecond)
	m.note(i, "consumed")
	return m.stop != "break" || i != m.stopAt
}

var mixedCalls = map[string]func(context.Context, *mix) error{
	"Each": func(ctx context.Context, m *mix) error {
		return stride.Each(ctx, upTo(m.items), m.task, m.opts...)
	},
	"Walk": func(ctx context.Context, m *mix) error {
		m.with(2, "NewestFirst", stride.NewestFirst())
		return stride.Walk(ctx, upTo(m.items), func(ctx context.Context, i int, _ func(int)) error { return m.task(ctx, i) }, m.opts...)
	},
	"Graph": func(ctx context.Context, m *mix) error {
		return stride.Graph(ctx, upTo(m.items), func(i int) []int { return []int{i / 2, i / 5}[:min(i/3, 2)] }, m.task, m.opts...)
	},
	"Consume": func(ctx context.Context, m *mix) error { return stride.Consume(ctx, m.source, m.task, m.opts...) },
	"ConsumeByKey": func(ctx context.Context, m *mix) error {
		return stride.ConsumeByKey(ctx, m.source, func(i int) int { return i % 5 }, m.task, m.opts...)
	},
	"Stream": func(ctx context.Context, m *mix) (failed error) {
		for i, err := range stride.Stream(ctx, m.source, echoing(m.task), m.opts...) {
			if failed = errors.Join(failed, err); err == nil && !m.consume(i) {
				return errStopped
			}
		}
		return failed
	},
	"Sink": func(ctx context.Context, m *mix) error {
		s := stride.NewSink(ctx, echoing(m.task), func(i int) error { return map[bool]error{false: errStopped}[m.consume(i)] }, m.opts...)
		for m.taken = 0; m.taken < m.items && s.Send(m.taken) == nil; m.taken++ {
		}
		return s.Close()
	},
}

func newMix(t *testing.T, seed uint64) (m *mix, call string) {
	m = &mix{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, ends: map[int][]string{}, tries: map[int]int{}, counted: map[int]bool{}}
	call = []string{"Each", "Walk", "Graph", "Consume", "ConsumeByKey", "Stream", "Sink"}[m.IntN(7)]
	m.items = 1 + m.IntN(60)
	m.taken, m.stopAt, m.stop = m.items, m.IntN(m.items), []string{"nothing", "failure", "panic", "cancellation", "break", "refusals"}[m.IntN(6)]
	m.name, m.results = fmt.Sprintf("seed %d: %s with %s at %d of %d,", seed, call, m.stop, m.stopAt, m.items), call == "Stream" || call == "Sink"
	m.opts = []stride.Option{
		stride.OnSkip(func(i int) { m.note(i, "skipped") }),
		stride.OnError(func(e *stride.ItemError) { m.note(e.Item.(int), "failed") }),
	}
	if n := 1 + m.IntN(5); m.with(2, "Workers", stride.Workers(n)) {
		m.workers = n
	}
	if n := 1 + m.IntN(3); call != "ConsumeByKey" && m.with(2, "PerKey", stride.PerKey(func(i int) int { return i % 3 }, stride.Bounds{Max: n})) {
		m.perKey = n
	}
	if m.with(2, "Size", stride.Size(func(i int) int64 { return int64(sizeOf(i)) })) {
		if n := 1 + m.IntN(60); m.with(2, "Budget", stride.Budget(int64(n))) {
			m.bytes = n
		}
		if m.with(4, "SizeRate", stride.SizeRate(new(bucket))); call == "Each" {
			m.with(2, "LargestFirst", stride.LargestFirst())
		}
	}
	m.with(3, "WithLimiter", stride.WithLimiter(stride.NewLimiter(stride.Bounds{Max: 1 + m.IntN(4)})))
	m.with(2, "KeepGoing", stride.KeepGoing())
	m.with(4, "Rate", stride.Rate(rateFunc(func(ctx context.Context) error { return nap(ctx, time.Millisecond) })))
	m.with(4, "Timeout", stride.Timeout(3500*time.Microsecond))
	m.with(4, "RetryIf", stride.RetryIf(func(error) bool { return true }))
	m.with(4, "Patience", stride.Patience(time.Second))
	m.with(4, "OnProgress", stride.OnProgress(func(stride.Progress) {}))
	if m.results || call == "Consume" || call == "ConsumeByKey" {
		m.with(2, "Buffer", stride.Buffer(m.IntN(4)))
	}
	if m.results {
		m.with(1, "OnDrop", stride.OnDrop(func(i int) { m.note(i, "dropped") }))
		m.with(2, "Unordered", stride.Unordered())
	}
	return m, call
}

// The bubble fails if the call hangs or leaves a goroutine.
func TestEachItemEndsInOneWayUnderAnyOptions(t *testing.T) {
	for seed := range uint64(*mixes) {
		synctest.Test(t, func(t *testing.T) {
			m, call := newMix(t, seed)
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			m.cancel = cancel
			defer time.AfterFunc(24*time.Hour, func() { panic(m.name + ": it hangs") }).Stop()
			err := errBroken
			endingOf(func() { err = mixedCalls[call](ctx, m) })
			for i := range m.items {
				ends, want := m.ends[i], 0
				if i < m.taken {
					want = 1
				}
				if len(ends) != want || err == nil && !slices.Contains(ends, "succeeded") && !slices.Contains(ends, "consumed") {
					t.Fatalf("%s: the error is %v, and item %d of %d taken has %v", m.name, err, i, m.taken, ends)
				}
			}
		})
	}
}
