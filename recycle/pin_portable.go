//go:build race || purego

package recycle

import (
	"math/rand/v2"
	"sync"
)

// pinLocks are seldom all held at once, and take about a kibibyte of each pool.
const pinLocks = 8

// A pinner gives a goroutine sole use of an id, from pin to unpin. Here an id is
// a lock, which the race detector understands and which needs no unsafe code.
type pinner struct {
	locks [pinLocks]struct {
		sync.Mutex
		_ [cacheLine]byte
	}
}

// pin takes the first free lock, so that a lone goroutine keeps to one cache.
func (p *pinner) pin() int {
	for id := range p.locks {
		if p.locks[id].TryLock() {
			return id
		}
	}
	id := rand.N(len(p.locks))
	p.locks[id].Lock()
	return id
}

func (p *pinner) unpin(id int) { p.locks[id].Unlock() }

func (p *pinner) count() int { return len(p.locks) }

// settle waits for the pins that began before it. Stopping the world does not.
func (p *pinner) settle() {
	for id := range p.locks {
		p.locks[id].Lock()
		p.unpin(id)
	}
}
