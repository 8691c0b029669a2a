package learn

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Explain splits each row's log-odds for a label, before calibration, among its cells. The split is
// exact where the model is an [Explainer]; otherwise a cell's contribution is how far the score
// falls without it, the base is the score of an empty row, and Absent holds the remainder.
func Explain(ctx context.Context, p Predictor, label int, x *Matrix, env Env) ([]Explanation, error) {
	scorers, ok := p.(PerLabel)
	if !ok {
		return nil, errors.New("the model does not score rows of a matrix")
	}
	return explain(ctx, scorers[label], x, env)
}

func explain(ctx context.Context, scorer Scorer, x *Matrix, env Env) ([]Explanation, error) {
	switch s := scorer.(type) {
	case calibration:
		return explain(ctx, s.scorers[0], x, env)
	case blend:
		return s.explain(ctx, x, env)
	case Explainer:
		if explanations, err := s.Explain(ctx, x, env); !errors.Is(err, errors.ErrUnsupported) {
			return explanations, err
		}
	}
	return leaveOneOut(ctx, scorer, x, env)
}

// NewExplanation returns an explanation of the row in which no cell contributes yet.
func NewExplanation(row Row, base float64) Explanation {
	columns := slices.Concat(row.Flags, row.Columns)
	return Explanation{Base: base, Columns: columns, Values: make([]float64, len(columns))}
}

func (b blend) explain(ctx context.Context, x *Matrix, env Env) ([]Explanation, error) {
	sums := make([]Explanation, x.Len())
	for row := range sums {
		sums[row] = NewExplanation(x.Row(row), b.intercept)
	}
	for i, weight := range b.weights {
		explanations, err := explain(ctx, b.scorers[i], x, env)
		if err != nil {
			return nil, err
		}
		for row, e := range explanations {
			sums[row].Base += weight * e.Base
			sums[row].Absent += weight * e.Absent
			floats.AddScaled(sums[row].Values, weight, e.Values)
		}
	}
	return sums, nil
}

// variantRows is about how many changed rows are scored at a time.
const variantRows = 1 << 16

func leaveOneOut(ctx context.Context, scorer Scorer, x *Matrix, env Env) ([]Explanation, error) {
	explanations := make([]Explanation, 0, x.Len())
	for len(explanations) < x.Len() {
		// The variants are an empty row, and then each row whole and without each of its cells.
		first, variants := len(explanations), NewMatrix(x.flagColumns, x.numberColumns)
		variants.Append(Row{})
		for len(explanations) < x.Len() && variants.Len() < variantRows {
			row := x.Row(len(explanations))
			e := NewExplanation(row, 0)
			variants.Append(row)
			for _, column := range e.Columns {
				variants.appendChanged(row, column, 0)
			}
			explanations = append(explanations, e)
		}
		scores, err := scorer.Score(ctx, variants, env)
		if err != nil {
			return nil, err
		}
		base, scores := scores[0], scores[1:]
		for i := first; i < len(explanations); i++ {
			e := &explanations[i]
			for j := range e.Values {
				e.Values[j] = scores[0] - scores[1+j]
			}
			e.Base, e.Absent = base, scores[0]-base-floats.Sum(e.Values)
			scores = scores[1+len(e.Values):]
		}
	}
	return explanations, nil
}
