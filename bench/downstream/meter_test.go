package downstream

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stride-go/stride"
)

// A tally is what one or more runs did.
type tally struct {
	length, busy time.Duration
	latencies    []time.Duration // of successes
}

func (t *tally) add(o tally) {
	t.length, t.busy = t.length+o.length, t.busy+o.busy
	t.latencies = append(t.latencies, o.latencies...)
}

func (t *tally) goodput() float64 { return float64(len(t.latencies)) / t.length.Seconds() }

// report takes the goodput of the best fixed count.
func (t *tally) report(b *testing.B, best float64) {
	n := len(t.latencies)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(t.goodput(), "goodput/s")
	b.ReportMetric(100*t.goodput()/best, "speed-%")
	b.ReportMetric(t.busy.Seconds()/t.length.Seconds(), "in-flight")
	slices.Sort(t.latencies)
	if n > 0 {
		b.ReportMetric(float64(t.latencies[n*99/100]), "p99-ns")
	}
}

// measure runs c for length, and counts the tries that end within it.
func measure(b *testing.B, c contestant, t task, length time.Duration) tally {
	var mu sync.Mutex
	sum := tally{length: length}
	var failure error
	end := time.Now().Add(length)
	// No deadline, since stride would give up on refused items ahead of one.
	ctx, cancel := context.WithCancel(b.Context())
	time.AfterFunc(length, cancel)
	c(ctx, func() error {
		began := time.Now()
		err := t()
		took, left := time.Since(began), end.Sub(began)
		mu.Lock()
		defer mu.Unlock()
		sum.busy += max(0, min(took, left))
		if err == nil && took <= left {
			sum.latencies = append(sum.latencies, took)
		} else if err != nil && !errors.Is(err, stride.ErrOverloaded) {
			failure = err
		}
		return err
	})
	if failure != nil {
		b.Fatal(failure)
	}
	return sum
}
