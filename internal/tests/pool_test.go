package tests

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

type (
	poolTask = func(context.Context) error
	poolKey  struct{}
)

var errPoolTask = errors.New("the task's error")

func poolNothing(context.Context) error { return nil }

// poolBlock returns a task that waits until release is called.
func poolBlock() (task poolTask, release func()) {
	ch := make(chan struct{})
	return func(context.Context) error { <-ch; return nil }, sync.OnceFunc(func() { close(ch) })
}

// poolHog keeps a place of l until release is called. It needs a bubble.
func poolHog(t *testing.T, l *stride.Limiter) (release func()) {
	task, release := poolBlock()
	go func() { poolWant(t, "Do", l.Do(context.Background(), task), nil) }()
	synctest.Wait()
	return release
}

func poolWant(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got error %v, want %v", what, got, want)
	}
}

func poolEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func poolSubmit(t *testing.T, p *stride.Pool, tasks ...poolTask) {
	t.Helper()
	for _, task := range tasks {
		if err := p.Submit(context.Background(), task); err != nil {
			t.Errorf("Submit: %v", err)
		}
	}
}

func poolShutdown(t *testing.T, p *stride.Pool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	poolWant(t, "Shutdown", p.Shutdown(ctx), nil)
}

// poolStart calls fn on a goroutine of the bubble, and lets it get as far as it can.
func poolStart(fn func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- fn() }()
	synctest.Wait()
	return result
}

func poolCancelled(cause error) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(cause)
	return ctx
}

// poolWorkers counts the worker goroutines of the caller's bubble.
func poolWorkers() (n int) {
	synctest.Wait()
	buf := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		if strings.Contains(stack, "synctest bubble") && strings.Contains(stack, "crew.(*Worker).run") {
			n++
		}
	}
	return n
}

// A poolGauge counts the tasks that run at once.
type poolGauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *poolGauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
}

func (g *poolGauge) sleep(context.Context) error {
	g.add(1)
	defer g.add(-1)
	time.Sleep(time.Millisecond)
	return nil
}

type poolRate poolTask

func (r poolRate) Wait(ctx context.Context) error { return r(ctx) }

// poolSprintAfter is enough quick tasks for a worker to be in its sprint loop.
const poolSprintAfter = 1000

func TestPoolRunsTasksOnceInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(1), stride.Buffer(50))
		var got, want []int
		for i := range 5 * poolSprintAfter {
			want = append(want, i)
			poolSubmit(t, p, func(context.Context) error { got = append(got, i); return nil })
		}
		poolShutdown(t, p)
		poolEqual(t, "in order", slices.Equal(got, want), true)
		poolEqual(t, "Succeeded", p.Stats().Succeeded, uint64(len(want)))
	})
}

func TestPoolFullRefusesOrWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(2), stride.Buffer(3))
		block, release := poolBlock()
		poolSubmit(t, p, block, block, block, block, block) // None may run on this goroutine.
		synctest.Wait()
		s := p.Stats()
		poolEqual(t, "limit, running, waiting", [3]int{s.Limit, s.Running, s.Waiting}, [3]int{2, 2, 3})

		refused := func(context.Context) error { t.Error("a refused task ran"); return nil }
		poolWant(t, "TrySubmit", p.TrySubmit(t.Context(), refused), stride.ErrFull)
		ctx, cancel := context.WithCancelCause(t.Context())
		first := poolStart(func() error { return p.Submit(ctx, refused) })
		patient := poolStart(func() error { return p.Submit(t.Context(), poolNothing) })
		last := poolStart(func() error { return p.Submit(ctx, refused) })
		cancel(errPoolTask)
		poolWant(t, "first waiter", <-first, errPoolTask)
		poolWant(t, "last waiter", <-last, errPoolTask)
		synctest.Wait()
		poolEqual(t, "answers without room", len(patient), 0)
		release()
		poolWant(t, "patient waiter", <-patient, nil)

		poolWant(t, "Submit when done", p.Submit(ctx, refused), errPoolTask)
		poolWant(t, "TrySubmit when done", p.TrySubmit(ctx, refused), errPoolTask)
		poolShutdown(t, p)
		poolEqual(t, "Succeeded", p.Stats().Succeeded, 6)
	})
}

