package batch

import (
	"context"
	"sync"

	"github.com/stride-go/stride/internal/wake"
)

// mostAtRisk is how many jobs may use up their tries together while none succeeds.
const mostAtRisk = 32

// A brake keeps an outage from running through the list. A busy job holds no place
// between its tries, so nothing else would stop the next from starting, and failing too.
type brake struct {
	eased wake.Signal

	mu     sync.Mutex    // guards the rest
	atRisk map[*job]bool // whose first try has failed since the last success, and that are still being tried
}

func newBrake() *brake {
	b := &brake{atRisk: map[*job]bool{}}
	b.eased.Init()
	return b
}

func (b *brake) add(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.atRisk[j] = true
}

func (b *brake) remove(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.atRisk, j)
	b.eased.Wake()
}

// release notes a success.
func (b *brake) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.atRisk)
	b.eased.Wake()
}

func (b *brake) off() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.atRisk) < mostAtRisk
}

// wait returns once a new job may start, or ctx is done. Only the source calls it.
func (b *brake) wait(ctx context.Context) error {
	b.eased.Await(b.off, ctx.Done(), nil)
	return context.Cause(ctx)
}
