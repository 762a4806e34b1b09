// Package pool measures stride.Pool beside other ways to run tasks.
package pool

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/alitto/pond/v2"
	"github.com/bytedance/gopkg/util/gopool"
	"github.com/panjf2000/ants/v2"
	concpool "github.com/sourcegraph/conc/pool"
	"golang.org/x/sync/errgroup"

	"github.com/stride-go/stride"
)

var ctx = context.Background()

// A contestant opens a pool that runs task once for each call of submit. finish
// waits for the tasks and closes the pool. Each wraps task once, in its own
// signature, so that no contestant pays for a closure on each submit.
type contestant struct {
	name string
	open func(workers int, task func()) (submit, finish func())
}

var ours, channel, plainGo = contestant{"stride", openStride}, contestant{"channel", openChannel}, contestant{"go", openGo}

var contestants = []contestant{
	ours, channel, plainGo, {"errgroup", openErrgroup},
	{"ants", openAnts}, {"pond", openPond}, {"conc", openConc}, {"gopool", openGopool},
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// With 0 workers the pool sizes itself.
func openStride(workers int, task func()) (submit, finish func()) {
	p := stride.NewPool(stride.Workers(workers))
	fn := func(context.Context) error { task(); return nil }
	return func() { must(p.Submit(ctx, fn)) }, func() { must(p.Shutdown(ctx)) }
}

// With 0 workers it has one for each processor.
func openChannel(workers int, task func()) (submit, finish func()) {
	tasks := make(chan func(), 1024)
	var wg sync.WaitGroup
	for range cmp.Or(workers, runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			for task := range tasks {
				task()
			}
		})
	}
	return func() { tasks <- task }, func() { close(tasks); wg.Wait() }
}

func openGo(_ int, task func()) (submit, finish func()) {
	var wg sync.WaitGroup
	fn := func() { task(); wg.Done() }
	return func() { wg.Add(1); go fn() }, wg.Wait
}

func openErrgroup(workers int, task func()) (submit, finish func()) {
	var g errgroup.Group
	g.SetLimit(workers)
	fn := func() error { task(); return nil }
	return func() { g.Go(fn) }, func() { must(g.Wait()) }
}

// ants and gopool cannot wait for their tasks, so their manuals add a WaitGroup.
func openAnts(workers int, task func()) (submit, finish func()) {
	p, err := ants.NewPool(workers)
	must(err)
	var wg sync.WaitGroup
	fn := func() { task(); wg.Done() }
	return func() { wg.Add(1); must(p.Submit(fn)) }, func() { wg.Wait(); p.Release() }
}

func openGopool(workers int, task func()) (submit, finish func()) {
	p := gopool.NewPool("bench", int32(workers), gopool.NewConfig())
	var wg sync.WaitGroup
	fn := func() { task(); wg.Done() }
	return func() { wg.Add(1); p.Go(fn) }, wg.Wait
}

func openPond(workers int, task func()) (submit, finish func()) {
	p := pond.NewPool(workers)
	return func() { must(p.Go(task)) }, p.StopAndWait
}

func openConc(workers int, task func()) (submit, finish func()) {
	p := concpool.New().WithMaxGoroutines(workers)
	submit = func() { p.Go(task) }
	return submit, p.Wait
}
