package par_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"unsafe"

	"github.com/stride-go/stride/par"
)

// BenchmarkSortNumbers gives the very same keys to par, NumPy and Rayon.
func BenchmarkSortNumbers(b *testing.B) {
	sortNumbers(b, func() int64 { return int64(random.Uint64()) }, firstBytes)
	sortNumbers(b, func() int32 { return int32(random.Uint32()) }, func(line []byte) int32 { return int32(len(line)) })
	sortNumbers(b, random.NormFloat64, bytesPerWord)
}

// fewValues is how many different keys the few-valued inputs have.
const fewValues = 16

// sortNumbers takes its real keys from the lines of Go's source.
func sortNumbers[E int64 | int32 | float64](b *testing.B, draw func() E, ofLine func([]byte) E) {
	kind := fmt.Sprintf("%T", E(0))
	few := generate(fewValues, func(int) E { return draw() })
	ofLines := sync.OnceValue(func() (keys []E) {
		for line := range bytes.Lines(goSource()) {
			keys = append(keys, ofLine(line))
		}
		return keys
	})
	line := 0
	for _, c := range []struct {
		name string
		at   func(i, n int) E
	}{
		{"random", func(_, _ int) E { return draw() }},
		{"sorted", func(i, _ int) E { return E(i) }},
		{"few", func(_, _ int) E { return few[random.IntN(fewValues)] }},
		{"real", func(_, _ int) E { line++; return ofLines()[line%len(ofLines())] }},
	} {
		b.Run(fmt.Sprintf("type=%s/keys=%s", kind, c.name), func(b *testing.B) {
			bySize(b, []int{10_000, 1_000_000, 10_000_000}, func(b *testing.B, n int) {
				in := newSortInput(n, c.at)
				raw := unsafe.Slice((*byte)(unsafe.Pointer(&in.all[0])), len(in.all)*int(unsafe.Sizeof(E(0))))
				compete(b, in.impl("par", par.Sort), numpy.impl(kind, n, raw), rayon.impl(kind, n, raw))
			})
		})
	}
}

// goSource is the first million lines or so of Go's source tree.
var goSource = sync.OnceValue(func() (text []byte) {
	const enough = 40 << 20
	tree := os.DirFS(filepath.Join(build.Default.GOROOT, "src"))
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if len(text) > enough {
			return fs.SkipAll
		}
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := fs.ReadFile(tree, path)
		text = append(text, file...)
		return err
	})
	if err != nil {
		panic(err)
	}
	return text
})

// firstBytes is the first eight bytes after the indentation, as a number of the same order.
func firstBytes(line []byte) int64 {
	var first [8]byte
	copy(first[:], bytes.TrimSpace(line))
	return int64(binary.BigEndian.Uint64(first[:]))
}

func bytesPerWord(line []byte) float64 {
	return float64(len(line)) / float64(1+bytes.Count(line, []byte(" ")))
}
