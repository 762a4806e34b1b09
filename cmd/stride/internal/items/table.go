package items

import (
	"bytes"
	"encoding/csv"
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

// Rows gives each row of r that is not blank.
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
		names = header.Columns
	}
	need, err := t.Bind(names)
	if err != nil {
		return err
	}
	for index := 0; ; index++ {
		it, err := rows.next()
		if err != nil {
			return err
		}
		switch n := len(it.Columns); {
		case n < need:
			return fmt.Errorf("%s has no column %d: %q", it.Place(), need, it.Columns)
		case t.Header && n > len(names) && !blank(it.Columns[len(names):]):
			return fmt.Errorf("%s has %d columns, and the header %d: the header must come first, and a value that holds %q needs quotes", it.Place(), n, len(names), rows.csv.Comma)
		}
		if it.Index = index; !yield(it) {
			return nil
		}
	}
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
	if hinted = hinted && len(named) == 1; hinted && t.Separator == 0 {
		t.Separator = rune(named[0])
	}
	if t.Separator == 0 {
		if t.Separator, err = t.choose(again); err != nil {
			return nil, err
		}
	}
	// A table that was typed may have a space after each separator, and before a quote.
	first, err := again(t.Separator).next()
	spaced := err != nil || len(first.Columns) > 1 && !slices.ContainsFunc(first.Columns[1:], func(c string) bool { return !strings.HasPrefix(c, " ") })
	rows := newRows(io.MultiReader(&seen, r), t.Separator)
	rows.csv.TrimLeadingSpace = spaced && !unicode.IsSpace(t.Separator)
	if hinted {
		_, err := rows.next()
		return rows, err
	}
	return rows, nil
}

func (t Table) choose(start func(separator rune) *rows) (rune, error) {
	var splitting, fitting []rune
	for _, separator := range ",;\t" {
		first, err := start(separator).next()
		if err != nil || len(first.Columns) < 2 {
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
	}
	return append(splitting, ',')[0], nil
}

type rows struct {
	csv  *csv.Reader
	room *io.LimitedReader // keeps a quote that is never closed from taking in the whole file
	text bytes.Buffer
	out  *csv.Writer // to text
}

func newRows(r io.Reader, separator rune) *rows {
	rs := &rows{room: &io.LimitedReader{R: r}}
	rs.csv, rs.out = csv.NewReader(rs.room), csv.NewWriter(&rs.text)
	rs.csv.Comma, rs.csv.FieldsPerRecord = separator, -1
	return rs
}

func (rs *rows) next() (Item, error) {
	for {
		rs.room.N = 2 * Longest
		columns, err := rs.csv.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return Item{}, fmt.Errorf(`line %d has a stray or unclosed quote: put the value in quotes, and write "" for a quote within it`, bad.StartLine)
		} else if rs.room.N == 0 && err == io.EOF {
			return Item{}, fmt.Errorf("the table has over %d KiB of empty lines", Longest>>10)
		} else if err != nil {
			return Item{}, err
		}
		if blank(columns) {
			continue
		}
		rs.text.Reset()
		_ = rs.out.WriteAll([][]string{columns}) // A buffer takes everything.
		it := Item{Text: strings.TrimSuffix(rs.text.String(), "\n"), Columns: columns, unit: "line"}
		it.number, _ = rs.csv.FieldPos(0)
		return it, it.check()
	}
}

func blank(columns []string) bool {
	return !slices.ContainsFunc(columns, func(c string) bool { return strings.Trim(c, " \t") != "" })
}
