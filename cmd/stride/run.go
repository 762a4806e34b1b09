package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/batch"
	"github.com/stride-go/stride/cmd/stride/internal/template"
)

// usualBlock is the size of a block unless --block gives one.
const usualBlock = 1 << 20

var errNoCommand = errors.New("no command to run: put it after --")

type runFlags struct {
	batch.Options
	pipe    bool
	files   []string
	perHost stride.Bounds
}

func newRun() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] -- CMD [ARG...]",
		Short: "Run a command for each line of input, self-sized",
		Long: `Run a command for each line of standard input: xargs -P without the number.

{} in an argument stands for the item, which is otherwise appended. No shell is
involved, so an item stays one argument whatever it holds. Each job's output is
printed in one piece. The first failure stops the other jobs.

A job finds its number in STRIDE_SEQ, and in STRIDE_SLOT the lowest number from
1 that no other running job has.`,
		Example: `  find . -name '*.log' -print0 | stride run -0 -- gzip
  stride run -k --timeout 30s -- curl -fsS {} < urls.txt
  stride run -m -a photos.txt --joblog log --resume -- convert {} {.}.png
  stride run --header -a files.csv -- curl -fsS -o {name} {url}
  stride run --pipe -k -- gzip < big.txt > big.gz`,
		Args: f.check,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, warning := range f.Syntax().Warnings(args, f.Header) {
				warn(warning)
			}
			runtime.SetDefaultGOMAXPROCS() // The variable is meant for the jobs.
			return batch.Run(cmd.Context(), f.Options)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // Flags after CMD are its own.
	flags.SortFlags = false
	flags.StringArrayVarP(&f.files, "arg-file", "a", nil, "read the items from `FILE`")
	flags.BoolVarP(&f.Null, "null", "0", false, "items end at NUL, as from find -print0")
	flags.BoolVar(&f.CSV, "csv", false, "items are rows, with columns {1}, {2} ...")
	flags.Var(value[rune]{&f.Separator, "", parseSeparator}, "separator", "--csv with `C` between the columns")
	flags.BoolVar(&f.Header, "header", false, "--csv whose first row has each {name}")
	flags.BoolVar(&f.pipe, "pipe", false, "share the input among the jobs' inputs")
	flags.Var(value[int]{&f.Block, "", parseSize}, "block", "`SIZE` of each job's share (default 1M)")

	flags.StringVarP(&f.Mark, "replace", "I", "{}", "`TEXT` stands for the item")
	flags.BoolVarP(&f.Marks, "marks", "m", false, "turn on {.}, {/}, {//}, {/.} and {#}")
	flags.VarP(number(&f.MaxArgs), "max-args", "n", "give each job `N` items")
	flags.BoolVarP(&f.Fill, "fill", "X", false, "give each job as many items as fit")

	flags.VarP(&f.Jobs, "jobs", "j", "at once: auto, `N` or MIN..MAX")
	flags.Var(&f.perHost, "per-host", "a limit for each URL's host, or `N`")
	flags.Lookup("per-host").NoOptDefVal = "auto"
	flags.Lookup("per-host").DefValue = ""
	flags.Var(value[time.Duration]{&f.Gap, "", parseRate}, "rate", "most starts in a time: a `RATE` like 10/s")

	flags.Var(duration(&f.Timeout), "timeout", "fail a job that runs for longer, such as 30s")
	flags.Var(statuses(&f.OK), "ok-exit", "statuses that count as success, such as 0,1")
	flags.Var(number(&f.Retries), "retries", "try a failed job up to `N` more times")
	flags.Var(number(&f.OverloadedExit), "overloaded-exit", "exit `CODE` for busy: run fewer, and try again")
	flags.Var(duration(&f.Patience), "patience", "spread an item's tries over this time")
	flags.BoolVar(&f.KeepGoing, "keep-going", false, "run the other items after a failure")
	flags.BoolVar(&f.FinishRunning, "finish-running", false, "after a failure start nothing, stop nothing")

	flags.BoolVarP(&f.KeepOrder, "keep-order", "k", false, "print output in the order of the input")
	flags.BoolVar(&f.Tag, "tag", false, "put the item and a tab before each line")
	flags.BoolVar(&f.LineBuffer, "line-buffer", false, "print whole lines as they come")
	flags.BoolVar(&f.DryRun, "dry-run", false, "print the commands, and run nothing")
	flags.StringVar(&f.Log, "joblog", "", "write a line of JSON for each job to `FILE`")
	flags.BoolVar(&f.Resume, "resume", false, "skip the items that the job log has as done")
	return cmd
}

