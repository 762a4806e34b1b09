package call

import (
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/internal/catch"
	"github.com/stride-go/stride/internal/engine"
	"github.com/stride-go/stride/internal/wake"
)

const progressEvery = 100 * time.Millisecond

// progress calls OnProgress on a goroutine of its own, so that a slow callback
// holds no place. It sleeps while nothing changes.
type progress struct {
	succeeded, failed atomic.Int64
	changed           wake.Signal
	ending, ended     chan struct{}
}

func startProgress(total int, limit limited, fn func(engine.Progress), esc *catch.Escape) *progress {
	p := &progress{ending: make(chan struct{}), ended: make(chan struct{})}
	p.changed.Init()
	now := func() engine.Progress {
		failed := int(p.failed.Load())
		return engine.Progress{Done: failed + int(p.succeeded.Load()), Failed: failed, Total: total, Limit: limit.Limit()}
	}
	go func() {
		defer close(p.ended)
		esc.Guard(func() { p.report(now, fn) })
	}()
	return p
}

func (p *progress) report(now func() engine.Progress, fn func(engine.Progress)) {
	var last engine.Progress
	for p.changed.Await(func() bool { return now().Done != last.Done }, p.ending, nil) && p.rest() {
		last = now()
		fn(last)
	}
	fn(now())
}

// rest waits between two reports, and returns false if the call ends meanwhile.
func (p *progress) rest() bool {
	t := time.NewTimer(progressEvery)
	defer t.Stop()
	select {
	case <-t.C:
		return true
	case <-p.ending:
		return false
	}
}

func (p *progress) count(failed bool) {
	if failed {
		p.failed.Add(1)
	} else {
		p.succeeded.Add(1)
	}
	p.changed.Wake()
}

// finish returns after the last report.
func (p *progress) finish() {
	close(p.ending)
	<-p.ended
}
