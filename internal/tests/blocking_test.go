package tests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride"
)

func blockFor(ctx context.Context, d time.Duration) error {
	return stride.Blocking(ctx, func() { time.Sleep(d) })
}

// inTime runs test in a bubble, and ends the program if it hangs there while timers keep the bubble alive.
func inTime(t *testing.T, name string, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		defer time.AfterFunc(24*time.Hour, func() { panic(t.Name() + " " + name + ": it hangs") }).Stop()
		test(t)
	})
}

func TestNestedWorkResumesThoughItsParentHasThePlaceBack(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
			defer wantLoad(t, l, 1, 1, 0)
			return stride.Each(ctx, upTo(2), func(ctx context.Context, i int) error {
				return blockFor(ctx, time.Duration(1+i)*time.Second)
			}, stride.WithLimiter(l))
		}), nil)
		wantLoad(t, l, 1, 0, 0)
	})
}

func TestATaskCountsAgainAfterBlockingInItWasCancelled(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
			brief, cancel := context.WithTimeout(ctx, ms)
			defer cancel()
			wantErr(t, l.Do(brief, func(ctx context.Context) error { return blockFor(ctx, time.Second) }), context.DeadlineExceeded)
			wantErr(t, l.TryDo(t.Context(), poolNothing), stride.ErrFull)
			return nil
		}), nil)
	})
}

func TestGoroutinesOfOneTaskMayBlockAtOnce(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
			var both sync.WaitGroup
			both.Go(func() { wantErr(t, stride.Blocking(ctx, func() { takePlace(t, l) }), nil) })
			time.Sleep(ms)
			both.Go(func() { wantErr(t, blockFor(ctx, ms), nil) })
			both.Wait()
			wantLoad(t, l, 1, 1, 0)
			return nil
		}), nil)
	})
}

func TestATaskThatResumesKeepsItsKeyFromNoRunningOne(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		hosts := fixedKeys[int](1)
		wantErr(t, stride.Each(t.Context(), upTo(2), func(ctx context.Context, i int) error {
			if i == 0 {
				return blockFor(ctx, ms)
			}
			time.Sleep(time.Second)
			return hosts.Do(ctx, 0, poolNothing)
		}, stride.WithKeyedLimiter(hosts, func(i int) int { return i }), stride.Workers(1)), nil)
	})
}

func TestATaskThatResumesKeepsItsSeatFromNoFuture(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		p := stride.NewPool(stride.WithLimiter(l), stride.Workers(1))
		for range 3 {
			poolSubmit(t, p, func(ctx context.Context) error { return blockFor(ctx, ms) })
		}
		synctest.Wait()
		wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
			time.Sleep(time.Second)
			_, err := stride.Async(ctx, p, func(context.Context) (int, error) { return 0, nil }).Wait(ctx)
			return err
		}), nil)
		poolShutdown(t, p)
	})
}

func TestATaskMayWaitForAFutureThatIsBlocking(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		p := stride.NewPool(stride.Workers(1))
		f := stride.Async(t.Context(), p, func(ctx context.Context) (int, error) { return 0, blockFor(ctx, time.Second) })
		poolSubmit(t, p, func(ctx context.Context) error {
			_, err := f.Wait(ctx)
			return err
		})
		poolShutdown(t, p)
	})
}

func TestATaskWithTwoKeysDoesNotDeadlockOnAThird(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		hosts := fixedKeys[rune](1)
		var follow func(context.Context, string) error
		follow = func(ctx context.Context, path string) error {
			if path == "" {
				return nil
			}
			return hosts.Do(ctx, rune(path[0]), func(ctx context.Context) error {
				time.Sleep(time.Duration(len(path)) * ms)
				return follow(ctx, path[1:])
			})
		}
		wantErr(t, stride.Each(t.Context(), []string{"abc", "ca"}, follow), nil)
	})
}

// A tree is tasks that nest calls in one another at random, and work or block in between.
type tree struct {
	limiter *stride.Limiter
	hosts   *stride.KeyedLimiter[int]
	pool    *stride.Pool
	kinds   []string
	working census
	loose   sync.WaitGroup // goroutines that outlive their tasks
}

