// Checksum prints what sha256sum prints for every regular file under a folder,
// in lexical order. Links inside the folder are not followed.
//
//	go run ./examples/checksum DIR
//
// What cannot be read is named on standard error, and the exit status is 1.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stride-go/stride"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	if len(args) != 1 || args[0] == "" {
		fmt.Fprintln(stderr, "usage: checksum DIR")
		return 2
	}
	// Cached files want one worker a core and a network disk wants dozens.
	// Stream finds out which these are, and keeps the lines in order.
	// With Size, it does not take a run of large files for a slow disk.
	size := stride.Size(func(f file) int64 { return f.size })
	for line, err := range stride.Stream(ctx, filesUnder(args[0]), checksum, size, stride.KeepGoing()) {
		if failed, ok := errors.AsType[*stride.ItemError](err); ok {
			fmt.Fprintln(stderr, "checksum:", failed.Err)
			status = 1
			continue
		}
		if err == nil {
			_, err = fmt.Fprintln(stdout, line)
		}
		if err != nil {
			fmt.Fprintln(stderr, "checksum:", err)
			return 1
		}
	}
	return status
}

// A file is a path to hash, or one that the walk could not enter.
type file struct {
	path string
	size int64
	err  error
}

// filesUnder walks dir while the first files are already being hashed.
func filesUnder(dir string) stride.Source[file] {
	return func(_ context.Context, yield func(file) bool) error {
		// With the separator, dir itself may be a link.
		return filepath.WalkDir(dir+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
			f := file{path: path, err: err}
			if err == nil {
				if !d.Type().IsRegular() {
					return nil
				}
				if info, err := d.Info(); err == nil { // Opening the file will report the error.
					f.size = info.Size()
				}
			}
			if !yield(f) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

var escaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)

func checksum(_ context.Context, file file) (line string, err error) {
	if file.err != nil {
		return "", file.err
	}
	f, err := os.Open(file.path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return "", err
	}
	name := escaper.Replace(file.path)
	line = fmt.Sprintf("%x  %s", h.Sum(nil), name)
	if name != file.path {
		line = `\` + line // how sha256sum marks an escaped name
	}
	return line, nil
}
