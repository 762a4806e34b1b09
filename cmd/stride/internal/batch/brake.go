package batch

import (
	"context"
	"sync"
)

// mostAtRisk is how many jobs may use up their tries together while none succeeds.
const mostAtRisk = 32

// A brake keeps an outage from running through the list. A busy job holds no place
// between its tries, so nothing else would stop the next from starting, and failing too.
type brake struct {
	mu     sync.Mutex    // guards the rest
	atRisk map[*job]bool // whose first try has failed since the last success, and that are still being tried
	eased  chan struct{} // nil unless those are too many; closed when they are few again
}

func (b *brake) add(j *job) {
	b.change(func() {
		if b.atRisk == nil {
			b.atRisk = map[*job]bool{}
		}
		b.atRisk[j] = true
	})
}

func (b *brake) remove(j *job) { b.change(func() { delete(b.atRisk, j) }) }

// release notes a success.
func (b *brake) release() { b.change(func() { b.atRisk = nil }) }

func (b *brake) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	switch full := len(b.atRisk) >= mostAtRisk; {
	case full && b.eased == nil:
		b.eased = make(chan struct{})
	case !full && b.eased != nil:
		close(b.eased)
		b.eased = nil
	}
}

// wait returns once a new job may start, or ctx is done.
func (b *brake) wait(ctx context.Context) error {
	b.mu.Lock()
	eased := b.eased
	b.mu.Unlock()
	if eased != nil {
		select {
		case <-eased:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
