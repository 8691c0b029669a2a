package svm

import (
	"context"

	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/solve"
	"github.com/claimml/claimml/learn/internal/standard"
)

// A model scores a row by the intercept plus its kernel value with each support vector, times that
// vector's coefficient.
type model struct {
	shape        learn.Shape
	scaler       *standard.Scaler
	gamma        float32
	intercept    float64
	vectors      *points
	coefficients []float64
}

func newModel(flags int, numbers []standard.Column) *model {
	scaler := standard.NewScaler(flags, numbers)
	return &model{
		shape: learn.Shape{Flags: flags, Columns: flags + len(numbers)}, scaler: scaler, vectors: newPoints(flags + scaler.Width()),
	}
}

// Score implements [learn.Scorer].
func (m *model) Score(ctx context.Context, x *learn.Matrix, env learn.Env) ([]float64, error) {
	if err := solve.CheckShape(x, m.shape); err != nil {
		return nil, err
	}
	scores := make([]float64, padded(x.Len()))
	panels, rows := make([]panel, env.Workers()), make([]*points, env.Workers())
	err := parallel.Blocks(ctx, len(panels), x.Len(), panelRows, func(worker, lo, hi int) error {
		if rows[worker] == nil {
			rows[worker] = newPoints(m.vectors.width)
		}
		rows[worker].clear()
		for i := lo; i < hi; i++ {
			rows[worker].addRow(x, i, m.scaler)
			scores[i] = m.intercept
		}
		panels[worker].fill(rows[worker], 0, hi-lo)
		for k, coefficient := range m.coefficients {
			panels[worker].addKernel(scores[lo:], coefficient, m.vectors.at(k), m.gamma)
		}
		return nil
	})
	return scores[:x.Len()], err
}
