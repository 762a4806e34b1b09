// Package batch is stride run: it turns a list into jobs, runs them, and accounts for each.
//
// A run is in one of three states. At first jobs start. After a failure it is halted: none
// starts, and those that run may finish. After an interrupt it is stopped: they are killed.
//
// In every state, a job enters the log as succeeded only once its output is where it belongs,
// and every job that began is printed or named. So --resume loses nothing.
package batch

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/child"
	"github.com/stride-go/stride/cmd/stride/internal/governor"
	"github.com/stride-go/stride/cmd/stride/internal/machine"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

const (
	// Unless -j gives a maximum, it is usualMost, or mostPerCore for each core if that is more.
	// Far more processes than that would crowd out the machine's other users.
	usualMost, mostPerCore = 256, 4
	// ahead is how many jobs may wait for a host or a pause, or with their output for a slow job or reader.
	ahead = 1024
	// aheadIfLarge is the same for jobs that hold a full command line or a block.
	aheadIfLarge = 64
	// gcPercentToFill suits full command lines, which are much garbage beside a small heap.
	gcPercentToFill = 400
	// lingering is how long the jobs and the input have to end after the reader has gone.
	// If they do, and nothing more is printed, the reader had everything.
	lingering = time.Second
	// countingTime is how long the input is still read, to count the items that will not run. It may be endless.
	countingTime = 500 * time.Millisecond
)

// ErrReported is a failure that standard error already tells of.
var ErrReported = errors.New("already reported")

// errHalted keeps jobs from starting after a failure, under FinishRunning.
var errHalted = errors.New("halted")

// A batch is one use of stride run.
type batch struct {
	Options
	plan     *plan
	ledger   ledger
	limiter  *stride.Limiter
	governor *governor.Governor
	printer  output.Printer
	slots    slots

	running context.Context         // of the jobs' processes
	stop    context.CancelCauseFunc // ends running
	halt    context.CancelCauseFunc // keeps further jobs from starting
	closed  atomic.Bool             // nobody reads the output
	trouble atomic.Pointer[error]   // why the output or the log could not be written

	// These are the source's until it has returned.
	itemsRead int64 // that are to do
	readAll   bool
}

// Run runs a job for each item of the input.
func Run(ctx context.Context, o Options) (err error) {
	b := &batch{Options: o}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	b.running, b.stop = context.WithCancelCause(ctx)
	defer b.stop(nil)
	output.OnClosed(os.Stdout, func() {
		b.closed.Store(true)
		time.AfterFunc(lingering, func() { b.stop(output.ErrClosed) })
	})
	screen := output.NewPatientScreen(b.running, os.Stdout, os.Stderr)

	if b.plan, err = newPlan(b.running, &b.Options); err != nil {
		return err
	}
	if b.DryRun {
		return b.plan.show(b.running, screen.Stdout, screen.Stderr)
	}
	if b.Log != "" {
		defer func() { err = cmp.Or(err, b.plan.log.Close()) }()
	}
	b.ledger.Options, b.ledger.log, b.ledger.command = &b.Options, b.plan.log, b.fingerprint()
	if err := b.openOutput(screen); err != nil {
		return err
	}

	if b.Fill {
		debug.SetGCPercent(gcPercentToFill)
	}
	child.ReserveThreads()
	bounds := b.bounds()
	b.limiter, b.governor = stride.NewLimiter(bounds), governor.New(bounds, new(machine.Probe).Look)
	helpers.Go(func() { b.governor.Run(b.running) })
	hideProgress := func() {}
	if output.IsTerminal(os.Stderr) && !b.typed() { // or it would overwrite what is being typed
		helpers.Go(func() { b.ledger.total.Store(b.plan.count(b.running)) })
		began := time.Now()
		hideProgress = screen.Progress(func() string {
			return b.ledger.progress(b.limiter.Stats(), b.governor.Explain, time.Since(began))
		})
	}
	err = b.runAll()
	hideProgress()
	return b.report(ctx, cmp.Or(err, b.closeOutput(err)))
}

// typed reports whether a person is typing the items.
func (b *batch) typed() bool { return b.plan.input.file == os.Stdin && output.IsTerminal(os.Stdin) }

func (b *batch) openOutput(screen *output.Screen) (err error) {
	b.printer = output.Printer{
		Stdout: screen.Stdout, Stderr: screen.Stderr, Ordered: b.KeepOrder, ByLine: b.LineBuffer, Alone: b.ledger.alone,
		Revocable: b.Retries > 0 || b.expectsRefusals() || b.Log != "" || b.Output != "",
	}
	if b.Output == "" {
		return b.plan.checkStdout()
	}
	if path := b.sharedFile(); path != "" {
		b.ledger.shared, err = openSharedFile(b.plan, path)
		b.printer.Stdout = b.ledger.shared
	}
	return err
}

