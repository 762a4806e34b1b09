package par_test

import (
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stride-go/stride/par"
)

func hex(_, _ int) string { return fmt.Sprintf("%016x", random.Uint64()) }

func prefixed(i, n int) string { return strings.Repeat("0123456789", 20) + hex(i, n) }

func serial(i, _ int) string { return fmt.Sprintf("order-%09d", i) }

func status(_, _ int) string { return oneOf([]string{"pending", "paid", "shipped", "returned"}) }

func url(_, _ int) string {
	host := []string{"www.example.com", "www.example.org", "api.example.com", "static.example.net"}
	section := []string{"products", "products/reviews", "users", "search/results", "images/thumbnails"}
	return fmt.Sprintf("https://%s/%s/%d?page=%d", oneOf(host), oneOf(section), random.IntN(1_000_000), random.IntN(20))
}

func oneOf(from []string) string { return from[random.IntN(len(from))] }

// goTree is real text: the paths in Go's source tree, and the lines and the
// identifiers of every tenth Go file there.
var goTree = sync.OnceValue(func() (tree struct{ paths, lines, identifiers []string }) {
	identifier := regexp.MustCompile(`\b[A-Za-z_]\w*`)
	root := filepath.Join(build.Default.GOROOT, "src")
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		path = filepath.Join(root, path)
		tree.paths = append(tree.paths, path)
		if err != nil || len(tree.paths)%10 != 0 || filepath.Ext(path) != ".go" {
			return err
		}
		text, err := os.ReadFile(path)
		tree.lines = slices.AppendSeq(tree.lines, strings.Lines(string(text)))
		tree.identifiers = append(tree.identifiers, identifier.FindAllString(string(text), 1000)...)
		return err
	})
	if err != nil {
		panic(err)
	}
	return tree
})

func sortText(n int, at func(i, n int) string) []contestant {
	in := newSortInput(n, at)
	return []contestant{in.impl("par", par.Sort), in.impl("slices", slices.Sort)}
}

func BenchmarkSortStrings(b *testing.B) {
	bySize(b, rayonSizes, func(b *testing.B, n int) {
		compete(b, append(sortText(n, hex), rayon.impl("strings", n, nil))...)
	})
}

func BenchmarkSortText(b *testing.B) {
	for _, c := range []struct {
		name string
		at   func(i, n int) string
	}{
		{"prefix", prefixed},
		{"urls", url},
		{"paths", func(_, _ int) string { return oneOf(goTree().paths) }},
		{"few", status},
		{"sorted", serial},
		{"lines", func(_, _ int) string { return oneOf(goTree().lines) }},
		{"identifiers", func(_, _ int) string { return oneOf(goTree().identifiers) }},
	} {
		b.Run("keys="+c.name, func(b *testing.B) {
			bySize(b, keySizes, func(b *testing.B, n int) { compete(b, sortText(n, c.at)...) })
		})
	}
}
