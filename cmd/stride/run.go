package main

import (
	"errors"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/batch"
	"github.com/stride-go/stride/cmd/stride/internal/template"
)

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
		Use:   "run [flags] -- CMD [ARG...] [::: ITEM...]",
		Short: "Run a command for each line of input, self-sized",
		Long: `Run a command for each line of standard input: xargs -P without the number.

{} in an argument stands for the item, which is otherwise appended. No shell is
involved without --shell, and an item stays one argument whatever it holds.
Each job's output is printed in one piece. After a failure no more jobs start.

Lists may follow the command: ::: a b, or :::: FILE. Several give every
combination, as {1}, {2} ..., and :::+ pairs a list with the one before it.

A job finds its number in STRIDE_SEQ, and in STRIDE_SLOT the lowest number from
1 that no other running job has.`,
		Example: `  find . -name '*.log' -print0 | stride run -0 -- gzip
  stride run -k --timeout 30s -- curl -fsS {} < urls.txt
  stride run -m -a photos.txt --joblog log --resume -- convert {} {.}.png
  stride run --shell -- 'sort {} | uniq > {.}.set' ::: *.txt
  stride run --header -a files.csv -- curl -fsS -o {name} {url}
  stride run --pipe -k -- gzip < big.txt > big.gz`,
		Args: f.check,
		RunE: func(cmd *cobra.Command, args []string) error {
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
	flags.BoolVar(&f.Header, "header", false, "line 1 has each {name}, or tops each block")
	flags.BoolVar(&f.pipe, "pipe", false, "share the input among the jobs' inputs")
	flags.Var(value[int]{&f.Block, "", parseSize}, "block", "`SIZE` of each job's share (default 1M)")

	flags.StringVarP(&f.Mark, "replace", "I", "{}", "`TEXT` stands for the item")
	flags.BoolVarP(&f.Marks, "marks", "m", false, "turn on {.}, {/}, {//}, {/.} and {#}")
	flags.StringVar(&f.Shell, "shell", "", "the command is a script, for sh or `NAME`")
	flags.Lookup("shell").NoOptDefVal = template.UsualShell
	flags.VarP(number(&f.MaxArgs), "max-args", "n", "give each job `N` items")
	flags.BoolVarP(&f.Fill, "fill", "X", false, "give each job as many items as fit")

	flags.VarP(jobs(&f.Jobs), "jobs", "j", "at once: auto, `N`, MIN..MAX or 50%")
	flags.Var(&f.perHost, "per-host", "a limit for each URL's host, or `N`")
	flags.Lookup("per-host").NoOptDefVal = "auto"
	flags.Lookup("per-host").DefValue = ""
	flags.Var(value[time.Duration]{&f.Gap, "", parseRate}, "rate", "most starts in a time: a `RATE` like 10/s")

	flags.Var(duration(&f.Timeout), "timeout", "fail a job that runs for longer, such as 30s")
	flags.Var(statuses(&f.OK), "ok-exit", "statuses that count as success, such as 0,1")
	flags.Var(number(&f.Retries), "retries", "try a failed job up to `N` more times")
	flags.Var(statuses(&f.OverloadedExit), "overloaded-exit", "statuses for busy: run fewer, and try again")
	flags.Var(pattern(&f.OverloadedMatch), "overloaded-match", "the same for a failure whose stderr matches")
	flags.Var(duration(&f.Patience), "patience", "how long to wait out an outage (default 2m)")
	flags.BoolVar(&f.KeepGoing, "keep-going", false, "run the other items after a failure")
	flags.BoolVar(&f.FinishRunning, "finish-running", true, "=false kills running jobs after a failure")
	flags.Lookup("finish-running").DefValue = "false" // which help does not show

	flags.StringVarP(&f.Output, "output", "o", "", "write to `PATH`; with a mark, one for each job")
	flags.BoolVarP(&f.KeepOrder, "keep-order", "k", false, "print output in the order of the input")
	flags.BoolVar(&f.Tag, "tag", false, "put the item and a tab before each line")
	flags.BoolVar(&f.LineBuffer, "line-buffer", false, "print whole lines as they come")
	flags.BoolVar(&f.DryRun, "dry-run", false, "print the commands, and run nothing")
	flags.StringVar(&f.Log, "joblog", "", "write a line of JSON for each job to `FILE`")
	flags.BoolVar(&f.Resume, "resume", false, "skip the items that the job log has as done")
	flags.BoolVar(&f.Force, "force", false, "resume though the command or output changed")

	// What the fingers of those who know xargs and GNU parallel type.
	flags.VarP(jobs(&f.Jobs), "max-procs", "P", "")
	flags.Var(flags.Lookup("separator").Value, "colsep", "")
	flags.BoolP("no-run-if-empty", "r", false, "")
	for _, name := range []string{"max-procs", "colsep", "no-run-if-empty"} {
		flags.Lookup(name).Hidden = true
	}
	return cmd
}
