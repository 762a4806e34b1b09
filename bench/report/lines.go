package main

import (
	"fmt"
	"image/color"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// lines draws one line for each column of a query. Its rows must be numbers,
// and give the x axis.
type lines struct {
	query
	title, xLabel, yLabel string
	logY                  bool
}

func (l lines) svg(rs results) ([]byte, error) {
	g, err := rs.grid(l.query)
	if err != nil {
		return nil, err
	}
	p := newPlot(l.title)
	p.X.Label.Text, p.Y.Label.Text = l.xLabel, l.yLabel
	rules := plotter.NewGrid()
	rules.Horizontal.Color, rules.Vertical.Color = color.Gray{0xe4}, color.Gray{0xe4}
	p.Add(rules)
	for i, col := range g.cols {
		xys, err := l.points(g, col)
		if err != nil {
			return nil, err
		}
		line, dots, err := plotter.NewLinePoints(xys)
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = seriesColor(i), 1.75
		dots.Color, dots.Shape, dots.Radius = seriesColor(i), draw.CircleGlyph{}, 2.5
		p.Add(line, dots)
		p.Legend.Add(col.String(), line, dots)
	}
	p.X.Tick.Marker = ticks(false, func(v float64) string { return formatValue(v, "") })
	p.Y.Tick.Marker = ticks(l.logY, func(v float64) string { return formatValue(v, g.unit) })
	if l.logY {
		p.Y.Scale, p.Y.Min = plot.LogScale{}, p.Y.Min/1.05
	} else {
		p.Y.Min = min(p.Y.Min, 0)
	}
	p.Y.Max *= 1.05
	return toSVG(p, 320)
}

func (l lines) points(g *grid, col heading) (xys plotter.XYs, err error) {
	for _, row := range g.rows {
		s, ok := g.at(row, col)
		if !ok {
			continue
		}
		x, err := strconv.ParseFloat(row.String(), 64)
		if err != nil {
			return nil, fmt.Errorf("the x axis needs numbers: %w", err)
		}
		if l.logY && s.median <= 0 {
			return nil, fmt.Errorf("%s at %s does not fit a logarithmic axis", col, row)
		}
		xys = append(xys, plotter.XY{X: x, Y: s.median})
	}
	return xys, nil
}
