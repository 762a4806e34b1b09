package engine

import (
	"container/list"
	"time"

	"github.com/stride-go/stride/internal/gate"
)

const (
	// An idle key keeps all that was learned while it is among the mostFresh that were last in use. Then
	// it keeps its limit and its refusals, until it has been idle for forgetAfter or mostIdle others are newer.
	mostFresh, mostIdle = 64, 16 << 10
	forgetAfter         = 90 * time.Second
)

// retire files a key that has no task. It returns the gate of one that is no longer fresh, if any.
func (s *keys[T]) retire(k *key[T]) (resting *gate.Gate) {
	k.since = time.Now()
	if k.file(&s.fresh); s.fresh.Len() > mostFresh {
		oldest := s.fresh.Front().Value.(*key[T])
		oldest.file(&s.idle)
		resting = oldest.route.gate
	}
	s.forget(k.since)
	return resting
}

func (k *key[T]) file(in *list.List) {
	if k.idleIn != nil {
		k.idleIn.Remove(k.idleAt)
	}
	if k.idleIn, k.idleAt = in, nil; in != nil {
		k.idleAt = in.PushBack(k)
	}
}

func (s *keys[T]) forget(now time.Time) {
	for s.idle.Len() > 0 {
		k := s.idle.Front().Value.(*key[T])
		if s.idle.Len() <= mostIdle && now.Sub(k.since) < forgetAfter {
			return
		}
		k.file(nil)
		delete(s.byName, k.name)
	}
}
