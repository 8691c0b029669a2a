package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/claimml/claimml/features"
	"github.com/claimml/claimml/learn"
)

// A Reason is something in a patient's record that moved their score.
type Reason struct {
	// Feature is the column, as [features.Column.String] writes it.
	Feature string
	// Description says it in words, where they are known: "Essential hypertension", "age 71".
	Description string
	// LogOdds is what it added to the log-odds before calibration; a negative one lowered the risk.
	LogOdds float64

	demographic bool
}

// String returns the reason as "Essential hypertension (icd9cm:401) +0.52".
func (r Reason) String() string {
	switch {
	case r.demographic:
		return fmt.Sprintf("%s %+.2f", r.Description, r.LogOdds)
	case r.Description == "":
		return fmt.Sprintf("%s %+.2f", r.Feature, r.LogOdds)
	}
	return fmt.Sprintf("%s (%s) %+.2f", r.Description, r.Feature, r.LogOdds)
}

// JoinReasons returns reasons as one line of text.
func JoinReasons(reasons []Reason) string {
	texts := make([]string, len(reasons))
	for i, reason := range reasons {
		texts[i] = reason.String()
	}
	return strings.Join(texts, "; ")
}

// leastReason is the smallest contribution worth naming; anything less would be written as 0.00.
const leastReason = 0.005

// Explain returns up to n reasons for each row of a matrix that the target's recipe made, the
// largest first, whether it raised the risk or lowered it.
func (m *Model) Explain(ctx context.Context, target Target, x *learn.Matrix, n int, env learn.Env) ([][]Reason, error) {
	explanations, err := learn.Explain(ctx, target.Predictor, 0, x, env)
	if err != nil {
		return nil, err
	}
	named := make([]Reason, x.Columns()) // filled in as columns are met
	reasons := make([][]Reason, len(explanations))
	var order []int
	for row, e := range explanations {
		order = order[:0]
		for cell, value := range e.Values {
			if math.Abs(value) >= leastReason {
				order = append(order, cell)
			}
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(e.Values[b]), math.Abs(e.Values[a])) })
		reasons[row] = make([]Reason, min(n, len(order)))
		for rank := range reasons[row] {
			index := int(e.Columns[order[rank]])
			column := target.Recipe.Column(index)
			if named[index].Feature == "" {
				named[index] = Reason{Feature: column.String(), Description: m.Describe(column), demographic: column.Demographic != ""}
			}
			reason := named[index]
			reason.LogOdds = e.Values[order[rank]]
			if column.Demographic == features.Age {
				reason.Description = describeAge(x, row)
			}
			reasons[row][rank] = reason
		}
	}
	return reasons, nil
}

// describeAge words the age that a row lists, which is its only number.
func describeAge(x *learn.Matrix, row int) string {
	_, values := x.Numbers(row)
	if age := float64(values[0]); !math.IsNaN(age) {
		return fmt.Sprintf("age %.0f", math.Floor(age))
	}
	return "age unknown"
}
