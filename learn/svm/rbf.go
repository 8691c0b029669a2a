package svm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/solve"
	"github.com/claimml/claimml/learn/internal/standard"
)

// MaxRows is the most rows that [RBF] fits, since its time grows with their square.
const MaxRows = 200_000

// maxGamma is far past the point where no two rows that differ are alike.
const maxGamma = 1e9

// RBF is the support vector machine with the kernel exp(-gamma·|x-y|²), on flags and standardised
// numbers. A row's weight multiplies C. Its scores are margins, not log-odds, and its model holds
// training rows.
type RBF struct {
	C         float64 `set:"c" help:"cost of a row on the wrong side of the margin" default:"1"`
	Gamma     float64 `set:"gamma" help:"how fast similarity falls with squared distance; 0 is 1/(columns × variance of all cells)" default:"0"`
	Tolerance float64 `set:"tolerance" help:"stop when no two rows violate optimality by more than this" default:"0.001"`
}

// Check reports a setting that is out of range.
func (r RBF) Check() error {
	return cmp.Or(
		solve.CheckRange("c", r.C, 1e-9, 1e9),
		solve.CheckRange("gamma", r.Gamma, 1e-9, maxGamma),
		solve.CheckRange("tolerance", r.Tolerance, 1e-6, 1),
	)
}

// Fit implements [learn.Classifier]. It refuses more than [MaxRows] rows.
func (r RBF) Fit(ctx context.Context, task learn.Task, env learn.Env) (*learn.Fit, error) {
	if err := cmp.Or(r.Check(), task.Check()); err != nil {
		return nil, err
	}
	if task.X.Len() > MaxRows {
		return nil, fmt.Errorf("the RBF support vector machine takes at most %d training rows, since its time grows "+
			"with their square, and here are %d. Fit it on a sample, or use the linear kernel or another method", MaxRows, task.X.Len())
	}
	r.C, r.Tolerance = cmp.Or(r.C, 1), cmp.Or(r.Tolerance, 1e-3)
	m := newModel(task.X.FlagColumns(), standard.Fit(task, env.MinCell))
	x, bounds := trainingPoints(task, r.C, m)
	if len(bounds) == 0 || slices.Min(bounds) > 0 || slices.Max(bounds) < 0 {
		return nil, learn.ErrOneClass
	}
	m.gamma = float32(cmp.Or(r.Gamma, scaleGamma(x)))

	s := newSolver(x, bounds, m.gamma)
	converged, err := s.run(ctx, r.Tolerance, env)
	if err != nil {
		return nil, err
	}
	m.intercept = s.intercept()
	for i, u := range s.unknowns {
		if u.value != 0 {
			m.vectors.add(x.at(i))
			m.coefficients = append(m.coefficients, u.value)
		}
	}
	env.Report(1)
	description := fmt.Sprintf("A support vector machine with a Gaussian (RBF) kernel (C = %g, gamma = %.3g) was fitted by "+
		"sequential minimal optimisation to a tolerance of %g, numeric predictors being standardised.", r.C, m.gamma, r.Tolerance)
	return &learn.Fit{Scorer: m, Findings: learn.Findings{Description: description + solve.Caveat(converged), Memorises: true}}, nil
}

// trainingPoints returns the rows that have weight, in the model's space, and C times each weight,
// negated for a control.
func trainingPoints(task learn.Task, c float64, m *model) (x *points, bounds []float64) {
	x = newPoints(m.vectors.width)
	for i, isCase := range task.Y {
		if bound := c * task.Weight(i); bound > 0 {
			if !isCase {
				bound = -bound
			}
			x.addRow(task.X, i, m.scaler)
			bounds = append(bounds, bound)
		}
	}
	return x, bounds
}

// scaleGamma is the rule that scikit-learn calls "scale".
func scaleGamma(x *points) float64 {
	if spread := float64(x.width) * x.variance(); spread > 1/maxGamma {
		return 1 / spread
	}
	return 1
}
