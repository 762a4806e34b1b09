package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stride-go/stride/cmd/stride/internal/lab"
	"github.com/stride-go/stride/cmd/stride/internal/machine"
	"github.com/stride-go/stride/cmd/stride/internal/output"
)

// A labReport is what stride lab --json prints.
type labReport struct {
	Go          string       `json:"go"`
	Cores       int          `json:"cores"`
	Experiments []lab.Result `json:"experiments"`
}

func newLab() *cobra.Command {
	var asJSON bool
	var names []string
	list := ""
	for _, e := range lab.Experiments {
		names = append(names, e.Name)
		list += fmt.Sprintf("\n  %-8s %s", e.Name, e.Question)
	}
	cmd := &cobra.Command{
		Use:   "lab [NAME...]",
		Short: "Run the classic concurrency experiments on this machine",
		Long: `Compare sequential code, hand-written concurrency and stride, on one core and
on all. With no NAME every experiment runs, in under a minute.
` + list,
		Example:   "  stride lab\n  stride lab add find\n  stride lab --json pool",
		ValidArgs: names,
		Args: func(_ *cobra.Command, args []string) error {
			for _, name := range args {
				if !slices.Contains(names, name) {
					return fmt.Errorf("no experiment %q; there are %s", name, strings.Join(names, ", "))
				}
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = names
			}
			report := labReport{Go: runtime.Version(), Cores: runtime.GOMAXPROCS(0)}
			for _, name := range args {
				result, err := runExperiment(cmd.Context(), lab.Experiments[slices.Index(names, name)])
				if err == nil && !asJSON {
					err = present(cmd.Context(), false, result, showExperiment)
				}
				if err != nil {
					return err
				}
				report.Experiments = append(report.Experiments, result)
			}
			if asJSON {
				return present(cmd.Context(), true, report, nil)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func runExperiment(ctx context.Context, e lab.Experiment) (lab.Result, error) {
	defer output.NewScreen(ctx, os.Stdout, os.Stderr).Progress(func() string { return "measuring " + e.Name })()
	before := machine.FreeShare()
	result, err := e.Run(ctx)
	result.Note = busyNote(min(before, machine.FreeShare()))
	return result, err
}
