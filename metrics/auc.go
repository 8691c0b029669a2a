package metrics

import (
	"errors"
	"fmt"
	"math"
)

// ErrOneClass reports that a figure needs both cases and controls, and the rows lack one of them.
var ErrOneClass = errors.New("the rows do not hold both cases and controls")

// AUC returns the chance that a random case outscores a random control, ties counting half.
// It returns [ErrOneClass] unless labels holds both.
func AUC(scores []float64, labels []bool) (float64, error) {
	if err := checkScores(scores, len(labels)); err != nil {
		return 0, err
	}
	order := descending(scores)
	var cases, controls, wins float64
	for lo, hi := 0, 0; lo < len(order); lo = hi {
		casesAbove, controlsAbove := cases, controls
		for hi = lo; hi < len(order) && scores[order[hi]] == scores[order[lo]]; hi++ {
			if labels[order[hi]] {
				cases++
			} else {
				controls++
			}
		}
		wins += (controls - controlsAbove) * (cases + casesAbove) / 2
	}
	if cases == 0 || controls == 0 {
		return 0, ErrOneClass
	}
	return wins / (cases * controls), nil
}

func checkScores(scores []float64, rows int) error {
	if len(scores) != rows {
		return fmt.Errorf("there are %d scores for %d labels", len(scores), rows)
	}
	if uint64(rows) > math.MaxUint32 {
		return fmt.Errorf("%d rows are more than can be ranked; evaluate a sample", rows)
	}
	for row, score := range scores {
		if math.IsNaN(score) {
			return fmt.Errorf("the score of row %d is not a number", row+1)
		}
	}
	return nil
}
