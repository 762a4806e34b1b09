package batch

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/cmd/stride/internal/child"
	"github.com/stride-go/stride/cmd/stride/internal/template"
)

// Options are the flags of stride run, already checked.
type Options struct {
	Args []string

	File      string // "": standard input
	Lists     []List // if there are any, the items are their product
	Null      bool
	CSV       bool
	Separator rune
	Header    bool
	Block     int // if positive, the input is cut into blocks for the jobs to read

	Mark    string
	Marks   bool
	Shell   string // "": Args are no script
	MaxArgs int
	Fill    bool

	Jobs    stride.Bounds
	PerHost *stride.Bounds
	Gap     time.Duration // between two starts
	Timeout time.Duration

	OK              child.Statuses
	OverloadedExit  child.Statuses
	OverloadedMatch *regexp.Regexp // may be nil
	Retries         int
	Patience        time.Duration
	KeepGoing       bool
	FinishRunning   bool

	Output                             string // "": standard output
	KeepOrder, Tag, LineBuffer, DryRun bool

	Log           string
	Resume, Force bool
}

func (o *Options) grouped() bool { return o.Fill || o.MaxArgs > 1 }

// oneStream reports whether the jobs print the parts of one stream, to which a later run could only append.
func (o *Options) oneStream() bool {
	return o.Block > 0 && o.KeepOrder && !o.KeepGoing && o.Output == ""
}

// A recipe makes the command line of a job, and the path of its output.
type recipe struct {
	*template.Template
	file template.File
}

// recipe finds the marks. names are those of the columns, once they are read.
func (o *Options) recipe(names []string) (r recipe, err error) {
	s := template.Syntax{
		Item: o.Mark, Marks: o.Marks, Table: o.CSV, Lists: len(o.Lists), Header: o.Header && o.Block == 0, Names: names,
		Several: o.grouped(), NoItem: o.Block > 0, Shell: o.Shell,
	}
	if r.Template, err = template.Parse(o.Args, s); err != nil {
		return r, err
	}
	r.file, err = template.ParseFile(o.Output, s)
	return r, err
}

// CheckMarks tells what is wrong with the command or the path of its output, as far as that shows before the input is read.
func (o *Options) CheckMarks() error {
	_, err := o.recipe(nil)
	return err
}

// sharedFile returns the path of -o, unless there is none or each job has its own.
func (o *Options) sharedFile() string {
	if o.Output == "" || o.Header && strings.Contains(o.Output, "{") { // Any text in braces may name a column.
		return ""
	}
	r, _ := o.recipe(nil)
	if path, fixed := r.file.Fixed(); fixed {
		return path
	}
	return ""
}

// fingerprint stands in the log for what is done to each item. It is a hash, since a command may hold a secret.
func (o *Options) fingerprint() string {
	files := o.Output
	if o.sharedFile() != "" {
		files = ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %t %q %d", o.Args, o.Mark, o.Shell != "", files, o.Block))
	return fmt.Sprintf("%x", sum[:6])
}
