package lab

import (
	"fmt"

	"github.com/stride-go/stride/par"
)

var add = Experiment{
	Name:      "add",
	Question:  "Does concurrency speed up pure computation?",
	published: `Ardan Labs, "Scheduling In Go, Part III": concurrency is 41-43% faster on 8 threads, and 10-13% slower on 1.`,
	setUp: func(cores, shrink int) []comparison {
		const loop, byHand, ours = "loop", "goroutine per core", "par.Sum"
		data := numbers(10_000_000 / shrink)
		var total int
		return []comparison{{
			title:  fmt.Sprintf("Sum %s integers", grouped(len(data))),
			before: func() { total = 0 },
			answer: func() uint64 { return uint64(total) },
			variants: []variant{
				plain(loop, func() { total = sum(data) }),
				plain(byHand, func() {
					parts := make([]int, cores)
					inChunks(len(data), cores, func(i, lo, hi int) { parts[i] = sum(data[lo:hi]) })
					total = sum(parts)
				}),
				plain(ours, func() { total = par.Sum(data) }),
			},
			computes: true,
			claims:   [][2]string{{byHand, loop}, {ours, loop}},
		}}
	},
}

// sum is kept out of line, so that every variant runs the same machine code.
//
//go:noinline
func sum(s []int) (total int) {
	for _, v := range s {
		total += v
	}
	return total
}
