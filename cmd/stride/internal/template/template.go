// Package template makes command lines from one that has marks in it.
// What a mark stands for is never searched for more marks, and never becomes part of a script.
package template

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stride-go/stride/cmd/stride/internal/items"
)

// A Syntax says which marks there are, and what they will stand for.
type Syntax struct {
	Item   string   // stands for the whole item
	Marks  bool     // {.}, {/}, {//}, {/.} and {#}
	Table  bool     // an item is a row, with columns {1}, {2} ...
	Lists  int      // or it has a column from each of so many lists
	Header bool     // the columns have names
	Names  []string // nil until they are read

	Several bool   // a job has several items
	NoItem  bool   // or none
	Shell   string // if not empty, the command is a script for this shell
}

// A Template is a command line that has been searched for marks.
type Template struct {
	words    []word
	appended bool   // the items, or their columns, follow the words
	numbers  []part // the marks that stand in a shell's arithmetic
}

// A word is one argument.
type word []part

// A part is a mark, or the text between marks.
type part struct {
	text   string              // as it was typed
	source int                 // a column from 1, or one of the constants
	edit   func(string) string // may be nil
}

const (
	literal = -iota
	wholeItem
	jobNumber
)

func (p part) perItem() bool { return p.source != literal && p.source != jobNumber }

// perItem reports whether w is repeated for each item.
func (w word) perItem() bool { return slices.ContainsFunc(w, part.perItem) }

// fixed returns the text of a word that has no mark.
func (w word) fixed() (string, bool) { return w[0].text, len(w) == 1 && w[0].source == literal }

// String returns w with its marks as they were typed.
func (w word) String() (text string) {
	for _, p := range w {
		text += p.text
	}
	return text
}

// Parse finds the marks in args. It fails if the command cannot be what was meant.
func Parse(args []string, s Syntax) (t *Template, err error) {
	if s.Shell != "" {
		t, err = parseScript(args, s)
	} else {
		t, err = parseCommand(args, s)
	}
	if err != nil {
		return nil, err
	}
	_, fixed := t.Program()
	switch {
	case s.NoItem && t.UsesItem():
		return nil, errors.New("with --pipe a job reads its share, and there is no item for a mark such as {} to stand for")
	case s.Several && !fixed:
		return nil, errors.New("with several items for each job, the program's name cannot have a mark")
	}
	return t, nil
}

func parseCommand(args []string, s Syntax) (*Template, error) {
	t := new(Template)
	for _, arg := range args {
		words, err := s.words(arg)
		if err != nil {
			return nil, err
		}
		t.words = append(t.words, words...)
	}
	t.appended = !t.UsesItem()
	return t, t.checkShellCall(s)
}

// UsesItem reports whether any mark stands for the item, or a part of it.
func (t *Template) UsesItem() bool { return slices.ContainsFunc(t.words, word.perItem) }

// Program returns the first word, unless it has a mark.
func (t *Template) Program() (name string, fixed bool) { return t.words[0].fixed() }

// Columns is the highest column that a mark stands for.
func (t *Template) Columns() (n int) {
	for _, p := range slices.Concat(t.words...) {
		n = max(n, p.source)
	}
	return n
}

var plainNumber = regexp.MustCompile(`^[-+]?\d+$`)

// Check tells why an item cannot be used. In arithmetic, bash would run a command that it found in the item.
func (t *Template) Check(it *items.Item) error {
	for _, p := range t.numbers {
		if !plainNumber.MatchString(p.expand(it, 0)) {
			return fmt.Errorf("%s stands in arithmetic, and is not a whole number", p.text)
		}
	}
	return nil
}

// Expand returns the command line of the job with the given number.
func (t *Template) Expand(group []items.Item, number int) []string {
	args := make([]string, 0, len(t.words)+len(group))
	for _, w := range t.words {
		if !w.perItem() {
			args = append(args, w.expand(nil, number))
			continue
		}
		for i := range group {
			args = append(args, w.expand(&group[i], number))
		}
	}
	if !t.appended {
		return args
	}
	for i := range group {
		if it := &group[i]; it.Columns != nil {
			args = append(args, it.Columns...)
		} else {
			args = append(args, it.Text)
		}
	}
	return args
}

// Size is at least the bytes that an item adds to a command line, with a NUL after each argument.
func (t *Template) Size(it *items.Item) (n int) {
	const widestNumber = 1<<31 - 1
	if t.appended || it.Flaw != nil {
		return len(it.Text) + 1
	}
	for _, w := range t.words {
		if w.perItem() {
			n += len(w.expand(it, widestNumber)) + 1
		}
	}
	return n
}

func (w word) expand(it *items.Item, number int) string {
	if len(w) == 1 {
		return w[0].expand(it, number)
	}
	var text strings.Builder
	for i := range w {
		text.WriteString(w[i].expand(it, number))
	}
	return text.String()
}

func (p *part) expand(it *items.Item, number int) (text string) {
	switch p.source {
	case literal:
		return p.text
	case jobNumber:
		return strconv.Itoa(number)
	case wholeItem:
		text = it.Text
	default:
		text = it.Column(p.source)
	}
	if p.edit != nil {
		return p.edit(text)
	}
	return text
}
