package wake

import "sync/atomic"

// A Latch is a sync.WaitGroup that is used once and can be selected on.
type Latch struct {
	n    atomic.Int64
	zero atomic.Pointer[chan struct{}] // nil until somebody waits; &closed once the count is zero
}

var closed = make(chan struct{})

func init() { close(closed) }

// Init sets the count to one.
func (l *Latch) Init() { l.n.Store(1) }

// Add raises a count that is not zero.
func (l *Latch) Add(delta int) { l.n.Add(int64(delta)) }

// Done lowers the count by one.
func (l *Latch) Done() {
	if l.n.Add(-1) > 0 {
		return
	}
	if waiting := l.zero.Swap(&closed); waiting != nil {
		close(*waiting)
	}
}

// Over reports whether the count is zero.
func (l *Latch) Over() bool { return l.zero.Load() == &closed }

// Zero is closed once the count is.
func (l *Latch) Zero() <-chan struct{} {
	if l.zero.Load() == nil {
		l.zero.CompareAndSwap(nil, new(make(chan struct{})))
	}
	return *l.zero.Load()
}
