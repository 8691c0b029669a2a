package metrics

import (
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/stat"
)

// MeanOverRepeats returns the mean of a figure over repeated random splits of one data set.
//
// Such repeats share rows, so they are not independent, and more of them cannot make the interval
// vanish. Overlap is the share of the whole data set that each repeat tests on; the variance of
// the mean is s²(1/repeats + overlap/(1-overlap)), after Nadeau and Bengio (2003).
func MeanOverRepeats(values []float64, overlap float64) Estimate {
	if len(values) == 0 {
		return Unknown()
	}
	mean, variance := stat.MeanVariance(values, nil)
	se := math.Sqrt(variance * (1/float64(len(values)) + overlap/(1-overlap)))
	return symmetric(mean, se, t95(len(values)))
}

// CompareOverRepeats returns the mean of a less b, which are two methods' figures on the same
// splits, with the corrected resampled t test. Overlap is as for [MeanOverRepeats].
func CompareOverRepeats(a, b []float64, overlap float64) (Difference, error) {
	if len(a) != len(b) {
		return Difference{}, fmt.Errorf("a paired test needs the same repeats, not %d and %d", len(a), len(b))
	}
	differences := make([]float64, len(a))
	for i := range a {
		differences[i] = a[i] - b[i]
	}
	mean := MeanOverRepeats(differences, overlap)
	return Difference{mean, twoSided(mean.Value, mean.SE, student(len(a)).Survival)}, nil
}

// MeanROC averages ROC curves vertically: it returns the mean sensitivity at each of the false
// positive rates. Each curve runs from flagging nothing to flagging all, and is straight between
// its points. Overlap is as for [MeanOverRepeats].
func MeanROC(curves [][]Point, falsePositiveRates []float64, overlap float64) []Estimate {
	means := make([]Estimate, len(falsePositiveRates))
	values := make([]float64, len(curves))
	for i, rate := range falsePositiveRates {
		for j, curve := range curves {
			values[j] = sensitivityAt(curve, rate)
		}
		mean := MeanOverRepeats(values, overlap)
		mean.Low, mean.High = max(mean.Low, 0), min(mean.High, 1)
		means[i] = mean
	}
	return means
}

// sensitivityAt returns the highest sensitivity that a curve reaches at a false positive rate.
func sensitivityAt(curve []Point, rate float64) float64 {
	next := sort.Search(len(curve), func(i int) bool { return curve[i].FalsePositiveRate > rate })
	switch next {
	case 0:
		return math.NaN()
	case len(curve):
		return curve[next-1].Sensitivity
	}
	from, to := curve[next-1], curve[next]
	along := (rate - from.FalsePositiveRate) / (to.FalsePositiveRate - from.FalsePositiveRate)
	return from.Sensitivity + along*(to.Sensitivity-from.Sensitivity)
}
