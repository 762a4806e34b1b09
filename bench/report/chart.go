package main

import (
	"bytes"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A chart turns results into a picture: [lines], or a type of the
// suite's own, built on [newPlot] and [toSVG].
type chart interface {
	svg(results) ([]byte, error)
}

const (
	chartWidth = vg.Length(600)

	// fontSlack is the share of a label's width that is left free after it, for
	// a viewer that falls back on a wider font.
	fontSlack = 0.17
)

// seriesColor is from Okabe and Ito's palette, which colour-blind readers can
// tell apart. Put our own series first, so that it is blue in every chart.
func seriesColor(i int) color.Color {
	palette := [...]uint32{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x999999, 0xd55e00, 0x56b4e9, 0x000000, 0xf0e442}
	c := palette[i%len(palette)]
	return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 0xff}
}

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

// ticks labels an axis with format. A logarithmic axis is labelled at powers of
// ten, and also at 2 and 5 times them if it spans few.
func ticks(logarithmic bool, format func(float64) string) plot.Ticker {
	return plot.TickerFunc(func(lo, hi float64) (ts []plot.Tick) {
		if !logarithmic {
			for _, t := range (plot.DefaultTicks{}).Ticks(lo, hi) {
				if !t.IsMinor() {
					ts = append(ts, plot.Tick{Value: t.Value, Label: format(t.Value)})
				}
			}
			return ts
		}
		steps := []float64{1}
		if hi/lo < 2000 {
			steps = []float64{1, 2, 5}
		}
		for e := math.Floor(math.Log10(lo)); e <= math.Ceil(math.Log10(hi)); e++ {
			for _, step := range steps {
				if v := step * math.Pow10(int(e)); lo <= v && v <= hi {
					ts = append(ts, plot.Tick{Value: v, Label: format(v)})
				}
			}
		}
		return ts
	})
}
