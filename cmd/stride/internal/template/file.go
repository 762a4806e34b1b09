package template

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stride-go/stride/cmd/stride/internal/items"
)

// A File is the path of a job's output, which may have marks in it.
type File struct{ word word }

// ParseFile finds the marks in a path. The path marks are always on there.
func ParseFile(path string, s Syntax) (File, error) {
	s.Marks = true
	words, err := s.words(path)
	switch {
	case err != nil:
		return File{}, fmt.Errorf("-o: %w", err)
	case len(words) > 1:
		return File{}, errors.New("-o: with several lists, say which is meant, as in {1}")
	case words[0].perItem() && (s.Several || s.NoItem):
		return File{}, errors.New("-o: with -n, -X or --pipe a job has no single item, so name its file with {#}")
	}
	return File{words[0]}, nil
}

// Fixed returns the path, if it is the same for every job.
func (f File) Fixed() (path string, ok bool) { return f.word.fixed() }

// Columns is the highest column that a mark stands for.
func (f File) Columns() int { return (&Template{words: []word{f.word}}).Columns() }

// Expand returns a job's path. It fails if the item leads out of the folder that was typed before the first mark.
func (f File) Expand(it *items.Item, number int) (string, error) {
	path := f.word.expand(it, number)
	if name := base(path); name == "" || name == "." || name == ".." {
		return "", fmt.Errorf("-o gives %q, which is not the name of a file", path)
	}
	folder := ""
	if first := f.word[0]; first.source == literal {
		folder = strings.TrimSuffix(first.text, base(first.text))
	}
	rest := filepath.Clean(strings.TrimLeft(path[len(folder):], separators))
	if folder != "" && strings.HasPrefix(rest, ".."+string(os.PathSeparator)) {
		return "", fmt.Errorf("-o gives %q, which is outside %s", path, folder)
	}
	return filepath.Clean(path), nil
}
