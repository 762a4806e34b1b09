package par_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stride-go/stride/par"
)

// SortBy is stable. It is set beside the unstable sorts, which are the faster ones.

var (
	rayonSizes = []int{1000, 100_000, 2_000_000}
	keySizes   = []int{20, 2000, 100_000}
)

// A record takes 32 bytes, and so does a named.
type record struct{ key, a, b, c int64 }

type named struct {
	name string
	a, b int64
}

type large struct {
	key int64
	_   [1016]byte
}

func sortRecords(n int, at func(i, n int) int64) []contestant {
	in := newSortInput(n, func(i, n int) record { return record{at(i, n), 1, 2, 3} })
	return []contestant{
		in.impl("par", func(s []record) { par.SortBy(s, func(r record) int64 { return r.key }) }),
		in.impl("slices", func(s []record) {
			slices.SortFunc(s, func(a, b record) int { return cmp.Compare(a.key, b.key) })
		}),
	}
}

func sortNamed(n int, at func(i, n int) string) []contestant {
	in := newSortInput(n, func(i, n int) named { return named{at(i, n), 1, 2} })
	return []contestant{
		in.impl("par", func(s []named) { par.SortBy(s, func(r named) string { return r.name }) }),
		in.impl("slices", func(s []named) {
			slices.SortFunc(s, func(a, b named) int { return strings.Compare(a.name, b.name) })
		}),
	}
}

func sortLarge(n int) []contestant {
	in := newSortInput(n, func(i, n int) large { return large{key: randomKey(i, n)} })
	return []contestant{
		in.impl("par", func(s []large) { par.SortBy(s, func(r large) int64 { return r.key }) }),
		in.impl("slices", func(s []large) {
			slices.SortFunc(s, func(a, b large) int { return cmp.Compare(a.key, b.key) })
		}),
	}
}

func BenchmarkSortBy(b *testing.B) {
	bySize(b, rayonSizes, func(b *testing.B, n int) {
		compete(b, append(sortRecords(n, randomKey), rayon.impl("sortby", n, nil))...)
	})
}

func BenchmarkSortByKeys(b *testing.B) {
	for _, c := range []struct {
		name  string
		sorts func(n int) []contestant
	}{
		{"random", func(n int) []contestant { return sortRecords(n, randomKey) }},
		{"few", func(n int) []contestant { return sortRecords(n, func(_, _ int) int64 { return random.Int64N(4) }) }},
		{"sorted", func(n int) []contestant { return sortRecords(n, func(i, _ int) int64 { return int64(i) }) }},
		{"appended", func(n int) []contestant {
			return sortRecords(n, func(i, n int) int64 { return int64(i - i/(n-1)*random.IntN(n)) })
		}},
		{"1KiB", sortLarge},
		{"urls", func(n int) []contestant { return sortNamed(n, url) }},
		{"prefix", func(n int) []contestant { return sortNamed(n, prefixed) }},
		{"few-strings", func(n int) []contestant { return sortNamed(n, status) }},
		{"sorted-strings", func(n int) []contestant { return sortNamed(n, serial) }},
	} {
		b.Run("keys="+c.name, func(b *testing.B) {
			bySize(b, keySizes, func(b *testing.B, n int) { compete(b, c.sorts(n)...) })
		})
	}
}
