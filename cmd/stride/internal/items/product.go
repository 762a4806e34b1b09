package items

import (
	"context"
	"math"
	"slices"
)

// A Factor is a list of values, or several of one length that are linked: they advance together.
type Factor [][]string

// A Product is every way to take a value from each factor. The last factor changes fastest.
type Product []Factor

// Len is the number of items, or math.MaxInt64 if that is less.
func (p Product) Len() int64 {
	n := int64(1)
	for _, f := range p {
		if size := int64(len(f[0])); size > 0 && n > math.MaxInt64/size {
			n = math.MaxInt64
		} else {
			n *= size
		}
	}
	return n
}

// Items makes one item at a time, until ctx is done. With several lists, an item's text is its values written as a row.
func (p Product) Items(ctx context.Context) List {
	return func(yield func(Item, error) bool) {
		var j joiner
		at := make([]int, len(p))
		for index, more := 0, p.Len() > 0; more; index, more = index+1, p.advance(at) {
			it := Item{Index: index, unit: "item", number: index + 1}
			for i, f := range p {
				for _, list := range f {
					it.Columns = append(it.Columns, list[at[i]])
				}
			}
			it.Text = it.Columns[0]
			if len(it.Columns) > 1 {
				it.Text = j.join(it.Columns)
			}
			if err := context.Cause(ctx); !yield(it, err) || err != nil {
				return
			}
		}
	}
}

// advance counts up like an odometer, and reports false when that has gone round.
func (p Product) advance(at []int) bool {
	for i, f := range slices.Backward(p) {
		at[i] = (at[i] + 1) % len(f[0])
		if at[i] > 0 {
			return true
		}
	}
	return false
}
