// Package downstream measures self-sizing against real servers and files. Each
// benchmark is one bounded run, so give -benchtime=1x.
package downstream

import (
	"context"
	"testing"
	"time"
)

const (
	// ceiling is the most workers that a call has by default.
	ceiling = 256
	// warmUpTime is enough to open a connection for each of them.
	warmUpTime = 500 * time.Millisecond
)

// counts are the fixed numbers of workers. They include each server's limit.
var counts = []int{2, smallLimit, 8, middleLimit, 64, largeLimit}

// A task marks a refusal with stride.Overloaded. It takes no context, so that
// the end of a run breaks no connection.
type task func() error

// A workload's open starts what it needs.
type workload struct {
	name string
	open func(b *testing.B) task
}

// warm opens the workload and its connections, and fills the caches.
func (w workload) warm(b *testing.B) task {
	t := w.open(b)
	ctx, cancel := context.WithTimeout(b.Context(), warmUpTime)
	defer cancel()
	fixed(ceiling)(ctx, t)
	return t
}
