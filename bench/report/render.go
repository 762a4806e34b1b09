package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// pages may hold tables, each between a line of beginPrefix and its name, and endMarker.
var pages = []string{"README.md", "docs/benchmarks.md", "bench/README.md"}

const (
	beginPrefix = "<!-- begin "
	endMarker   = "<!-- end -->"
)

// render rewrites every table and chart that the suite's samples suffice for.
func (s suite) render() error {
	rs, err := readResults(s.samplesPath())
	if err != nil {
		return err
	}
	var errs []error
	for key, t := range s.tables {
		text, err := t.markdown(rs, s.name)
		if err == nil {
			err = place(s.name+"/"+key, text)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("table %s: %w", key, err))
		}
	}
	for key, c := range s.charts {
		svg, err := c.svg(rs)
		if err == nil {
			err = os.WriteFile(filepath.Join("docs", "charts", key+".svg"), svg, 0o666)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("chart %s: %w", key, err))
		}
	}
	return errors.Join(errs...)
}

// place puts text between the markers of name, on each page that has them.
func place(name, text string) error {
	begin := beginPrefix + name + " -->"
	placed := false
	for _, path := range pages {
		page, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		before, rest, found := strings.Cut(string(page), begin)
		if !found {
			continue
		}
		old, after, closed := strings.Cut(rest, endMarker)
		if !closed || strings.Contains(old, beginPrefix) {
			return fmt.Errorf("%s: %s has no %s", path, begin, endMarker)
		}
		if err := os.WriteFile(path, []byte(before+begin+"\n\n"+text+"\n\n"+endMarker+after), 0o666); err != nil {
			return err
		}
		placed = true
	}
	if !placed {
		return fmt.Errorf("no page has the marker %s", begin)
	}
	return nil
}
