package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stride-go/stride/cmd/stride/internal/machine"
	"github.com/stride-go/stride/cmd/stride/internal/sweep"
)

type adviseFlags struct {
	sweep.Options
	json bool
}

func newAdvise() *cobra.Command {
	var f adviseFlags
	f.Repeats, f.Budget = 5, 2*time.Minute
	cmd := &cobra.Command{
		Use:   "advise [flags] -- CMD ... {workers} ...",
		Short: "Measure a command at several worker counts, and name the best",
		Long: `Run a command at 1, 2, 4 ... workers and near the bend, and name the fewest
that come within 5% of the best time.

{workers} in an argument stands for the count. Each run must do the same work.
The command's input is empty without --input, and its output is shown only if
it fails.`,
		Example: `  stride advise --max 8 -- xz -T{workers} -c big.tar
  stride advise --prepare 'make clean' --budget 10m -- make -j{workers}
  stride advise --json -- sh -c 'xargs -P {workers} -n 1 curl -fsS < urls.txt'`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errNoCommand
			case !strings.Contains(strings.Join(args, " "), sweep.Mark):
				return errors.New("the command has no {workers}, which stands for the count")
			case cmd.Flags().Changed("max") && f.Max < 2:
				return fmt.Errorf("--max %d leaves nothing to compare with one worker", f.Max)
			case f.Repeats < 1:
				return fmt.Errorf("--repeats %d is not positive", f.Repeats)
			case f.Budget <= 0:
				return fmt.Errorf("--budget %v is not positive", f.Budget)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			runtime.SetDefaultGOMAXPROCS() // The variable is meant for the command.
			f.Args, f.Warn = args, warn
			before := machine.FreeShare()
			report, err := sweep.Run(cmd.Context(), f.Options)
			if report == nil {
				return err
			}
			if note := busyNote(min(before, machine.FreeShare())); note != "" {
				report.Summary += " " + note
			}
			return cmp.Or(err, present(cmd.Context(), f.json, report, showAdvice))
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.Var(number(&f.Max), "max", "try at most `N` workers (default max(64, 2 × cores))")
	flags.Var(number(&f.Repeats), "repeats", "`N` runs at each count, or 3N in doubt (default 5)")
	flags.Var(duration(&f.Budget), "budget", "time for the whole sweep (default 2m)")
	flags.StringVar(&f.Script, "prepare", "", "shell `command` to run, untimed, before each run")
	flags.StringVar(&f.Input, "input", "", "`FILE` to give each run as its standard input")
	flags.Var(statuses(&f.OK), "ok-exit", "statuses that count as success, such as 0,1")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}
