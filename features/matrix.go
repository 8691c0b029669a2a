package features

import (
	"context"
	"iter"
	"math/bits"
	"slices"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/learn"
)

// Matrix returns a row for each unit. The units must have been gathered with the recipe's levels.
// A code that has no column still counts towards its groups.
func (r Recipe) Matrix(ctx context.Context, units *Units, threads int) (*learn.Matrix, error) {
	e := r.newEncoder(units)
	shape := r.Shape()
	x := learn.NewMatrix(shape.Flags, shape.Columns-shape.Flags)
	ageColumn, written := []uint32{uint32(shape.Flags)}, 0
	err := inOrder(ctx, threads, units.Len(), e.encode, func(b *rowBlock) {
		if written == 0 {
			e.reserve(x, b)
		}
		for i := range b.flags.len() {
			row := learn.Row{Flags: b.flags.at(i)}
			if r.Age && b.ages[i] != 0 {
				row.Columns, row.Values = ageColumn, b.ages[i:i+1]
			}
			x.Append(row)
		}
		written += b.flags.len()
	})
	return x, err
}

// Sources says which of a unit's codes set which columns of its row.
type Sources struct{ encoder *encoder }

// Sources returns the sources of the rows that [Recipe.Matrix] makes of the units.
func (r Recipe) Sources(units *Units) Sources { return Sources{r.newEncoder(units)} }

// Of yields, for each code of unit i that sets any column, those columns in the order of their levels.
func (s Sources) Of(i int) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		for _, code := range s.encoder.units.history.at(i) {
			if columns := s.encoder.columns.at(int(code)); len(columns) > 0 && !yield(columns) {
				return
			}
		}
	}
}

// noColumn stands for a value that has no column.
const noColumn = -1

// An encoder makes the rows of one recipe from one set of units.
type encoder struct {
	*View
	age         bool
	codeColumns int
	columns     lists // by code; empty for a hidden one
	sexColumn   [claims.Male + 1]int
	raceColumn  []int
}

func (r Recipe) newEncoder(units *Units) *encoder {
	d := units.dictionary
	e := &encoder{View: units.View(r.Mask), age: r.Age, codeColumns: len(r.Codes), columns: newLists()}
	featureColumn := slices.Repeat([]int{noColumn}, len(d.features))
	for column, feature := range r.Codes {
		if id, known := d.featureIDs[feature.Code]; known {
			featureColumn[id] = column
		}
	}
	for code, hidden := range e.hidden {
		for _, feature := range d.rollup.at(code) {
			if column := featureColumn[feature]; !hidden && column != noColumn {
				e.columns.values = append(e.columns.values, uint32(column))
			}
		}
		e.columns.end()
	}
	for sex := range e.sexColumn {
		e.sexColumn[sex] = columnOf(r.Sexes, claims.Sex(sex), len(r.Codes))
	}
	for _, race := range d.races {
		e.raceColumn = append(e.raceColumn, columnOf(r.Races, race, len(r.Codes)+len(r.Sexes)))
	}
	return e
}

func columnOf[T comparable](values []T, value T, first int) int {
	if i := slices.Index(values, value); i >= 0 {
		return first + i
	}
	return noColumn
}

// reserve sizes the matrix from its first block, with a margin, so that it is seldom moved.
func (e *encoder) reserve(x *learn.Matrix, first *rowBlock) {
	const margin = 1.04
	rows, history := e.units.Len(), &e.units.history
	share := float64(history.start[first.flags.len()]+first.flags.len()) / float64(len(history.values)+rows)
	numbers := 0
	if e.age {
		numbers = rows
	}
	x.Grow(rows, int(float64(len(first.flags.values))/share*margin), numbers)
}

// A rowBlock holds a few rows, and the scratch space to make them.
type rowBlock struct {
	flags lists
	ages  []float32
	// words has a bit for each code column, and summary a bit for each word that is not 0. Setting
	// and draining them sorts a row's columns and merges repeats without comparing any.
	words, summary []uint64
}

func (e *encoder) encode(b *rowBlock, lo, hi int) {
	if b.words == nil {
		words, summary := e.codeColumns/64+1, e.codeColumns/(64*64)+1
		both := make([]uint64, words+summary, words+summary+cacheLine/8) // padded against other threads'
		b.words, b.summary = both[:words], both[words:]
	}
	b.flags.start, b.ages = append(b.flags.start[:0], 0), b.ages[:0]
	words, summary, flags := b.words, b.summary, b.flags.values[:0]
	for i := lo; i < hi; i++ {
		for _, code := range e.units.history.at(i) {
			for _, column := range e.columns.at(int(code)) {
				words[column/64] |= 1 << (column % 64)
				summary[column/(64*64)] |= 1 << (column / 64 % 64)
			}
		}
		flags = drain(flags, words, summary)
		unit := e.units.facts[i]
		for _, column := range [...]int{e.sexColumn[unit.sex], e.raceColumn[unit.race]} {
			if column != noColumn {
				flags = append(flags, uint32(column))
			}
		}
		b.flags.start = append(b.flags.start, len(flags))
		if e.age {
			b.ages = append(b.ages, e.Age(i))
		}
	}
	b.flags.values = flags
}

// drain appends the set bits in ascending order, and clears them.
func drain(flags []uint32, words, summary []uint64) []uint32 {
	for s, pending := range summary {
		// One loop for words and bits alike leaves the processor one branch to mispredict.
		for pending != 0 {
			w := s*64 + bits.TrailingZeros64(pending)
			word := words[w]
			flags = append(flags, uint32(w*64+bits.TrailingZeros64(word)))
			word &= word - 1
			words[w] = word
			var emptied uint64
			if word == 0 {
				emptied = 1
			}
			pending &= pending - emptied
		}
		summary[s] = 0
	}
	return flags
}
