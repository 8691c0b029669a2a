package report

import (
	"fmt"
	"html"
	"image/color"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const tickSize, labelSize, titleSize = 9.5, 10, 11.5

var (
	ink   = color.NRGBA{0x1c, 0x27, 0x33, 0xff}
	grey  = color.NRGBA{0x66, 0x70, 0x7a, 0xff}
	faint = color.NRGBA{0xe6, 0xe9, 0xed, 0xff}
	// palette is Okabe and Ito's, which the colour-blind can tell apart, less its yellow.
	palette = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff},
		{0xd5, 0x5e, 0x00, 0xff},
		{0x00, 0x9e, 0x73, 0xff},
		{0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff},
		{0x56, 0xb4, 0xe9, 0xff},
		{0x00, 0x00, 0x00, 0xff},
	}
	dashes = [][]vg.Length{nil, {6, 3}, {1.5, 2.5}, {8, 3, 1.5, 3}, {12, 3}, {3, 3}}
	shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.CrossGlyph{}}
)

// A pen is the look of one series.
type pen struct {
	colour color.NRGBA
	line   draw.LineStyle
	glyph  draw.GlyphStyle
}

func newPen(colour color.NRGBA, width vg.Length, dashes []vg.Length, shape draw.GlyphDrawer) pen {
	return pen{
		colour,
		draw.LineStyle{Color: colour, Width: width, Dashes: dashes},
		draw.GlyphStyle{Color: colour, Radius: 2.8, Shape: shape},
	}
}

func seriesPen(i int) pen {
	return newPen(palette[i%len(palette)], 1.8, dashes[i%len(dashes)], shapes[i%len(shapes)])
}

func guidePen(i int) pen { return newPen(grey, 0.9, [][]vg.Length{{2, 2.5}, nil}[i%2], nil) }

func (p pen) thin(dashes []vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: p.colour, Width: 0.9, Dashes: dashes}
}

// forCrowds returns the pen with markers that show through one another.
func (p pen) forCrowds() pen {
	p.colour.A = 0xa0
	p.glyph.Color, p.glyph.Radius = p.colour, 2.2
	return p
}

func (p pen) tint() color.NRGBA {
	p.colour.A = 0x30
	return p.colour
}

func textStyle(size vg.Length) text.Style {
	return text.Style{
		Color: ink, Handler: plot.DefaultTextHandler,
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
	}
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = textStyle(labelSize).Font, ink
		axis.Tick.Label.Font, axis.Tick.Label.Color = textStyle(tickSize).Font, grey
		axis.Label.Padding, axis.Padding, axis.Tick.Length = 5, 0, 3
		axis.Color, axis.Tick.Color = grey, grey
	}
	return p
}

func newGrid(horizontal bool) *plotter.Grid {
	grid := &plotter.Grid{Vertical: draw.LineStyle{Color: faint, Width: 0.6}}
	if horizontal {
		grid.Horizontal = grid.Vertical
	}
	return grid
}

// label makes text fit for a chart: on one line, valid in XML, and no longer than limit.
func label(s string, limit int) string {
	runes := []rune(s)
	for i, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[i] = ' '
		}
	}
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

// libraryFont is how vgsvg names the font of each text. The root names it once instead, with
// fonts of the same widths to fall back on.
const libraryFont = "font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;"

// drawSVG returns an svg element, fit for both a file and a page, with the title above what paint draws.
func drawSVG(title string, width, height vg.Length, paint func(draw.Canvas)) string {
	const titleRoom, margin, widestLetter = 24, 8, 6
	height += titleRoom
	canvas := vgsvg.New(width, height)
	paint(draw.Crop(draw.New(canvas), 2, -margin, 2, -titleRoom))
	var drawn strings.Builder
	_, _ = canvas.WriteTo(&drawn)                    // a Builder cannot fail
	_, body, _ := strings.Cut(drawn.String(), "<g ") // less the library's root, which a page cannot hold

	title = html.EscapeString(label(title, int(width/widestLetter)))
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]gpt" height="%[2]gpt" viewBox="0 0 %[1]g %[2]g" role="img" `+
		`font-family="Arial, 'Liberation Sans', Helvetica, sans-serif"><title>%[3]s</title>`+"\n"+
		`<rect width="100%%" height="100%%" fill="#fff"/><text x="2" y="13" font-size="%[4]g" font-weight="bold" fill="#1c2733">%[3]s</text>`+"\n<g %[5]s",
		width, height, title, titleSize, strings.ReplaceAll(body, `style="`+libraryFont, `style="`))
}