// closeOutput finishes the file that the jobs share, if there is one. cause is what ended the run early.
func (b *batch) closeOutput(cause error) error {
	file := b.ledger.shared
	if file == nil {
		return nil
	}
	err := file.close(b.ledger.succeeded > 0 || cause == nil && b.ledger.failed == 0)
	if err != nil || cause != nil || !b.Resume || !b.KeepOrder || !file.plain {
		return err
	}
	return file.sort(b.plan)
}

// bounds are those of -j, within the system's limits.
func (b *batch) bounds() stride.Bounds {
	further := 0
	if b.Block > 0 {
		further++
	}
	if b.plan.files != nil {
		further++
	}
	most := cmp.Or(b.Jobs.Max, max(b.Jobs.Min, usualMost, mostPerCore*runtime.GOMAXPROCS(0)))
	most = min(most, child.MostAtOnce(further))
	return stride.Bounds{Min: min(b.Jobs.Min, most), Max: most}
}

// runAll returns what ended the run early, unless that was a job's failure.
func (b *batch) runAll() (cause error) {
	var starting context.Context
	starting, b.halt = context.WithCancelCause(b.running)
	defer b.halt(nil)
	for j, err := range stride.Stream(starting, b.source, b.try, b.options()...) {
		if j == nil {
			cause = err
			continue
		}
		if err != nil { // OnError may be yet to come.
			b.fail(j)
		}
		b.check(b.ledger.settle(j))
	}
	for _, j := range b.ledger.unsettled() {
		b.check(b.ledger.settle(j))
	}
	if errors.Is(cause, errHalted) {
		cause = nil
	}
	if cause != nil || b.ledger.failed > 0 || b.broken() != nil {
		return cmp.Or(context.Cause(b.running), b.broken(), cause)
	}
	return nil
}

// fail ends a job that gets no further try.
func (b *batch) fail(j *job) {
	if b.FinishRunning && !b.KeepGoing {
		b.halt(errHalted)
	}
	b.check(b.ledger.fail(j))
}

// check ends the run if its output or its log cannot be written.
func (b *batch) check(err error) {
	if err == nil {
		return
	}
	first := err // which alone escapes to the heap
	b.trouble.CompareAndSwap(nil, &first)
	if b.FinishRunning && !errors.Is(err, output.ErrClosed) {
		b.halt(err)
	} else {
		b.stop(err)
	}
}

func (b *batch) broken() error {
	if err := b.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

func (b *batch) options() []stride.Option {
	opts := append(b.retryOptions(), stride.WithLimiter(b.limiter), stride.Buffer(ahead),
		stride.OnError(func(e *stride.ItemError) { b.fail(e.Item.(*job)) }))
	if b.Fill || b.MaxArgs > aheadIfLarge || b.Block > 0 {
		opts = append(opts, stride.Buffer(aheadIfLarge))
	}
	if !b.KeepOrder {
		opts = append(opts, stride.Unordered())
	}
	if b.KeepGoing || b.FinishRunning {
		opts = append(opts, stride.KeepGoing())
	}
	if b.Gap > 0 {
		opts = append(opts, stride.Rate(&pacer{gap: b.Gap}))
	}
	if b.PerHost != nil {
		opts = append(opts, stride.PerKey(func(j *job) string { return j.host }, *b.PerHost))
	}
	return opts
}

// source gives the library the jobs. Once no more are wanted, it only counts their items.
func (b *batch) source(ctx context.Context, yield func(*job) bool) error {
	defer b.ledger.inputEnded.Store(true)
	reading, stopReading := context.WithCancel(context.Background())
	defer stopReading()
	giveUp := sync.OnceFunc(func() {
		if b.typed() || b.closed.Load() {
			stopReading()
		}
		time.AfterFunc(countingTime, stopReading)
	})
	defer context.AfterFunc(ctx, giveUp)()

	wanted := true
	for group, err := range b.plan.groups(reading) {
		if err != nil && reading.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
		b.itemsRead += int64(len(group))
		wanted = wanted && b.offer(ctx, b.plan.job(group), yield)
		if !wanted {
			giveUp()
		}
	}
	b.readAll = true
	if !wanted {
		return context.Cause(ctx)
	}
	return nil
}

// offer gives the library a job once there is room for it, and reports whether more are wanted.
func (b *batch) offer(ctx context.Context, j *job, yield func(*job) bool) bool {
	j.admitted = b.PerHost == nil // A job that waits for its host must not hold up those of others.
	if j.admitted && b.governor.Admit(ctx) != nil {
		return false
	}
	b.ledger.made.Add(1)
	return yield(j) && (j.flaw == nil || b.KeepGoing)
}
