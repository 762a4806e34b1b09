package items

import (
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func collect(t *testing.T, list iter.Seq2[Item, error]) (got []string) {
	for it, err := range list {
		if err != nil {
			return append(got, err.Error())
		}
		if it.Index != len(got) {
			t.Errorf("item %d has index %d", len(got), it.Index)
		}
		got = append(got, it.Place()+"="+it.Text)
	}
	return got
}

func TestListsAsTheyAreSaved(t *testing.T) {
	for name, text := range map[string]string{
		"LF":              "a\n\né b\n",
		"no last newline": "a\n\né b",
		"CRLF":            "a\r\n\r\né b\r\n\r\n",
		"CR":              "a\r\ré b\r",
		"blanks":          "a\n \t\né b\n ",
		"UTF-8 BOM":       "\ufeffa\n\né b\n",
		"UTF-16LE":        "\xff\xfea\x00\r\x00\n\x00\n\x00\xe9\x00 \x00b\x00",
		"UTF-16BE":        "\xfe\xff\x00a\x00\n\x00\n\x00\xe9\x00 \x00b",
	} {
		got := collect(t, Lines(iotest.OneByteReader(strings.NewReader(text))))
		if want := []string{"line 1=a", "line 3=é b"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestEdges(t *testing.T) {
	longest := strings.Repeat("x", Longest)
	broken := io.MultiReader(strings.NewReader("a\nhalf"), iotest.ErrReader(errors.New("broken")))
	for name, c := range map[string]struct {
		list iter.Seq2[Item, error]
		want []string
	}{
		"empty":          {Lines(strings.NewReader("")), nil},
		"not UTF-8":      {Lines(strings.NewReader("\xf1and\xfa \n")), []string{"line 1=\xf1and\xfa "}},
		"longest":        {Lines(strings.NewReader(longest + "\r\n")), []string{"line 1=" + longest}},
		"endless":        {Lines(io.MultiReader(strings.NewReader("a\n"), endless{})), []string{"line 1=a", "line 2 is longer than 128 KiB"}},
		"half a line":    {Lines(broken), []string{"line 1=a", "reading line 2: broken"}},
		"unreadable":     {Lines(iotest.ErrReader(errors.New("broken"))), []string{"reading line 1: broken"}},
		"records":        {Records(strings.NewReader("\ufeffa\r\n\x00\x00 ")), []string{"item 1=\ufeffa\r\n", "item 2=", "item 3= "}},
		"ended records":  {Records(strings.NewReader("\x00a\x00")), []string{"item 1=", "item 2=a"}},
		"no record":      {Records(strings.NewReader("")), nil},
		"endless record": {Records(endless{}), []string{"item 1 is longer than 128 KiB"}},
	} {
		if got := collect(t, c.list); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %.40q, want %.40q", name, got, c.want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }
