package tests

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride-go/stride"
)

var (
	poolSoakTasks = flag.Int("soak", 200_000, "the number of tasks that TestPoolSoak runs")
	poolSoakSeed  = flag.Uint64("soak.seed", 1, "the seed of TestPoolSoak")
)

// TestPoolSoak runs pools of many kinds on real threads, and shuts each down among its
// submitters. A task must have run once if it was accepted, and otherwise never.
func TestPoolSoak(t *testing.T) {
	random := rand.New(rand.NewPCG(*poolSoakSeed, 0))
	ran, pools := 0, 0
	for ; ran < *poolSoakTasks && !t.Failed(); pools++ {
		ran += poolSoakOne(t, random, 1<<random.IntN(16))
	}
	t.Logf("%d tasks ran, in %d pools", ran, pools)
}

// A poolLedger has an entry for each task that may be submitted.
type poolLedger struct {
	pool    *stride.Pool
	next    atomic.Int64
	entries []struct{ accepted, ran atomic.Int32 }
	failed  atomic.Int64
	refuses bool // Some first tries are refused. Their pauses take real time, so few pools do this.
}

// submit offers the next task, in a way that depends on its number.
func (l *poolLedger) submit(ctx context.Context) error {
	id := l.next.Add(1) - 1
	if id >= int64(len(l.entries)) {
		return stride.ErrClosed
	}
	entry, refused := &l.entries[id], false
	task := func(ctx context.Context) error {
		if l.refuses && id%4099 == 1 && !refused {
			refused = true
			return stride.Overloaded(errPoolTask, 0)
		}
		entry.ran.Add(1)
		switch {
		case id%61 == 2:
			_ = l.submit(ctx) // The ledger has the answer.
		case id%127 == 3:
			runtime.Gosched()
		case id%509 == 4:
			l.failed.Add(1)
			return errPoolTask
		case id%2039 == 5:
			l.failed.Add(1)
			runtime.Goexit()
		}
		return nil
	}
	var err error
	switch {
	case id%(31+id/1024%2*1000) == 0: // Waiting ends a run of quick tasks, so at times it is rare.
		// A future was accepted if it has its result.
		result, err := stride.Async(ctx, l.pool, func(context.Context) (int64, error) {
			entry.ran.Add(1)
			return id + 1, nil
		}).Wait(ctx)
		if err == nil && result == id+1 {
			entry.accepted.Add(1)
		}
		return err
	case id%7 == 0:
		err = l.pool.TrySubmit(ctx, task)
	default:
		err = l.pool.Submit(ctx, task)
	}
	if err == nil {
		entry.accepted.Add(1)
	}
	return err
}

// poolSoakOne shuts a pool down after about size tasks, and returns how many ran.
func poolSoakOne(t *testing.T, random *rand.Rand, size int) (ran int) {
	var reported atomic.Int64
	options := []stride.Option{
		stride.Workers([]int{0, 1, 2, 10, 1000}[random.IntN(5)]),
		stride.Buffer([]int{0, 16, 1024, 1024}[random.IntN(4)]),
		stride.OnError(func(*stride.ItemError) { reported.Add(1) }),
	}
	limiter := stride.NewLimiter(stride.Fixed(2))
	if random.IntN(4) == 0 {
		options = append(options, stride.WithLimiter(limiter))
	}
	l := &poolLedger{pool: stride.NewPool(options...), entries: make([]struct{ accepted, ran atomic.Int32 }, size+64)}
	l.refuses = random.IntN(16) == 0

	enough := make(chan struct{})
	sayEnough := sync.OnceFunc(func() { close(enough) })
	var submitters sync.WaitGroup
	for s := range 1 + random.IntN(4) {
		ctx := context.Background()
		if s == 2 {
			ctx = t.Context()
		}
		submitters.Go(func() {
			for n := 1; !errors.Is(l.submit(ctx), stride.ErrClosed); n++ {
				if n%1000 == 0 {
					limiter.SetBounds(stride.Fixed(1 + n/1000%4))
				}
				if l.next.Load() >= int64(size) {
					sayEnough()
					runtime.Gosched()
				}
			}
			sayEnough()
		})
	}

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	select {
	case <-enough:
	case <-ctx.Done():
	}
	if err := l.pool.Shutdown(ctx); err != nil || ctx.Err() != nil {
		t.Fatalf("the pool hangs: Shutdown returned %v, with %+v", err, l.pool.Stats())
	}
	for i := range l.entries {
		ran += int(l.entries[i].ran.Load())
	}
	submitters.Wait()
	accepted := 0
	for i := range l.entries {
		e := &l.entries[i]
		accepted += int(e.accepted.Load())
		if e.ran.Load() != e.accepted.Load() {
			t.Fatalf("task %d: accepted %d times, ran %d times", i, e.accepted.Load(), e.ran.Load())
		}
	}
	s := l.pool.Stats()
	poolEqual(t, "tasks run by the end of Shutdown", ran, accepted)
	poolEqual(t, "tasks in Stats", int(s.Succeeded+s.Failed), ran)
	poolEqual(t, "errors reported", reported.Load(), l.failed.Load())
	poolEqual(t, "places left held", limiter.Stats().Running, 0)
	return ran
}
