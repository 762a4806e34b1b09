package main

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"
)

// A table turns results into Markdown: a [pivot], [byUnit], [targets],
// [versus], or a type of the suite's own, built on [results.grid].
type table interface {
	markdown(results) (string, error)
}

// A pivot shows a query's medians.
type pivot struct{ query }

func (p pivot) markdown(rs results) (string, error) {
	g, err := rs.grid(p.query)
	if err != nil {
		return "", err
	}
	head := slices.Clone(g.rowKeys)
	for _, col := range g.cols {
		head = append(head, col.String())
	}
	lines := [][]string{head}
	for _, row := range g.rows {
		line := slices.Clone(row)
		for _, col := range g.cols {
			line = append(line, g.text(row, col))
		}
		lines = append(lines, line)
	}
	return markdownTable(len(g.rowKeys), lines), nil
}

// byUnit shows a query that has no columns in several units, side by side.
type byUnit struct {
	query
	columns [][2]string // a heading and a unit
}

func (u byUnit) markdown(rs results) (string, error) {
	var rows []heading
	var lines [][]string
	for i, column := range u.columns {
		u.unit = column[1]
		g, err := rs.grid(u.query)
		if err != nil {
			return "", err
		}
		if i == 0 {
			rows, lines = g.rows, [][]string{g.rowKeys}
			for _, row := range rows {
				lines = append(lines, slices.Clone(row))
			}
		}
		lines[0] = append(lines[0], column[0])
		for r, row := range rows {
			lines[r+1] = append(lines[r+1], g.text(row, nil))
		}
	}
	return markdownTable(len(rows[0]), lines), nil
}

func (g *grid) text(row, col heading) string {
	if s, ok := g.at(row, col); ok {
		return formatValue(s.median, g.unit)
	}
	return "–"
}

// markdownTable lays out lines, of which the first is the head. Columns after
// the first textCols hold figures, and are aligned right.
func markdownTable(textCols int, lines [][]string) string {
	var b strings.Builder
	for i, line := range lines {
		for _, cell := range line {
			b.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		b.WriteString("|\n")
		if i == 0 {
			b.WriteString(strings.Repeat("|---", textCols) + strings.Repeat("|--:", len(line)-textCols) + "|\n")
		}
	}
	return b.String()
}

// formatValue shows three digits of v, which is in a tidied unit. Times and
// sizes get their symbol; other units are for the page to name.
func formatValue(v float64, unit string) string {
	numerator, _, _ := strings.Cut(unit, "/")
	switch {
	case numerator == "sec" || strings.HasSuffix(numerator, "-sec"):
		return scaled(v*1e9, 1000, " ns", " µs", " ms", " s")
	case benchunit.ClassOf(unit) == benchunit.Binary:
		return scaled(v, 1024, " B", " KiB", " MiB", " GiB")
	default:
		return scaled(v, 1000, "", "k", "M", "G")
	}
}

func scaled(v, step float64, suffixes ...string) string {
	for len(suffixes) > 1 && math.Abs(v) >= step-0.5 {
		v, suffixes = v/step, suffixes[1:]
	}
	return threeDigits(v) + suffixes[0]
}

func threeDigits(v float64) string {
	if math.Abs(v) >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
