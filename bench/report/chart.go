package main

import (
	"bytes"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A chart turns results into a picture.
type chart interface {
	svg(results) ([]byte, error)
}

const (
	chartWidth = vg.Length(600)

	// fontSlack is the share of a label's width that is left free after it, for
	// a viewer that falls back on a wider font.
	fontSlack = 0.17
)

func init() {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
}

func newPlot(title string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.Padding = title, 10
	p.Title.TextStyle.Font.Size = 13
	p.Legend.Top, p.Legend.Left, p.Legend.Padding = true, true, 3
	p.Legend.TextStyle.Font.Size = 10
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font.Size, axis.Label.Padding = 10, 6
		axis.Color, axis.Tick.Color = color.Gray{0x99}, color.Gray{0x99}
	}
	return p
}

// toSVG draws p with its legend to the right, where it hides no data. The
// picture has its own white ground, so that it reads on a dark page too.
func toSVG(p *plot.Plot, height vg.Length) ([]byte, error) {
	const margin = 12
	svg := vgsvg.New(chartWidth, height)
	whole := draw.New(svg)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	area := draw.Crop(whole, margin, -margin, margin, -margin)

	legend := p.Legend
	p.Legend = plot.NewLegend()
	width := legend.Rectangle(area).Size().X * (1 + fontSlack)
	p.Draw(draw.Crop(area, 0, -width-margin, 0, 0))
	legend.Draw(draw.Crop(area, area.Size().X-width, 0, 0, -2*margin))

	var out bytes.Buffer
	if _, err := svg.WriteTo(&out); err != nil {
		return nil, err
	}
	// Arial and Helvetica have Liberation's widths; few readers have Liberation.
	return bytes.ReplaceAll(out.Bytes(), []byte("font-family:Liberation Sans"), []byte("font-family:Liberation Sans,Arial,Helvetica,sans-serif")), nil
}
