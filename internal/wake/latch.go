package wake

import "sync/atomic"

// A Latch is a sync.WaitGroup that is used once and can be selected on.
type Latch struct {
	n    atomic.Int64
	zero chan struct{}
}

// Init sets the count to one.
func (l *Latch) Init() {
	l.n.Store(1)
	l.zero = make(chan struct{})
}

// Add raises a count that is not zero.
func (l *Latch) Add(delta int) { l.n.Add(int64(delta)) }

// Done lowers the count by one.
func (l *Latch) Done() {
	if l.n.Add(-1) == 0 {
		close(l.zero)
	}
}

// Zero is closed once the count is.
func (l *Latch) Zero() <-chan struct{} { return l.zero }
