// Package learntest holds what the learners' tests share.
package learntest

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/metrics"
)

// Task returns seeded rows: flags that grow rarer with their column, then an age, and a count that
// is mostly 0. The label depends on the first twelve flags, one pair of them, and both numbers.
// bench/seeded.py makes the same rows for the peers.
func Task(seed uint64, rows, flags int) learn.Task {
	counter := seed << 32
	uniform := func() float64 {
		counter++
		return float64(learn.Mix(counter)>>11) / (1 << 53)
	}
	task := learn.Task{X: learn.NewMatrix(flags, 2), Y: make([]bool, rows)}
	for i := range rows {
		var row learn.Row
		logOdds := -3.0
		for column := range flags {
			if uniform() < 1.2/float64(column+3) {
				row.Flags = append(row.Flags, uint32(column))
				if column < 12 {
					logOdds += [...]float64{1.5, -1, 0.75}[column%3]
				}
			}
		}
		if len(row.Flags) > 1 && row.Flags[1] == 1 {
			logOdds += 2
		}
		age, count := math.Floor(90*uniform()), max(math.Floor(80*uniform())-76, 0)
		for j, value := range []float64{age, count} {
			if value != 0 {
				row.Columns, row.Values = append(row.Columns, uint32(flags+j)), append(row.Values, float32(value))
			}
		}
		task.X.Append(row)
		task.Y[i] = uniform() < learn.Sigmoid(logOdds+(age-45)/25+count/2)
	}
	return task
}

// WithMissing returns the task with a third of its ages missing, more of them among the cases.
func WithMissing(task learn.Task) learn.Task {
	x := learn.NewMatrix(task.X.FlagColumns(), 2)
	for i, y := range task.Y {
		row := task.X.Row(i)
		if draw := learn.Mix(uint64(i)) % 10; len(row.Values) > 0 && int(row.Columns[0]) == x.FlagColumns() && (draw < 2 || y && draw < 7) {
			row.Values = append([]float32{float32(math.NaN())}, row.Values[1:]...)
		}
		x.Append(row)
	}
	task.X = x
	return task
}

// Must returns the value, and fails the test if there is an error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// AUC returns a scorer's AUC on a task.
func AUC(t testing.TB, scorer learn.Scorer, task learn.Task) float64 {
	t.Helper()
	return Must(metrics.AUC(Must(scorer.Score(t.Context(), task.X, learn.Env{}))(t), task.Y))(t)
}

// Near fails the test unless got is within the tolerance of want.
func Near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// Total returns the score that an explanation sums to.
func Total(e learn.Explanation) float64 { return e.Base + floats.Sum(e.Values) + e.Absent }

// Same reports whether two columns of scores have the same bits.
func Same(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
}