func (tr *tree) task(ctx context.Context, seed uint64, depth int) error {
	r := rand.New(rand.NewPCG(seed, 1))
	child := func() poolTask {
		seed := r.Uint64()
		return func(ctx context.Context) error { return tr.task(ctx, seed, depth-1) }
	}
	for range 1 + r.IntN(3) {
		kind, d := tr.kinds[r.IntN(len(tr.kinds))], time.Duration(r.IntN(4)*r.IntN(4)*r.IntN(20))*ms
		if depth == 0 || r.IntN(3) == 0 {
			kind = []string{"work", "block"}[r.IntN(2)]
		}
		var err error
		switch kind {
		case "work":
			err = tr.working.watch(sleeping(d))(ctx, 0)
		case "block":
			err = blockFor(ctx, d)
		case "Do":
			err = tr.limiter.Do(ctx, child())
		case "Do while blocking":
			blockErr := stride.Blocking(ctx, func() { err = tr.limiter.Do(ctx, child()) })
			err = cmp.Or(err, blockErr)
		case "Each":
			err = stride.Each(ctx, []poolTask{child(), child(), child()}, runTask, stride.WithLimiter(tr.limiter), stride.Workers(1+r.IntN(3)))
		case "Consume":
			err = stride.Consume(ctx, stride.FromSlice([]poolTask{child(), child()}), runTask, stride.WithLimiter(tr.limiter))
		case "Pipe":
			both := stride.Pipe(stride.FromSlice([]poolTask{child(), child()}), func(ctx context.Context, task poolTask) (poolTask, error) {
				return task, blockFor(ctx, d)
			}, stride.WithLimiter(tr.limiter))
			err = stride.Consume(ctx, both, runTask, stride.WithLimiter(tr.limiter))
		case "TryDo":
			err = tr.limiter.TryDo(ctx, child())
			if errors.Is(err, stride.ErrFull) {
				err = nil
			}
		case "priority":
			err = tr.limiter.Do(stride.WithPriority(ctx, r.IntN(3)-1), child())
		case "refusal":
			task, tries := child(), 0
			err = tr.limiter.Do(ctx, func(ctx context.Context) error {
				tries++
				if tries == 1 {
					return cmp.Or(blockFor(ctx, d), stride.Overloaded(errBusy, d))
				}
				return task(ctx)
			})
		case "timeout":
			brief, cancel := context.WithTimeout(ctx, d)
			_ = child()(brief)
			cancel()
		case "go":
			task := child()
			tr.loose.Go(func() { _ = task(ctx) })
		case "key":
			err = tr.hosts.Do(ctx, r.IntN(4), child())
		case "future":
			task := child()
			f := stride.Async(ctx, tr.pool, func(ctx context.Context) (int, error) { return 0, task(ctx) })
			time.Sleep(d)
			_, err = f.Wait(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func runTask(ctx context.Context, task poolTask) error { return task(ctx) }

func TestRandomTreesOfBlockingTasksEndWithinTheLimit(t *testing.T) {
	for seed := range uint64(*mixes / 10) {
		name := fmt.Sprint("seed ", seed)
		inTime(t, name, func(t *testing.T) {
			limit := 1 + int(seed/4%3)
			tr := &tree{limiter: stride.NewLimiter(stride.Fixed(limit)), hosts: fixedKeys[int](1 + int(seed/12%2))}
			tr.pool = stride.NewPool(stride.WithLimiter(tr.limiter), stride.Workers(1+int(seed/12%3)))
			opts := []stride.Option{stride.WithLimiter(tr.limiter)}
			switch seed % 4 {
			case 0, 1:
				tr.kinds = []string{"Do", "Do while blocking", "Each", "Consume", "Pipe", "TryDo", "priority", "refusal"}
			case 2:
				tr.kinds = []string{"future", "future", "Do"}
			default:
				tr.kinds, opts = []string{"key"}, append(opts, stride.WithKeyedLimiter(tr.hosts, func(i int) int { return i % 4 }))
			}
			unruly := seed/36%2 == 1 // Such tasks may work beside their nested calls, and after a cancellation.
			if unruly {
				tr.kinds = append(tr.kinds, "timeout", "go")
			}
			wantErr(t, stride.Each(t.Context(), upTo(6), func(ctx context.Context, i int) error { return tr.task(ctx, seed<<8+uint64(i), 3) }, opts...), nil)
			tr.loose.Wait()
			poolShutdown(t, tr.pool)
			tr.loose.Wait() // for those of abandoned futures
			if !unruly {
				wantBetween(t, name+": at once", tr.working.peak, 0, limit)
			}
			wantLoad(t, tr.limiter, limit, 0, 0)
			for _, s := range tr.hosts.All() {
				wantEqual(t, name+": Running and Waiting", [2]int{s.Running, s.Waiting}, [2]int{})
			}
		})
	}
}

func TestBlockingAtEveryLevelCostsInProportionToTheDepth(t *testing.T) {
	memoryAt := func(depth int) (used int) {
		l, before := stride.NewLimiter(stride.Fixed(1)), heapAndStacks()
		var descend poolTask
		descend = func(ctx context.Context) error {
			depth--
			if depth == 0 {
				used = heapAndStacks() - before
				return nil
			}
			return stride.Blocking(ctx, func() { wantErr(t, l.Do(ctx, descend), nil) })
		}
		wantErr(t, l.Do(t.Context(), descend), nil)
		return used
	}
	wantBetween(t, "bytes for each level", memoryAt(2000)/2000, 0, 10_000)
}

func TestLongNestedWorkStarvesNoTaskThatResumes(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		l, began := stride.NewLimiter(stride.Fixed(1)), time.Now()
		var tasks census
		blocking := poolStart(func() error {
			return l.Do(t.Context(), func(ctx context.Context) error {
				wantErr(t, blockFor(ctx, time.Second), nil)
				wantBetween(t, "its return", time.Since(began), time.Second, 2*time.Second)
				return tasks.watch(sleeping(time.Second))(ctx, 0)
			})
		})
		wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
			return stride.Each(ctx, upTo(100), tasks.watch(sleeping(time.Second)), stride.WithLimiter(l))
		}), nil)
		wantErr(t, <-blocking, nil)
		wantEqual(t, "at once", tasks.peak, 1)
		wantLoad(t, l, 1, 0, 0)
	})
}

func TestANestedTryDoLosesItsParentsPlaceToNobody(t *testing.T) {
	inTime(t, "", func(t *testing.T) {
		l := stride.NewLimiter(stride.Fixed(1))
		var other <-chan error
		wantErr(t, l.Do(t.Context(), func(ctx context.Context) error {
			other = poolStart(func() error { return doItem(t.Context(), l, sleeping(time.Second)) })
			wantErr(t, l.TryDo(ctx, func(ctx context.Context) error { return nap(ctx, time.Second) }), nil)
			return l.TryDo(ctx, poolNothing)
		}), nil)
		wantErr(t, <-other, nil)
	})
}
