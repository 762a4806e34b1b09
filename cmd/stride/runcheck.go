package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/batch"
	"github.com/stride-go/stride/cmd/stride/internal/template"
)

// usualBlock is the size of a block unless --block gives one.
const usualBlock = 1 << 20

// clashes gives for a flag those that make no sense beside it.
var clashes = [][]string{
	{"pipe", "csv", "separator", "colsep", "max-args", "fill", "replace", "per-host"},
	{"null", "csv", "separator", "colsep"},
	{"per-host", "max-args", "fill"},
	{"output", "line-buffer"},
}

// check completes the options, or tells what is wrong with the command line.
func (f *runFlags) check(cmd *cobra.Command, args []string) (err error) {
	given := cmd.Flags().Changed
	if f.Args, f.Lists, err = splitLists(args); err != nil {
		return err
	}
	if len(f.Args) == 0 {
		return fmt.Errorf("%w; if the items are commands, give sh -c", errNoCommand)
	}
	if f.dryRunIsLate() {
		return errors.New("--dry-run would be passed on, and the jobs would run: put it before the command")
	}
	if err := cmp.Or(f.checkValues(given), f.checkTogether(given), f.checkFirstWord(given, cmd.ArgsLenAtDash() == 0)); err != nil {
		return err
	}

	f.Marks = f.Marks || f.Shell != "" || f.Lists != nil
	if len(f.files) == 1 {
		f.File = f.files[0]
	}
	f.CSV = f.CSV || f.Separator != 0
	oneFile := len(f.Lists) == 1 && f.Lists[0].File != ""
	if oneFile && (f.pipe || f.CSV || f.Header) {
		f.File, f.Lists = f.Lists[0].File, nil
	}
	f.CSV = f.CSV || f.Header && !f.pipe && f.Lists == nil
	switch {
	case f.Lists != nil && (f.pipe || f.CSV):
		return errors.New("--pipe, --csv and --colsep read one input, and take no lists")
	case f.Null && f.CSV:
		return errors.New("--null and --header do not go together")
	}
	if f.pipe && f.Block == 0 {
		f.Block = usualBlock
	}
	if f.Output == "-" {
		f.Output = ""
	}
	if given("per-host") {
		f.PerHost = &f.perHost
	}
	return f.CheckMarks()
}

func (f *runFlags) checkValues(given func(flag string) bool) error {
	switch {
	case f.Timeout < 0:
		return fmt.Errorf("--timeout %v is negative", f.Timeout)
	case f.Patience < 0:
		return fmt.Errorf("--patience %v is negative", f.Patience)
	case f.Retries < 0:
		return fmt.Errorf("--retries %d is negative", f.Retries)
	case given("max-args") && f.MaxArgs < 1:
		return fmt.Errorf("-n %d is not positive", f.MaxArgs)
	case slices.Contains(f.OverloadedExit, 0):
		return errors.New("--overloaded-exit 0 is not the status of a failure, 1 to 255")
	case given("joblog") && f.Log == "", given("output") && f.Output == "", slices.Contains(f.files, ""):
		return errors.New("the name of a file is empty")
	case f.Mark == "":
		return errors.New("-I needs some text to stand for the item")
	case given("shell") && f.Shell == "":
		return errors.New("--shell= needs the name of a shell")
	}
	return nil
}

func (f *runFlags) checkTogether(given func(flag string) bool) error {
	for _, clash := range clashes {
		if i := slices.IndexFunc(clash[1:], given); i >= 0 && given(clash[0]) {
			return fmt.Errorf("--%s and --%s do not go together", clash[0], clash[i+1])
		}
	}
	for _, code := range f.OverloadedExit {
		if slices.Contains(f.OK, code) {
			return fmt.Errorf("status %d is in both --ok-exit and --overloaded-exit", code)
		}
	}
	switch {
	case given("patience") && !given("overloaded-exit") && !given("overloaded-match") && f.Retries == 0:
		return errors.New("--patience needs --retries or --overloaded-exit or --overloaded-match")
	case f.Resume && f.Log == "":
		return errors.New("--resume needs --joblog FILE")
	case f.Force && !f.Resume:
		return errors.New("--force needs --resume")
	case given("block") && !f.pipe:
		return errors.New("--block needs --pipe")
	case len(f.files) > 1, len(f.files) == 1 && f.Lists != nil:
		return errors.New("-a takes the only list: join several with cat, or combine them with :::: FILE FILE")
	}
	return nil
}

// checkFirstWord refuses a flag's value that has been taken for the command.
func (f *runFlags) checkFirstWord(given func(flag string) bool, afterDashes bool) error {
	switch first := f.Args[0]; {
	case given("per-host") && new(stride.Bounds).Set(first) == nil:
		return fmt.Errorf("write --per-host=%s, with the equals sign", first)
	case f.Header && first == ":":
		return errors.New("--header takes no value: leave out the colon")
	case f.Shell == template.UsualShell && !afterDashes && template.IsShell(first):
		return fmt.Errorf("write --shell=%s, with the equals sign, and leave out any -c", first)
	}
	return nil
}

// dryRunIsLate reports whether --dry-run follows a list or a quoted script, where it is hardly meant for the command.
func (f *runFlags) dryRunIsLate() bool {
	const flag = "--dry-run"
	inList := slices.ContainsFunc(f.Lists, func(l batch.List) bool { return slices.Index(l.Values, flag) > 0 || l.File == flag })
	afterScript := f.Shell != "" && strings.Contains(f.Args[0], " ") && slices.Contains(f.Args[1:], flag)
	return !f.DryRun && (inList || afterScript)
}

var listStart = regexp.MustCompile(`^::::?\+?$`)

// splitLists takes the lists off the end of a command.
func splitLists(args []string) (command []string, lists []batch.List, err error) {
	end := slices.IndexFunc(args, listStart.MatchString)
	if end < 0 {
		return args, nil, nil
	}
	command = args[:end]
	for rest := args[end:]; len(rest) > 0; {
		start, words := rest[0], rest[1:]
		if n := slices.IndexFunc(words, listStart.MatchString); n >= 0 {
			words = words[:n]
		}
		rest = rest[1+len(words):]
		linked := strings.HasSuffix(start, "+")
		switch {
		case linked && lists == nil:
			return nil, nil, fmt.Errorf("%s has no list before it to be linked to", start)
		case !strings.HasPrefix(start, "::::"):
			lists = append(lists, batch.List{Values: words, Linked: linked})
		case len(words) == 0 || slices.Contains(words, ""):
			return nil, nil, fmt.Errorf("%s needs the name of a file", start)
		default:
			for _, file := range words {
				lists = append(lists, batch.List{File: file, Linked: linked})
			}
		}
	}
	return command, lists, nil
}
