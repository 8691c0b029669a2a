package selection

import (
	"cmp"
	"slices"

	"github.com/claimml/claimml/learn"
)

// A Result holds what each method chose.
type Result struct {
	// Rankings has an entry for each method, in the order of the options.
	Rankings []Ranking
	// Votes has, for each column of the task, the number of methods that chose it.
	Votes []int
	// Fits is the number of times that each method was fitted.
	Fits int
	// Description says, fit for a manuscript, what was done.
	Description string
}

// A Ranking is one method's choice.
type Ranking struct {
	Method Method
	// Columns are the chosen columns, the best first: by Stability, and then by their mean place.
	Columns []uint32
	// Stability has, for each of Columns, the share of the fits that put it at the top.
	Stability []float64
}

// Union returns the columns that any method chose, ascending.
func (r *Result) Union() []uint32 { return r.WithVotes(1) }

// WithVotes returns the columns that at least that many methods chose, and at least one, ascending.
func (r *Result) WithVotes(least int) []uint32 { return columnsWith(r.Votes, max(least, 1)) }

// Intersection returns the columns that are in every one of some ascending sets, ascending.
func Intersection(sets ...[]uint32) []uint32 {
	if len(sets) == 0 {
		return nil
	}
	common := slices.Clone(sets[0])
	for _, set := range sets[1:] {
		common = slices.DeleteFunc(common, func(column uint32) bool {
			_, found := slices.BinarySearch(set, column)
			return !found
		})
	}
	return common
}

// Narrow returns the matrix of the given columns alone, which must be ascending: its column i is
// columns[i] of x. To keep the columns' numbers, use [learn.Matrix.WithoutColumns].
func Narrow(x *learn.Matrix, columns []uint32) *learn.Matrix {
	place := make([]uint32, x.Columns()) // one more than the new number, or 0
	for i, column := range columns {
		place[column] = uint32(i + 1)
	}
	flagColumns, _ := slices.BinarySearch(columns, uint32(x.FlagColumns()))
	narrow := learn.NewMatrix(flagColumns, len(columns)-flagColumns)
	flags, numbers := x.Cells()
	narrow.Grow(x.Len(), flags, numbers)
	kept, room := learn.Row{}, make([]uint32, flagColumns+1)
	for i := range x.Len() {
		// Every flag is written, and only those with a place are kept, which needs no branch.
		row, n := x.Row(i), uint32(0)
		for _, column := range row.Flags {
			room[n] = place[column] - 1
			n += min(place[column], 1)
		}
		kept = learn.Row{Flags: room[:n], Columns: kept.Columns[:0], Values: kept.Values[:0]}
		for k, column := range row.Columns {
			if place[column] > 0 {
				kept.Columns, kept.Values = append(kept.Columns, place[column]-1), append(kept.Values, row.Values[k])
			}
		}
		narrow.Append(kept)
	}
	return narrow
}

// columnsWith returns the columns whose count is at least the given one, ascending.
func columnsWith(counts []int, least int) []uint32 {
	var columns []uint32
	for column, count := range counts {
		if count >= least {
			columns = append(columns, uint32(column))
		}
	}
	return columns
}

// best returns up to n columns with a positive score, the highest first and ties by column.
func best(scores []float64, n int) []uint32 {
	var columns []uint32
	for column, score := range scores {
		if score > 0 {
			columns = append(columns, uint32(column))
		}
	}
	slices.SortFunc(columns, func(a, b uint32) int {
		if scores[a] != scores[b] {
			return cmp.Compare(scores[b], scores[a])
		}
		return cmp.Compare(a, b)
	})
	return slices.Clone(columns[:min(n, len(columns))])
}

// pool returns the n columns that are in most of the fits' lists, ties going to the earlier places.
func pool(lists [][]uint32, columns, n int) Ranking {
	// A listing is worth more than all places together, so one score orders by both.
	listing := float64(len(lists) * columns)
	scores, listings := make([]float64, columns), make([]int, columns)
	for _, list := range lists {
		for place, column := range list {
			scores[column] += listing - float64(place)
			listings[column]++
		}
	}
	ranking := Ranking{Columns: best(scores, n)}
	for _, column := range ranking.Columns {
		ranking.Stability = append(ranking.Stability, float64(listings[column])/float64(len(lists)))
	}
	return ranking
}
