package report

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Chart plots series against two axes, on the page and in figures/NAME.svg. Its points can be
// read from the SVG, so a public chart takes only points that a public table could show.
// A chart with no point to draw, guides aside, is left out.
type Chart struct {
	Name, Title string
	// Caption says how to read the chart.
	Caption string
	X, Y    Axis
	Series  []Series
}

// An Axis runs from Min to Max; if those are equal, over the range of the points.
type Axis struct {
	Label    string
	Min, Max float64
	// Percent labels shares as percentages.
	Percent bool
	// Log makes the scale logarithmic, if the whole range is positive.
	Log bool
	// Months takes a value as twelve times the year plus the month from 0, and labels it as 2019-03.
	Months bool
}

// A Series is one line or set of points. Series differ in dash and marker as well as in colour.
type Series struct {
	// Name is its entry in the legend; without one it has none.
	Name string
	Kind SeriesKind
	// A point whose X or Y is not finite is skipped.
	X, Y []float64
	// Low and High, if set, are the intervals of Y.
	Low, High []float64
}

// A SeriesKind is a way to draw a series.
type SeriesKind uint8

// The kinds of series.
const (
	// Line joins the points, with a band for the intervals.
	Line SeriesKind = iota
	// Points marks each point and its interval, and joins them with a thin line.
	Points
	// Scatter marks each point and its interval, and joins none.
	Scatter
	// Guide is a grey line to judge the others by, such as chance.
	Guide
)

const (
	chartWidth, chartHeight = 360, 290
	legendRow, legendSwatch = 15, 24
)

// Add appends a point with its interval. A figure that is withheld or unknown adds nothing.
func (s *Series) Add(x float64, y Figure) {
	if e, known := y.Estimate(); known {
		s.X, s.Y = append(s.X, x), append(s.Y, e.Value)
		s.Low, s.High = append(s.Low, e.Low), append(s.High, e.High)
	}
}

// A datum is a point; low and high equal y where it has no interval.
type datum struct{ x, y, low, high float64 }

func (s Series) data() []datum {
	var data []datum
	for i := range min(len(s.X), len(s.Y)) {
		d := datum{s.X[i], s.Y[i], s.Y[i], s.Y[i]}
		if i < min(len(s.Low), len(s.High)) && drawable(s.Low[i]) && drawable(s.High[i]) {
			d.low, d.high = s.Low[i], s.High[i]
		}
		if drawable(d.x) && drawable(d.y) {
			data = append(data, d)
		}
	}
	return data
}

func (c Chart) empty() bool {
	return !slices.ContainsFunc(c.Series, func(s Series) bool { return s.Kind != Guide && len(s.data()) > 0 })
}

func (c Chart) svg() string {
	p := newPlot()
	var (
		xs, ys       []float64
		traces       []trace
		guides, inks int
	)
	for _, series := range c.Series {
		t := trace{name: series.Name, kind: series.Kind, data: series.data()}
		if t.kind == Guide {
			t.pen, guides = guidePen(guides), guides+1
		} else {
			t.pen, inks = seriesPen(inks), inks+1
			if t.kind == Scatter {
				t.pen = t.pen.forCrowds()
			}
			for _, d := range t.data {
				xs, ys = append(xs, d.x), append(ys, d.y, d.low, d.high)
			}
		}
		traces = append(traces, t)
	}
	p.Add(newGrid(true))
	for _, t := range slices.Backward(traces) { // the first series lies on top
		p.Add(t)
	}
	c.X.apply(&p.X, xs)
	c.Y.apply(&p.Y, ys)

	entries, legendHeight := layOutLegend(traces)
	return drawSVG(c.Title, chartWidth, chartHeight+legendHeight, func(canvas draw.Canvas) {
		p.Draw(draw.Crop(canvas, 0, 0, legendHeight, 0))
		for _, entry := range entries {
			entry.draw(canvas, canvas.Min.Y+legendHeight)
		}
	})
}

// A trace is a series ready to draw.
type trace struct {
	name string
	kind SeriesKind
	data []datum
	pen  pen
}

// marked reports whether the points have markers, as a line of one point must to be seen.
func (t trace) marked() bool {
	return t.kind == Points || t.kind == Scatter || t.kind == Line && len(t.data) == 1
}

// Plot implements [plot.Plotter].
func (t trace) Plot(canvas draw.Canvas, p *plot.Plot) {
	if len(t.data) == 0 {
		return
	}
	toX, toY := p.Transforms(&canvas)
	at := func(x, y float64) vg.Point {
		return vg.Point{X: toX(onScale(&p.X, x)), Y: toY(onScale(&p.Y, y))}
	}
	var line, lows, highs []vg.Point
	for _, d := range t.data {
		line, lows, highs = append(line, at(d.x, d.y)), append(lows, at(d.x, d.low)), append(highs, at(d.x, d.high))
	}
	if !t.marked() {
		if !slices.Equal(lows, highs) {
			slices.Reverse(highs)
			canvas.FillPolygon(t.pen.tint(), canvas.ClipPolygonXY(append(lows, highs...)))
		}
		canvas.StrokeLines(t.pen.line, canvas.ClipLinesXY(line)...)
		return
	}
	if t.kind == Points {
		canvas.StrokeLines(t.pen.thin(t.pen.line.Dashes), canvas.ClipLinesXY(line)...)
	}
	for i, point := range line {
		canvas.StrokeLines(t.pen.thin(nil), canvas.ClipLinesXY([]vg.Point{lows[i], highs[i]})...)
		canvas.DrawGlyph(t.pen.glyph, point)
	}
}

// onScale keeps a value that a logarithmic axis cannot place just off that axis.
func onScale(axis *plot.Axis, value float64) float64 {
	if _, log := axis.Scale.(plot.LogScale); log {
		return math.Max(value, axis.Min/2)
	}
	return value
}

// A legendEntry is a trace's place in the legend, which flows in rows under the plot.
type legendEntry struct {
	trace
	x, down vg.Length
}

func layOutLegend(traces []trace) (entries []legendEntry, height vg.Length) {
	const indent, gap, longestName = 30, 12, 60
	x := vg.Length(chartWidth)
	for _, t := range traces {
		if t.name == "" || len(t.data) == 0 {
			continue
		}
		t.name = label(t.name, longestName)
		width := legendSwatch + textStyle(labelSize).Width(t.name)
		if x+width > chartWidth {
			x, height = indent, height+legendRow
		}
		entries = append(entries, legendEntry{t, x, height})
		x += width + gap
	}
	return entries, height + legendRow/3
}

func (e legendEntry) draw(canvas draw.Canvas, top vg.Length) {
	y := top - e.down
	line := e.pen.line
	if e.marked() {
		line = e.pen.thin(line.Dashes)
		canvas.DrawGlyphNoClip(e.pen.glyph, vg.Point{X: e.x + (legendSwatch-4)/2, Y: y})
	}
	if e.kind != Scatter {
		canvas.StrokeLine2(line, e.x, y, e.x+legendSwatch-4, y)
	}
	style := textStyle(labelSize)
	style.YAlign = draw.YCenter
	canvas.FillText(style, vg.Point{X: e.x + legendSwatch, Y: y}, e.name)
}
