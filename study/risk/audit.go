package risk

import (
	"cmp"
	"context"
	"slices"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/learn"
)

// A code nearly gives the label away if enough training patients have it, nearly all of them are
// cases, and that is far beyond what the target's prevalence explains.
const (
	auditPatients  = 20
	auditShare     = 0.8
	auditOddsRatio = 10
)

// countColumns returns how many cases and controls list each column.
func countColumns(task learn.Task) []classes {
	counts := make([]classes, task.X.Columns())
	for column, n := range task.X.Counts() {
		counts[column].controls = n
	}
	for row, y := range task.Y {
		if y {
			for _, column := range task.X.Flags(row) {
				counts[column].cases++
				counts[column].controls--
			}
		}
	}
	return counts
}

// findGiveaways returns the code columns that nearly give the label away, those with most cases first.
func findGiveaways(counts []classes, all classes, minCell int) []int {
	var columns []int
	for column, c := range counts {
		cases, controls := float64(c.cases), float64(c.controls)
		if c.labelled() >= max(auditPatients, minCell) && cases >= auditShare*(cases+controls) &&
			cases*float64(all.controls) >= auditOddsRatio*controls*float64(all.cases) {
			columns = append(columns, column)
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(counts[b].cases, counts[a].cases) })
	return columns
}

// rescore returns the risks that the rows would have had if they had lacked the codes of some
// columns, at every level. Only rows that have such a code are scored again.
func (f *fitting) rescore(ctx context.Context, s sample, risks []float64, columns []int) ([]float64, error) {
	listed := make([]bool, s.X.Columns())
	for _, column := range columns {
		listed[column] = true
	}
	rows := rowsWhere(len(risks), func(row int) bool {
		return slices.ContainsFunc(s.X.Flags(row), func(column uint32) bool { return listed[column] })
	})
	changed, err := f.risksWithout(ctx, s.pick(rows), columns...)
	risks = slices.Clone(risks)
	for i, risk := range changed {
		risks[rows[i]] = risk
	}
	return risks, err
}

// risksWithout scores a sample as if it lacked the codes of some columns.
func (f *fitting) risksWithout(ctx context.Context, s sample, columns ...int) ([]float64, error) {
	recipe := f.Recipe
	recipe.Mask.Groups = make([]codes.Code, len(columns))
	for i, column := range columns {
		recipe.Mask.Groups[i] = recipe.Codes[column].Code
	}
	x, err := recipe.Matrix(ctx, s.units, f.env.Threads)
	if err != nil {
		return nil, err
	}
	return f.risks(ctx, x)
}
