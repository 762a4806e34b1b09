// Package template makes command lines from one that has marks in it.
// What a mark stands for is never searched for more marks.
package template

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stride-go/stride/cmd/stride/internal/items"
)

// A Syntax says which marks there are.
type Syntax struct {
	Item    string   // stands for the whole item
	Marks   bool     // {.}, {/}, {//}, {/.} and {#}
	Columns bool     // {1}, {2} ...
	Names   []string // of the columns
}

// A Template is a command line that has been searched for marks.
type Template struct {
	words []word
}

// A word is one argument.
type word struct {
	parts   []part
	perItem bool // it has a mark for the item, so it is repeated for each
}

type part struct {
	text   string
	source int                 // a column from 1, or one of the constants
	edit   func(string) string // may be nil
}

const (
	literal = -iota
	wholeItem
	jobNumber
)

// Parse finds the marks in args. It fails if one names no column.
func Parse(args []string, s Syntax) (*Template, error) {
	t := new(Template)
	for _, arg := range args {
		parts, err := s.parse(arg)
		if err != nil {
			return nil, err
		}
		t.words = append(t.words, word{parts, slices.ContainsFunc(parts, func(p part) bool { return p.source != literal && p.source != jobNumber })})
	}
	return t, nil
}

// UsesItem reports whether any mark stands for the item, or a part of it.
func (t *Template) UsesItem() bool {
	return slices.ContainsFunc(t.words, func(w word) bool { return w.perItem })
}

// Program returns the first word, unless it has a mark.
func (t *Template) Program() (name string, fixed bool) {
	parts := t.words[0].parts
	return parts[0].text, len(parts) == 1 && parts[0].source == literal
}

// Columns is the highest column that a mark stands for.
func (t *Template) Columns() (n int) {
	for _, w := range t.words {
		for _, p := range w.parts {
			n = max(n, p.source)
		}
	}
	return n
}

// Expand returns the command line of the job with the given number. If no mark
// stands for the items, they or their columns follow the last argument.
func (t *Template) Expand(group []items.Item, number int) []string {
	args := make([]string, 0, len(t.words)+len(group))
	for _, w := range t.words {
		if !w.perItem {
			args = append(args, w.expand(nil, number))
			continue
		}
		for i := range group {
			args = append(args, w.expand(&group[i], number))
		}
	}
	if t.UsesItem() {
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
	for i := range t.words {
		if w := &t.words[i]; w.perItem {
			n += len(w.expand(it, widestNumber)) + 1
		}
	}
	if n == 0 {
		return len(it.Text) + 1
	}
	return n
}

func (w *word) expand(it *items.Item, number int) string {
	if len(w.parts) == 1 {
		return w.parts[0].expand(it, number)
	}
	var text strings.Builder
	for i := range w.parts {
		text.WriteString(w.parts[i].expand(it, number))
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
		text = it.Columns[p.source-1]
	}
	if p.edit != nil {
		return p.edit(text)
	}
	return text
}
