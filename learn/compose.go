package learn

import (
	"context"
	"slices"
)

// A blend adds log-odds: an intercept, and each scorer's times its weight.
type blend struct {
	intercept float64
	weights   []float64
	scorers   []Scorer
}

func (b blend) Score(ctx context.Context, x *Matrix, env Env) ([]float64, error) {
	scores, err := scoreEach(ctx, b.scorers, x, env)
	if err != nil {
		return nil, err
	}
	return b.combine(scores), nil
}

// combine returns the blend of its scorers' scores, in place of the first's.
func (b blend) combine(scores [][]float64) []float64 {
	for row := range scores[0] {
		sum := b.intercept
		for i, weight := range b.weights {
			sum += weight * scores[i][row]
		}
		scores[0][row] = sum
	}
	return scores[0]
}

func (b blend) Part() Part {
	return Part{
		Kind: blendKind, Version: 1, Parts: partsOf(b.scorers),
		Numbers: map[string]float64{"intercept": b.intercept}, Arrays: map[string][]byte{"weights": Pack(b.weights)},
	}
}

func (b blend) Trees() int { return countTrees(b.scorers) }

func (b blend) First(n int) Scorer {
	b.scorers = firstTrees(b.scorers, n)
	return b
}

// A calibration is the blend of one scorer that turns its scores into the population's log-odds.
// Explanations stop short of it.
type calibration struct{ blend }

func (c calibration) Part() Part {
	part := c.blend.Part()
	part.Kind = calibrationKind
	return part
}

// An average is the mean of its members' probabilities.
type average []Scorer

func (a average) Score(ctx context.Context, x *Matrix, env Env) ([]float64, error) {
	mean := make([]float64, x.Len())
	for _, member := range a {
		scores, err := member.Score(ctx, x, env)
		if err != nil {
			return nil, err
		}
		for row, score := range scores {
			mean[row] += Sigmoid(score) / float64(len(a))
		}
	}
	for row, p := range mean {
		mean[row] = finiteLogit(p)
	}
	return mean, nil
}

// finiteLogit is [Logit] for a probability that rounding may have taken to 0 or 1.
func finiteLogit(p float64) float64 { return Logit(min(max(p, 1e-300), 1-1e-16)) }

func (a average) Part() Part { return Part{Kind: averageKind, Version: 1, Parts: partsOf(a)} }

func (a average) Trees() int { return countTrees(a) }

func (a average) First(n int) Scorer { return average(firstTrees(a, n)) }

func countTrees(scorers []Scorer) (trees int) {
	for _, scorer := range scorers {
		if stager, ok := scorer.(Stager); ok {
			trees += stager.Trees()
		}
	}
	return trees
}

// firstTrees cuts each scorer to its share of n trees, or to one.
func firstTrees(scorers []Scorer, n int) []Scorer {
	all, cut := max(countTrees(scorers), 1), slices.Clone(scorers)
	for i, scorer := range cut {
		if stager, ok := scorer.(Stager); ok {
			cut[i] = stager.First(max(n*stager.Trees()/all, 1))
		}
	}
	return cut
}

func partsOf(scorers []Scorer) []Part {
	parts := make([]Part, len(scorers))
	for i, scorer := range scorers {
		parts[i] = scorer.Part()
	}
	return parts
}
