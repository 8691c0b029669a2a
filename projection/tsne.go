package projection

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/claimml/claimml/internal/kernel"
	"github.com/claimml/claimml/internal/parallel"
)

const (
	// startSize is the size of the first layout, and the least that exaggeration may shrink it to.
	startSize = 1e-4
	// The affinities count firstExaggeration times over at first, so that clusters form. That fades
	// to once over the early share of the steps.
	firstExaggeration, early = 12, 0.4
	// longestMove is the farthest that a point moves along an axis in one step.
	longestMove = 5
)

// embed moves the points to a minimum of t-SNE's divergence, and returns it.
func embed(ctx context.Context, rows *distinctRows, points layout, options Options) (float64, error) {
	n := len(rows.flags)
	t, err := affinities(ctx, rows, max(min(cmp.Or(options.Perplexity, 30), float64(n-1)/3), 1), options.Threads)
	if err != nil {
		return 0, err
	}
	points.resize(startSize / points.centre())
	points.shake(options.random())
	if err := newDescent(t, points).run(ctx, cmp.Or(options.Steps, 1000), options.Threads); err != nil {
		return 0, err
	}
	return divergence(ctx, t, points, options.Threads)
}

// A descent moves points down t-SNE's gradient, with momentum and a gain for each coordinate (Jacobs, 1988).
type descent struct {
	affinities           triangle
	points, moves, gains layout
	// rates has the inverse of each row's total affinity. Among sparse rows the shortest are
	// neighbours to nearly all, and would swing about at a rate that suits the rest.
	rates []float64
}

func newDescent(t triangle, points layout) *descent {
	n := len(t)
	d := &descent{affinities: t, points: points, moves: newLayout(n), rates: make([]float64, n)}
	d.gains = layout{slices.Repeat([]float64{1}, n), slices.Repeat([]float64{1}, n)}
	for i, row := range t {
		own := 0.0
		for j, affinity := range row[:i] {
			own += float64(affinity)
			d.rates[j] += float64(affinity)
		}
		d.rates[i] = own
	}
	for i, total := range d.rates {
		d.rates[i] = 1 / total
	}
	return d
}

func (d *descent) run(ctx context.Context, steps, threads int) error {
	f := newField(len(d.rates), threads)
	defer f.team.Stop()
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		exaggeration, momentum := 1.0, 0.9
		if left := 1 - float64(step)/(early*float64(steps)); left > 0 {
			exaggeration, momentum = math.Pow(firstExaggeration, left), 0.8
		}
		similarity := f.sweep(d.points, 1, func(p *kernel.Point, i int, b *band) {
			kernel.Neighbours(p, b.pulls, b.pushes, f.points, d.affinities[i])
		})
		d.step(f, float64(len(d.rates))/(similarity*exaggeration), momentum)
		// Where rows form no clusters, exaggeration would shrink the map until rounding lost its shape.
		if size := d.points.centre(); size > 0 && size < startSize {
			d.points.resize(startSize / size)
			d.moves.resize(startSize / size)
		}
	}
	return nil
}

// step moves the points by the field's pulls, less its pushes times the repulsion.
func (d *descent) step(f *field, repulsion, momentum float64) {
	for axis, at := range d.points {
		move, gain, pull, push := d.moves[axis], d.gains[axis], f.pull[axis], f.push[axis]
		for i := range at {
			slope := (pull[i] - repulsion*push[i]) * d.rates[i]
			if slope*move[i] < 0 {
				gain[i] += 0.2
			} else {
				gain[i] = max(0.8*gain[i], 0.01)
			}
			move[i] = min(max(momentum*move[i]-gain[i]*slope, -longestMove), longestMove)
			at[i] += move[i]
		}
	}
}

// divergence returns Σ p·ln(p/q), where p is a pair's share of the affinities and q of the similarities.
func divergence(ctx context.Context, t triangle, points layout, threads int) (float64, error) {
	x, y := points[0], points[1]
	logs, similarities := make([]float64, len(t)), make([]float64, len(t))
	err := parallel.For(ctx, threads, len(t), func(_, i int) error {
		var sum, similarity float64
		for j, affinity := range t[i][:i] {
			spread := 1 + (x[i]-x[j])*(x[i]-x[j]) + (y[i]-y[j])*(y[i]-y[j])
			similarity += 1 / spread
			if affinity > 1e-9 { // fainter pairs add next to nothing, and most are that faint
				sum += float64(affinity) * math.Log(float64(affinity)*spread)
			}
		}
		logs[i], similarities[i] = sum, similarity
		return nil
	})
	n := float64(len(t)) // the sum of the affinities
	return max(floats.Sum(logs)/n+math.Log(floats.Sum(similarities)/n), 0), err
}
