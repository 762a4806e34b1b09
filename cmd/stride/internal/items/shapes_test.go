package items

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func rowsOf(r io.Reader) (got []string) {
	table := Table{Header: true, Bind: func(names []string) (int, error) {
		if names[0] != "name" {
			return 0, errors.New("no name")
		}
		return 2, nil
	}}
	for it, err := range table.Rows(r) {
		if err != nil {
			return append(got, err.Error())
		}
		if it.Flaw != nil {
			got = append(got, fmt.Sprint(it.Place(), ": ", it.Flaw))
			continue
		}
		got = append(got, strings.Join(it.Columns[:2], "|"))
	}
	return got
}

func TestTablesAsTheyAreSaved(t *testing.T) {
	for name, text := range map[string]string{
		"plain":                "name,n\n\"a\nb\",\"1,5\"\n",
		"BOM and CRLF":         "\ufeff\"name\",n\r\n\"a\r\nb\",\"1,5\"\r\n",
		"CR":                   "name,n\r\"a\rb\",\"1,5\"",
		"semicolons":           "name;n, in all\n\"a\nb\";1,5\n",
		"tabs":                 "name\tn\n\"a\nb\"\t1,5\n",
		"spaces":               "name, n\n\"a\nb\", \"1,5\"\n",
		"a hint":               "sep=|\nname|n\n\"a\nb\"|1,5\n",
		"empty rows and cells": "\n;;\nname;n;\n;;\n\"a\nb\";1,5;;\n \n",
	} {
		if got := rowsOf(iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(got, []string{"a\nb|1,5"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestABadRowIsNamedAfterTheGoodOnes(t *testing.T) {
	for want, rest := range map[string]io.Reader{
		"line 3: the row has no column 2": strings.NewReader("b\n"),
		"line 3: the row has 3 columns":   strings.NewReader("b,1,5\n"),
		"line 3 holds a NUL":              strings.NewReader("b,\x00\n"),
		"line 3 has a stray or unclos":    io.MultiReader(strings.NewReader(`b,"`), endless{}),
		"line 3 is longer than":           io.MultiReader(strings.NewReader("b,"), endless{}),
	} {
		if got := rowsOf(io.MultiReader(strings.NewReader("name,n\na,1\n"), rest)); len(got) != 2 || !strings.HasPrefix(got[1], want) {
			t.Errorf("got %.80q, want %q", got, want)
		}
	}
}

// forSeeds checks a property on many seeds. A failure's name holds its seed.
func forSeeds(t *testing.T, check func(t *testing.T, r *rand.Rand)) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { check(t, rand.New(rand.NewPCG(seed, 1))) })
	}
}

func randomText(r *rand.Rand, letters string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = letters[r.IntN(len(letters))]
	}
	return string(text)
}

func TestBlocksAreTheInputCutAtLineEnds(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		text, size := randomText(r, "ab\n", r.IntN(41)), 1+r.IntN(12)
		var want []string
		for line := range strings.Lines(text) {
			if last := len(want) - 1; last >= 0 && len(want[last]+line) <= size {
				want[last] += line
			} else {
				want = append(want, line)
			}
		}
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text)), iotest.DataErrReader(strings.NewReader(text))} {
			var got []string
			for it, err := range Blocks(r, size, '\n') {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, it.Text)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

func TestGroupsKeepEveryItemAndTheirBounds(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		texts := make([]string, r.IntN(1+r.IntN(61))) // Short lists are the likelier.
		for i := range texts {
			texts[i] = randomText(r, "abcdefghijklmnopqrstuvwxyz", 1+r.IntN(9))
		}
		g := Grouping{
			Most: r.IntN(6), Room: 1 + r.IntN(40),
			Workers: 1 + r.IntN(5), Size: func(it *Item) int { return len(it.Text) },
		}
		var got []string
		groups := 0
		for group, err := range g.Groups(Lines(strings.NewReader(strings.Join(texts, "\n")))) {
			if err != nil {
				t.Fatal(err)
			}
			size := 0
			for _, it := range group {
				got, size = append(got, it.Text), size+len(it.Text)
			}
			groups++
			if size == 0 || len(group) > 1 && size > g.Room || g.Most > 0 && len(group) > g.Most {
				t.Fatalf("a group has %d items and %d bytes", len(group), size)
			}
		}
		if !slices.Equal(got, texts) || groups < min(g.Workers, len(texts)) {
			t.Fatalf("got %q in %d groups", got, groups)
		}
	})
}

func TestAProductIsMadeAsItIsRead(t *testing.T) {
	digits := Factor{strings.Split("0123456789", "")}
	p := Product{{{"a,b", "c"}, {"x", "y"}}}
	for range 30 {
		p = append(p, digits)
	}
	next, stop := iter.Pull2(p.Items(t.Context()))
	defer stop()
	for range 12 {
		_, _, _ = next()
	}
	if it, _, _ := next(); it.Text != `"a,b",x`+strings.Repeat(",0", 28)+",1,2" || p.Len() != math.MaxInt64 {
		t.Errorf("item 13 of %d is %s", p.Len(), it.Text)
	}
}
