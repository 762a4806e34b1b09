package stride_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/stride-go/stride"
)

func ExamplePool() {
	ctx := context.Background()
	pool := stride.NewPool(stride.OnError(func(e *stride.ItemError) { fmt.Println("failed:", e) }))

	var sent atomic.Int32
	for _, to := range []string{"ada@example.com", "grace", "edsger@example.com"} {
		err := pool.Submit(ctx, func(context.Context) error {
			if !strings.Contains(to, "@") {
				return fmt.Errorf("%q is no address", to)
			}
			sent.Add(1)
			return nil
		})
		if err != nil {
			fmt.Println("not queued:", err)
		}
	}

	if err := pool.Shutdown(ctx); err != nil {
		fmt.Println("shutdown:", err)
	}
	fmt.Println("sent:", sent.Load())
	// Output:
	// failed: "grace" is no address
	// sent: 2
}

// TrySubmit returns ErrFull where Submit would wait.
func ExamplePool_TrySubmit() {
	ctx := context.Background()
	pool := stride.NewPool(stride.Workers(1), stride.Buffer(1))

	finish := make(chan struct{})
	for range 3 {
		fmt.Println(pool.TrySubmit(ctx, func(context.Context) error { <-finish; return nil }))
	}

	close(finish)
	fmt.Println("shutdown:", pool.Shutdown(ctx))
	// Output:
	// <nil>
	// <nil>
	// stride: no room
	// shutdown: <nil>
}

func ExampleAsync() {
	ctx := context.Background()
	pool := stride.NewPool()

	name := stride.Async(ctx, pool, func(context.Context) (string, error) { return "Ada", nil })
	orders := stride.Async(ctx, pool, func(context.Context) (int, error) { return 0, errors.New("no such table") })

	fmt.Println(name.Wait(ctx))
	fmt.Println(orders.Wait(ctx))
	fmt.Println("shutdown:", pool.Shutdown(ctx))
	// Output:
	// Ada <nil>
	// 0 no such table
	// shutdown: <nil>
}

// A task that passes its own context to Wait lets the awaited task run in its
// stead, so one worker is enough.
func ExampleAsync_nested() {
	ctx := context.Background()
	pool := stride.NewPool(stride.Workers(1))

	outer := stride.Async(ctx, pool, func(ctx context.Context) (int, error) {
		inner := stride.Async(ctx, pool, func(context.Context) (int, error) { return 21, nil })
		n, err := inner.Wait(ctx)
		return 2 * n, err
	})

	fmt.Println(outer.Wait(ctx))
	fmt.Println("shutdown:", pool.Shutdown(ctx))
	// Output:
	// 42 <nil>
	// shutdown: <nil>
}
