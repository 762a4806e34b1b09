//go:build unix

package items

import (
	"context"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/semaphore"

	"github.com/stride-go/stride"
	"github.com/stride-go/stride/bench/internal/turns"
)

const budget = 4 << 20 // bytes of source

type file struct {
	path string
	size int64
}

func goFiles(t *testing.T) (files []file) {
	err := filepath.WalkDir(filepath.Join(build.Default.GOROOT, "src")+"/", func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || filepath.Ext(path) != ".go" {
			return err
		}
		info, err := d.Info()
		if err == nil {
			files = append(files, file{path, info.Size()})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files[:scaled(len(files))]
}

func parse(_ context.Context, f file) (*ast.File, error) {
	src, err := os.ReadFile(f.path)
	// Some test data is no valid Go, and gives part of a tree.
	tree, _ := parser.ParseFile(token.NewFileSet(), f.path, src, parser.ParseComments|parser.SkipObjectResolution)
	return tree, err
}

// A parseAll gives the tree of each file to use, in order.
type parseAll func(ctx context.Context, files []file, use func(*ast.File, error))

// withStream has a new limiter, so that it learns nothing from the contestant before it.
func withStream(opts ...stride.Option) parseAll {
	opts = append(opts, stride.WithLimiter(new(stride.Limiter)))
	return func(ctx context.Context, files []file, use func(*ast.File, error)) {
		for tree, err := range stride.Stream(ctx, stride.FromSlice(files), parse, opts...) {
			use(tree, err)
		}
	}
}

// withSemaphore starts a goroutine for each file that fits, and each waits for the one before it.
func withSemaphore(ctx context.Context, files []file, use func(*ast.File, error)) {
	room := semaphore.NewWeighted(budget)
	last := make(chan struct{})
	close(last)
	for _, f := range files {
		weight := min(f.size, budget)
		if err := room.Acquire(ctx, weight); err != nil {
			break
		}
		turn, done := last, make(chan struct{})
		last = done
		go func() {
			tree, err := parse(ctx, f)
			<-turn
			use(tree, err)
			room.Release(weight)
			close(done)
		}()
	}
	<-last
}

func TestParse(t *testing.T) {
	files := goFiles(t)
	contestants := []struct {
		name string
		run  parseAll
	}{
		{"semaphore", withSemaphore},
		{"budget", withStream(stride.Size(func(f file) int64 { return f.size }), stride.Budget(budget))},
		{"buffer", withStream(stride.Size(func(f file) int64 { return f.size }), stride.Budget(budget), stride.Buffer(1024))},
		{"stream", withStream()},
	}
	for _, c := range turns.Order(contestants) {
		trees := 0
		spent := measure(func() {
			c.run(t.Context(), files, func(tree *ast.File, err error) {
				if err != nil {
					t.Error(err)
					return
				}
				ast.Inspect(tree, func(ast.Node) bool { return true })
				trees++
			})
		})
		if trees != len(files) {
			t.Errorf("%s parsed %d of %d files", c.name, trees, len(files))
		}
		report("Parse/impl="+c.name, spent.wall, "ns/op", spent.cpu, "cpu-ns", spent.peak, "peak-B", trees, "files")
	}
}
