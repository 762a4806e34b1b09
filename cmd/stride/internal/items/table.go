package items

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// A Table is a list in CSV. Each row is an item, whose text is the row written with commas.
type Table struct {
	Separator rune // 0: the one that the first row shows
	Header    bool // the first row names the columns

	// Bind gets the names, if there are any, before the first item is given.
	// It returns how many columns a row must have.
	Bind func(names []string) (columns int, err error)
}

// Rows gives each row of r that is not blank. One that does not fit the others has a flaw.
func (t Table) Rows(r io.Reader) List {
	return func(yield func(Item, error) bool) {
		if err := t.read(asText(r), func(it Item) bool { return yield(it, nil) }); err != nil && err != io.EOF {
			yield(Item{}, err)
		}
	}
}

func (t Table) read(r io.Reader, yield func(Item) bool) error {
	rows, err := t.open(r)
	if err != nil {
		return err
	}
	var names []string
	if t.Header {
		header, err := rows.next()
		if err != nil {
			return err
		}
		if header.Flaw != nil {
			return fmt.Errorf("%s: %w", header.Place(), header.Flaw)
		}
		names = header.Columns
	}
	need, err := t.Bind(names)
	if err != nil {
		return err
	}
	width := len(names)
	for index := 0; ; index++ {
		it, err := rows.next()
		if err != nil {
			return err
		}
		if width == 0 && it.Flaw == nil {
			width = len(it.Columns)
			if width < need {
				return fmt.Errorf("%s has no column %d: %q; for the text itself, write {{%[2]d}}", it.Place(), need, it.Columns)
			}
		}
		it.Index = index
		if it.Flaw == nil {
			it.Flaw = t.checkWidth(it.Columns, need, width, rows.csv.Comma)
		}
		if !yield(it) {
			return nil
		}
	}
}

// checkWidth tells why a row's values may not be in the columns that the command takes them from.
// Without a header it is unknown whether the first row or a shorter one is right, so that fails too.
func (t Table) checkWidth(row []string, need, width int, separator rune) error {
	first := "the first row"
	if t.Header {
		first = "the header"
	}
	switch n := len(row); {
	case n < need:
		return fmt.Errorf("the row has no column %d", need)
	case n > width && !blank(row[width:]), n < width && !t.Header:
		return fmt.Errorf("the row has %d columns, and %s %d; a value that holds %q needs quotes", n, first, width, separator)
	}
	return nil
}

// open reads the first row with each separator that spreadsheets use, and then starts again with the right one.
func (t Table) open(r io.Reader) (*rows, error) {
	var seen bytes.Buffer
	again := func(separator rune) *rows {
		return newRows(io.MultiReader(bytes.NewReader(seen.Bytes()), io.TeeReader(r, &seen)), separator)
	}
	hint, err := again('\x01').next()
	if err == io.EOF {
		return nil, err
	}
	// Excel reads and writes a first line such as "sep=;".
	named, hinted := strings.CutPrefix(strings.ToLower(strings.Join(hint.Columns, "")), "sep=")
	hinted = hinted && len(named) == 1
	if hinted && t.Separator == 0 {
		t.Separator = rune(named[0])
	}
	if t.Separator == 0 {
		t.Separator, err = t.choose(again)
		if err != nil {
			return nil, err
		}
	}
	// A table that was typed may have a space after each separator, and before a quote.
	first, err := again(t.Separator).next()
	spaced := err != nil || first.Flaw != nil || len(first.Columns) > 1 && !slices.ContainsFunc(first.Columns[1:], func(c string) bool { return !strings.HasPrefix(c, " ") })
	rows := newRows(io.MultiReader(&seen, r), t.Separator)
	rows.csv.TrimLeadingSpace = spaced && !unicode.IsSpace(t.Separator)
	if hinted {
		_, err := rows.next()
		return rows, err
	}
	return rows, nil
}

func (t Table) choose(start func(separator rune) *rows) (rune, error) {
	var splitting, fitting, misquoted []rune
	for _, separator := range ",;\t" {
		first, err := start(separator).next()
		if err != nil || len(first.Columns) < 2 {
			continue
		}
		if first.Flaw != nil {
			misquoted = append(misquoted, separator)
			continue
		}
		splitting = append(splitting, separator)
		if t.Header {
			if _, err := t.Bind(first.Columns); err == nil {
				fitting = append(fitting, separator)
			}
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(splitting) > 1:
		return 0, fmt.Errorf("the first row has both %q and %q: say with --separator which one parts the columns", splitting[0], splitting[1])
	case len(splitting) == 1 && splitting[0] == ';' && !t.Header:
		// If the command takes no second column, nothing shows that there is one.
		if need, _ := t.Bind(nil); need < 2 {
			return 0, errors.New("the first row has ';', as a URL may: give --separator ';' if that parts the columns, or else --separator ,")
		}
	}
	return slices.Concat(splitting, misquoted, []rune{','})[0], nil
}
