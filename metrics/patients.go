package metrics

import (
	"math"
	"slices"
)

// sumPatients numbers the patients, and sums what the intervals need of each.
func (r *Ranking) sumPatients() {
	r.patientCount = r.Len()
	if r.patients != nil {
		r.patientCount = renumber(r.patients)
	}
	if r.patientCount == r.Len() {
		r.patients = nil
		squares := r.squaredWeights(0, r.Len())
		r.whole = [2][2]float64{{squares[0], 0}, {0, squares[1]}}
		r.withCase, r.withControl = r.Flagged(r.Len())
		return
	}
	r.byPatient = make([][2]float64, r.patientCount)
	for rank, patient := range r.patients {
		r.byPatient[patient][r.class(rank)] += r.weight(rank)
	}
	for _, own := range r.byPatient {
		r.whole[0][0] += own[0] * own[0]
		r.whole[0][1] += own[0] * own[1]
		r.whole[1][1] += own[1] * own[1]
		if own[0] > 0 {
			r.withCase++
		}
		if own[1] > 0 {
			r.withControl++
		}
	}
	r.whole[1][0] = r.whole[0][1]
}

// squaredWeights sums the squared weights of the cases, and of the controls, in ranks lo to hi-1.
func (r *Ranking) squaredWeights(lo, hi int) (squares [2]float64) {
	if r.weights == nil {
		return [2]float64{r.cases[hi] - r.cases[lo], r.controls[hi] - r.controls[lo]}
	}
	for rank := lo; rank < hi; rank++ {
		squares[r.class(rank)] += r.weights[rank] * r.weights[rank]
	}
	return squares
}

// renumber replaces ids by numbers from 0, in order of first appearance, and returns how many there are.
func renumber(ids []uint32) int {
	if len(ids) == 0 {
		return 0
	}
	// A table is faster than a map, where the ids are dense enough for one.
	const tableEntriesPerRow = 32
	var count uint32
	if highest := uint64(slices.Max(ids)); highest < tableEntriesPerRow*uint64(len(ids)) {
		fromOne := make([]uint32, highest+1)
		for i, id := range ids {
			if fromOne[id] == 0 {
				count++
				fromOne[id] = count
			}
			ids[i] = fromOne[id] - 1
		}
		return int(count)
	}
	numbers := make(map[uint32]uint32, len(ids))
	for i, id := range ids {
		number, seen := numbers[id]
		if !seen {
			number, numbers[id] = count, count
			count++
		}
		ids[i] = number
	}
	return int(count)
}

// scratch returns space for one influence for each rank, with any content.
func (r *Ranking) scratch() []float64 {
	if r.influences == nil {
		r.influences = make([]float64, r.Len())
	}
	return r.influences
}

// standardError returns the standard error of a figure, given its derivative with respect to each
// rank's weight. A patient's influence is the weighted sum over their rows, and the variance is
// the sum of the squared influences.
func (r *Ranking) standardError(derivatives []float64) float64 {
	var variance float64
	if r.patients == nil {
		for rank, derivative := range derivatives {
			influence := r.weight(rank) * derivative
			variance += influence * influence
		}
		return math.Sqrt(variance)
	}
	if r.sums == nil {
		r.sums = make([]float64, r.patientCount)
	}
	clear(r.sums)
	for rank, derivative := range derivatives {
		r.sums[r.patients[rank]] += r.weight(rank) * derivative
	}
	for _, influence := range r.sums {
		variance += influence * influence
	}
	return math.Sqrt(variance)
}

// span returns how many standard errors an interval spans on each side. The rarer class carries
// most of the doubt, so its patients set the degrees of freedom.
func (r *Ranking) span() float64 { return t95(min(r.withCase, r.withControl)) }
