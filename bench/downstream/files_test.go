package downstream

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stride-go/stride/recycle"
)

var compressors = recycle.Pool[*gzip.Writer]{New: func() *gzip.Writer { return gzip.NewWriter(nil) }}

var files = []workload{
	{"hash", overSource(func(data []byte) error { sha256.Sum256(data); return nil })},
	{"gzip", overSource(func(data []byte) error {
		w := compressors.Get()
		defer compressors.Put(w)
		w.Reset(io.Discard)
		_, err := w.Write(data)
		return errors.Join(err, w.Close())
	})},
	{"fsync", smallWrites},
}

// goTree returns the root of Go's own source tree, and the paths of its files with the given
// suffix, in directory order. It reads them into the page cache.
func goTree(b *testing.B, suffix string) (root string, paths []string) {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	root = filepath.Join(strings.TrimSpace(string(out)), "src")
	err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
			_, err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return root, paths
}

// overSource reads a random Go file of that tree, and passes it to fn.
func overSource(fn func([]byte) error) func(*testing.B) task {
	return func(b *testing.B) task {
		_, paths := goTree(b, ".go")
		return func() error {
			data, err := os.ReadFile(paths[rand.N(len(paths))])
			if err != nil {
				return err
			}
			return fn(data)
		}
	}
}

func smallWrites(b *testing.B) task {
	dir, page := b.TempDir(), make([]byte, 4096)
	var n atomic.Int64
	return func() error {
		f, err := os.Create(filepath.Join(dir, fmt.Sprint(n.Add(1))))
		if err != nil {
			return err
		}
		_, err = f.Write(page)
		return errors.Join(err, f.Sync(), f.Close())
	}
}