func TestPoolWaitingSubmitterSeesTheLimitRise(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		p := stride.NewPool(stride.WithLimiter(l), stride.Buffer(0), stride.Retries(1), stride.OnError(func(*stride.ItemError) {}))
		// A paused task fills the pool but leaves the place free, so no worker waits in line.
		poolSubmit(t, p, func(context.Context) error { return stride.Overloaded(errPoolTask, 0) })
		synctest.Wait()
		waiter := poolStart(func() error { return p.Submit(t.Context(), poolNothing) })
		poolEqual(t, "answers at the old limit", len(waiter), 0)
		l.SetBounds(stride.Fixed(2))
		synctest.Wait()
		poolEqual(t, "answers at the new limit", len(waiter), 1)
		poolWant(t, "Submit", <-waiter, nil)
		poolShutdown(t, p)
	})
}

func TestPoolTaskHasValuesButOutlivesItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool()
		request, cancel := context.WithTimeout(context.WithValue(t.Context(), poolKey{}, "id"), time.Second)
		check := func(ctx context.Context) error {
			time.Sleep(time.Minute)
			_, timed := ctx.Deadline()
			poolEqual(t, "has a deadline", timed, false)
			poolEqual(t, "value", ctx.Value(poolKey{}), any("id"))
			poolWant(t, "Err", ctx.Err(), nil)
			poolWant(t, "Cause", context.Cause(ctx), nil)
			return nil
		}
		poolWant(t, "Submit", p.Submit(request, func(ctx context.Context) error {
			return errors.Join(check(ctx), p.Submit(ctx, check))
		}), nil)
		cancel()
		poolShutdown(t, p)
		poolEqual(t, "Succeeded", p.Stats().Succeeded, 2)
	})
}

func TestPoolTaskHasNoneOfItsSubmittersPlaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, p := stride.NewLimiter(stride.Fixed(1)), stride.NewPool()
		var ran atomic.Bool
		poolWant(t, "Do", l.Do(t.Context(), func(ctx context.Context) error {
			err := p.Submit(ctx, func(ctx context.Context) error {
				return l.Do(ctx, func(context.Context) error { ran.Store(true); return nil })
			})
			synctest.Wait()
			poolEqual(t, "ran in the submitter's place", ran.Load(), false)
			return err
		}), nil)
		poolShutdown(t, p)
		poolEqual(t, "ran", ran.Load(), true)
	})
}

func TestPoolLabelsReachTheirTaskAlone(t *testing.T) {
	// The labels of a goroutine show only in a profile.
	labelled := func() bool {
		var profile bytes.Buffer
		poolWant(t, "profile", pprof.Lookup("goroutine").WriteTo(&profile, 1), nil)
		for record := range strings.SplitSeq(profile.String(), "\n\n") {
			if strings.Contains(record, "crew.(*Worker).run") && strings.Contains(record, `"pool":"test"`) {
				return true
			}
		}
		return false
	}
	for _, before := range []int{0, poolSprintAfter} {
		synctest.Test(t, func(t *testing.T) {
			p := stride.NewPool(stride.Workers(1))
			expect := func(want bool) poolTask {
				return func(ctx context.Context) error {
					_, inContext := pprof.Label(ctx, "pool")
					poolEqual(t, "label in context, on goroutine", [2]bool{inContext, labelled()}, [2]bool{want, want})
					return nil
				}
			}
			block, release := poolBlock()
			pprof.Do(t.Context(), pprof.Labels("pool", "test"), func(ctx context.Context) {
				poolSubmit(t, p, expect(false), block) // This goroutine starts the worker.
				poolSubmit(t, p, slices.Repeat([]poolTask{poolNothing}, before)...)
				poolWant(t, "Submit", p.Submit(ctx, expect(true)), nil)
				poolSubmit(t, p, expect(false))
				stride.Async(ctx, p, poolFuture(expect(true)))
				poolSubmit(t, p, expect(false))
			})
			release()
			poolShutdown(t, p)
		})
	}
}

func TestPoolContextThatOutlivesItsTaskHasNoRights(t *testing.T) {
	for name, submitter := range map[string]context.Context{
		"bare":   context.Background(),
		"values": context.WithValue(context.Background(), poolKey{}, 1),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := stride.NewPool(stride.Workers(1), stride.Buffer(poolSprintAfter+1))
				block, release := poolBlock()
				poolSubmit(t, p, block)
				var past []context.Context
				for range poolSprintAfter {
					poolWant(t, "Submit", p.Submit(submitter, func(ctx context.Context) error {
						past = append(past, ctx)
						poolWant(t, "Submit by a running task", p.Submit(ctx, poolNothing), nil)
						return nil
					}), nil)
				}
				poolSubmit(t, p, func(context.Context) error { // on the same worker
					runtime.GC()
					for _, ctx := range past {
						poolWant(t, "Err", ctx.Err(), nil)
						poolWant(t, "Submit by a past task", p.Submit(ctx, poolNothing), stride.ErrClosed)
					}
					return nil
				})
				shutdown := poolStart(func() error { return p.Shutdown(t.Context()) })
				release()
				poolWant(t, "Shutdown", <-shutdown, nil)
				poolEqual(t, "Succeeded", p.Stats().Succeeded, 2*poolSprintAfter+2)
			})
		})
	}
}

