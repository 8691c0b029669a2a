package risk

import (
	"context"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/learn"
)

// A design says which units a study has, which events each may see, and what its label and weight
// are. Everything else in the package holds for any design.
type design interface {
	// windows picks the units and their events.
	windows() features.Design
	// label returns the outcome of each unit.
	label(units *features.Units, target codes.Set) outcomes
}

// outcomes has an entry for each unit. One whose label is unknown takes no part in that target's study.
type outcomes struct {
	labels []learn.Label
	// weights is nil where the units count alike.
	weights []float32
}

// uncoded is the design in which a patient's label and features come from the same whole history.
type uncoded struct{}

func (uncoded) windows() features.Design { return features.WholePatients }

func (uncoded) label(units *features.Units, target codes.Set) outcomes {
	byMembership := [...]learn.Label{codes.Outside: learn.Control, codes.Perhaps: learn.Unknown, codes.Inside: learn.Case}
	labels := make([]learn.Label, units.Len())
	for i, membership := range units.Membership(target) {
		labels[i] = byMembership[membership]
	}
	return outcomes{labels: labels}
}

// classes counts units by their label.
type classes struct{ cases, controls, unknown int }

func (c classes) labelled() int { return c.cases + c.controls }

func (c classes) plus(other classes) classes {
	return classes{c.cases + other.cases, c.controls + other.controls, c.unknown + other.unknown}
}

func (o outcomes) count() classes {
	var byLabel [3]int
	for _, label := range o.labels {
		byLabel[label-learn.Unknown]++
	}
	return classes{unknown: byLabel[0], controls: byLabel[1], cases: byLabel[2]}
}

// A sample is units whose label is known.
type sample struct {
	units *features.Units
	// rows gives each unit's place among those that were labelled.
	rows []int32
	// Task has no matrix until a recipe has been applied.
	learn.Task
}

// known returns the units that have a label.
func (o outcomes) known(units *features.Units) sample {
	s := sample{units, make([]int32, len(o.labels)), learn.Task{Y: make([]bool, len(o.labels)), Weights: o.weights}}
	for i, label := range o.labels {
		s.rows[i], s.Y[i] = int32(i), label == learn.Case
	}
	if o.count().unknown == 0 {
		return s
	}
	return s.pick(rowsWhere(len(o.labels), func(i int) bool { return o.labels[i] != learn.Unknown }))
}

// pick returns the given rows of a sample, without their matrix.
func (s sample) pick(rows []int32) sample {
	return sample{s.units.Pick(rows), pick(s.rows, rows), learn.Task{Y: pick(s.Y, rows), Weights: pick(s.Weights, rows)}}
}

// enriched returns at most the first n cases and the first n controls, without their matrix. Units
// are in the order of their hash, so these are a random draw.
func (s sample) enriched(n int) sample {
	var taken classes
	return s.pick(rowsWhere(len(s.Y), func(row int) bool {
		if s.Y[row] {
			taken.cases++
			return taken.cases <= n
		}
		taken.controls++
		return taken.controls <= n
	}))
}

// apply gives the sample the matrix of a recipe.
func (s *sample) apply(ctx context.Context, recipe features.Recipe, threads int) (err error) {
	s.X, err = recipe.Matrix(ctx, s.units, threads)
	return err
}

func (s sample) data() learn.Data {
	labels := make([]learn.Label, len(s.Y))
	for i, y := range s.Y {
		labels[i] = classOf(y)
	}
	return learn.Data{Rows: s.X, Labels: [][]learn.Label{labels}, Weights: s.Weights}
}

func classOf(isCase bool) learn.Label {
	if isCase {
		return learn.Case
	}
	return learn.Control
}

// rowsWhere returns the rows below n for which keep is true.
func rowsWhere(n int, keep func(row int) bool) []int32 {
	var rows []int32
	for row := range n {
		if keep(row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func pick[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}
