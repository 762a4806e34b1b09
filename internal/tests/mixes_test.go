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

	items, stopAt           int
	stop                    string
	cancel                  context.CancelCauseFunc
	workers, perKey, bytes  int // bounds; 0: none
	results, serial, blocks bool
	limited                 int
	neighbour               func(context.Context, int) error // runs a task under one of the call's shared limits

	mu              sync.Mutex
	taken           int
	ends            map[int][]string
	tries           map[int]int
	running         int
	runningByKey    [3]int
	held, heldItems int
	counted         map[int]bool
	lastOfChain     [5]int // the item that was last tried, plus one
	inChain         [5]int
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

// count changes the tries that run under the key of item i, and checks every cap.
func (m *mix) count(i, delta int) {
	m.countKey(i, delta)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running += delta
	if m.workers > 0 && m.running > m.workers || m.limited > 0 && m.running > m.limited {
		m.t.Errorf("%s: %d run", m.name, m.running)
	}
}

func (m *mix) countKey(i, delta int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runningByKey[i%3] += delta
	if m.perKey > 0 && m.runningByKey[i%3] > m.perKey {
		m.t.Errorf("%s: %v run by key", m.name, m.runningByKey)
	}
}

func (m *mix) enter(i int) (try int, leave func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tries[i]++
	if m.tries[i] == 1 {
		m.held, m.heldItems, m.counted[i] = m.held+sizeOf(i), m.heldItems+1, true
	}
	if m.bytes > 0 && m.heldItems > 1 && m.held > m.bytes {
		m.t.Errorf("%s: %d bytes are held", m.name, m.held)
	}
	if m.serial && (m.inChain[i%5] > 0 || m.lastOfChain[i%5] > i+1) {
		m.t.Errorf("%s: item %d is tried after or beside item %d", m.name, i, m.lastOfChain[i%5]-1)
	}
	m.lastOfChain[i%5], m.inChain[i%5] = i+1, m.inChain[i%5]+1
	return m.tries[i], func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.inChain[i%5]--
	}
}

func (m *mix) work(ctx context.Context, i int) error {
	m.count(i, 1)
	defer m.count(i, -1)
	return nap(ctx, time.Duration(i*7%5)*time.Millisecond/2)
}

// disturb uses the call's shared limits from outside, until ctx is done.
func (m *mix) disturb(ctx context.Context) {
	for i := 0; m.neighbour != nil && i < 30 && ctx.Err() == nil; i++ {
		_ = m.neighbour(stride.WithPriority(ctx, i%3-1), i)
	}
}

func (m *mix) task(ctx context.Context, i int) error {
	try, leave := m.enter(i)
	defer leave()
	if err := m.work(ctx, i); err != nil {
		return err
	}
	if m.blocks && i%3 != 1 {
		if err := stride.Blocking(ctx, func() { time.Sleep(time.Duration(i%2) * time.Millisecond) }); err != nil {
			return err
		}
	}
	if err := m.work(ctx, i); err != nil {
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
			failed = errors.Join(failed, err)
			if err == nil && !m.consume(i) {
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
	n, keyOf := 1+m.IntN(3), func(i int) int { return i % 3 }
	keys := &stride.KeyedLimiter[int]{New: func(int) *stride.Limiter { return stride.NewLimiter(stride.Bounds{Max: n}) }}
	switch {
	case m.with(3, "PerKey", stride.PerKey(keyOf, stride.Bounds{Max: n})):
		m.perKey = n
	case m.with(2, "WithKeyedLimiter", stride.WithKeyedLimiter(keys, keyOf)):
		m.perKey = n
		m.neighbour = func(ctx context.Context, i int) error {
			return keys.Do(ctx, keyOf(i), func(ctx context.Context) error {
				m.countKey(i, 1)
				defer m.countKey(i, -1)
				return nap(ctx, time.Millisecond)
			})
		}
	}
	m.blocks = m.with(3, "Blocking", stride.Option{})
	m.serial = call == "ConsumeByKey" || call != "Walk" && call != "Graph" && m.with(3, "SerialBy", stride.SerialBy(func(i int) int { return i % 5 }))
	if m.with(2, "Size", stride.Size(func(i int) int64 { return int64(sizeOf(i)) })) {
		if n := 1 + m.IntN(60); m.with(2, "Budget", stride.Budget(int64(n))) {
			m.bytes = n
		}
		m.with(4, "SizeRate", stride.SizeRate(new(bucket)))
		if call == "Each" {
			m.with(2, "LargestFirst", stride.LargestFirst())
		}
	}
	most := 1 + m.IntN(4)
	if l := stride.NewLimiter(stride.Bounds{Max: most}); m.with(3, "WithLimiter", stride.WithLimiter(l)) {
		m.limited = most
		if m.neighbour == nil {
			m.neighbour = func(ctx context.Context, i int) error {
				do := []func(context.Context, poolTask) error{l.Do, l.TryDo}[i%2]
				return do(ctx, func(ctx context.Context) error { return nap(ctx, time.Millisecond) })
			}
		}
	}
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
			var neighbour sync.WaitGroup
			neighbour.Go(func() { m.disturb(ctx) })
			endingOf(func() { err = mixedCalls[call](stride.WithPriority(ctx, int(seed%3)-1), m) })
			neighbour.Wait()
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
