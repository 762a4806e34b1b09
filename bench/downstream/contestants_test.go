package downstream

import (
	"context"
	"sync"
	"time"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"

	"github.com/stride-go/stride"
)

// A contestant calls a task over and over, concurrently, until ctx is done.
type contestant func(ctx context.Context, t task)

func fixed(n int) contestant {
	return func(ctx context.Context, t task) {
		var wg sync.WaitGroup
		for range n {
			wg.Go(func() {
				for ctx.Err() == nil {
					_ = t() // A meter counts failures.
				}
			})
		}
		wg.Wait()
	}
}

// selfSized has a new limiter, so that it starts cold.
func selfSized(ctx context.Context, t task) {
	fn := func(context.Context, struct{}) error { return t() }
	_ = stride.Each(ctx, make([]struct{}, 1<<30), fn, stride.KeepGoing(), stride.WithLimiter(new(stride.Limiter))) // It ends by cancellation.
}

// failsafe gets windows short enough for these runs. Its default ones last a second or more.
func failsafe(ctx context.Context, t task) {
	l := adaptivelimiter.NewBuilder[any]().WithLimits(1, ceiling, 20).WithRecentWindow(50*time.Millisecond, time.Second, 20).Build()
	fixed(ceiling)(ctx, func() error {
		permit, err := l.AcquirePermit(ctx)
		if err != nil {
			return err
		}
		err = t()
		if err != nil {
			permit.Drop()
		} else {
			permit.Record()
		}
		return err
	})
}
