package batch

import (
	"context"
	"sync"
	"time"
)

// A pacer spaces starts evenly. Time that goes unused is not saved up for a burst.
type pacer struct {
	gap time.Duration

	mu   sync.Mutex // guards next
	next time.Time
}

func (p *pacer) Wait(ctx context.Context) error {
	p.mu.Lock()
	wait := max(time.Until(p.next), 0)
	p.next = time.Now().Add(wait + p.gap)
	p.mu.Unlock()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
