package pool

import (
	"context"
	"sync"
	"time"
)

// A link ends when a context that was given to Async does, or the pool's.
//
// It is not cancelled when a future ends, because that one's own futures may go on. A standard
// child for each future would then stay with a long-lived parent for good. So futures whose
// contexts end together share one link, which lets go of its parent after the last of them.
// A link with a deadline never does, for contexts derived from it rely on that deadline.
type link struct {
	context.Context
	cancel   context.CancelCauseFunc
	parent   <-chan struct{}
	detach   func() bool // nil if it has a deadline
	users    int         // guarded by links.mu
	outer    *link       // of the future that parent derives from; it is in use while this is
	owner    *links
	deadline time.Time // so that nobody asks all of its ancestors
}

func (l *link) Deadline() (time.Time, bool) { return l.deadline, !l.deadline.IsZero() }

// linkKey is the key of the link in a future's context.
type linkKey struct{}

// links has the links of one pool, by their own Done and their parent's.
type links struct {
	mu     sync.Mutex
	byDone map[<-chan struct{}]*link
}

// acquire returns nil if ctx adds nothing to the cancellation of pool.
func (s *links) acquire(ctx, pool context.Context) *link {
	done := ctx.Done()
	if done == nil || done == pool.Done() {
		return nil
	}
	outer, _ := ctx.Value(linkKey{}).(*link)
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.byDone[done]
	if l == nil {
		l = s.add(ctx)
		if pool.Err() != nil {
			l.cancel(context.Cause(pool))
		}
	}
	l.users++
	if l.users == 1 && outer != nil && outer != l && outer.owner == s && outer.users > 0 && (outer.detach != nil || outer.outer != nil) {
		l.outer = outer
		outer.users++
	}
	return l
}

func (s *links) add(parent context.Context) *link {
	l := &link{parent: parent.Done(), owner: s}
	if deadline, timed := parent.Deadline(); timed {
		l.deadline = deadline
		l.Context, l.cancel = context.WithCancelCause(parent)
		context.AfterFunc(l.Context, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.remove(l)
		})
	} else {
		l.Context, l.cancel = context.WithCancelCause(background)
		l.detach = context.AfterFunc(parent, func() { l.cancel(context.Cause(parent)) })
	}
	if s.byDone == nil {
		s.byDone = make(map[<-chan struct{}]*link)
	}
	s.byDone[l.parent], s.byDone[l.Done()] = l, l
	return l
}

func (s *links) remove(l *link) {
	delete(s.byDone, l.parent)
	delete(s.byDone, l.Done())
}

// release undoes acquire.
func (s *links) release(l *link) {
	if l == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; l != nil; l, l.outer = l.outer, nil {
		l.users--
		if l.users > 0 {
			return
		}
		if l.detach != nil {
			l.detach()
			l.detach = nil // It refers to the parent.
			s.remove(l)
		}
	}
}

// cancelAll passes on the cancellation of pool.
func (s *links) cancelAll(pool context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.byDone {
		l.cancel(context.Cause(pool))
	}
}
