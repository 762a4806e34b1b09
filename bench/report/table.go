package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A table's cell shows the benchmark that matches the filters of its row and its column.
type table struct {
	columns []column
	rows    []row
}

type row struct {
	name, filter string
	unit         string // as the benchmark prints it, if the column has none; "" is ns/op
	each         string // a projection: there is a row for each of its values, which replace each %s in the name
}

type column struct {
	name, filter, unit string
	against            string // if set, the cell is the gain over the best benchmark that matches this filter
}

// versus makes columns of our own figure, and of our gain over each peer. Both are a name and a filter.
func versus(ours [2]string, peers ...[2]string) []column {
	columns := []column{{name: ours[0], filter: ours[1]}}
	for _, peer := range peers {
		columns = append(columns, column{name: "Against " + peer[0], filter: ours[1], against: peer[1]})
	}
	return columns
}

const absent = "–"

// markdown fails if a row has no figure, since then its filter is wrong or its benchmark failed.
func (t table) markdown(rs results, suite string) (string, error) {
	text := "| "
	for _, c := range t.columns {
		text += "| " + c.name + " "
	}
	text += "|\n|---" + strings.Repeat("|--:", len(t.columns)) + "|\n"
	rounds := 0
	for _, r := range t.rows {
		groups := rs.where(r.filter).split(r.each)
		if len(groups) == 0 {
			return "", fmt.Errorf("no benchmark matches %q", r.filter)
		}
		for _, g := range groups {
			name := r.name
			for _, value := range g.values {
				name = strings.Replace(name, "%s", value, 1)
			}
			cells, n, err := t.cells(g.results, r.unit)
			if err != nil {
				return "", fmt.Errorf("%s: %w", name, err)
			}
			text += "| " + name + " | " + strings.Join(cells, " | ") + " |\n"
			rounds = max(rounds, n)
		}
	}
	last := rs[len(rs)-1]
	return text + fmt.Sprintf("\n<sub>`go run ./bench/report %s`; rounds: %d; %s, %s cores, %s/%s, %s</sub>", suite, rounds,
		last.GetConfig("cpu"), last.GetConfig("cores"), last.GetConfig("goos"), last.GetConfig("goarch"), last.GetConfig("go")), nil
}

func (t table) cells(rs results, rowUnit string) (cells []string, rounds int, err error) {
	cells = slices.Repeat([]string{absent}, len(t.columns))
	for i, c := range t.columns {
		unit := cmp.Or(c.unit, rowUnit, "ns/op")
		ours, err := rs.where(c.filter).sample(unit)
		if err != nil {
			return nil, 0, err
		}
		if ours == nil {
			continue
		}
		rounds = max(rounds, len(ours))
		if c.against == "" {
			cells[i] = formatValue(ours.median(), unit)
		} else if peers := rs.where(c.against).samples(unit); peers != nil {
			cells[i] = formatGain(gains(ours, peers[0], unit))
		}
	}
	if rounds == 0 {
		return nil, 0, fmt.Errorf("no column has a figure for %s", rs[0].Name)
	}
	return cells, rounds, nil
}

// formatGain puts a clear loss in bold.
func formatGain(s sample) string {
	median, lo, hi := s.summary()
	text := threeDigits(median) + "×"
	if threeDigits(lo) != threeDigits(hi) {
		text += " (" + threeDigits(lo) + "–" + threeDigits(hi) + ")"
	}
	if hi < 1 && threeDigits(hi) != "1" {
		return "**" + text + "**"
	}
	return text
}

// formatValue gives times, sizes and percentages their symbol. Other units are for the heading to name.
func formatValue(v float64, unit string) string {
	quantity, _, _ := strings.Cut(unit, "/")
	switch quantity[strings.LastIndex(quantity, "-")+1:] {
	case "ns":
		return scaled(v, 1000, " ns", " µs", " ms", " s")
	case "B":
		return scaled(v, 1024, " B", " KiB", " MiB", " GiB")
	case "%":
		return fmt.Sprintf("%.0f%%", v)
	}
	return scaled(v, 1000, "", "k", "M")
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
