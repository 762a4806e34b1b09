// Package child runs a command so that it can be stopped with all that it started.
package child

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A Command is a program to run.
type Command struct {
	Path  string // "": look for Args[0]
	Args  []string
	Env   []string  // nil: that of this process
	Stdin io.Reader // nil: empty. The command need not read all of it
	// If Stdout and Stderr are equal they share a pipe, which keeps their order.
	Stdout, Stderr io.Writer
	// Timeout leaves out the time in which a writer blocks, or this process is suspended. 0: none.
	Timeout time.Duration
	OnStart func(pid int) // may be nil

	attr syscall.SysProcAttr
}

// Run returns when the process has exited and its output is closed, with the
// processor time of the process and its descendants.
//
// If ctx ends, time runs out or a writer fails first, Run stops the whole group and returns
// the cause. What a command leaves in the background after it has ended is not touched.
func (c Command) Run(ctx context.Context) (cpu time.Duration, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if c.Path == "" {
		if c.Path, err = exec.LookPath(c.Args[0]); err != nil {
			return 0, err
		}
	}
	p := &pipes{fail: fail}
	defer p.close()
	g, err := c.start(ctx, p)
	if err != nil {
		return 0, err
	}
	defer g.release()
	if c.OnStart != nil {
		c.OnStart(g.leader)
	}
	if c.Timeout > 0 {
		go expire(ctx, c.Timeout, &p.writing, fail)
	}

	// The process is reaped only after its output is closed. Until then its id,
	// which names the group, cannot pass to a stranger.
	ended, stopped := make(chan struct{}), make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(stopped)
		g.stop(ended)
		p.abandon()
	})
	p.copy()
	cpu, err = g.wait()
	close(ended)
	if !spare() {
		<-stopped
		return cpu, context.Cause(ctx)
	}
	p.recycle()
	return cpu, err
}

// starting bounds the commands that are being started, since each holds more files than one that runs.
var starting = make(chan struct{}, 4)

func (c Command) start(ctx context.Context, p *pipes) (*group, error) {
	starting <- struct{}{}
	defer func() { <-starting }()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	defer p.closeTheirs()
	stdio, err := p.open(c.Stdin, c.Stdout, c.Stderr)
	if err != nil {
		return nil, err
	}
	if c.Env == nil {
		c.Env = os.Environ()
	}
	return startGroup(c, stdio)
}
