package learn

import (
	"context"
	"slices"

	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/metrics"
)

// PermutationImportance returns, for each listed column, how far a label's AUC on the task falls
// when the column is shuffled among the rows (Breiman, 2001). Only the rows that the shuffle changes
// are scored again, so a rare code costs little.
func PermutationImportance(ctx context.Context, p Predictor, label int, task Task, columns []uint32, env Env) ([]float64, error) {
	x := task.X
	scores, err := p.Predict(ctx, x, env)
	if err != nil {
		return nil, err
	}
	whole, err := metrics.AUC(scores[label], task.Y)
	if err != nil {
		return nil, err
	}
	donors, losses := env.Rand().Perm(x.Len()), make([]float64, len(columns))
	return losses, parallel.For(ctx, env.Threads, len(columns), func(_, i int) error {
		values := make([]float32, x.Len())
		for row := range values {
			values[row] = x.At(row, columns[i])
		}
		var changed []int
		variants := NewMatrix(x.flagColumns, x.numberColumns)
		for row, donor := range donors {
			if values[donor] != values[row] {
				changed = append(changed, row)
				variants.appendChanged(x.Row(row), columns[i], values[donor])
			}
		}
		rescored, err := p.Predict(ctx, variants, Env{Threads: 1})
		if err != nil {
			return err
		}
		shuffled := slices.Clone(scores[label])
		for j, row := range changed {
			shuffled[row] = rescored[label][j]
		}
		auc, err := metrics.AUC(shuffled, task.Y)
		losses[i] = whole - auc
		return err
	})
}
