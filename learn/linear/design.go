package linear

import (
	"cmp"
	"context"
	"slices"

	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/standard"
)

const (
	// A block has at least minBlockRows rows, and a design at most maxBlocks blocks: each has sums
	// of its own for every term, which must cost little beside its rows.
	minBlockRows = 2048
	maxBlocks    = 16
)

// A design is a task as the solvers read it. Its terms are the matrix's columns, then a flag for
// each number that can be missing, then the intercept.
type design struct {
	terms, flagColumns int
	scaler             *standard.Scaler
	// missingTerm has, for each number column, the term of its missing flag, or 0 for none.
	missingTerm []uint32
	blocks      []block
	// caseWeight and controlWeight are the summed weights of the two classes.
	caseWeight, controlWeight float64
}

// A block holds some rows in ascending order of their number of flags, which lets the processor
// foresee where each ends. It leaves out rows of no weight.
type block struct {
	flagStart, cellStart []int
	flags                []uint32
	cells                []standard.Cell
	sign                 []float64 // 1 for a case, -1 for a control
	weight               []float64
}

func newDesign(ctx context.Context, task learn.Task, env learn.Env) (*design, error) {
	if err := task.Check(); err != nil {
		return nil, err
	}
	x := task.X
	d := &design{terms: x.Columns(), flagColumns: x.FlagColumns()}
	d.scaler = standard.NewScaler(x.FlagColumns(), standard.Fit(task))
	d.missingTerm = make([]uint32, len(d.scaler.Columns))
	for j, column := range d.scaler.Columns {
		if column.Missing >= max(env.MinCell, 1) { // a rarer one would describe too few rows
			d.missingTerm[j] = uint32(d.terms)
			d.terms++
		}
	}
	d.terms++

	for i, isCase := range task.Y {
		if isCase {
			d.caseWeight += task.Weight(i)
		} else {
			d.controlWeight += task.Weight(i)
		}
	}
	if d.caseWeight == 0 || d.controlWeight == 0 {
		return nil, learn.ErrOneClass
	}

	blocks := 1
	for blocks < maxBlocks && x.Len() >= 2*blocks*minBlockRows {
		blocks *= 2
	}
	d.blocks = make([]block, blocks)
	return d, parallel.For(ctx, env.Threads, blocks, func(_, b int) error {
		d.blocks[b] = d.newBlock(task, b*x.Len()/blocks, (b+1)*x.Len()/blocks)
		return nil
	})
}

func (d *design) intercept() int { return d.terms - 1 }

func (d *design) newBlock(task learn.Task, lo, hi int) block {
	x := task.X
	order := make([]int, 0, hi-lo)
	var flags, cells int
	for i := lo; i < hi; i++ {
		if task.Weight(i) > 0 {
			order = append(order, i)
			columns, _ := x.Numbers(i)
			flags, cells = flags+len(x.Flags(i)), cells+max(len(columns), d.scaler.Centred())
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(x.Flags(a)), len(x.Flags(b))) })
	n := len(order)
	b := block{
		flagStart: make([]int, n+1), cellStart: make([]int, n+1),
		flags: make([]uint32, 0, flags), cells: make([]standard.Cell, 0, cells),
		sign: make([]float64, n), weight: make([]float64, n),
	}
	for r, i := range order {
		b.flags = append(b.flags, x.Flags(i)...)
		columns, values := x.Numbers(i)
		b.cells = d.scaler.Append(b.cells, columns, values)
		for k, value := range values {
			if term := d.missingTerm[int(columns[k])-d.flagColumns]; term != 0 && standard.IsMissing(value) {
				b.flags = append(b.flags, term)
			}
		}
		b.flagStart[r+1], b.cellStart[r+1] = len(b.flags), len(b.cells)
		b.sign[r], b.weight[r] = -1, task.Weight(i)
		if task.Y[i] {
			b.sign[r] = 1
		}
	}
	return b
}

func (b *block) row(r int) ([]uint32, []standard.Cell) {
	return b.flags[b.flagStart[r]:b.flagStart[r+1]], b.cells[b.cellStart[r]:b.cellStart[r+1]]
}

// multiply sets scores to the block's rows times the terms w.
func (d *design) multiply(scores []float64, b *block, w []float64) {
	numbers := w[d.flagColumns:]
	for r := range b.sign {
		flags, cells := b.row(r)
		sum := w[len(w)-1]
		for _, j := range flags {
			sum += w[j]
		}
		for _, c := range cells {
			sum += numbers[c.Column] * c.Value
		}
		scores[r] = sum
	}
}

// accumulate sets sums to the sum of the block's rows, each times its amount.
func (d *design) accumulate(sums []float64, b *block, amounts []float64) {
	clear(sums)
	numbers, total := sums[d.flagColumns:], 0.0
	for r := range b.sign {
		amount := amounts[r]
		flags, cells := b.row(r)
		for _, j := range flags {
			sums[j] += amount
		}
		for _, c := range cells {
			numbers[c.Column] += amount * c.Value
		}
		total += amount
	}
	sums[len(sums)-1] = total
}
