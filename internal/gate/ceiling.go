package gate

import (
	"runtime"
	"sync/atomic"

	"github.com/stride-go/stride/internal/recall"
)

const (
	// leastCeiling is enough for most jobs that wait, and little enough for most servers to survive.
	leastCeiling = 256
	// A task may well hold filesEach open files, as for a file and a socket. spareFiles are left to the rest of the program.
	filesEach, spareFiles = 2, 32
	// fewestForFiles leaves nested calls a few workers to share, however few files may be open.
	fewestForFiles = 8
)

// forFiles is how many tasks the limit on open files has room for, as last read. It saves each call a system call.
var forFiles atomic.Int32

func readFileLimit() int {
	n := max((openFiles()-spareFiles)/filesEach, fewestForFiles)
	if int(forFiles.Load()) != n {
		forFiles.Store(int32(n))
	}
	return n
}

// Ceiling is the default upper bound of one call's workers, and of growth without evidence.
func Ceiling() int {
	n := max(leastCeiling, 4*runtime.GOMAXPROCS(0))
	if int(forFiles.Load()) < n {
		return min(n, readFileLimit())
	}
	return n
}

// bounds returns the rule's bounds, and tells it how far evidence may take a shared gate past the upper one.
func (g *Gate) bounds() (lo, hi int) {
	lo, g.rule.Reach = max(g.lo, 1), 0
	if g.hi != 0 {
		return lo, g.hi
	}
	hi = max(lo, Ceiling())
	if !g.private {
		g.rule.Reach = int(forFiles.Load())
	}
	return lo, hi
}

// Own makes a gate that nobody uses yet one call's or one pool's own, so that the
// ceiling bounds it. It starts with what site has learned, unless that is nil.
func (g *Gate) Own(site *recall.Site) { g.private, g.visit.Site = true, site }

// Conclude leaves what an Own gate has learned at its site, once all its goroutines have gone.
func (g *Gate) Conclude() {
	if g.visit.Site != nil { // A shared gate has none, and may be in use.
		g.mu.Lock() // A Blocking may outlive its task.
		defer g.mu.Unlock()
		g.visit.End(&g.rule, g.latest)
	}
}

// Share is the most places that one call without a bound of its own may hold of a shared gate. 0: any.
func (g *Gate) Share() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hi != 0 {
		return 0
	}
	return max(g.lo, Ceiling())
}
