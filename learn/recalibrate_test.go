package learn

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Labels are drawn from the line -1 + 0.6x. On 20,000 rows its two standard errors are below 0.025.
func TestRecalibrateFindsTheLine(t *testing.T) {
	random, truth := rand.New(rand.NewPCG(1, 2)), Line{-1, 0.6}
	task, logOdds := Task{Y: make([]bool, 20_000)}, make([]float64, 20_000)
	for row := range logOdds {
		logOdds[row] = 1.5*random.NormFloat64() - 1
		task.Y[row] = random.Float64() < Sigmoid(truth.At(logOdds[row]))
	}
	line, crossFitted, err := Recalibrate(task, logOdds, Env{})
	if err != nil || math.Abs(line.Intercept-truth.Intercept) > 0.075 || math.Abs(line.Slope-truth.Slope) > 0.05 {
		t.Fatalf("got %+v, %v; want %+v", line, err, truth)
	}

	// A weight moves no row to another fold, and a row's cross-fitted score must not rest on that row.
	task.Weights = make([]float32, len(task.Y))
	for row := range task.Weights {
		task.Weights[row] = 1
	}
	task.Weights[0] = 5000
	moved, again, err := Recalibrate(task, logOdds, Env{})
	if err != nil || math.Abs(moved.At(logOdds[0])-line.At(logOdds[0])) < 0.1 || again[0] != crossFitted[0] {
		t.Errorf("a heavy row moved the line from %+v to %+v, and its own score from %v to %v (%v)", line, moved, crossFitted[0], again[0], err)
	}
}