func TestPoolShutdownRefusesWakesAndJoins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(1), stride.Buffer(1))
		block, release := poolBlock()
		poolSubmit(t, p, block, block)
		var submits, shutdowns []<-chan error
		for range 3 {
			submits = append(submits, poolStart(func() error { return p.Submit(t.Context(), poolNothing) }))
		}
		for range 3 {
			shutdowns = append(shutdowns, poolStart(func() error { return p.Shutdown(t.Context()) }))
		}
		for i := range submits {
			poolWant(t, "waiting Submit", <-submits[i], stride.ErrClosed)
			poolEqual(t, "early returns of Shutdown", len(shutdowns[i]), 0)
		}
		poolWant(t, "TrySubmit", p.TrySubmit(t.Context(), poolNothing), stride.ErrClosed)
		release()
		for _, shutdown := range shutdowns {
			poolWant(t, "Shutdown", <-shutdown, nil)
		}
		poolEqual(t, "Succeeded", p.Stats().Succeeded, 2)
		poolEqual(t, "workers", poolWorkers(), 0)
		poolWant(t, "later Submit", p.Submit(context.Background(), poolNothing), stride.ErrClosed)
		poolWant(t, "later Shutdown", p.Shutdown(poolCancelled(errPoolTask)), nil)
	})
}

func TestPoolForcedShutdownRunsCleanUpWithoutRateOrRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits, tries, failures atomic.Int32
		p := stride.NewPool(stride.Workers(1),
			stride.Rate(poolRate(func(context.Context) error { waits.Add(1); return nil })),
			stride.OnError(func(*stride.ItemError) { failures.Add(1) }))
		refuse := func(context.Context) error { tries.Add(1); return stride.Overloaded(errPoolTask, 0) }
		errForced := errors.New("forced")
		poolSubmit(t, p, refuse, func(ctx context.Context) error {
			<-ctx.Done()
			poolWant(t, "Submit once cancelled", p.Submit(context.WithoutCancel(ctx), poolNothing), stride.ErrClosed)
			return nil
		}, func(ctx context.Context) error {
			poolWant(t, "a queued task's cause", context.Cause(ctx), errForced)
			return refuse(ctx)
		})
		synctest.Wait()
		start := time.Now()
		poolWant(t, "Shutdown", p.Shutdown(poolCancelled(errForced)), errForced)
		poolShutdown(t, p)
		poolEqual(t, "time paused", time.Since(start), 0)
		poolEqual(t, "waits, tries, failures", [3]int32{waits.Load(), tries.Load(), failures.Load()}, [3]int32{2, 2, 2})
	})
}

func TestPoolShutdownByItsOwnTaskBeginsAndFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool()
		result := make(chan error)
		poolSubmit(t, p, func(ctx context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			result <- p.Shutdown(ctx)
			return nil
		})
		poolEqual(t, "failed", <-result != nil, true)
		poolWant(t, "Submit", p.Submit(t.Context(), poolNothing), stride.ErrClosed)
		poolShutdown(t, p)
	})
}

func poolPanic(context.Context) error { panic("boom") }

func TestPoolFailuresAreReportedAndStopNothing(t *testing.T) {
	for _, before := range []int{0, poolSprintAfter} {
		synctest.Test(t, func(t *testing.T) {
			var got []*stride.ItemError
			p := stride.NewPool(stride.Workers(1), stride.Buffer(5*poolSprintAfter), stride.Recover(),
				stride.OnError(func(e *stride.ItemError) { got = append(got, e) }))
			block, release := poolBlock()
			poolSubmit(t, p, block)
			for _, task := range []poolTask{
				func(context.Context) error { return errPoolTask },
				poolPanic,
				func(context.Context) error { runtime.Goexit(); return nil },
				poolNothing,
			} {
				poolSubmit(t, p, append(slices.Repeat([]poolTask{poolNothing}, before), task)...)
			}
			release()
			poolShutdown(t, p)
			if len(got) != 3 {
				t.Fatalf("OnError got %v, want three errors", got)
			}
			poolEqual(t, "error", *got[0], stride.ItemError{Index: -1, Err: errPoolTask})
			var panicked *stride.PanicError
			if !errors.As(got[1], &panicked) || panicked.Value != "boom" || !bytes.Contains(panicked.Stack, []byte("poolPanic")) {
				t.Errorf("got %v, want the panic and its stack", got[1])
			}
			poolEqual(t, "names Goexit", strings.Contains(got[2].Error(), "Goexit"), true)
			s := p.Stats()
			poolEqual(t, "succeeded, failed", [2]uint64{s.Succeeded, s.Failed}, [2]uint64{uint64(4*before + 2), 3})
		})
	}
}

func TestPoolCallsOnErrorOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0 // The race detector watches this.
		var gauge poolGauge
		p := stride.NewPool(stride.Workers(8), stride.OnError(func(*stride.ItemError) {
			calls++
			_ = gauge.sleep(t.Context())
		}))
		for range 100 {
			poolSubmit(t, p, func(context.Context) error { return errPoolTask })
		}
		poolShutdown(t, p)
		poolEqual(t, "calls, at once", [2]int{calls, gauge.peak}, [2]int{100, 1})
	})
}

func TestPoolLogsErrorsByDefault(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	defer log.SetFlags(log.Flags())
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))
	p := stride.NewPool()
	poolSubmit(t, p, func(context.Context) error { return errPoolTask })
	poolShutdown(t, p)
	poolEqual(t, "log lines with the error", strings.Count(logged.String(), errPoolTask.Error()), 1)
}

func TestPoolPanicEndsTheProgram(t *testing.T) {
	if os.Getenv("STRIDE_TEST_POOL_PANIC") != "" {
		p := stride.NewPool()
		poolSubmit(t, p, poolPanic)
		poolShutdown(t, p)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "STRIDE_TEST_POOL_PANIC=1")
	out, err := cmd.CombinedOutput()
	if err == nil || !bytes.Contains(out, []byte("panic: boom")) || !bytes.Contains(out, []byte("poolPanic")) {
		t.Errorf("got %v, want a crash with the task's stack:\n%s", err, out)
	}
}

func TestPoolRepeatsRefusedTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var last error
		p := stride.NewPool(stride.Workers(1), stride.Retries(2), stride.OnError(func(e *stride.ItemError) { last = e }))
		tries := 0
		poolSubmit(t, p, func(context.Context) error { tries++; return stride.Overloaded(errPoolTask, time.Second) })
		synctest.Wait()
		s := p.Stats()
		poolEqual(t, "running, waiting in a pause", [2]int{s.Running, s.Waiting}, [2]int{0, 1})
		poolShutdown(t, p)
		poolEqual(t, "tries", tries, 3)
		poolEqual(t, "Overloaded", p.Stats().Overloaded, 3)
		poolWant(t, "OnError", last, stride.ErrOverloaded)
	})
}

func TestPoolRateErrorFailsTheTask(t *testing.T) {
	var got error
	p := stride.NewPool(stride.OnError(func(e *stride.ItemError) { got = e }),
		stride.Rate(poolRate(func(context.Context) error { return errPoolTask })))
	poolSubmit(t, p, func(context.Context) error { t.Error("the task ran"); return nil })
	poolShutdown(t, p)
	poolWant(t, "OnError", got, errPoolTask)
}

func TestPoolWorkersStartOnDemandAndLeaveAfterASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(100))
		poolEqual(t, "workers of a new pool", poolWorkers(), 0)
		for range 2 {
			block, release := poolBlock()
			for range 3 {
				poolSubmit(t, p, block)
				synctest.Wait()
			}
			release()
			time.Sleep(time.Second - time.Millisecond)
			poolEqual(t, "workers that linger", poolWorkers(), 3)
			time.Sleep(time.Millisecond)
			poolEqual(t, "workers of an idle pool", poolWorkers(), 0)
		}
	})
}

func TestPoolRunsATaskThatLandsAsTheLastWorkerLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(1))
		ran := make(chan struct{})
		for i := range 3000 {
			poolSubmit(t, p, func(context.Context) error { ran <- struct{}{}; return nil })
			<-ran // A lost task shows as a deadlock.
			if i%100 >= 50 {
				time.Sleep(time.Second) // This ends together with the worker's wait.
			}
		}
		poolShutdown(t, p)
	})
}

func TestPoolStartsWaitingTasksBesideBlockedOnes(t *testing.T) {
	for name, option := range map[string]stride.Option{"fixed": stride.Workers(20), "self-sizing": stride.Workers(0)} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := stride.NewPool(option)
				var together sync.WaitGroup
				together.Add(20)
				for range 20 {
					poolSubmit(t, p, slices.Repeat([]poolTask{poolNothing}, 100)...)
					poolSubmit(t, p, func(context.Context) error { together.Done(); together.Wait(); return nil })
				}
				poolShutdown(t, p)
			})
		})
	}
}

