package shape_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/shape"
)

func config(workers int) *engine.Config {
	return &engine.Config{Min: workers, Max: workers, Buffer: -1, ItemError: func(_ int, _ any, err error) error { return err }}
}

func wantList(t *testing.T, got any, err error, want string) {
	t.Helper()
	if fmt.Sprint(got) != want || err != nil {
		t.Errorf("got %v and error %v, want %s", got, err, want)
	}
}

func from(items ...int) func(context.Context, func(int) bool) error {
	return func(_ context.Context, yield func(int) bool) error {
		for i := 0; i < len(items) && yield(items[i]); i++ {
		}
		return nil
	}
}

func sleep(_ context.Context, seconds int) (int, error) {
	time.Sleep(time.Duration(seconds) * time.Second)
	return seconds, nil
}

func TestMapAndStreamKeepTheOrderUnlessToldNotTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, err := shape.Map(t.Context(), config(3), []int{3, 1, 2}, sleep)
		wantList(t, results, err, "[3 1 2]")
		for unordered, want := range map[bool]string{false: "[3 1 2]", true: "[1 2 3]"} {
			cfg := config(3)
			cfg.Unordered, results = unordered, nil
			_, err = shape.Stream(t.Context(), cfg, from(3, 1, 2), sleep, func(r int, _ error) bool { results = append(results, r); return true })
			wantList(t, results, err, want)
		}
	})
}

func TestWalkRunsTheOldestFirst(t *testing.T) {
	var order []int
	err := shape.Walk(t.Context(), config(1), []int{1}, func(_ context.Context, node int, add func(int)) error {
		order = append(order, node)
		if node < 4 {
			add(2 * node)
			add(2*node + 1)
		}
		return nil
	})
	wantList(t, order, err, "[1 2 3 4 5 6 7]")
}

func TestConsumeDoesNotReadAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var taken []time.Duration
		start := time.Now()
		err := shape.Consume(t.Context(), config(2), func(_ context.Context, yield func(int) bool) error {
			for len(taken) < 5 && yield(1) {
				taken = append(taken, time.Since(start))
			}
			return nil
		}, func(ctx context.Context, i int) error { _, err := sleep(ctx, i); return err })
		wantList(t, taken, err, "[0s 1s 1s 2s 2s]")
	})
}

func TestItemThatWaitsForItsKeyHoldsNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var began [6]time.Duration
		start := time.Now()
		cfg := config(2)
		cfg.Serial = func(i int) any { return i % 2 }
		err := shape.Consume(t.Context(), cfg, from(0, 2, 4, 1, 3, 5), func(_ context.Context, i int) error {
			began[i] = time.Since(start)
			time.Sleep(time.Second)
			return nil
		})
		wantList(t, began, err, "[0s 0s 1s 1s 2s 2s]")
	})
}

func TestPartBatchGoesAfterMaxWaitAndAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		err := shape.Batch(t.Context(), func(ctx context.Context, yield func(int) bool) error {
			_ = from(1, 2, 3)(ctx, yield)
			time.Sleep(time.Minute)
			return from(4)(ctx, yield)
		}, 2, time.Second, func(batch []int) bool { batches = append(batches, batch); return true })
		wantList(t, batches, err, "[[1 2] [3] [4]]")
	})
}
