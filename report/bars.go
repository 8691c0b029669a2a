package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a chart with one labelled row for each figure, on the page and in figures/NAME.svg.
// Figures that are withheld or unknown are skipped, and a chart with no other is left out.
type Bars struct {
	Name, Title, Caption string
	X                    Axis
	Bars                 []Bar
	// Dots draws each figure as a point with its interval (a forest plot), for figures such as
	// an AUC, whose scale does not start at 0.
	Dots bool
	// Reference is where bars start. A line marks it, if it is within the axis.
	Reference float64
}

// A Bar is one row of [Bars].
type Bar struct {
	Label string
	Value Figure
}

const (
	barsWidth, barRow, barsAxis = 720, 17, 50
	longestBarLabel             = 64
)

func (b Bars) known() []Bar {
	return slices.DeleteFunc(slices.Clone(b.Bars), func(bar Bar) bool {
		e, _ := bar.Value.Estimate()
		return !drawable(e.Value)
	})
}

func (b Bars) empty() bool { return len(b.known()) == 0 }

func (b Bars) svg() string {
	b.Bars = b.known()
	p := newPlot()
	p.Add(newGrid(false), barsPlotter(b))
	var xs []float64
	if !b.Dots {
		xs = append(xs, b.Reference)
	}
	ticks := make(plot.ConstantTicks, len(b.Bars))
	for i, bar := range b.Bars {
		e := bar.Value.estimate
		xs = append(xs, e.Value, e.Low, e.High)
		ticks[i] = plot.Tick{Value: -float64(i), Label: label(bar.Label, longestBarLabel) + " "}
	}
	b.X.apply(&p.X, xs)
	p.Y.Min, p.Y.Max = 0.4-float64(len(b.Bars)), 0.6
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Width, p.Y.Tick.Width = ticks, 0, 0, 0
	p.Y.Tick.Label.Color = ink
	return drawSVG(b.Title, barsWidth, vg.Length(barsAxis+barRow*len(b.Bars)), p.Draw)
}

type barsPlotter Bars

// Plot implements [plot.Plotter].
func (b barsPlotter) Plot(canvas draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&canvas)
	place := func(x float64) vg.Length { return toX(min(max(x, p.X.Min), p.X.Max)) }
	start := place(b.Reference)
	if b.Reference >= p.X.Min && b.Reference <= p.X.Max {
		canvas.StrokeLine2(guidePen(0).line, start, canvas.Min.Y, start, canvas.Max.Y)
	}
	for i, bar := range b.Bars {
		e, y, pen := bar.Value.estimate, toY(-float64(i)), seriesPen(0)
		end, whisker := place(e.Value), pen.thin(nil)
		if b.Dots {
			canvas.DrawGlyphNoClip(pen.glyph, vg.Point{X: end, Y: y})
		} else {
			if e.Value < b.Reference {
				pen = seriesPen(1)
			}
			const half = barRow * 0.32
			whisker.Color = color.Black
			canvas.FillPolygon(pen.line.Color, []vg.Point{
				{X: start, Y: y - half}, {X: end, Y: y - half}, {X: end, Y: y + half}, {X: start, Y: y + half},
			})
		}
		if bar.Value.hasInterval() {
			canvas.StrokeLine2(whisker, place(e.Low), y, place(e.High), y)
		}
	}
}
