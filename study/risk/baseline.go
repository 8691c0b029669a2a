package risk

import (
	"context"
	"math"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/linear"
)

const (
	oldest = 100
	// ageCells counts the whole years from 0 to oldest, and unknown age.
	ageCells = oldest + 2
	sexCells = int(claims.Male) + 1
	stepAges = 5
)

// A baseline is the risk of each age and sex, by a logistic regression with a line and five-year
// steps in age, and further steps for men. A straight line alone would flatter the model beside it.
type baseline []float64

func cellOf(age float32, sex claims.Sex) int {
	year := ageCells - 1
	if !math.IsNaN(float64(age)) {
		year = int(min(max(age, 0), oldest))
	}
	return year*sexCells + int(sex)
}

// anyAgeOrSex reports whether the baseline has anything to go by.
func anyAgeOrSex(units *features.Units) bool {
	view := units.View(features.Mask{})
	for i := range units.Len() {
		if units.Sex(i) != claims.UnknownSex || !math.IsNaN(float64(view.Age(i))) {
			return true
		}
	}
	return false
}

// cellMatrix returns a row for each cell. The steps add up, so the ridge penalty smooths over age.
func cellMatrix() *learn.Matrix {
	const (
		steps                         = oldest/stepAges + 1 // the first is at one year
		unknownAge, female, male, end = 2 * steps, 2*steps + 1, 2*steps + 2, 2*steps + 3
	)
	x := learn.NewMatrix(end, 1)
	for cell := range ageCells * sexCells {
		year, sex := cell/sexCells, claims.Sex(cell%sexCells)
		var row learn.Row
		switch {
		case year > oldest:
			row.Flags = []uint32{unknownAge}
		case year > 0:
			row.Columns, row.Values = []uint32{end}, []float32{float32(year) / oldest}
			for step := range uint32(year/stepAges + 1) {
				row.Flags = append(row.Flags, 2*step)
				if sex == claims.Male {
					row.Flags = append(row.Flags, 2*step+1)
				}
			}
		}
		if sex != claims.UnknownSex {
			row.Flags = append(row.Flags, map[claims.Sex]uint32{claims.Female: female, claims.Male: male}[sex])
		}
		x.Append(row)
	}
	return x
}

// fitBaseline fits on one weighted row for each age, sex and class, however many patients there are.
func fitBaseline(ctx context.Context, training sample, view *features.View) (baseline, error) {
	var weights [ageCells * sexCells][2]float64
	for i, y := range training.Y {
		weights[cellOf(view.Age(i), training.units.Sex(i))][classOf(y)] += training.Weight(i)
	}
	var (
		task learn.Task
		rows []int32
	)
	for cell, byClass := range weights {
		for class, weight := range byClass {
			if weight > 0 {
				rows, task.Y, task.Weights = append(rows, int32(cell)), append(task.Y, class == 1), append(task.Weights, float32(weight))
			}
		}
	}
	cells, env := cellMatrix(), learn.Env{Threads: 1, ScoreOnly: true}
	task.X = cells.Pick(rows)
	fit, err := linear.Logistic{}.Fit(ctx, task, env)
	if err != nil {
		return nil, err
	}
	risks, err := fit.Scorer.Score(ctx, cells, env)
	for cell, logOdds := range risks {
		risks[cell] = learn.Sigmoid(logOdds)
	}
	return risks, err
}

func (b baseline) risks(units *features.Units, view *features.View) []float64 {
	risks := make([]float64, units.Len())
	for i := range risks {
		risks[i] = b[cellOf(view.Age(i), units.Sex(i))]
	}
	return risks
}
