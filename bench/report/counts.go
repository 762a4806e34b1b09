package main

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// counts is a chart with a row for each job, and in it each contestant's share of the best speed.
type counts []row

// A shade colours the shares from its least up to the least of the shade before it.
type shade struct {
	least float64
	name  string
	fill  color.RGBA
}

var shades = []shade{
	{90, "90% or more", color.RGBA{0xa9, 0xd3, 0xee, 0xff}},
	{70, "70% or more", color.RGBA{0xf7, 0xe9, 0x9c, 0xff}},
	{0, "Less", color.RGBA{0xf2, 0xa0, 0x6b, 0xff}},
}

func (c counts) svg(rs results) ([]byte, error) {
	p := newPlot("Speed of a whole job, as a percentage of the best fixed count's")
	p.X.Label.Text = "Workers"
	var jobs, contestants []string
	var labels plotter.XYLabels
	for _, job := range slices.Backward(c) {
		groups := rs.where(job.filter).where(".unit:speed-%").split("/impl")
		if len(groups) == 0 {
			return nil, fmt.Errorf("no benchmark matches %q", job.filter)
		}
		contestants = nil
		for x, g := range groups {
			at := plotter.XY{X: float64(x), Y: float64(len(jobs))}
			share := math.Round(g.samples("speed-%")[0].median())
			label := fmt.Sprint(share)
			if g.samples("stopped")[0].median() > 0 {
				label = "<" + label
			}
			i := slices.IndexFunc(shades, func(s shade) bool { return share >= s.least })
			p.Add(square(at, shades[i].fill))
			labels.XYs, labels.Labels = append(labels.XYs, at), append(labels.Labels, label)
			contestants = append(contestants, g.values[0])
		}
		jobs = append(jobs, job.name)
	}
	text, err := plotter.NewLabels(labels)
	if err != nil {
		return nil, err
	}
	for i := range text.TextStyle {
		text.TextStyle[i].XAlign, text.TextStyle[i].YAlign = draw.XCenter, draw.YCenter
	}
	p.Add(text)
	p.NominalX(contestants...)
	p.NominalY(jobs...)
	p.Y.Padding = 24 // A viewer's font may be wider than the one that was measured.
	for _, s := range shades {
		p.Legend.Add(s.name, square(plotter.XY{}, s.fill))
	}
	return toSVG(p, 310)
}

func square(at plotter.XY, fill color.Color) *plotter.Polygon {
	const half = 0.46 // of a side, which leaves a gap between neighbours
	left, right, low, high := at.X-half, at.X+half, at.Y-half, at.Y+half
	return &plotter.Polygon{XYs: []plotter.XYs{{{X: left, Y: low}, {X: right, Y: low}, {X: right, Y: high}, {X: left, Y: high}}}, Color: fill}
}
