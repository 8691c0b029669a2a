package linear

import (
	"github.com/claimml/claimml/internal/kernel"
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/standard"
)

// A block holds some rows of a design in ascending order of their number of flags, so that its
// products can walk four rows at once and the processor can foresee where they end.
type block struct {
	flagStart []int
	flags     []uint32
	// dense holds the numbers of the columns that every row has, one column after another.
	denseColumns []uint32
	dense        []float64
	// cells holds the other numbers, by row.
	cellStart []int
	cells     []standard.Cell
	weights   []float64 // positive for a case, negative for a control
	totals
}

// newBlock returns the block of the task's rows from lo to hi. It leaves out those of no weight.
func newBlock(task learn.Task, scaler *standard.Scaler, lo, hi int) block {
	places, flagStart := placeByLength(task, lo, hi)
	n := len(flagStart) - 1
	b := block{
		flagStart: flagStart, flags: make([]uint32, flagStart[n]),
		denseColumns: scaler.Centred(), dense: make([]float64, n*len(scaler.Centred())),
		cellStart: make([]int, n+1), weights: make([]float64, n),
	}
	b.totals = newTotals(task.X.FlagColumns())
	rows := make([]int, n)
	for k, r := range places {
		if r < 0 {
			continue
		}
		rows[r] = lo + k
		copy(b.flagsOf(r), task.X.Flags(lo+k))
		if weight := task.Weight(lo + k); task.Y[lo+k] {
			b.weights[r], b.caseWeight = weight, b.caseWeight+weight
		} else {
			b.weights[r], b.controlWeight = -weight, b.controlWeight+weight
		}
	}
	var cells []standard.Cell
	for r, i := range rows {
		b.countFlags(b.flagsOf(r), task.Weight(i))
		columns, values := task.X.Numbers(i)
		cells = scaler.Append(cells[:0], columns, values)
		k := 0
		for _, c := range cells {
			if k < len(b.denseColumns) && c.Column == b.denseColumns[k] {
				b.dense[k*n+r] = c.Value
				k++
			} else {
				b.cells = append(b.cells, c)
			}
		}
		b.cellStart[r+1] = len(b.cells)
	}
	return b
}

// placeByLength sorts the rows from lo to hi by their number of flags. It returns the place of each,
// or -1 if it has no weight, and where the flags of each place start.
func placeByLength(task learn.Task, lo, hi int) (places, flagStart []int) {
	var next []int // by length: first the number of rows, then the next place
	places = make([]int, hi-lo)
	for k := range places {
		places[k] = -1
		if task.Weight(lo+k) > 0 {
			length := len(task.X.Flags(lo + k))
			for len(next) <= length {
				next = append(next, 0)
			}
			next[length]++
			places[k] = length
		}
	}
	flagStart = make([]int, 1, hi-lo+1)
	for length, count := range next {
		next[length] = len(flagStart) - 1
		for range count {
			flagStart = append(flagStart, flagStart[len(flagStart)-1]+length)
		}
	}
	for k, length := range places {
		if length >= 0 {
			places[k] = next[length]
			next[length]++
		}
	}
	return places, flagStart
}

func (b *block) flagsOf(r int) []uint32 { return b.flags[b.flagStart[r]:b.flagStart[r+1]] }

func (b *block) sparseCells(r int) []standard.Cell { return b.cells[b.cellStart[r]:b.cellStart[r+1]] }

func (b *block) denseColumn(k int) []float64 { return b.dense[k*len(b.weights):][:len(b.weights)] }

// numbers returns the terms of w from the first number on.
func (b *block) numbers(w []float64) []float64 { return w[len(b.flagWeights):] }

// appendCells appends all the numbers of row r.
func (b *block) appendCells(cells []standard.Cell, r int) []standard.Cell {
	for k, column := range b.denseColumns {
		cells = append(cells, standard.Cell{Column: column, Value: b.dense[k*len(b.weights)+r]})
	}
	return append(cells, b.sparseCells(r)...)
}

// four returns the flags of the four rows from r on, if they are of one length.
func (b *block) four(r int) (flags []uint32, ok bool) {
	if r+4 >= len(b.flagStart) {
		return nil, false
	}
	start := b.flagStart[r : r+5]
	return b.flags[start[0]:start[4]], start[1]-start[0] == start[4]-start[3]
}

// multiply sets scores to the rows times the terms w.
func (b *block) multiply(scores, w []float64) {
	intercept := w[len(w)-1]
	for r := 0; r < len(scores); {
		if flags, ok := b.four(r); ok {
			sumFour((*[4]float64)(scores[r:]), intercept, w, flags)
			r += 4
		} else {
			scores[r] = intercept + sumFlags(w, b.flagsOf(r))
			r++
		}
	}
	numbers := b.numbers(w)
	for k, column := range b.denseColumns {
		kernel.AddScaled(scores, numbers[column], b.denseColumn(k))
	}
	if len(b.cells) > 0 {
		for r := range scores {
			scores[r] += sumCells(numbers, b.sparseCells(r))
		}
	}
}

// accumulate sets sums to the sum of the rows, each times its amount.
func (b *block) accumulate(sums, amounts []float64) {
	clear(sums)
	total := 0.0
	for r := 0; r < len(amounts); {
		if flags, ok := b.four(r); ok {
			total += addFour(sums, flags, (*[4]float64)(amounts[r:]))
			r += 4
		} else {
			addFlags(sums, b.flagsOf(r), amounts[r])
			total += amounts[r]
			r++
		}
	}
	sums[len(sums)-1] = total
	numbers := b.numbers(sums)
	for k, column := range b.denseColumns {
		numbers[column] = kernel.Dot(amounts, b.denseColumn(k))
	}
	if len(b.cells) > 0 {
		for r, amount := range amounts {
			addCells(numbers, b.sparseCells(r), amount)
		}
	}
}

// accumulateSquares sets sums to the sum of the squares of the rows' numbers, each times its row's amount.
func (b *block) accumulateSquares(sums, amounts []float64) {
	clear(sums)
	for k, column := range b.denseColumns {
		sum := 0.0
		for r, value := range b.denseColumn(k) {
			sum += amounts[r] * value * value
		}
		sums[column] = sum
	}
	if len(b.cells) > 0 {
		for r, amount := range amounts {
			for _, c := range b.sparseCells(r) {
				sums[c.Column] += amount * c.Value * c.Value
			}
		}
	}
}
