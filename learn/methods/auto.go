package methods

import (
	"context"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/boost"
	"github.com/claimml/claimml/learn/linear"
)

type auto struct {
	Trees int `set:"trees" default:"chosen by early stopping" help:"number of boosted trees, all of which are grown"`
}

func (a auto) Check() error { return boost.Boost{Trees: a.Trees}.Check() }

func (a auto) Fit(ctx context.Context, task learn.Task, env learn.Env) (*learn.Fit, error) {
	return learn.Blended(boost.Boost{Trees: a.Trees, Leaves: 31, Columns: 0.2, Focus: 0.5}, linear.Logistic{Penalty: 10}).Fit(ctx, task, env)
}
