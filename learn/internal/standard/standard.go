// Package standard puts the numbers of a matrix on the scale of its flags, for learners that depend
// on units, and keeps the matrix sparse.
package standard

import (
	"math"

	"github.com/claimml/claimml/learn"
)

// A Column says how a number is standardised: a value x becomes (x - Centre) * Factor, and a missing
// one counts as Mean.
//
// A column that is not 0 in at least half of its known rows, such as age, gets mean 0 and standard
// deviation 1. A sparser one, such as the count of a code, keeps its zeros, and its other values get
// a root mean square of 1, as a flag's have: dividing by its deviation would blow up the rarest
// columns, which need the penalty most. A constant column has Factor 0.
type Column struct {
	Centre, Factor  float64
	Mean, Deviation float64
	// MissingShare is the share of the weight that is in rows without a value.
	MissingShare float64
	// Known is the number of rows with a value that is neither missing nor 0.
	Known int
	// Marked says that a missing value also sets a mark, a column of its own.
	Marked bool
}

// IsMissing reports whether x stands for no value. An infinity does, since it has no standard form.
func IsMissing(x float32) bool { return x-x != 0 }

func (c *Column) value(x float32) float64 {
	if IsMissing(x) {
		return (c.Mean - c.Centre) * c.Factor
	}
	return (float64(x) - c.Centre) * c.Factor
}

// Fit returns the standardisation of each number column of the task, by its weighted rows.
// It marks the missing values of a column that has at least minCell of them.
func Fit(task learn.Task, minCell int) []Column {
	first := uint32(task.X.FlagColumns())
	sums := make([]moments, task.X.Columns()-int(first))
	total := 0.0
	for i := range task.X.Len() {
		weight := task.Weight(i)
		if weight <= 0 {
			continue
		}
		total += weight
		columns, values := task.X.Numbers(i)
		for k, column := range columns {
			sums[column-first].add(values[k], weight)
		}
	}
	columns := make([]Column, len(sums))
	for j := range sums {
		columns[j] = sums[j].column(total)
		columns[j].Marked = sums[j].missing >= max(minCell, 1)
	}
	return columns
}

// moments sums a column's listed values about the first of them, so that a large mean does not
// drown the variance.
type moments struct {
	origin, weight, sum, squares float64
	known, missing               int
	missingWeight                float64
}

func (m *moments) add(x float32, weight float64) {
	if IsMissing(x) {
		m.missing++
		m.missingWeight += weight
		return
	}
	if m.weight == 0 {
		m.origin = float64(x)
	}
	d := float64(x) - m.origin
	m.known++
	m.weight += weight
	m.sum += weight * d
	m.squares += weight * d * d
}

func (m *moments) column(total float64) Column {
	c := Column{Known: m.known, MissingShare: m.missingWeight / total}
	if m.weight == 0 {
		return c
	}
	shift := m.sum / m.weight
	listedMean, listedVariance := m.origin+shift, max(m.squares/m.weight-shift*shift, 0)
	listed := m.weight / (total - m.missingWeight)
	if listed > 1-1e-12 { // all rows, but for rounding
		listed = 1
	}
	c.Mean = listed * listedMean
	c.Deviation = math.Sqrt(listed * (listedVariance + (1-listed)*listedMean*listedMean))
	switch {
	case c.Deviation == 0:
	case listed >= 0.5:
		c.Centre, c.Factor = c.Mean, 1/c.Deviation
	default:
		c.Factor = 1 / math.Sqrt(listedVariance+listedMean*listedMean)
	}
	return c
}
