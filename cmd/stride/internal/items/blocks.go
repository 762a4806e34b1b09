package items

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
)

// longestLine is how far a block may outgrow its size while its first line has not ended.
const longestLine = 64 << 20

// Blocks cuts r, byte for byte, into items of at most size bytes that end with end.
// A longer line is a block of its own. The cuts do not depend on how r's reads fall.
func Blocks(r io.Reader, size int, end byte) List {
	return func(yield func(Item, error) bool) {
		it := Item{unit: "block", number: 1}
		var buf []byte
		var err error
		fill := func(want int) {
			for len(buf) < want && err == nil {
				buf = slices.Grow(buf, min(want-len(buf), readSize))
				var n int
				n, err = r.Read(buf[len(buf):min(want, cap(buf))])
				buf = buf[:len(buf)+n]
			}
		}
		for ; ; it.Index, it.number = it.Index+1, it.number+1 {
			fill(size + 1) // The last byte shows whether this is the end.
			seen := min(size, len(buf))
			cut := bytes.LastIndexByte(buf[:seen], end) + 1
			if err == io.EOF && len(buf) <= size {
				cut = len(buf)
			}
			for ; cut == 0 && (err == nil || seen < len(buf)); seen = len(buf) {
				if seen-size > longestLine {
					yield(it, fmt.Errorf("%s has no line end in %d MiB: use a larger --block, or -0 if NUL ends the records", it.Place(), seen>>20))
					return
				}
				fill(seen + readSize)
				if i := bytes.IndexByte(buf[seen:], end); i >= 0 {
					cut = seen + i + 1
				}
			}
			if cut == 0 && err != io.EOF {
				yield(it, fmt.Errorf("reading %s: %w", it.Place(), err))
				return
			} else if cut == 0 {
				cut = len(buf)
			}
			it.Text = string(buf[:cut])
			if cut == 0 || !yield(it, nil) {
				return
			}
			buf = buf[:copy(buf, buf[cut:])]
		}
	}
}

// WithHeader takes the first line out of r, and puts it before each of the blocks that the rest is cut into.
func WithHeader(r io.Reader, size int, end byte) List {
	return func(yield func(Item, error) bool) {
		room := &io.LimitedReader{R: r, N: longestLine}
		in := bufio.NewReader(room)
		header, err := in.ReadString(end)
		switch {
		case room.N == 0 && err != nil:
			yield(Item{}, fmt.Errorf("the header has no line end in %d MiB", longestLine>>20))
			return
		case err == io.EOF:
			return
		case err != nil:
			yield(Item{}, fmt.Errorf("reading the header: %w", err))
			return
		}
		room.N = math.MaxInt64
		for it, err := range Blocks(in, size, end) {
			it.Text = header + it.Text
			if !yield(it, err) {
				return
			}
		}
	}
}
