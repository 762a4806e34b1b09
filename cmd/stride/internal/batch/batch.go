// Package batch is stride run: it turns a list into jobs, runs them, and accounts for each.
package batch

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/child"
	"github.com/stride-go/stride/cmd/stride/internal/governor"
	"github.com/stride-go/stride/cmd/stride/internal/machine"
	"github.com/stride-go/stride/cmd/stride/internal/output"
	"github.com/stride-go/stride/internal/gate"
)

// Options are the flags of stride run, already checked.
type Options struct {
	Args []string

	File      string // "": standard input
	Null      bool
	CSV       bool
	Separator rune
	Header    bool
	Block     int // if positive, the input is cut into blocks for the jobs to read

	Mark    string
	Marks   bool
	MaxArgs int
	Fill    bool

	Jobs    stride.Bounds
	PerHost *stride.Bounds
	Gap     time.Duration // between two starts
	Timeout time.Duration

	OK             child.Statuses
	OverloadedExit int
	Retries        int
	Patience       time.Duration
	KeepGoing      bool
	FinishRunning  bool

	KeepOrder, Tag, LineBuffer, DryRun bool

	Log    string
	Resume bool
}

func (o *Options) grouped() bool { return o.Fill || o.MaxArgs > 1 }

const (
	// ahead is how many jobs may wait for a host or a pause, or with their output for a slow job or reader.
	ahead = 1024
	// aheadIfLarge is the same for jobs that hold a full command line or a block.
	aheadIfLarge = 64
	// gcPercentToFill suits full command lines, which are much garbage beside a small heap.
	gcPercentToFill = 400
	// lingering is how long the jobs and the input have to end after the reader has gone.
	// If they do, and nothing more is printed, the reader had everything.
	lingering = time.Second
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
	retrier  retrier
	limiter  *stride.Limiter
	governor *governor.Governor
	printer  output.Printer
	slots    slots

	running context.Context         // of the jobs' processes
	stop    context.CancelCauseFunc // ends running
	closed  atomic.Bool             // nobody reads the output
}

// Run runs a job for each item of the input.
func Run(ctx context.Context, o Options) (err error) {
	b := &batch{Options: o}
	b.retrier, b.ledger.Options = newRetrier(&b.Options), &b.Options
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
		return b.plan.show(b.running, screen.Stdout)
	}
	if b.ledger.log = b.plan.log; b.Log != "" {
		defer func() { err = cmp.Or(err, b.plan.log.Close()) }()
	}

	if b.Fill {
		debug.SetGCPercent(gcPercentToFill)
	}
	bounds := b.bounds()
	b.limiter, b.governor = stride.NewLimiter(bounds), governor.New(bounds, new(machine.Probe).Look)
	b.printer = output.Printer{
		Stdout: screen.Stdout, Stderr: screen.Stderr, Ordered: b.KeepOrder, ByLine: b.LineBuffer,
		Revocable: b.retries(), Alone: b.ledger.alone,
	}
	helpers.Go(func() { b.governor.Run(b.running) })
	hideProgress := func() {}
	if output.IsTerminal(os.Stderr) && (b.File != "" || !output.IsTerminal(os.Stdin)) { // or it would overwrite what is being typed
		helpers.Go(func() { b.ledger.total.Store(b.plan.count(b.running)) })
		began := time.Now()
		hideProgress = screen.Progress(func() string {
			return b.ledger.progress(b.governor.Explain(b.limiter.Stats()), time.Since(began))
		})
	}
	err = b.runAll()
	hideProgress()
	return b.conclude(ctx, err)
}

// bounds are those of -j, within the limit on open files.
func (b *batch) bounds() stride.Bounds {
	most := child.MostAtOnce(b.Block > 0)
	if cmp.Or(b.Jobs.Max, max(b.Jobs.Min, gate.Ceiling())) <= most {
		return b.Jobs
	}
	return stride.Bounds{Min: min(b.Jobs.Min, most), Max: most}
}

// runAll returns what ended the run early, unless that was a job's failure.
func (b *batch) runAll() (cause error) {
	starting, halt := context.WithCancelCause(b.running)
	defer halt(nil)
	opts := append(b.options(), stride.OnError(func(e *stride.ItemError) {
		if b.check(b.ledger.fail(e.Item.(*job))); b.FinishRunning {
			halt(errHalted)
		}
	}))
	for j, err := range stride.Stream(starting, b.source, b.try, opts...) {
		if j == nil {
			cause = err
			continue
		}
		if err != nil { // OnError may be yet to come.
			b.check(b.ledger.fail(j))
		}
		b.check(b.ledger.settle(j, true))
	}
	for _, j := range b.ledger.unsettled() {
		b.check(b.ledger.settle(j, !b.KeepOrder || b.FinishRunning && b.running.Err() == nil))
	}
	if errors.Is(cause, errHalted) {
		cause = nil
	}
	if cause != nil || b.ledger.troubled() {
		return cmp.Or(context.Cause(b.running), cause)
	}
	return nil
}

// check stops the run if its output or its log cannot be written.
func (b *batch) check(err error) {
	if err != nil {
		b.ledger.broken.Store(true)
		b.stop(err)
	}
}

func (b *batch) options() []stride.Option {
	opts := append(b.retrier.options(), stride.WithLimiter(b.limiter), stride.Buffer(ahead))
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

func (b *batch) source(ctx context.Context, yield func(*job) bool) error {
	defer b.ledger.inputEnded.Store(true)
	for j, err := range b.plan.jobs(ctx) {
		if err != nil {
			return err
		}
		// A job that waits for its host must not hold up those of others.
		if j.admitted = b.PerHost == nil; j.admitted {
			if err := b.admit(ctx); err != nil {
				return err
			}
		}
		if b.ledger.made.Add(1); !yield(j) {
			break
		}
	}
	return nil
}

// admit waits until a new job may go to the library.
func (b *batch) admit(ctx context.Context) error {
	if err := b.retrier.brake.wait(ctx); err != nil {
		return err
	}
	return b.governor.Admit(ctx)
}

// conclude tells what became of the jobs, if the run did not end well. interrupt ends with a signal.
func (b *batch) conclude(interrupt context.Context, cause error) error {
	cut := cause != nil && b.running.Err() != nil
	if !cut && !b.ledger.troubled() {
		return cause
	}
	text, remark := "", ""
	switch {
	case interrupt.Err() != nil:
		remark = "; interrupted"
	case errors.Is(cause, output.ErrClosed):
		remark = "; " + output.ErrClosed.Error()
	case cause != nil:
		text = "stride: " + cause.Error() + "\n"
	}
	if !cut && !b.KeepGoing {
		remark = "; --keep-going runs every item despite failures"
	}
	// The first screen may be stuck on a stalled reader. This one gives up only after an interrupt.
	_, _ = output.NewPatientScreen(interrupt, os.Stdout, os.Stderr).Stderr.Write([]byte(text + b.ledger.summary() + remark + "\n"))
	return ErrReported
}
