// Package sweep is stride advise: it gives package advise a command to measure.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stride-go/stride/advise"
	"github.com/stride-go/stride/cmd/stride/internal/child"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// Mark stands for the count.
const Mark = "{workers}"

// Options are the flags of stride advise.
type Options struct {
	advise.Options
	Args   []string
	Script string // for a shell, before each run
	Input  string // "": none
	OK     child.Statuses
	Warn   func(string)
}

// Run measures the command. If ctx ends first it returns the cause, with a report of the runs so far.
func Run(ctx context.Context, o Options) (*advise.Report, error) {
	path := ""
	if o.Script != "" { // which might build the program
		o.Prepare = func(ctx context.Context) error {
			_, err := runQuietly(ctx, child.Shell(o.Script))
			return err
		}
	} else if !strings.Contains(o.Args[0], Mark) {
		found, err := exec.LookPath(o.Args[0])
		if err != nil {
			return nil, err
		}
		path = found
	}
	var cpu time.Duration
	o.CPUTime = func() time.Duration { return cpu }

	var runs, current atomic.Int64
	began := time.Now()
	defer output.NewScreen(ctx, os.Stdout, os.Stderr).Progress(func() string {
		return fmt.Sprintf("run %d, {workers} is %d, %v of at most %v", runs.Load(), current.Load(), time.Since(began).Round(time.Second), o.Budget)
	})()
	seen, warned := tally{}, false
	report, err := advise.Sweep(ctx, func(ctx context.Context, workers int) error {
		warmUp := runs.Add(1) == 1
		current.Store(int64(workers))
		cmd := child.Command{Path: path, Args: slices.Clone(o.Args)}
		for i, arg := range cmd.Args {
			cmd.Args[i] = strings.ReplaceAll(arg, Mark, strconv.Itoa(workers))
		}
		if o.Input != "" {
			f, err := openInput(o.Input)
			if err != nil {
				return err
			}
			defer f.Close()
			cmd.Stdin = f
		} else if !warned && redirected() {
			warned = true
			o.Warn("the command does not get this standard input: give each run a file with --input FILE")
		}
		start := time.Now()
		used, err := runQuietly(ctx, cmd)
		cpu += used
		err = o.OK.Excuse(err)
		if err == nil && !warmUp {
			seen.add(workers, time.Since(start), used)
		}
		return err
	}, o.Options)
	if err != nil && ctx.Err() != nil {
		report = seen.report()
	}
	return report, err
}

// openInput is called for each run, since the script may have made the file anew.
func openInput(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && path != os.DevNull {
		return nil, fmt.Errorf("--input %s is not an ordinary file, which each run could read from its start", path)
	}
	return os.Open(path)
}

// redirected reports whether standard input has something to read, and reads nothing.
func redirected() bool {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return false
	}
	return info.Size() > 0 || !info.Mode().IsRegular() && readable(os.Stdin)
}

// runQuietly shows the end of a command's output in its error, and drops the rest.
func runQuietly(ctx context.Context, cmd child.Command) (cpu time.Duration, err error) {
	var stdout, stderr output.Tail
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if cpu, err = cmd.Run(ctx); err != nil {
		if said := cmp.Or(stderr.String(), stdout.String()); said != "" {
			err = fmt.Errorf("%w\n%s", err, said)
		}
	}
	return cpu, err
}
