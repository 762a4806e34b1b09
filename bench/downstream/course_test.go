package downstream

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stride-go/stride"
)

// BenchmarkCourse reports the limit at each moment of one job.
func BenchmarkCourse(b *testing.B) {
	const every = 50 * time.Millisecond
	t := pgSlow.warm(b)
	var limiter stride.Limiter
	var limits []int
	done := make(chan error)
	go func() {
		done <- stride.Each(b.Context(), make([]int, 10_000), func(context.Context, int) error { return t() }, stride.WithLimiter(&limiter))
	}()
	for tick := time.Tick(every); done != nil; {
		select {
		case <-tick:
			limits = append(limits, limiter.Stats().Limit)
		case err := <-done:
			if err != nil {
				b.Fatal(err)
			}
			done = nil
		}
	}
	for i, limit := range limits {
		at := fmt.Sprintf("at=%.2f", (time.Duration(i+1) * every).Seconds())
		b.Run(at+"/line=limit", func(b *testing.B) { b.ReportMetric(float64(limit), "places") })
		b.Run(at+"/line=pool", func(b *testing.B) { b.ReportMetric(largeLimit, "places") })
	}
}
