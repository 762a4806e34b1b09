package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/perf/benchunit"
)

// targets is a table that says of each target whether it was met.
type targets []target

// A target holds the median of our paired ratios to a peer to a goal or, without
// a peer, the median of our figures in unit. With several peers it must hold
// against each.
type target struct {
	work       string // the first column
	filter     string // selects the benchmarks, ours and the peers'
	ours, peer string // further filters, such as "/impl:stride" and "/impl:(ants OR pond)"
	peerName   string // what the table calls the peer; "" is "the peer"
	each       string // a projection: the goal must hold for each value, and the worst is shown
	unit       string // as the benchmark prints it; "" is ns/op
	want       goal
	slack      float64 // in unit: taken off our figure before it is compared with a peer's
}

type goal struct {
	kind  goalKind
	bound float64
}

type goalKind int

const (
	speedUpFloor goalKind = iota
	floor
	ceiling
)

// timesFaster wants the peer's figure to be at least x times ours.
func timesFaster(x float64) goal { return goal{speedUpFloor, x} }

// atLeast wants our figure to be at least x, or x times the peer's.
func atLeast(x float64) goal { return goal{floor, x} }

// atMost wants our figure to be at most x, or x times the peer's.
func atMost(x float64) goal { return goal{ceiling, x} }

func (ts targets) markdown(rs results) (string, error) {
	lines := [][]string{{"Work", "Target", "Measured", "Result"}}
	for _, t := range ts {
		worst, of, err := t.worst(rs)
		if err != nil {
			return "", fmt.Errorf("%s: %w", t.work, err)
		}
		measured := worst.text
		if of > 1 {
			measured += fmt.Sprintf("; worst of %d: %s", of, worst.name)
		}
		lines = append(lines, []string{t.work, t.describe(), measured, string(worst.verdict)})
	}
	return markdownTable(4, lines), nil
}

// tidy converts v from t's unit to the one that grids use.
func (t target) tidy(v float64) (float64, string) {
	return benchunit.Tidy(v, query{unit: t.unit}.printedUnit())
}

func (t target) describe() string {
	words := [...]string{speedUpFloor: "at least ", floor: "at least ", ceiling: "at most "}[t.want.kind]
	if t.peer == "" {
		return words + formatValue(t.tidy(t.want.bound))
	}
	words += threeDigits(t.want.bound) + "× "
	if t.want.kind == speedUpFloor {
		words += "as fast as "
	}
	words += cmp.Or(t.peerName, "the peer")
	if t.slack != 0 {
		words += ", plus " + formatValue(t.tidy(t.slack))
	}
	return words
}

type verdict string

const (
	notMeasured verdict = "not measured"
	missed      verdict = "**missed**"
	noise       verdict = "within the noise"
	met         verdict = "met"
)

var worstFirst = []verdict{notMeasured, missed, noise, met}

// judge says met or missed only if the whole interval is on that side of bound.
func (g goal) judge(s stat, bound float64) verdict {
	worst, best := s.lo, s.hi
	if g.kind == ceiling {
		worst, best, bound = -s.hi, -s.lo, -bound
	}
	switch {
	case worst >= bound:
		return met
	case best < bound:
		return missed
	}
	return noise
}

// An outcome is how one value of a target's projection fared against one peer.
type outcome struct {
	name, text string
	median     float64
	verdict    verdict
}

// worst returns the outcome with the worst verdict, and among those the worst
// median, and how many cases it is the worst of: 1 if they all read the same.
func (t target) worst(rs results) (worst outcome, of int, err error) {
	all, err := t.outcomes(rs)
	if len(all) == 0 {
		return outcome{text: "–", verdict: notMeasured}, 0, err
	}
	worst = slices.MinFunc(all, func(a, b outcome) int {
		byMedian := cmp.Compare(a.median, b.median)
		if t.want.kind == ceiling {
			byMedian = -byMedian
		}
		return cmp.Or(slices.Index(worstFirst, a.verdict)-slices.Index(worstFirst, b.verdict), byMedian)
	})
	if !slices.ContainsFunc(all, func(o outcome) bool { return o.text != worst.text }) {
		return worst, 1, nil
	}
	return worst, len(slices.CompactFunc(all, func(a, b outcome) bool { return a.name == b.name })), nil
}

// side returns our results, or the peers'.
func (t target) side(rs results, filter, cols string) (*grid, error) {
	return rs.grid(query{filter: fmt.Sprintf("(%s) (%s)", cmp.Or(t.filter, "*"), cmp.Or(filter, "*")), rows: t.each, cols: cols, unit: t.unit})
}

// outcomes returns nothing if the peer did not run, as Rayon does not without cargo.
func (t target) outcomes(rs results) (all []outcome, err error) {
	ours, err := t.side(rs, t.ours, "")
	if err != nil {
		return nil, err
	}
	if t.peer == "" {
		bound, unit := t.tidy(t.want.bound)
		for _, row := range ours.rows {
			s, _ := ours.at(row, nil)
			if t.want == atMost(0) { // One lost request is a miss, and no noise.
				s.median = slices.Max(s.rounds)
				s.lo, s.hi = s.median, s.median
			}
			all = append(all, outcome{ours.describe(row), s.asFigure(unit), s.median, t.want.judge(s, bound)})
		}
		return all, nil
	}
	peers, err := t.side(rs, t.peer, ".fullname")
	if errors.As(err, new(errNoResults)) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, row := range ours.rows {
		own, _ := ours.at(row, nil)
		for _, col := range peers.cols {
			theirs, ok := peers.at(row, col)
			if !ok {
				continue
			}
			s, err := paired(own, theirs, t.ratio)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", col, err)
			}
			o := outcome{ours.describe(row), s.asRatio(), s.median, t.want.judge(s, t.want.bound)}
			if len(s.rounds) < leastRounds {
				o.verdict = notMeasured
			}
			all = append(all, o)
		}
	}
	return all, nil
}

// ratio returns what t's goal bounds, for one round.
func (t target) ratio(ours, theirs float64) float64 {
	slack, _ := t.tidy(t.slack)
	if ours = max(ours-slack, 0); t.want.kind == speedUpFloor {
		return ratio(theirs, ours)
	}
	return ratio(ours, theirs)
}

// describe names a row, with the key before each value that is only a number.
func (g *grid) describe(row heading) string {
	row = slices.Clone(row)
	for i, value := range row {
		if _, err := strconv.ParseFloat(value, 64); err == nil {
			row[i] = g.rowKeys[i] + "=" + value
		}
	}
	return row.String()
}
