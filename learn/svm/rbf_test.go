package svm

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/fittest"
	"github.com/claimml/claimml/learn/internal/standard"
)

// The figures are those of bench/record_linear.py. A fit leaves margins wrong by about its tolerance,
// and both sides hold kernel values as float32, which costs about 1e-5 over 400 rows.
func TestAgreesWithScikitLearn(t *testing.T) {
	train, test, peers := fittest.Recorded(t)
	for name, r := range map[string]RBF{"rbf": {}, "rbf-sharp": {C: 10, Gamma: 0.5}} {
		fit := fittest.Fit(t, r, train, learn.Env{})
		fittest.Near(t, name, fittest.Score(t, fit.Scorer, test), peers[name].Scores, 3e-3)
		if !fit.Memorises {
			t.Error("a model of training rows does not say so")
		}
		r.Tolerance = 1e-6
		fittest.Near(t, name, fittest.Score(t, fittest.Fit(t, r, train, learn.Env{}).Scorer, test), peers[name].Scores, 2e-5)
	}
}

func TestContract(t *testing.T) { fittest.Contract(t, RBF{Gamma: 0.1, Tolerance: 1e-4}, Load) }

func TestSameAtAnyThreads(t *testing.T) {
	fittest.SameAtAnyThreads(t, RBF{}, fittest.Simulate(2, 3*panelRows+5, 100))
}

func TestScoreDoesNotDependOnOtherRows(t *testing.T) {
	task := fittest.Simulate(3, panelRows+50, 200)
	scorer := fittest.Fit(t, RBF{}, task, learn.Env{}).Scorer
	together := fittest.Score(t, scorer, task.X)
	for i := 0; i < len(together); i += 37 {
		fittest.Near(t, "a row alone", fittest.Score(t, scorer, task.X.Pick([]int32{int32(i)})), together[i:i+1], 0)
	}
}

func squaredDistance(a, b point, width int) (sum float64) {
	differences := make([]float64, width)
	for k, j := range a.columns {
		differences[j] += float64(a.values[k])
	}
	for k, j := range b.columns {
		differences[j] -= float64(b.values[k])
	}
	for _, d := range differences {
		sum += d * d
	}
	return sum
}

// The conditions of Karush, Kuhn and Tucker, with kernel values straight from their definition.
func TestMeetsOptimalityConditions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		task := fittest.Draw(t)
		c := rapid.SampledFrom([]float64{0.01, 1, 30}).Draw(t, "c")
		gamma := rapid.SampledFrom([]float32{0.01, 0.25, 4}).Draw(t, "gamma")
		x, bounds := trainingPoints(task, c, newModel(task.X.FlagColumns(), standard.Fit(task, 0)))
		s := newSolver(x, bounds, gamma)
		if converged, err := s.run(t.Context(), 1e-3, learn.Env{}); !converged {
			t.Fatalf("did not converge: %v", err)
		}
		const slack = 1.5e-3 // the tolerance, and float32 rounding
		intercept, balance := s.intercept(), 0.0
		for i, u := range s.unknowns {
			score := intercept
			for k, v := range s.unknowns {
				score += v.value * math.Exp(-float64(gamma)*squaredDistance(x.at(i), x.at(k), x.width))
			}
			margin, share := math.Copysign(1, bounds[i])*score, u.value/bounds[i]
			if !(share >= 0 && share <= 1) || (share < 1 && margin < 1-slack) || (share > 0 && margin > 1+slack) {
				t.Fatalf("row %d has margin %v at %v of its bound", i, margin, share)
			}
			balance += u.value
		}
		fittest.Near(t, "sum of coefficients", []float64{balance}, []float64{0}, 1e-9)
	})
}

// The fixture has gamma 0.5, intercept 0.25, and a number with centre 10 and factor 0.5 that is marked
// when missing. Its vectors are (flag 1, number 1) with coefficient 2 and (mark 1) with -2.
func TestOpensVersion1(t *testing.T) {
	x := learn.NewMatrix(1, 1)
	fittest.Append(x, []uint32{0}, 12)
	fittest.Append(x, nil, fittest.Missing)
	scorer := fittest.Fixture(t, "testdata/version1.json", Load, x.Shape())
	margin := 2 - 2*math.Exp(-0.5*3)
	fittest.Near(t, "scores", fittest.Score(t, scorer, x), []float64{0.25 + margin, 0.25 - margin}, 1e-6)
}

func TestRefusals(t *testing.T) {
	task := fittest.Simulate(1, MaxRows+1, 0)
	for want, r := range map[string]RBF{"at most 200000 training rows": {}, "gamma is -1": {Gamma: -1}, "c is NaN": {C: math.NaN()}} {
		if _, err := r.Fit(t.Context(), task, learn.Env{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
