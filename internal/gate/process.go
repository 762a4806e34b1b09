package gate

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/stride-go/stride/internal/cputime"
	"github.com/stride-go/stride/internal/heap"
	"github.com/stride-go/stride/internal/sizing"
	"github.com/stride-go/stride/internal/wake"
)

// samples is kept so that reading allocates nothing. The runtime serialises reads anyway.
var (
	samplesMu sync.Mutex
	samples   = []metrics.Sample{
		{Name: "/sched/goroutines/running:goroutines"},
		{Name: "/sched/goroutines/runnable:goroutines"},
		{Name: "/sched/goroutines/not-in-go:goroutines"},
	}
)

// scheduler tells what the goroutines are doing, but for so many that only look.
//
// In a bubble, time passes only while all its goroutines are blocked. Counting
// those outside would make users' tests flaky.
func scheduler(lookers int) (s sizing.Sight) {
	if wake.InBubble() {
		return s
	}
	s.Collecting = heap.Collecting()
	samplesMu.Lock()
	defer samplesMu.Unlock()
	metrics.Read(samples)
	s.Busy = int(samples[0].Value.Uint64()+samples[1].Value.Uint64()) - lookers
	s.Outside = int(samples[2].Value.Uint64())
	return s
}

// see shows the rule the state of the process, if it wants to know.
func (g *Gate) see(now time.Duration, lookers int) {
	if g.rule.Curious(now) {
		g.rule.See(now, process(lookers), g.running)
	}
}

// process is the whole state of the process.
func process(lookers int) sizing.Sight {
	s := scheduler(lookers + int(yielding.Load()))
	s.Procs = runtime.GOMAXPROCS(0)
	if !wake.InBubble() {
		s.CPU = cputime.Self()
	}
	use := heap.Read()
	s.Collections, s.Live, s.Heap, s.MemoryLimit = use.Collections, use.Live, use.Heap, use.Limit
	return s
}