// clashes gives for a flag those that make no sense beside it.
var clashes = [][]string{
	{"pipe", "csv", "separator", "header", "max-args", "fill", "replace", "per-host"},
	{"null", "csv", "separator", "header"},
	{"per-host", "max-args", "fill"},
	{"keep-going", "finish-running"},
}

// check completes the options, or tells what is wrong with the flags.
func (f *runFlags) check(cmd *cobra.Command, args []string) error {
	given := cmd.Flags().Changed
	for _, clash := range clashes {
		if i := slices.IndexFunc(clash[1:], given); i >= 0 && given(clash[0]) {
			return fmt.Errorf("--%s and --%s do not go together", clash[0], clash[i+1])
		}
	}
	switch code := f.OverloadedExit; {
	case len(args) == 0:
		return errNoCommand
	case f.Timeout < 0:
		return fmt.Errorf("--timeout %v is negative", f.Timeout)
	case f.Patience < 0:
		return fmt.Errorf("--patience %v is negative", f.Patience)
	case f.Retries < 0:
		return fmt.Errorf("--retries %d is negative", f.Retries)
	case given("max-args") && f.MaxArgs < 1:
		return fmt.Errorf("-n %d is not positive", f.MaxArgs)
	case given("overloaded-exit") && (code == 0 || !isStatus(code)):
		return fmt.Errorf("--overloaded-exit %d is not the status of a failure, 1 to 255", code)
	case code != 0 && slices.Contains(f.OK, code):
		return fmt.Errorf("status %d is in both --ok-exit and --overloaded-exit", code)
	case given("patience") && code == 0 && f.Retries == 0:
		return errors.New("--patience needs --retries or --overloaded-exit")
	case given("joblog") && f.Log == "", slices.Contains(f.files, ""):
		return errors.New("the name of a file is empty")
	case f.Resume && f.Log == "":
		return errors.New("--resume needs --joblog FILE")
	case given("block") && !f.pipe:
		return errors.New("--block needs --pipe")
	case len(f.files) > 1:
		return errors.New("-a takes one file: join several with cat")
	case f.Mark == "":
		return errors.New("-I needs some text to stand for the item")
	case given("per-host") && new(stride.Bounds).Set(args[0]) == nil:
		return fmt.Errorf("write --per-host=%s, with the equals sign", args[0])
	}

	f.Args, f.CSV = args, f.CSV || f.Header || f.Separator != 0
	if len(f.files) == 1 && f.files[0] != "-" {
		f.File = f.files[0]
	}
	if f.pipe && f.Block == 0 {
		f.Block = usualBlock
	}
	if given("per-host") {
		f.PerHost = &f.perHost
	}
	return f.checkMarks()
}

func (f *runFlags) checkMarks() error {
	t, err := template.Parse(f.Args, f.Syntax())
	if err != nil {
		if f.Header { // which may name a column so
			return nil
		}
		return err
	}
	switch _, fixed := t.Program(); {
	case f.pipe && t.UsesItem():
		return errors.New("with --pipe a job reads its share, and there is no item for a mark such as {} to stand for")
	case (f.Fill || f.MaxArgs > 1) && !fixed:
		return errors.New("with several items for each job, the program's name cannot have a mark")
	}
	return nil
}
