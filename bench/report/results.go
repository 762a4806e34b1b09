package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchproc"
	"golang.org/x/perf/benchunit"
)

// results are the lines of one suite's output.
type results []*benchfmt.Result

var procsSuffix = regexp.MustCompile(`-\d+$`)

func readResults(r io.Reader, name string) (results, error) {
	var rs results
	in := benchfmt.NewReader(r, name)
	for in.Scan() {
		switch rec := in.Result().(type) {
		case *benchfmt.SyntaxError:
			return nil, rec
		case *benchfmt.Result:
			res := rec.Clone()
			// go test leaves out the suffix for one processor; /gomaxprocs:1 needs it.
			if !procsSuffix.Match(res.Name) {
				res.Name = append(res.Name, "-1"...)
			}
			rs = append(rs, res)
		}
	}
	if err := in.Err(); err != nil {
		return nil, err
	}
	if len(rs) == 0 {
		return nil, fmt.Errorf("%s holds no results", name)
	}
	return rs, nil
}

// machine says where and how the results were measured.
func (rs results) machine(suite string) string {
	r := rs[len(rs)-1]
	parts := []string{r.GetConfig("cpu"), r.GetConfig("cores") + " cores", r.GetConfig("goos") + "/" + r.GetConfig("goarch"), r.GetConfig("go")}
	parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" })
	return fmt.Sprintf("Measured by `go run ./bench/report %s` on %s.", suite, strings.Join(parts, ", "))
}

// A query arranges one unit of some results in rows and columns. Its filter and
// projections are benchstat's: see golang.org/x/perf/benchproc/syntax. Rows and
// columns come in order of appearance, unless the projection gives an order, as
// "/n@num" and "/impl@(stride loop)" do.
type query struct {
	filter     string            // such as ".name:Sum /gomaxprocs:2"; "" is everything
	rows, cols string            // projections, such as "/case,/workers" and "/impl"
	unit       string            // as the benchmark prints it; "" is ns/op
	labels     map[string]string // what to show for a key or a value, such as "/case" or "syncpool"
}

// A grid is the answer to a query. Times are in seconds and sizes in bytes.
type grid struct {
	unit       string   // tidied: sec/op for ns/op
	rowKeys    []string // the fields of the row projection
	rows, cols []heading
	cells      map[[2]string]stat
}

// A heading holds the value of each field of a projection.
type heading []string

func (h heading) String() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(h), func(s string) bool { return s == "" }), ", ")
}

func (g *grid) at(row, col heading) (stat, bool) {
	s, ok := g.cells[[2]string{row.String(), col.String()}]
	return s, ok
}

// errNoResults is the error of a query that matches nothing.
type errNoResults struct{ filter, unit string }

func (e errNoResults) Error() string {
	return fmt.Sprintf("no result matches %q with the unit %s", e.filter, e.unit)
}

// grid answers q. Two benchmarks that fall in one cell are an error, since
// their common median would mean nothing.
func (rs results) grid(q query) (*grid, error) {
	filter, err := benchproc.NewFilter(cmp.Or(q.filter, "*"))
	if err != nil {
		return nil, err
	}
	var parser benchproc.ProjectionParser
	rows, err := parser.Parse(q.rows, filter)
	if err != nil {
		return nil, err
	}
	cols, err := parser.Parse(q.cols, filter)
	if err != nil {
		return nil, err
	}
	g := &grid{cells: map[[2]string]stat{}}
	_, g.unit = benchunit.Tidy(1, q.printedUnit())

	samples := map[[2]benchproc.Key][]float64{}
	names := map[[2]benchproc.Key]string{}
	var rowKeys, colKeys []benchproc.Key
	for _, r := range rs {
		match, err := filter.Match(r)
		if err != nil {
			return nil, err
		}
		v, ok := valueOf(r, g.unit)
		if !ok || !match.Any() {
			continue
		}
		cell := [2]benchproc.Key{rows.Project(r), cols.Project(r)}
		if other, ok := names[cell]; ok && other != r.Name.String() {
			return nil, fmt.Errorf("%s and %s fall in one cell; filter one out, or project what tells them apart", other, r.Name)
		}
		names[cell] = r.Name.String()
		samples[cell] = append(samples[cell], v)
		rowKeys, colKeys = append(rowKeys, cell[0]), append(colKeys, cell[1])
	}
	if len(samples) == 0 {
		return nil, errNoResults{q.filter, q.printedUnit()}
	}
	for _, f := range rows.FlattenedFields() {
		g.rowKeys = append(g.rowKeys, cmp.Or(q.labels[f.Name], strings.TrimLeft(f.Name, "/.")))
	}
	g.rows, g.cols = q.headings(rowKeys), q.headings(colKeys)
	for cell, values := range samples {
		g.cells[[2]string{q.heading(cell[0]).String(), q.heading(cell[1]).String()}] = summarise(values)
	}
	return g, nil
}

// valueOf is r.Value, except that it finds a zero too, whose unit the reader does not tidy.
func valueOf(r *benchfmt.Result, unit string) (float64, bool) {
	for _, v := range r.Values {
		if value, u := benchunit.Tidy(v.Value, v.Unit); u == unit {
			return value, true
		}
	}
	return 0, false
}

func (q query) printedUnit() string { return cmp.Or(q.unit, "ns/op") }

func (q query) label(s string) string { return cmp.Or(q.labels[s], s) }

func (q query) heading(k benchproc.Key) (h heading) {
	for _, f := range k.Projection().FlattenedFields() {
		h = append(h, q.label(k.Get(f)))
	}
	return h
}

func (q query) headings(keys []benchproc.Key) (hs []heading) {
	benchproc.SortKeys(keys)
	for _, k := range slices.Compact(keys) {
		hs = append(hs, q.heading(k))
	}
	return hs
}
