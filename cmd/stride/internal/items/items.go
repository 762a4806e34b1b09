// Package items reads the list that stride run works through.
package items

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"strings"
)

// Longest is the most bytes in an item, and about the most that Linux takes in one argument.
const Longest = 128 << 10

// readSize is what a pipe holds.
const readSize = 64 << 10

// An Item is one entry of the list.
type Item struct {
	Text    string
	Columns []string // of a row of a table, or from each of several lists
	Index   int      // among the items, from 0
	Seq     int      // its job's number, if a job log has settled that
	Flaw    error    // why it cannot be run, although the items after it can

	unit   string
	number int // among the lines, empty ones included, from 1
}

// A List gives items in order. An error ends it.
type List = iter.Seq2[Item, error]

// Column returns column n, from 1. An item that has no columns is its own first.
func (it *Item) Column(n int) string {
	if it.Columns == nil {
		return it.Text
	}
	return it.Columns[n-1]
}

// Place says where in the input the item stands, such as "line 3".
func (it Item) Place() string { return fmt.Sprintf("%s %d", it.unit, it.number) }

// Lines gives each line of r that is not blank. A line ends at LF, CRLF or CR.
func Lines(r io.Reader) List {
	return func(yield func(Item, error) bool) { split(asText(r), "line", '\n', yield) }
}

// Records gives each NUL-terminated record of r, even an empty one, byte for byte.
func Records(r io.Reader) List {
	return func(yield func(Item, error) bool) { split(r, "item", 0, yield) }
}

// split gives an item as soon as its end has been read. The items of one read share a string.
func split(r io.Reader, unit string, end byte, yield func(Item, error) bool) {
	it := Item{unit: unit, number: 1}
	buf := make([]byte, 0, Longest+readSize+1)
	for {
		n, err := r.Read(buf[len(buf) : len(buf)+readSize])
		buf = buf[:len(buf)+n]
		unended := err == io.EOF && len(buf) > 0 && buf[len(buf)-1] != end
		if unended || len(buf) > Longest && bytes.IndexByte(buf, end) < 0 {
			buf, n = append(buf, end), n+1
		}
		if last := bytes.LastIndexByte(buf[len(buf)-n:], end); last >= 0 {
			text := string(buf[:len(buf)-n+last+1])
			buf = buf[:copy(buf, buf[len(text):])]
			suspect := len(text) > Longest || end != 0 && strings.Contains(text, "\x00")
			for ; text != ""; it.number++ {
				i := strings.IndexByte(text, end)
				it.Text, text = text[:i], text[i+1:]
				if suspect {
					if err := it.check(); err != nil {
						yield(it, err)
						return
					}
				}
				if end != 0 && (i == 0 || it.Text[0] <= ' ' && strings.Trim(it.Text, " \t") == "") {
					continue
				}
				if !yield(it, nil) {
					return
				}
				it.Index++
			}
		}
		if err != nil {
			if err != io.EOF {
				yield(it, fmt.Errorf("reading %s: %w", it.Place(), err))
			}
			return
		}
	}
}

// check tells why the item cannot be an argument.
func (it Item) check() error {
	switch {
	case len(it.Text) > Longest:
		return fmt.Errorf("%s is longer than %d KiB", it.Place(), Longest>>10)
	case strings.Contains(it.Text, "\x00"):
		return fmt.Errorf("%s holds a NUL byte, which no argument can: use -0 if NUL separates the items, or save the list as UTF-8", it.Place())
	}
	return nil
}
