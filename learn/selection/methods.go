package selection

import (
	"context"
	"math"
	"slices"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/boost"
	"github.com/claimml/claimml/learn/forest"
	"github.com/claimml/claimml/learn/linear"
)

// A Method is a way to rank columns. Its value is its name in a report.
type Method string

// The methods. The learners have the default settings of scikit-learn and LightGBM.
const (
	// ChiSquare compares a column's sum over the cases with their share of the rows. A number
	// counts by its size, and as 0 where it is missing.
	ChiSquare Method = "chi-square"
	// Elimination fits ridge logistic regression again and again, each time without the columns
	// whose coefficients were smallest (Guyon and others, 2002).
	Elimination Method = "recursive elimination"
	// Coefficients ranks by the size of the coefficients of one ridge logistic regression.
	Coefficients Method = "logistic coefficients"
	// Forest ranks by the mean decrease in Gini impurity in a random forest of 100 trees.
	Forest Method = "forest importance"
	// Boosting ranks by total gain in 100 trees of up to 31 leaves, grown leaf-wise.
	Boosting Method = "boosting gain"
)

// Methods lists the methods.
func Methods() []Method { return []Method{ChiSquare, Elimination, Coefficients, Forest, Boosting} }

// ridge is solved more closely than a model needs, since neighbours in a ranking differ little.
var ridge = linear.Logistic{Tolerance: 1e-8}

// score returns the worth of each column by a method, 0 for one of no use.
func (o Options) score(ctx context.Context, method Method, task learn.Task, env learn.Env) ([]float64, error) {
	switch method {
	case ChiSquare:
		return chiSquare(task), nil
	case Elimination:
		return eliminate(ctx, task, o.Top, max(int(o.Step*float64(task.X.Columns())), 1), env)
	case Coefficients:
		coefficients, err := ridge.Coefficients(ctx, task, nil, env)
		return sizes(coefficients), err
	case Forest:
		return forest.Forest{Trees: 100}.Gini(ctx, task, env)
	default:
		fit, err := boost.Boost{Trees: 100, Leaves: 31, Rate: 0.1, Lambda: new(0.0), MinLeaf: 20}.Fit(ctx, task, env)
		if err != nil {
			return nil, err
		}
		return fit.Importances[0].Values, nil
	}
}

func chiSquare(task learn.Task) []float64 {
	var weights [2]float64
	sums := [2][]float64{make([]float64, task.X.Columns()), make([]float64, task.X.Columns())}
	for i, y := range task.Y {
		class, weight, row := 0, task.Weight(i), task.X.Row(i)
		if y {
			class = 1
		}
		weights[class] += weight
		for _, column := range row.Flags {
			sums[class][column] += weight
		}
		for k, value := range row.Values {
			if size := math.Abs(float64(value)); size < math.Inf(1) {
				sums[class][row.Columns[k]] += weight * size
			}
		}
	}
	scores := make([]float64, task.X.Columns())
	for column := range scores {
		controls, cases := sums[0][column], sums[1][column]
		if excess := float64(cases*weights[0]) - float64(controls*weights[1]); excess != 0 {
			scores[column] = excess * excess / ((cases + controls) * weights[0] * weights[1])
		}
	}
	return scores
}

// eliminate drops step columns a round until keep are left, and returns the sizes of their
// coefficients, with 0 for the rest. Each fit starts from the one before.
func eliminate(ctx context.Context, task learn.Task, keep, step int, env learn.Env) ([]float64, error) {
	scores := make([]float64, task.X.Columns())
	left := make([]uint32, len(scores))
	for i := range left {
		left[i] = uint32(i)
	}
	var start []float64
	for quota := len(left); len(left) > 0; {
		coefficients, err := ridge.Coefficients(ctx, task, start, env)
		if err != nil {
			return nil, err
		}
		if quota <= keep {
			for i, column := range left {
				scores[column] = math.Abs(coefficients[i])
			}
			break
		}
		quota = max(quota-step, keep)
		kept := best(sizes(coefficients), quota)
		slices.Sort(kept)
		for i, k := range kept {
			left[i], coefficients[i] = left[k], coefficients[k]
		}
		left, start, task.X = left[:len(kept)], coefficients[:len(kept)], Narrow(task.X, kept)
	}
	return scores, nil
}

func sizes(values []float64) []float64 {
	sizes := make([]float64, len(values))
	for i, value := range values {
		sizes[i] = math.Abs(value)
	}
	return sizes
}
