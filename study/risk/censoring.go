package risk

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/claimml/claimml/cohort"
	"github.com/claimml/claimml/features"
)

// stratumSize is the least mean size of the strata in which the chance of being lost is estimated.
const stratumSize = 300

// stratifications are the numbers of equal bands of age and of encounters, the finest first. The
// young and the healthy leave a plan most, so one curve for all would overstate risk.
var stratifications = [][2]int{{10, 4}, {6, 3}, {4, 2}, {2, 2}, {2, 1}, {1, 1}}

// censoringWeights returns each unit's inverse probability of not having been lost, in the finest
// strata that the units can fill. The weights of those who have a label average 1; the rest are 0.
func censoringWeights(units *features.Units, courses []cohort.Course) ([]float32, error) {
	rows := rowsWhere(len(courses), func(i int) bool { return courses[i].Bar.Passes(cohort.Unclear) })
	view := units.View(features.Mask{})
	outcomes, ages, encounters := make([]cohort.Outcome, len(rows)), make([]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		outcomes[i], ages[i], encounters[i] = courses[row].Outcome, float64(view.Age(int(row))), float64(units.Encounters(int(row)))
	}
	var (
		weights []float64
		err     error
	)
	for _, bands := range stratifications {
		if n := bands[0] * bands[1]; n > 1 && n*stratumSize > len(rows) {
			continue
		}
		strata := bandsOf(ages, bands[0])
		for i, band := range bandsOf(encounters, bands[1]) {
			strata[i] = strata[i]*bands[1] + band
		}
		if weights, err = cohort.Weights(outcomes, strata); !errors.Is(err, cohort.ErrAllCensored) {
			break
		}
	}
	if errors.Is(err, cohort.ErrAllCensored) {
		return nil, fmt.Errorf("%w, so their risk cannot be estimated. Shorten the horizon, take an earlier index date, "+
			"or bridge breaks in enrolment with --gap", cohort.ErrAllCensored)
	} else if err != nil {
		return nil, err
	}
	followed := floats.Count(func(weight float64) bool { return weight > 0 }, weights)
	scaled, scale := make([]float32, len(courses)), float64(followed)/floats.Sum(weights)
	for i, row := range rows {
		scaled[row] = float32(weights[i] * scale)
	}
	return scaled, nil
}

// bandsOf puts values in n bands of about equal size. Equal values share a band, and NaN is in the first.
func bandsOf(values []float64, n int) []int {
	sorted, cuts := slices.Sorted(slices.Values(values)), make([]float64, n-1)
	for i := range cuts {
		cuts[i] = sorted[(i+1)*len(sorted)/n]
	}
	bands := make([]int, len(values))
	for i, value := range values {
		if !math.IsNaN(value) {
			bands[i], _ = slices.BinarySearch(cuts, value)
		}
	}
	return bands
}
