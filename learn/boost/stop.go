package boost

import (
	"context"
	"math"

	"github.com/claimml/claimml/internal/kernel"
	"github.com/claimml/claimml/learn"
)

const (
	// A tree moves the model by about its rate, so these count in trees times rate: how often the
	// held-out loss is measured, how long it may fail to improve, and how long boosting may run.
	checkEvery = 0.5
	patience   = 3.0
	longest    = 150.0
	// unvalidated is how long it runs where no fold can be held out.
	unvalidated = 1.0
)

// validate boosts without each held fold in turn until that fold's loss stops falling. It returns
// the number of trees for all the rows, and the held-out scores.
func (g *grower) validate(ctx context.Context, folds learn.Folds, env learn.Env) (trees int, heldOut []float64, err error) {
	heldOut = learn.Unscored(len(g.Y))
	if len(folds.Held) == 0 {
		return g.treesFor(unvalidated), heldOut, nil
	}
	for i, fold := range folds.Held {
		best, err := g.stopEarly(ctx, func(row int32) bool { return folds.Of[row] == fold }, heldOut, env.Stream(-2-i).Step(env, i, len(folds.Held)+1))
		if err != nil {
			return 0, nil, err
		}
		trees += best
	}
	// More rows bear more trees.
	return (trees*11/10 + len(folds.Held) - 1) / len(folds.Held), heldOut, nil
}

func (g *grower) treesFor(length float64) int { return int(min(math.Ceil(length/g.Rate), maxTrees)) }

// stopEarly returns the best number of trees for the held rows, and writes their scores at that number.
func (g *grower) stopEarly(ctx context.Context, held func(row int32) bool, heldOut []float64, env learn.Env) (best int, err error) {
	g.start(func(row int32) bool { return !held(row) })
	type place struct {
		score *float32
		row   int32
	}
	var places []place
	var weights []float64
	for _, c := range g.chunks {
		for i, row := range c.original {
			if held(row) {
				places = append(places, place{c.score(i), row})
				weights = append(weights, -g.signedWeight(row))
			}
		}
	}
	scores, least := make([]float64, len(places)), math.Inf(1)
	for trees := 1; trees <= min(best+g.treesFor(patience), g.treesFor(longest)); trees++ {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if g.tree(env.Stream(trees)); trees%g.treesFor(checkEvery) != 0 {
			continue
		}
		for i, p := range places {
			scores[i] = float64(*p.score)
		}
		if loss := kernel.LogLoss(scores, weights); loss < least {
			best, least = trees, loss
			for _, p := range places {
				heldOut[p.row] = float64(*p.score)
			}
		}
		// The end is not known, so progress nears it ever more slowly.
		env.Report(float64(trees) / float64(trees+g.treesFor(10)))
	}
	return best, nil
}
