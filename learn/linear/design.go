package linear

import (
	"context"

	"github.com/claimml/claimml/internal/kernel"
	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/standard"
)

const (
	// A block has at least minBlockRows rows, and a design at most maxBlocks blocks: each has sums
	// of its own for every term, which must cost little beside its rows.
	minBlockRows = 2048
	maxBlocks    = 16
	// threadEntries is the size of a design below which a pass is too short to share among threads.
	threadEntries = 100_000
)

// A design is a task as the solvers read it. Its terms are the flags, then the scaler's columns,
// then the intercept.
type design struct {
	terms, flagColumns int
	scaler             *standard.Scaler
	blocks             []block
	// rows and entries count the rows, and their flags and cells.
	rows, entries int
	threads       int
	totals
}

// totals are the summed weights of the cases, of the controls, and of the rows with each flag.
type totals struct {
	caseWeight, controlWeight float64
	flagWeights               []float64
	flagCounts                []int // the number of those rows
}

func newTotals(flags int) totals {
	return totals{flagWeights: make([]float64, flags), flagCounts: make([]int, flags)}
}

func (t *totals) countFlags(flags []uint32, weight float64) {
	weights, counts := t.flagWeights, t.flagCounts
	for _, j := range flags {
		weights[j] += weight
		counts[j]++
	}
}

func newDesign(ctx context.Context, task learn.Task, env learn.Env) (*design, error) {
	if err := task.Check(); err != nil {
		return nil, err
	}
	x := task.X
	d := &design{flagColumns: x.FlagColumns()}
	d.totals = newTotals(d.flagColumns)
	d.scaler = standard.NewScaler(x.FlagColumns(), standard.Fit(task, env.MinCell))
	d.terms = d.flagColumns + d.scaler.Width() + 1

	blocks := 1
	for blocks < maxBlocks && x.Len() >= 2*blocks*minBlockRows {
		blocks *= 2
	}
	d.blocks = make([]block, blocks)
	err := parallel.For(ctx, env.Threads, blocks, func(_, b int) error {
		d.blocks[b] = newBlock(task, d.scaler, b*x.Len()/blocks, (b+1)*x.Len()/blocks)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, b := range d.blocks {
		d.rows += len(b.weights)
		d.entries += len(b.flags) + len(b.cells) + len(b.dense)
		kernel.AddScaled(d.flagWeights, 1, b.flagWeights)
		for j, count := range b.flagCounts {
			d.flagCounts[j] += count
		}
		d.caseWeight += b.caseWeight
		d.controlWeight += b.controlWeight
	}
	if d.caseWeight == 0 || d.controlWeight == 0 {
		return nil, learn.ErrOneClass
	}
	if d.threads = env.Threads; d.entries < threadEntries {
		d.threads = 1
	}
	return d, nil
}

func (d *design) intercept() int { return d.terms - 1 }

// vector returns a zero for each term.
func (d *design) vector() []float64 { return make([]float64, d.terms) }
