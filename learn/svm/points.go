package svm

import (
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/standard"
)

// farthest bounds a standardised number, so that no squared distance overflows a float32.
const farthest = 1e6

// points are sparse rows in the space where distances are taken: the flags, then a scaler's columns.
type points struct {
	width   int
	start   []int // point i has the cells from start[i] to start[i+1]
	columns []uint32
	values  []float32

	numbers []standard.Cell // scratch
}

// A point is one of [points].
type point struct {
	columns []uint32
	values  []float32
}

func newPoints(width int) *points { return &points{width: width, start: []int{0}} }

func (p *points) len() int { return len(p.start) - 1 }

func (p *points) at(i int) point {
	lo, hi := p.start[i], p.start[i+1]
	return point{p.columns[lo:hi], p.values[lo:hi]}
}

func (p *points) clear() { p.start, p.columns, p.values = p.start[:1], p.columns[:0], p.values[:0] }

func (p *points) add(x point) {
	p.columns, p.values = append(p.columns, x.columns...), append(p.values, x.values...)
	p.start = append(p.start, len(p.columns))
}

// addRow adds the standard form of row i of x.
func (p *points) addRow(x *learn.Matrix, i int, scaler *standard.Scaler) {
	row := x.Row(i)
	for _, j := range row.Flags {
		p.columns, p.values = append(p.columns, j), append(p.values, 1)
	}
	p.numbers = scaler.Append(p.numbers[:0], row.Columns, row.Values)
	for _, c := range p.numbers {
		p.columns = append(p.columns, uint32(x.FlagColumns())+c.Column)
		p.values = append(p.values, float32(min(max(c.Value, -farthest), farthest)))
	}
	p.start = append(p.start, len(p.columns))
}

// variance returns the variance of all the points' cells, zeros included, or 0 if there is none.
func (p *points) variance() float64 {
	var sum, squares float64
	for _, value := range p.values {
		sum += float64(value)
		squares += float64(value) * float64(value)
	}
	cells := max(float64(p.len())*float64(p.width), 1)
	return squares/cells - sum/cells*sum/cells
}

func (x point) squaredLength() (sum float32) {
	for _, value := range x.values {
		sum += value * value
	}
	return sum
}
