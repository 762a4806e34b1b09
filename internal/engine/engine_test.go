package engine_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/gate"
	"github.com/stride-go/stride/internal/retry"
)

var errBusy = errors.New("busy")

// A rig is the least Shape and Host. Its items are the tasks themselves.
type rig struct {
	engine engine.Engine[task]
	engine.Intake[task]
	ended  chan retry.Outcome
	aborts int
}

type task func(context.Context) error

func start(ctx context.Context, cfg engine.Config, tasks ...task) *rig {
	r := &rig{ended: make(chan retry.Outcome, len(tasks))}
	e := &r.engine
	e.Init(&cfg, r, r)
	e.Tasks, e.Stop, e.Labels = ctx, ctx, ctx
	r.Open(e, engine.FixedBuffer(1))
	for _, fn := range tasks {
		r.Admitted++
		r.Queue.Push(fn)
	}
	e.Nudge()
	return r
}

func (r *rig) Run(ctx context.Context, fn task) error { return fn(ctx) }

func (r *rig) End(_ task, e *retry.Ending) {
	r.Release()
	if e == nil {
		r.ended <- retry.Succeeded
	} else {
		r.ended <- e.Outcome
	}
}

func (r *rig) Context(*engine.Runner, task) context.Context { return r.engine.Tasks }
func (r *rig) Abort(*catch.PanicError)                      { r.aborts++ }
func (r *rig) Due(engine.Task[task])                        {}

func (r *rig) join() {
	r.engine.Drop()
	<-r.engine.Alive.Zero()
}

func refusing(times int, pause time.Duration) task {
	return func(context.Context) error {
		times--
		if times < 0 {
			return nil
		}
		return retry.Mark(errBusy, pause)
	}
}

func hanging(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }

func TestEachTaskEndsOnceWithItsOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		task    task
		outcome retry.Outcome
		aborts  int
	}{
		"repeated":  {refusing(2, 0), retry.Succeeded, 0},
		"exhausted": {refusing(3, 0), retry.Refused, 0},
		"timed out": {hanging, retry.Failed, 0},
		"skipped":   {func(context.Context) error { return engine.ErrSkipped }, retry.Undone, 0},
		"panicked":  {func(context.Context) error { panic("boom") }, retry.Failed, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t.Context(), engine.Config{Policy: retry.Policy{Retries: 2}, Timeout: time.Second}, c.task)
			r.join()
			expect.Equal(t, name+": outcome", <-r.ended, c.outcome)
			expect.Equal(t, name+": aborts", r.aborts, c.aborts)
			expect.Equal(t, name+": releases", r.Released(), 1)
		})
	}
}

func TestRefusedTaskKeepsItsHoldButNoPlaceUntilItIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		r := start(ctx, engine.Config{Policy: retry.Policy{Retries: 2}}, refusing(1, time.Minute))
		e := &r.engine
		e.Drop()
		synctest.Wait()
		expect.Equal(t, "ended", e.Ended(), false)
		expect.Equal(t, "retrying and running", [2]int{e.Retrying(), e.Gate.Stats(nil).Running}, [2]int{1, 0})
		cancel()
		synctest.Wait()
		expect.Equal(t, "ended after the cancellation", e.Ended(), true)
		expect.Equal(t, "outcome", <-r.ended, retry.Undone)
	})
}

func TestProducerGetsRoomFromAReleaseOrAHigherLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, begun := gate.Fixed(1), time.Now()
		slow := func(context.Context) error { time.Sleep(time.Minute); return nil }
		r := start(t.Context(), engine.Config{Limiter: g}, slow, slow)
		time.AfterFunc(time.Second, func() { g.SetBounds(2, 2) })
		r.Mu.Lock()
		for _, after := range []time.Duration{time.Second, time.Minute} {
			expect.Equal(t, "got room", r.AwaitRoom(r.HasRoom, nil, nil), true)
			expect.Equal(t, "after", time.Since(begun), after)
			r.Admitted++
		}
		r.Mu.Unlock()
		r.join()
	})
}

func TestLoneMayCallOffItsNextTryOrKeepItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg, g, tries := engine.Config{Policy: retry.Policy{Retries: 8}}, gate.Fixed(1), 0
		e := cfg.Do(t.Context(), g, engine.Lone{
			Try:   func(context.Context, *gate.Place) error { tries++; return retry.Mark(errBusy, 0) },
			Again: func() bool { return tries < 2 },
		})
		expect.Equal(t, "outcome", e.Outcome, retry.Refused)
		expect.Equal(t, "tries and places", [2]int{tries, g.Stats(nil).Running}, [2]int{2, 0})

		var kept *gate.Place
		cfg.Do(t.Context(), g, engine.Lone{Try: func(_ context.Context, p *gate.Place) error { kept = p; return engine.ErrPlaceTaken }})
		expect.Equal(t, "places", g.Stats(nil).Running, 1)
		kept.Release(gate.Success)
	})
}
