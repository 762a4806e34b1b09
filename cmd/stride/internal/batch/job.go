package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/stride-go/stride/cmd/stride/internal/child"
	"github.com/stride-go/stride/cmd/stride/internal/items"
	"github.com/stride-go/stride/cmd/stride/internal/joblog"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// A job is one command line, with what became of its latest try.
// The library passes it from one goroutine to the next.
type job struct {
	index int // among the jobs of this run, from 0
	seq   int // what {#} stands for
	first items.Item
	count int      // of items
	texts []string // of the items, if there is a log
	args  []string
	input string // a block
	host  string

	admitted bool // by the governor, and not begun
	tries    int
	failures int       // tries that failed, other than as busy
	began    time.Time // the latest try
	took     time.Duration
	exit     *int
	err      error
	output   *output.Capture
	status   joblog.Status // "" until it has ended
	failing  sync.Once
	logged   bool
}

// String shows enough of the job to tell it, and none of it raw on a terminal.
func (j *job) String() string {
	const shown = 200
	name := j.first.Place()
	if text := []rune(j.first.Text); len(text) > shown {
		name += fmt.Sprintf(": %q...", string(text[:shown]))
	} else if len(text) > 0 {
		name += fmt.Sprintf(": %q", j.first.Text)
	}
	if j.count > 1 {
		name += fmt.Sprintf(" and %d more", j.count-1)
	}
	return name
}

// try runs the command once for j.
func (b *batch) try(ctx context.Context, j *job) (*job, error) {
	if b.closed.Load() {
		b.stop(output.ErrClosed)
		<-ctx.Done()
	}
	room, err := b.governor.Begin(ctx, j.admitted)
	if err != nil {
		return j, err
	}
	defer room.End()
	slot := b.slots.take()
	defer b.slots.give(slot)
	b.begin(j)

	cmd := child.Command{
		Path: b.plan.path, Args: j.args, Env: slot.environment(j.seq), Timeout: b.Timeout,
		Stdout: j.output.Stdout, Stderr: j.output.Stderr, OnStart: room.Watch,
	}
	if b.Block > 0 {
		cmd.Stdin = strings.NewReader(j.input)
	}
	running := ctx
	if b.FinishRunning {
		running = b.running
	}
	_, err = cmd.Run(running)
	j.took, j.exit = time.Since(j.began), nil
	if code, exited := child.ExitCode(err); exited {
		j.exit = &code
	}
	if j.err = cmp.Or(b.OK.Excuse(err), j.output.End()); errors.Is(j.err, output.ErrClosed) {
		b.check(j.err)
	}
	switch err = b.retrier.judge(j); {
	case err == nil:
		b.check(b.ledger.succeed(j))
	case errors.Is(j.err, output.ErrClosed), j.err == context.Cause(running), err != j.err && ctx.Err() != nil:
		<-ctx.Done() // It was stopped, or its next try will be.
		err = context.Cause(ctx)
	}
	return j, err
}

func (b *batch) begin(j *job) {
	if j.tries++; j.tries == 1 {
		b.ledger.enter(j)
	} else {
		j.output.Discard()
	}
	tag := ""
	if b.Tag {
		tag = cmp.Or(j.first.Text, j.first.Place()) + "\t"
	}
	j.admitted, j.began, j.output = false, time.Now(), b.printer.Capture(j.index, tag)
}
