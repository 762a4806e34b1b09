package share

import "github.com/stride-go/stride/par/internal/slice"

// PassBlock is the unit of a simple pass over a slice, and PassBlocks of them
// take about as long as WorthHelp at a nanosecond an element.
const PassBlock, PassBlocks = 1 << 14, 8

// Pass calls body on ranges that cover [0, n), for work of about a nanosecond
// an element. Each range but the last is PassBlock long.
func Pass(n int, body func(lo, hi int)) {
	count := slice.Blocks(n, PassBlock)
	one := IndexTask(func(i int) { body(i*PassBlock, i*PassBlock+min(PassBlock, n-i*PassBlock)) })
	if count < PassBlocks {
		one.Run(0, count, &never)
		return
	}
	Spread(count, one)
}
