package batch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stride-go/stride/cmd/stride/internal/child"
	"github.com/stride-go/stride/cmd/stride/internal/governor"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// If the system refuses a process while no job runs, others have used up its limit.
// They get crowdedPauses times crowdedPause to make room.
const crowdedPauses, crowdedPause = 20, 100 * time.Millisecond

// try runs the command once for j. ctx ends when no more jobs are to start.
func (b *batch) try(ctx context.Context, j *job) (*job, error) {
	if b.closed.Load() {
		b.stop(output.ErrClosed)
		<-ctx.Done()
	}
	for pauses := 0; ; {
		room, err := b.governor.Begin(ctx, j.admitted)
		if err != nil {
			return j, err
		}
		j.admitted = false
		b.run(ctx, j, room)
		if !child.IsCrowded(j.err) || pauses == crowdedPauses {
			defer room.End() // A failure halts the run before the next job has room.
			return j, b.conclude(ctx, j)
		}
		b.ledger.withdraw(j)
		othersRun := room.Refused()
		room.End()
		if !othersRun {
			pauses++
			time.Sleep(crowdedPause)
		}
	}
}

// jobContext is the context that stops the jobs' processes.
func (b *batch) jobContext(starting context.Context) context.Context {
	if b.FinishRunning {
		return b.running
	}
	return starting
}

// run leaves in j what became of one try.
func (b *batch) run(ctx context.Context, j *job, room *governor.Try) {
	b.begin(j)
	if j.flaw != nil {
		j.err = cmp.Or(j.flaw, j.output.End())
		return
	}
	slot := b.slots.take()
	defer b.slots.give(slot)
	cmd := child.Command{
		Path: b.plan.path, Args: j.args, Env: slot.environment(j.seq), Timeout: b.Timeout,
		Stdout: j.output.Stdout, Stderr: j.output.Stderr, OnStart: room.Watch,
	}
	if b.Block > 0 {
		cmd.Stdin = strings.NewReader(j.input)
	}
	var matcher *output.Matcher
	if b.OverloadedMatch != nil {
		matcher = &output.Matcher{Pattern: b.OverloadedMatch}
		cmd.Stderr = io.MultiWriter(cmd.Stderr, matcher)
	}
	err := b.execute(b.jobContext(ctx), j, cmd)
	j.took = time.Since(j.began)
	j.refused = err != nil && (j.exit != nil && slices.Contains(b.OverloadedExit, *j.exit) || matcher != nil && matcher.Found())
	j.err = cmp.Or(err, j.output.End())
}

// execute runs cmd, and gives the job its file if it succeeds.
func (b *batch) execute(ctx context.Context, j *job, cmd child.Command) (err error) {
	var draft *output.Draft
	if j.file != "" {
		if draft, err = output.NewDraft(j.file); err != nil {
			return err
		}
		cmd.Stdout = draft
	}
	_, err = cmd.Run(ctx)
	if code, exited := child.ExitCode(err); exited {
		j.exit = &code
	}
	err = b.suggestShell(b.OK.Excuse(err))
	if draft != nil && err == nil {
		err = draft.Commit()
	}
	if draft != nil && err != nil {
		draft.Discard()
	}
	return err
}

func (b *batch) begin(j *job) {
	j.tries++
	if j.tries == 1 {
		b.ledger.enter(j)
	} else {
		j.output.Discard()
	}
	j.began, j.exit, j.output = time.Now(), nil, b.printer.Capture(j.index, b.tag(j))
}

// tag is what goes before each line of j's output.
func (b *batch) tag(j *job) string {
	switch {
	case !b.Tag:
		return ""
	case len(b.Lists) > 1:
		return strings.Join(j.first.Columns, " ") + "\t"
	}
	return cmp.Or(j.first.Text, j.first.Place()) + "\t"
}

// conclude accounts for a try, and returns its error as the library should see it.
func (b *batch) conclude(ctx context.Context, j *job) error {
	b.ledger.tried(j)
	if j.err == nil {
		b.check(b.ledger.succeed(j))
		return nil
	}
	closed := errors.Is(j.err, output.ErrClosed)
	if closed {
		b.check(j.err)
	}
	retry, err := b.judge(j)
	if closed || j.err == context.Cause(b.jobContext(ctx)) || retry && ctx.Err() != nil {
		<-ctx.Done() // It was stopped, or its next try will be.
		return context.Cause(ctx)
	}
	if !retry {
		b.fail(j)
	}
	return err
}
