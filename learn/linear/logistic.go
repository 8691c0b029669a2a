package linear

import (
	"cmp"
	"context"
	"fmt"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/solve"
)

// Logistic is logistic regression with a ridge, lasso or elastic-net penalty. It minimises
//
//	Σ weight·logloss + Penalty·(L1·Σ|w| + (1-L1)·Σw²/2)
//
// over the coefficients w and an intercept, which is not penalised.
type Logistic struct {
	Penalty   float64 `set:"penalty" help:"strength of the penalty, 1/C" default:"1"`
	L1        float64 `set:"l1" help:"the lasso's share of the penalty: 0 is ridge, 1 is lasso, between is elastic net" default:"0"`
	Tolerance float64 `set:"tolerance" help:"stop when the objective is estimated to be within this share of its minimum" default:"1e-6"`
}

// Check reports a setting that is out of range.
func (l Logistic) Check() error {
	if !(l.L1 >= 0 && l.L1 <= 1) {
		return fmt.Errorf("l1 is %v, but must be from 0 (ridge) to 1 (lasso)", l.L1)
	}
	return cmp.Or(solve.CheckRange("penalty", l.Penalty, 1e-9, 1e9), solve.CheckRange("tolerance", l.Tolerance, 1e-15, 1))
}

// Fit implements [learn.Classifier]. Its scorer is a [learn.Explainer].
func (l Logistic) Fit(ctx context.Context, task learn.Task, env learn.Env) (*learn.Fit, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	l.Penalty, l.Tolerance = cmp.Or(l.Penalty, 1), cmp.Or(l.Tolerance, 1e-6)
	d, err := newDesign(ctx, task, env)
	if err != nil {
		return nil, err
	}
	solver := newDescent(newObjective(d, l.Penalty*l.L1, l.Penalty*(1-l.L1)))
	converged, err := solver.run(ctx, l.Tolerance, env)
	if err != nil {
		return nil, err
	}
	env.Report(1)
	return d.fit(solver.at.w, env, l.describe()+solve.Caveat(converged)), nil
}

func (l Logistic) describe() string {
	penalty := fmt.Sprintf("an elastic-net penalty (L1 share %g)", l.L1)
	switch l.L1 {
	case 0:
		penalty = "a ridge (L2) penalty"
	case 1:
		penalty = "a lasso (L1) penalty"
	}
	return fmt.Sprintf("Logistic regression was fitted with %s of strength %g on all coefficients but the intercept, "+
		"numeric predictors being standardised.", penalty, l.Penalty)
}
