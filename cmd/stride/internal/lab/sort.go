package lab

import (
	"fmt"
	"slices"

	"github.com/stride-go/stride/par"
)

var sorting = Experiment{
	Name:      "sort",
	Question:  "Does it help when the parts are costly to put together?",
	published: `Ardan Labs, "Scheduling In Go, Part III": bubble sort gains nothing, since the sorted chunks need a second full sort.`,
	setUp: func(cores, shrink int) []comparison {
		const bubble, chunked, library, ours = "bubble sort", "in chunks and again", "slices.Sort", "par.Sort"
		few, many := newUnsorted(5000/shrink), newUnsorted(500_000/shrink)
		return []comparison{
			few.compare([][2]string{{chunked, bubble}},
				plain(bubble, func() { bubbleSort(few.work) }),
				plain(chunked, func() {
					inChunks(len(few.work), cores, func(_, lo, hi int) { bubbleSort(few.work[lo:hi]) })
					bubbleSort(few.work)
				}),
				plain(ours, func() { par.Sort(few.work) }),
			),
			many.compare([][2]string{{ours, library}},
				plain(library, func() { slices.Sort(many.work) }),
				plain(ours, func() { par.Sort(many.work) }),
			),
		}
	},
}

// unsorted is numbers, and a copy to sort.
type unsorted struct{ original, work []int }

func newUnsorted(n int) unsorted { return unsorted{numbers(n), make([]int, n)} }

func (u unsorted) compare(claims [][2]string, variants ...variant) comparison {
	return comparison{
		title:    fmt.Sprintf("Sort %s integers", grouped(len(u.work))),
		before:   func() { copy(u.work, u.original) },
		answer:   func() uint64 { return digest(u.work) },
		variants: variants,
		claims:   claims,
		computes: true,
	}
}

func bubbleSort(s []int) {
	for end, swapped := len(s), true; swapped; end-- {
		swapped = false
		for i := 1; i < end; i++ {
			if s[i-1] > s[i] {
				s[i-1], s[i], swapped = s[i], s[i-1], true
			}
		}
	}
}
