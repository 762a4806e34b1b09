// Stride runs commands concurrently without a worker count, and measures whether
// concurrency helps.
//
//	stride run [flags] -- CMD [ARG...]             one job for each line of input
//	stride advise [flags] -- CMD ... {workers} ... the best worker count for a command
//	stride lab [NAME...]                           classic experiments, on this machine
//
// See stride --help, and docs/command.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/stride-go/stride/cmd/stride/internal/batch"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	interrupt, cancel := context.WithCancelCause(context.Background())
	inherited := signal.Ignored(os.Interrupt)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, interrupts()...)
	go func() { cancel(interrupted{<-signals}) }()

	status := execute(interrupt)
	if cause, ok := context.Cause(interrupt).(interrupted); ok {
		status = exitInterrupted
		if cause.by == os.Interrupt && !inherited {
			dieOfInterrupt()
		}
	}
	os.Exit(status)
}

type interrupted struct{ by os.Signal }

func (interrupted) Error() string { return "interrupted" }

// dieOfInterrupt tells a shell that Ctrl-C was not handled, so that it skips the commands that follow.
// It returns on Windows, where a process cannot.
func dieOfInterrupt() {
	signal.Reset(os.Interrupt)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(os.Interrupt) == nil {
		time.Sleep(time.Second) // Another thread may get the signal.
	}
}

func warn(text string) { fmt.Fprintln(os.Stderr, "stride: warning:", text) }

func execute(interrupt context.Context) int {
	ctx, cancel := context.WithCancelCause(interrupt)
	defer cancel(nil)

	// Cobra checks flags and arguments first, so an error before the work is one of usage.
	working := false
	root := newRoot()
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		working = true
		if cmd.Name() != "run" { // which watches for itself
			output.OnClosed(os.Stdout, func() { cancel(output.ErrClosed) })
		}
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case interrupt.Err() != nil:
		return exitInterrupted
	case !working:
		fmt.Fprintf(os.Stderr, "stride: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	case !errors.Is(err, batch.ErrReported) && !errors.Is(err, output.ErrClosed):
		fmt.Fprintf(os.Stderr, "stride: %v\n", err)
	}
	return exitFailed
}

// interrupts are the signals that would end stride and leave its children running.
func interrupts() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "stride",
		Short: "Run jobs with no worker count, and measure whether concurrency helps",
		Long: `Run jobs with no worker count, and measure whether concurrency helps.

Exit status: 0, or 1 if work failed, 2 for wrong usage, 130 if interrupted.`,
		Example: `  find . -name '*.log' -print0 | stride run -0 -- gzip
  stride advise -- xz -T{workers} -c big.tar
  stride lab find`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("stride {{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return plainFlagError(err) })
	root.AddCommand(newRun(), newAdvise(), newLab())
	return root
}
