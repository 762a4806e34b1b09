package items

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// rows reads a table with a given separator.
type rows struct {
	csv    *csv.Reader
	room   *io.LimitedReader // keeps a quote that is never closed from taking in the whole file
	raw    bytes.Buffer      // what has been read since the last row's end
	offset int64             // of that end
	joiner joiner
}

func newRows(r io.Reader, separator rune) *rows {
	rs := new(rows)
	rs.room = &io.LimitedReader{R: io.TeeReader(r, &rs.raw)}
	rs.csv = csv.NewReader(rs.room)
	rs.csv.Comma, rs.csv.FieldsPerRecord = separator, -1
	return rs
}

const quoteAdvice = `a stray or unclosed quote: put the value in quotes, and write "" for a quote within it`

func (rs *rows) next() (Item, error) {
	for {
		rs.room.N = 2 * Longest
		columns, err := rs.csv.Read()
		typed := rs.raw.Next(int(rs.csv.InputOffset() - rs.offset))
		rs.offset = rs.csv.InputOffset()
		it := Item{Columns: columns, unit: "line"}
		bad, misquoted := errors.AsType[*csv.ParseError](err)
		switch {
		case misquoted && (bad.Line != bad.StartLine || rs.room.N == 0): // Where the next row starts is unknown.
			return Item{}, fmt.Errorf("line %d has %s", bad.StartLine, quoteAdvice)
		case misquoted:
			// Only commas and semicolons promise CSV's quoting. Between tabs a quote is mostly plain text.
			it.number, it.Columns = bad.Line, strings.Split(strings.Trim(string(typed), "\n"), string(rs.csv.Comma))
			if strings.ContainsRune(",;", rs.csv.Comma) {
				it.Flaw = errors.New("the row has " + quoteAdvice)
			}
		case rs.room.N == 0 && err == io.EOF:
			return Item{}, fmt.Errorf("the table has over %d KiB of empty lines", Longest>>10)
		case err != nil:
			return Item{}, err
		case blank(columns):
			continue
		default:
			it.number, _ = rs.csv.FieldPos(0)
		}
		it.Text = rs.joiner.join(it.Columns)
		return it, it.check()
	}
}

func blank(columns []string) bool {
	return !slices.ContainsFunc(columns, func(c string) bool { return strings.Trim(c, " \t") != "" })
}

// A joiner writes a row with commas. The zero value works.
type joiner struct {
	text bytes.Buffer
	out  *csv.Writer
}

func (j *joiner) join(columns []string) string {
	if j.out == nil {
		j.out = csv.NewWriter(&j.text)
	}
	j.text.Reset()
	_ = j.out.WriteAll([][]string{columns}) // A buffer takes everything.
	return strings.TrimSuffix(j.text.String(), "\n")
}
