package linear_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/fittest"
	"github.com/claimml/claimml/learn/linear"
)

func TestContract(t *testing.T) {
	for _, c := range []learn.Classifier{
		linear.Logistic{Tolerance: 1e-9}, linear.Logistic{L1: 1, Tolerance: 1e-9}, linear.SVM{Tolerance: 1e-8},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) { fittest.Contract(t, c, linear.Load) })
	}
}

func TestSameAtAnyThreads(t *testing.T) {
	task := fittest.Simulate(2, 20_000, 100) // large enough for several blocks and threads
	for _, c := range []learn.Classifier{linear.Logistic{}, linear.Logistic{L1: 0.5}, linear.SVM{}} {
		fittest.SameAtAnyThreads(t, c, task)
	}
}

// The fixture has intercept -1, coefficients 0.5 and -2 for two flags and 0.25 for a number, and 3 for a missing one.
func TestOpensVersion1(t *testing.T) {
	x := learn.NewMatrix(2, 1)
	fittest.Append(x, []uint32{0}, 8)
	fittest.Append(x, []uint32{0, 1}, fittest.Missing)
	scorer := fittest.Fixture(t, "testdata/version1.json", linear.Load, x.Shape())
	fittest.Near(t, "scores", fittest.Score(t, scorer, x), []float64{1.5, 0.5}, 0)
}

func TestContributionsSumToTheScoreAndSpreadAsTheImportance(t *testing.T) {
	task := fittest.Simulate(4, 500, 12)
	fit := fittest.Fit(t, linear.Logistic{}, task, learn.Env{})
	explanations, err := fit.Scorer.(learn.Explainer).Explain(t.Context(), task.X, learn.Env{})
	if err != nil {
		t.Fatal(err)
	}
	scores := fittest.Score(t, fit.Scorer, task.X)
	sums, weights := make([]float64, len(scores)), make([]float64, len(scores))
	for i, e := range explanations {
		sums[i], weights[i] = e.Base+floats.Sum(e.Values)+e.Absent, task.Weight(i)
	}
	fittest.Near(t, "sums", sums, scores, 1e-12)
	fittest.Near(t, "base", []float64{explanations[0].Base}, []float64{stat.Mean(scores, weights)}, 1e-12)

	spreads := make([]float64, task.X.Columns())
	for j := range spreads {
		drop := make([]bool, len(spreads))
		drop[j] = true
		floats.SubTo(sums, scores, fittest.Score(t, fit.Scorer, task.X.WithoutColumns(drop)))
		spreads[j] = stat.PopStdDev(sums, weights)
	}
	fittest.Near(t, "importance", fit.Importances[0].Values, spreads, 1e-7)
}

func TestMemorisesOnlyAKeptRareColumn(t *testing.T) {
	// Flag 0 is in 10 rows, all cases, and flag 1 in none. The number is missing in 3 rows.
	task := learn.Task{X: learn.NewMatrix(2, 1)}
	for i := range 100 {
		flags, number := []uint32(nil), float32(1+i%7)
		if i < 10 {
			flags = []uint32{0}
		} else if i < 13 {
			number = fittest.Missing
		}
		fittest.Append(task.X, flags, number)
		task.Y = append(task.Y, i < 20)
	}
	for _, c := range []struct {
		classifier learn.Classifier
		minCell    int
		want       bool
	}{
		{linear.Logistic{}, 11, true},
		{linear.SVM{}, 11, true},
		{linear.Logistic{}, 10, false},
		{linear.Logistic{Penalty: 50, L1: 1}, 11, false},
	} {
		if got := fittest.Fit(t, c.classifier, task, learn.Env{MinCell: c.minCell}).Memorises; got != c.want {
			t.Errorf("%+v with a least cell of %d: memorises is %v", c.classifier, c.minCell, got)
		}
	}

	// Too few missing values to describe count as the mean.
	x := learn.NewMatrix(2, 1)
	fittest.Append(x, nil, fittest.Missing)
	fittest.Append(x, nil, (14*28+1+2-4-5-6)/97.0)
	scores := fittest.Score(t, fittest.Fit(t, linear.Logistic{}, task, learn.Env{MinCell: 4}).Scorer, x)
	fittest.Near(t, "a rarely missing number", scores[:1], scores[1:], 1e-6)
}

func TestBadSettingsAreNamed(t *testing.T) {
	task := fittest.Simulate(1, 10, 4)
	for want, c := range map[string]learn.Classifier{
		"penalty is -1":     linear.Logistic{Penalty: -1},
		"l1 is 1.5":         linear.Logistic{L1: 1.5},
		"l1 is NaN":         linear.Logistic{L1: math.NaN()},
		"tolerance is +Inf": linear.SVM{Tolerance: math.Inf(1)},
		"c is -2":           linear.SVM{C: -2},
	} {
		if _, err := c.Fit(t.Context(), task, learn.Env{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSaysWhenItStopsShort(t *testing.T) {
	task := fittest.Simulate(1, 300, 20)
	for c, want := range map[linear.SVM]bool{{}: false, {C: 1e9}: true} {
		if got := fittest.Fit(t, c, task, learn.Env{}).Description; strings.Contains(got, "short of its tolerance") != want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