func TestPoolKeepsToItsCeiling(t *testing.T) {
	for name, options := range map[string][]stride.Option{
		"Workers":    {stride.Workers(3)},
		"MaxWorkers": {stride.MaxWorkers(3)},
		"limiter":    {stride.WithLimiter(stride.NewLimiter(stride.Fixed(3))), stride.Workers(10)},
		"share":      {stride.WithLimiter(stride.NewLimiter(stride.Fixed(10))), stride.Workers(3)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var gauge poolGauge
				p := stride.NewPool(options...)
				poolSubmit(t, p, slices.Repeat([]poolTask{gauge.sleep}, 500)...)
				poolShutdown(t, p)
				poolEqual(t, "most at once", gauge.peak, 3)
			})
		})
	}
}

func TestPoolWhoseWorkersAllSubmitToItFinishes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := stride.NewPool(stride.Workers(2), stride.Buffer(0))
		var tree func(depth int) poolTask
		tree = func(depth int) poolTask {
			return func(ctx context.Context) error {
				if depth == 0 {
					return nil
				}
				return errors.Join(p.Submit(ctx, tree(depth-1)), p.Submit(ctx, tree(depth-1)))
			}
		}
		poolSubmit(t, p, tree(9))
		poolShutdown(t, p)
		poolEqual(t, "Succeeded", p.Stats().Succeeded, 1<<10-1)
	})
}

func TestPoolLetsATaskOnItsLimiterPastBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		p := stride.NewPool(stride.WithLimiter(l), stride.Buffer(0))
		poolWant(t, "Do", l.Do(t.Context(), func(ctx context.Context) error {
			err := errors.Join(p.Submit(ctx, poolNothing), p.Submit(ctx, poolNothing))
			poolWant(t, "TrySubmit", p.TrySubmit(ctx, poolNothing), stride.ErrFull)
			return err
		}), nil)
		poolShutdown(t, p)
		poolEqual(t, "Succeeded", p.Stats().Succeeded, 2)
	})
}

func TestPoolSubmittersRaceWithShutdown(t *testing.T) {
	for round := range 200 {
		p := stride.NewPool(stride.Workers(round%3), stride.Buffer(round%5))
		var accepted, ran atomic.Int32
		var submitters sync.WaitGroup
		for range 3 {
			submitters.Go(func() {
				for {
					if err := p.Submit(context.Background(), func(context.Context) error { ran.Add(1); return nil }); err != nil {
						poolWant(t, "Submit", err, stride.ErrClosed)
						return
					}
					accepted.Add(1)
				}
			})
		}
		for int(ran.Load()) < round%20 {
			runtime.Gosched()
		}
		poolShutdown(t, p)
		atShutdown := ran.Load()
		submitters.Wait()
		poolEqual(t, "tasks run by the end of Shutdown", atShutdown, accepted.Load())
	}
}

func TestPoolWorksInsideAndOutsideABubble(t *testing.T) {
	p := stride.NewPool()
	use := func(t *testing.T) {
		_, err := stride.Async(context.Background(), p, poolFuture(poolNothing)).Wait(context.Background())
		poolWant(t, "Wait", err, nil)
	}
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			use(t)
			time.Sleep(2 * time.Second) // A bubble must outlast its workers.
		})
	}
	use(t)
	poolShutdown(t, p)
}

func TestPoolSubmitAllocatesOnlyItsContext(t *testing.T) {
	for want, ctx := range []context.Context{context.Background(), context.WithValue(t.Context(), poolKey{}, 1)} {
		p := stride.NewPool(stride.Workers(1))
		allocs := testing.AllocsPerRun(20_000, func() {
			if err := p.Submit(ctx, poolNothing); err != nil {
				t.Error(err)
			}
		})
		poolShutdown(t, p)
		if int(allocs) > want {
			t.Errorf("%v: %v allocations a task, want at most %d", ctx, allocs, want)
		}
	}
}

func TestPoolNamesABadArgument(t *testing.T) {
	p := stride.NewPool()
	for want, call := range map[string]func(){
		"Submit: task is nil":      func() { _ = p.Submit(context.Background(), nil) },
		"TrySubmit: task is nil":   func() { _ = p.TrySubmit(t.Context(), nil) },
		"Async: fn is nil":         func() { stride.Async[int](t.Context(), p, nil) },
		"Async: p is nil":          func() { stride.Async(t.Context(), nil, poolFuture(poolNothing)) },
		"KeepGoing does not apply": func() { stride.NewPool(stride.KeepGoing()) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got the panic %q, want %q", got, want)
				}
			}()
			call()
		}()
	}
}
