package main

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// palette is from Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.RGBA{{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff}}

// lines is a chart of one unit against the number in a key of the benchmarks' names.
type lines struct {
	title, xLabel, yLabel string
	filter, key, unit     string
	series                [][2]string // a name and a filter each; ours comes first
}

func (l lines) svg(rs results) ([]byte, error) {
	p := newPlot(l.title)
	p.X.Label.Text, p.Y.Label.Text = l.xLabel, l.yLabel
	rules := plotter.NewGrid()
	rules.Horizontal.Color, rules.Vertical.Color = color.Gray{0xe4}, color.Gray{0xe4}
	p.Add(rules)
	for i, series := range l.series {
		xys, err := l.points(rs.where(l.filter).where(series[1]))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", series[0], err)
		}
		line, dots, err := plotter.NewLinePoints(xys)
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = palette[i], 1.75
		dots.Color, dots.Shape, dots.Radius = palette[i], draw.CircleGlyph{}, 2.5
		p.Add(line, dots)
		p.Legend.Add(series[0], line, dots)
	}
	p.Y.Min, p.Y.Max = 0, 1.05*p.Y.Max
	p.Y.Tick.Marker = plot.TickerFunc(func(lo, hi float64) []plot.Tick {
		ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(lo, hi), plot.Tick.IsMinor)
		for i := range ticks {
			ticks[i].Label = formatValue(ticks[i].Value, l.unit)
		}
		return ticks
	})
	return toSVG(p, 320)
}

func (l lines) points(rs results) (xys plotter.XYs, err error) {
	for _, g := range rs.split(l.key) {
		x, err := strconv.ParseFloat(g.values[0], 64)
		if err != nil {
			return nil, err
		}
		y, err := g.sample(l.unit)
		if err != nil {
			return nil, err
		}
		if y != nil {
			xys = append(xys, plotter.XY{X: x, Y: y.median()})
		}
	}
	if xys == nil {
		return nil, fmt.Errorf("no benchmark has the unit %s", l.unit)
	}
	return xys, nil
}
