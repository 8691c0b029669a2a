package tree

import (
	"math"
	"slices"

	"github.com/claimml/claimml/learn"
)

// binSample is about how many of a column's values decide its bins.
const binSample = 1 << 15

// Bins cuts a number column into ranges, between which trees may split it.
type Bins struct {
	// Edges holds the upper bound of each bin. The last is the largest float32, so a split
	// after it parts the missing values, whose bin is len(Edges), from all others.
	Edges []float32
	// firstTest is the index of the column's first test in [Splits.Tests].
	firstTest uint32
}

// Missing returns the bin of a missing value.
func (b *Bins) Missing() int { return len(b.Edges) }

// Of returns the bin of a value.
func (b *Bins) Of(value float32) int {
	if isMissing(value) {
		return b.Missing()
	}
	bin := 0
	for n := len(b.Edges) - 1; n > 0; n /= 2 {
		half := (n + 1) / 2
		bin += half * int(bit(b.Edges[bin+half-1] < value))
	}
	return bin
}

// Test returns the index of the test that the bins above the given one pass.
func (b *Bins) Test(bin int, missingPasses bool) uint32 {
	return b.firstTest + 2*uint32(bin) + uint32(bit(missingPasses))
}

// Splits lists every test that a tree may put to a matrix.
type Splits struct {
	// Tests has the test of flag c at index c+1, and then the number columns' tests.
	Tests []Test
	// Numbers has the bins of each number column.
	Numbers []Bins
}

// NewSplits gives each number column a bin for each of its values or, if there are more than the
// limit, bins of about equal size.
func NewSplits(x *learn.Matrix, limit int) *Splits {
	flags := x.FlagColumns()
	s := &Splits{Tests: make([]Test, 1+flags), Numbers: make([]Bins, x.Columns()-flags)}
	for column := range flags {
		s.Tests[1+column].Column = uint32(column)
	}
	for i, sample := range sampleNumbers(x) {
		s.Numbers[i] = Bins{Edges: findEdges(sample, limit), firstTest: uint32(len(s.Tests))}
		for _, edge := range s.Numbers[i].Edges {
			s.Tests = append(s.Tests, Test{uint32(flags + i), edge, false}, Test{uint32(flags + i), edge, true})
		}
	}
	return s
}

// sampleNumbers returns evenly spaced values of each number column, with a 0 if any row has none.
func sampleNumbers(x *learn.Matrix) [][]float32 {
	flags := x.FlagColumns()
	listed := make([]int, x.Columns()-flags)
	for row := range x.Len() {
		columns, _ := x.Numbers(row)
		for _, column := range columns {
			listed[int(column)-flags]++
		}
	}
	samples, due := make([][]float32, len(listed)), make([]int, len(listed))
	for i, count := range listed {
		samples[i] = make([]float32, 0, min(count, binSample)+2)
		if count < x.Len() {
			samples[i] = append(samples[i], 0)
		}
	}
	for row := range x.Len() {
		columns, values := x.Numbers(row)
		for j, column := range columns {
			i := int(column) - flags
			if due[i] += binSample; due[i] >= listed[i] && learn.Finite(values[j]) {
				samples[i], due[i] = append(samples[i], values[j]), min(due[i]-listed[i], listed[i])
			}
		}
	}
	return samples
}

func findEdges(values []float32, limit int) []float32 {
	slices.Sort(values)
	distinct := len(slices.Compact(slices.Clone(values)))
	var edges []float32
	for i, start := 1, 0; i < len(values) && len(edges) < limit-1; i++ {
		below, above := values[i-1], values[i]
		// With too many values, a bin closes once it has its share of those that are left.
		if below == above || distinct > limit && (i-start)*(limit-len(edges)) < len(values)-start {
			continue
		}
		edge := below/2 + above/2
		if edge >= above {
			edge = below
		}
		edges, start = append(edges, edge), i
	}
	return append(edges, math.MaxFloat32)
}
