package main

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// countsChart has a cell for each job and contestant, with its share of the
// best speed, and a colour for the target that it misses.
type countsChart struct{}

func (countsChart) svg(rs results) ([]byte, error) {
	all, err := jobContests(rs)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, s := range all[0].showings {
		names = append(names, s.name)
	}
	good, slow, wasteful := color.RGBA{0xa9, 0xd3, 0xee, 0xff}, color.RGBA{0xf2, 0xa0, 0x6b, 0xff}, color.RGBA{0xf7, 0xe9, 0x9c, 0xff}
	p := newPlot("Speed of a whole job, as a percentage of the best fixed count's")
	p.X.Label.Text = "Workers"
	var workloads []string
	var labels plotter.XYLabels
	for row, c := range slices.Backward(all) {
		workloads = append(workloads, c.workload)
		for col, name := range names {
			s, ok := c.of(name)
			if !ok {
				return nil, fmt.Errorf("%s has no result for %s", c.workload, name)
			}
			x, y, fill := float64(col), float64(len(all)-1-row), good
			if s.slow() {
				fill = slow
			} else if s.wasteful() {
				fill = wasteful
			}
			p.Add(cell(x, y, fill))
			labels.XYs, labels.Labels = append(labels.XYs, plotter.XY{X: x, Y: y}), append(labels.Labels, s.figure())
		}
	}
	text, err := plotter.NewLabels(labels)
	if err != nil {
		return nil, err
	}
	for i := range text.TextStyle {
		text.TextStyle[i].XAlign, text.TextStyle[i].YAlign = draw.XCenter, draw.YCenter
	}
	p.Add(text)
	p.NominalX(names...)
	p.NominalY(workloads...)
	p.Y.Padding = 24 // A viewer's font may be wider than the one that was measured.
	p.Legend.Add("Good", cell(0, 0, good))
	p.Legend.Add("Too slow", cell(0, 0, slow))
	p.Legend.Add("Too many", cell(0, 0, wasteful))
	return toSVG(p, 290)
}

func cell(x, y float64, fill color.Color) *plotter.Polygon {
	const half = 0.46
	corners := plotter.XYs{{X: x - half, Y: y - half}, {X: x + half, Y: y - half}, {X: x + half, Y: y + half}, {X: x - half, Y: y + half}}
	return &plotter.Polygon{XYs: []plotter.XYs{corners}, Color: fill}
}
