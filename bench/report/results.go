package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"
	"golang.org/x/perf/benchproc"
)

// results are lines of a suite's output, in the order measured.
type results []*benchfmt.Result

var procsSuffix = regexp.MustCompile(`-\d+$`)

func readResults(path string) (rs results, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	in := benchfmt.NewReader(f, path)
	for in.Scan() {
		// A benchmark that fails leaves a line that is no result, and its run reports that.
		if r, ok := in.Result().(*benchfmt.Result); ok {
			r = r.Clone()
			if !procsSuffix.Match(r.Name) { // go test leaves it out for one processor.
				r.Name = append(r.Name, "-1"...)
			}
			rs = append(rs, r)
		}
	}
	return rs, in.Err()
}

// must is for filters and projections. They are constants, so an error is a typing mistake.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// where keeps the results that match a filter of benchstat's, such as ".name:Sum /n:100".
func (rs results) where(filter string) results {
	f := must(benchproc.NewFilter(cmp.Or(filter, "*")))
	return slices.DeleteFunc(slices.Clone(rs), func(r *benchfmt.Result) bool {
		match := must(f.Match(r))
		return !match.Any()
	})
}

// A group is the results that have the same values for some keys.
type group struct {
	values []string
	results
}

// split groups the results by a projection of benchstat's, such as "/keys,/n", in order of appearance.
func (rs results) split(projection string) (groups []group) {
	p := must(new(benchproc.ProjectionParser).Parse(projection, nil))
	var keys []benchproc.Key
	for _, r := range rs {
		key := p.Project(r)
		if !slices.Contains(keys, key) {
			var g group
			for _, field := range p.Fields() {
				g.values = append(g.values, key.Get(field))
			}
			keys, groups = append(keys, key), append(groups, g)
		}
		g := &groups[slices.Index(keys, key)]
		g.results = append(g.results, r)
	}
	return groups
}

// A sample holds one figure for each round, in the order measured.
type sample []float64

// samples returns a sample for each benchmark that printed unit, with the best first.
func (rs results) samples(unit string) (all []sample) {
	for _, g := range rs.split(".fullname") {
		var s sample
		for _, r := range g.results {
			for _, v := range r.Values {
				if v.OrigUnit == unit { // The reader has turned nanoseconds into seconds.
					s = append(s, v.OrigValue)
				} else if v.Unit == unit {
					s = append(s, v.Value)
				}
			}
		}
		if s != nil {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(1, gain(a.median(), b.median(), unit)) })
	return all
}

// sample is samples for results of one benchmark. It is nil if there are none.
func (rs results) sample(unit string) (sample, error) {
	all := rs.samples(unit)
	if len(all) > 1 {
		return nil, fmt.Errorf("%s and %d more benchmarks fall in one cell", rs[0].Name, len(all)-1)
	}
	return slices.Concat(all...), nil
}

// gain says how many times as good ours is as theirs. More is better only for a rate.
func gain(ours, theirs float64, unit string) float64 {
	switch {
	case ours == theirs: // Both may be zero.
		return 1
	case strings.HasSuffix(unit, "/s"):
		return ours / theirs
	}
	return theirs / ours
}

// gains pairs the rounds of two samples. A slow spell of the machine that falls on both cancels out.
func gains(ours, theirs sample, unit string) (s sample) {
	for i := range min(len(ours), len(theirs)) {
		s = append(s, gain(ours[i], theirs[i], unit))
	}
	return s
}

// summary gives the median and its 95% interval, or the range if there are too few rounds for one.
func (s sample) summary() (median, lo, hi float64) {
	sum := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(s), &benchmath.DefaultThresholds), 0.95)
	return sum.Center, max(sum.Lo, slices.Min(s)), min(sum.Hi, slices.Max(s))
}

func (s sample) median() float64 {
	median, _, _ := s.summary()
	return median
}
