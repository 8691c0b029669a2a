package metrics

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"sort"
)

// Outcomes are the truth about the scored rows.
type Outcomes struct {
	// Labels is true for a case.
	Labels []bool
	// Weights are sampling or censoring weights, none negative; nil weighs all rows alike.
	// Their scale does not matter: a weight of 100 is one observation, not a hundred.
	Weights []float64
	// Patients says whose each row is, by any numbering; nil makes each row a patient.
	Patients []uint32
}

// A Ranking holds scored rows from the highest score down. A cut k flags the first k of them.
// It is not safe for concurrent use.
type Ranking struct {
	// One entry for each rank.
	rows     []uint32 // the row's place in the input
	scores   []float64
	labels   []bool
	weights  []float64 // nil where all are 1
	patients []uint32  // numbered from 0; nil where no patient has two rows

	// One entry for each cut: what it flags.
	caseRows        []uint32
	cases, controls []float64 // by weight

	inputRows                   int
	patientCount                int
	withCase, withControl       int           // patients who have such a row
	whole                       [2][2]float64 // sums of products of a patient's case and control weights
	byPatient, flaggedByPatient [][2]float64  // case and control weights; the second is scratch, kept zero
	influences, sums            []float64     // scratch, by rank and by patient
}

// Rank sorts the rows by score. Rows of one class are no error; figures that need both are then NaN.
func Rank(scores []float64, truth Outcomes) (*Ranking, error) {
	if err := checkScores(scores, len(truth.Labels)); err != nil {
		return nil, err
	}
	if err := checkWeights(truth.Weights, len(scores)); err != nil {
		return nil, err
	}
	if truth.Patients != nil && len(truth.Patients) != len(scores) {
		return nil, fmt.Errorf("there are %d patient numbers for %d rows", len(truth.Patients), len(scores))
	}
	order := descending(scores)
	r := &Ranking{
		rows: order, scores: gather(scores, order), labels: gather(truth.Labels, order),
		weights: gather(truth.Weights, order), patients: gather(truth.Patients, order), inputRows: len(scores),
	}
	return r.sum(), nil
}

// Reweigh returns the same ranking under other weights, given in the order of the input.
func (r *Ranking) Reweigh(weights []float64) (*Ranking, error) {
	if err := checkWeights(weights, r.inputRows); err != nil {
		return nil, err
	}
	other := &Ranking{
		rows: r.rows, scores: r.scores, labels: r.labels,
		weights: gather(weights, r.rows), patients: slices.Clone(r.patients), inputRows: r.inputRows,
	}
	return other.sum(), nil
}

// Subgroups yields the ranking of each level that has rows, without sorting again.
// It needs a level for each row of the input.
func (r *Ranking) Subgroups(level []uint16) iter.Seq2[int, *Ranking] {
	return func(yield func(int, *Ranking) bool) {
		var members [][]uint32
		for rank, row := range r.rows {
			l := int(level[row])
			if l >= len(members) {
				members = append(members, make([][]uint32, l+1-len(members))...)
			}
			members[l] = append(members[l], uint32(rank))
		}
		for l, ranks := range members {
			if len(ranks) == 0 {
				continue
			}
			part := &Ranking{
				rows: gather(r.rows, ranks), scores: gather(r.scores, ranks), labels: gather(r.labels, ranks),
				weights: gather(r.weights, ranks), patients: gather(r.patients, ranks), inputRows: r.inputRows,
			}
			if !yield(l, part.sum()) {
				return
			}
		}
	}
}

// Len returns the number of rows.
func (r *Ranking) Len() int { return len(r.rows) }

// Row returns the place in the input of the row with the given rank, from 0.
func (r *Ranking) Row(rank int) int { return int(r.rows[rank]) }

// Flagged returns how many rows of each class a cut flags, whatever their weights.
func (r *Ranking) Flagged(cut int) (cases, controls int) {
	return int(r.caseRows[cut]), cut - int(r.caseRows[cut])
}

// Separates reports whether a threshold can make the cut: it does not fall between equal scores.
func (r *Ranking) Separates(cut int) bool {
	return cut == 0 || cut == r.Len() || r.scores[cut-1] != r.scores[cut]
}

// CutAt returns the cut that flags the scores at or above threshold.
func (r *Ranking) CutAt(threshold float64) int {
	return sort.Search(r.Len(), func(rank int) bool { return !(r.scores[rank] >= threshold) })
}

// CutTop returns the first cut that flags at least the given share of the weight and parts no ties.
func (r *Ranking) CutTop(share float64) int {
	const rounding = 1e-12 // so that 7% of 100 rows is 7 rows
	want := share * r.weightOf(0, r.Len()) * (1 - rounding)
	cut := sort.Search(r.Len(), func(cut int) bool { return r.weightOf(0, cut) >= want })
	if cut == 0 {
		return 0
	}
	return r.CutAt(r.scores[cut-1])
}

// ties yields the ranges of ranks that share a score, from the top.
func (r *Ranking) ties() iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		for lo, hi := 0, 1; hi <= r.Len(); hi++ {
			if !r.Separates(hi) {
				continue
			}
			if !yield(lo, hi) {
				return
			}
			lo = hi
		}
	}
}

func (r *Ranking) weight(rank int) float64 {
	if r.weights == nil {
		return 1
	}
	return r.weights[rank]
}

// weightOf returns the weight of the ranks lo to hi-1.
func (r *Ranking) weightOf(lo, hi int) float64 {
	return (r.cases[hi] - r.cases[lo]) + (r.controls[hi] - r.controls[lo])
}

// totals returns the weight of all cases and of all controls.
func (r *Ranking) totals() (cases, controls float64) { return r.cases[r.Len()], r.controls[r.Len()] }

func (r *Ranking) hasBothClasses() bool {
	cases, controls := r.totals()
	return cases > 0 && controls > 0
}

// class returns 0 for a case and 1 for a control.
func (r *Ranking) class(rank int) int {
	if r.labels[rank] {
		return 0
	}
	return 1
}

// sum fills in all that follows from the columns by rank.
func (r *Ranking) sum() *Ranking {
	n := r.Len()
	r.caseRows, r.cases, r.controls = make([]uint32, n+1), make([]float64, n+1), make([]float64, n+1)
	var weight [2]float64
	var rows [2]uint32
	for rank := range n {
		class := r.class(rank)
		weight[class] += r.weight(rank)
		rows[class]++
		r.caseRows[rank+1], r.cases[rank+1], r.controls[rank+1] = rows[0], weight[0], weight[1]
	}
	r.sumPatients()
	return r
}

func gather[T any](values []T, at []uint32) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(at))
	for i, from := range at {
		picked[i] = values[from]
	}
	return picked
}

func checkScores(scores []float64, rows int) error {
	if len(scores) != rows {
		return fmt.Errorf("there are %d scores for %d labels", len(scores), rows)
	}
	if uint64(rows) > math.MaxUint32 {
		return fmt.Errorf("%d rows are more than can be ranked; evaluate a sample", rows)
	}
	if row := slices.IndexFunc(scores, math.IsNaN); row >= 0 {
		return fmt.Errorf("the score of row %d is not a number", row+1)
	}
	return nil
}

func checkWeights(weights []float64, rows int) error {
	if weights != nil && len(weights) != rows {
		return fmt.Errorf("there are %d weights for %d rows", len(weights), rows)
	}
	for row, weight := range weights {
		if !(weight >= 0) || math.IsInf(weight, 0) {
			return fmt.Errorf("the weight of row %d is %v; a weight is a finite number, 0 or more", row+1, weight)
		}
	}
	return nil
}
