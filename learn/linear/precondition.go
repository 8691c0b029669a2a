package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/claimml/claimml/internal/kernel"
	"github.com/claimml/claimml/learn/internal/standard"
)

const (
	// The sample has one row in sampleEvery, or minSample rows if that is more.
	sampleEvery, minSample = 16, 1000
	// minSampled is the fewest rows of the sample that a term of the core can expect to be in.
	minSampled = 4
	// nearZero is the length of step that the lasso's damping allows a term at 0.
	nearZero = 0.02
)

// A preconditioner stands in for the Hessian of an objective.
//
// It centres every term, which parts them all from the intercept. The core, the terms that carry
// most curvature, gets its whole covariance, from a sample of the rows; the rest get their variance
// alone. Flags that add up to another, as the sexes do to the intercept or codes to their category,
// leave directions in which only the penalty curves the objective. These are what slows a gradient
// method, the more so the commoner the flags, and any sample of rows shows them exactly.
type preconditioner struct {
	*objective
	total            float64 // the curvature of the intercept
	means, variances []float64
	core             []int
	factor           triangle // the Cholesky factor of the core's covariance
	coreValues       []float64
}

func newPreconditioner(o *objective) *preconditioner {
	return &preconditioner{objective: o, means: o.vector(), variances: o.vector()}
}

// update fits the preconditioner to w, the last point evaluated, for the terms that are free to move.
func (p *preconditioner) update(ctx context.Context, w []float64, free func(term int) bool) error {
	if err := p.curvature(ctx, p.means, p.variances); err != nil {
		return err
	}
	p.total = p.means[p.intercept()] + 1e-100
	floor := p.l2 + 1e-12*p.total
	// The lasso adds no curvature. Where the loss is flat too, this keeps a step from far overshooting 0.
	damping := func(j int) float64 { return floor + p.l1/(math.Abs(w[j])+nearZero) }
	sample := float64(max(p.rows/sampleEvery, min(p.rows, minSample)))
	p.core = p.core[:0]
	for j := range p.intercept() {
		sum := p.means[j]
		p.means[j] = sum / p.total
		variance := max(p.variances[j]-sum*p.means[j], 0)
		p.variances[j] = variance + damping(j)
		if variance > max(floor, minSampled*p.total/sample) && free(j) {
			p.core = append(p.core, j)
		}
	}
	// Factoring the core should cost less than a pass over the rows.
	slices.SortFunc(p.core, func(a, b int) int { return cmp.Or(cmp.Compare(p.variances[b], p.variances[a]), a-b) })
	p.core = p.core[:min(len(p.core), int(2*math.Cbrt(float64(p.entries))))]
	slices.Sort(p.core)

	p.sampleCovariance(p.total / sample)
	for a, j := range p.core {
		diagonal := &p.factor.row(a)[a]
		*diagonal = max(*diagonal+damping(j), p.variances[j]/2) // the sample may have missed the term's rows
	}
	p.factor.cholesky(len(p.core), floor)
	return nil
}

// sampleCovariance sets factor to the core's covariance in a systematic sample of the rows, one for
// each step of summed curvature.
func (p *preconditioner) sampleCovariance(step float64) {
	place := make([]int32, p.terms) // one more than the term's place in the core
	for a, j := range p.core {
		place[j] = int32(a + 1)
	}
	p.factor = p.factor.reset(len(p.core))
	sums, total := make([]float64, len(p.core)), 0.0
	places, values := make([]int32, len(p.core)+1), make([]float64, len(p.core)+1)
	var cells []standard.Cell
	due := step / 2
	for k := range p.blocks {
		for r, h := range p.scratch[k].slopes {
			if due -= min(h, step); due > 0 {
				continue
			}
			due += step
			cells = p.blocks[k].appendCells(cells[:0], r)
			n := 0
			for _, j := range p.blocks[k].flagsOf(r) {
				places[n], values[n] = place[j]-1, 1
				n += int(min(place[j], 1))
			}
			for _, c := range cells {
				a := place[p.flagColumns+int(c.Column)]
				places[n], values[n] = a-1, c.Value
				n += int(min(a, 1))
			}
			weight := max(h, step)
			total += weight
			for u, a := range places[:n] {
				sums[a] += weight * values[u]
			}
			p.factor.addOuter(weight, places[:n], values)
		}
	}
	for a, sum := range sums {
		kernel.AddScaled(p.factor.row(a), -sum/total, sums)
	}
}

// solve replaces v by the product of the preconditioner's inverse and v. It takes the held terms as fixed.
func (p *preconditioner) solve(v []float64, held []int) {
	terms, intercept := v[:p.intercept()], v[p.intercept()]
	kernel.AddScaled(terms, -intercept, p.means)
	for _, j := range held {
		v[j] = 0
	}
	p.coreValues = p.coreValues[:0]
	for _, j := range p.core {
		p.coreValues = append(p.coreValues, v[j])
	}
	p.factor.solve(p.coreValues)
	for j, variance := range p.variances[:len(terms)] {
		terms[j] /= variance
	}
	for a, j := range p.core {
		v[j] = p.coreValues[a]
	}
	for _, j := range held {
		v[j] = 0
	}
	v[p.intercept()] = intercept/p.total - kernel.Dot(terms, p.means)
}
