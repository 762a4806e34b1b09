// Package doctest keeps the Go samples of a Markdown page equal to code that is
// compiled and run.
package doctest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Check returns an error unless each ```go block of the page is a run of
// consecutive lines in one of the files that the glob patterns match. Blank
// lines and the space around a line are ignored. A page without such a block is
// an error too, as is a pattern without a match.
//
//	if err := doctest.Check("README.md", "example_*_test.go"); err != nil {
//		t.Error(err)
//	}
func Check(page string, patterns ...string) error {
	samples, err := readSamples(page)
	if err != nil {
		return err
	}
	var files [][]line
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			return errors.Join(fmt.Errorf("no file matches %s", pattern), err)
		}
		for _, path := range paths {
			lines, err := readLines(path)
			if err != nil {
				return err
			}
			files = append(files, lines)
		}
	}
	var errs []error
	for _, sample := range samples {
		if n := longestMatch(sample, files); n < len(sample) {
			errs = append(errs, fmt.Errorf("%s:%d: the sample departs from %s at: %s",
				page, sample[n].number, strings.Join(patterns, ", "), sample[n].text))
		}
	}
	return errors.Join(errs...)
}

// A line is trimmed, and not blank.
type line struct {
	number int
	text   string
}

func readLines(path string) (lines []line, err error) {
	data, err := os.ReadFile(path)
	for i, text := range strings.Split(strings.TrimPrefix(string(data), "\uFEFF"), "\n") {
		text = strings.TrimSpace(text)
		if text != "" {
			lines = append(lines, line{i + 1, text})
		}
	}
	return lines, err
}

func readSamples(page string) (samples [][]line, err error) {
	lines, err := readLines(page)
	if err != nil {
		return nil, err
	}
	for i, l := range lines {
		if l.text != "```go" {
			continue
		}
		rest := lines[i+1:]
		end := slices.IndexFunc(rest, func(l line) bool { return l.text == "```" })
		if end <= 0 {
			return nil, fmt.Errorf("%s:%d: the sample is empty or has no end", page, l.number)
		}
		samples = append(samples, rest[:end])
	}
	if len(samples) == 0 {
		return nil, fmt.Errorf("%s has no Go sample", page)
	}
	return samples, nil
}

// longestMatch is the most leading lines of sample that any file has in a row.
func longestMatch(sample []line, files [][]line) (most int) {
	for _, file := range files {
		for start := range file {
			n := 0
			for n < len(sample) && start+n < len(file) && sample[n].text == file[start+n].text {
				n++
			}
			most = max(most, n)
		}
	}
	return most
}
