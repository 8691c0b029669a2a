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
	// longestMove is the farthest that a point moves along an axis in one step.
	longestMove = 5
)

// A phase is some steps of t-SNE's descent, with the affinities multiplied by exaggeration.
type phase struct {
	steps                  int
	exaggeration, momentum float64
}

// embed moves the points to a minimum of t-SNE's divergence, and returns it. The first quarter of
// the steps exaggerates the affinities, so that clusters form.
func embed(ctx context.Context, rows *distinctRows, points layout, options Options) (float64, error) {
	n := len(rows.flags)
	t, err := affinities(ctx, rows, max(min(cmp.Or(options.Perplexity, 30), float64(n-1)/3), 1), options.Threads)
	if err != nil {
		return 0, err
	}
	steps, random := cmp.Or(options.Steps, 1000), options.random()
	points.resize(startSize / points.centre())
	for _, p := range []phase{{steps / 4, 12, 0.5}, {steps - steps/4, 1, 0.8}} {
		points.shake(random)
		if err := p.descend(ctx, t, points, options.Threads); err != nil {
			return 0, err
		}
	}
	return divergence(ctx, t, points, options.Threads)
}

func (l layout) resize(factor float64) {
	floats.Scale(factor, l[0])
	floats.Scale(factor, l[1])
}

// descend takes the phase's steps, with momentum and a gain for each coordinate (Jacobs, 1988). The
// learning rate is the number of rows over the exaggeration (Belkina and others, 2019).
func (p phase) descend(ctx context.Context, t triangle, points layout, threads int) error {
	n := len(t)
	f := newField(n, threads)
	defer f.team.Stop()
	moves, gains := newLayout(n), layout{slices.Repeat([]float64{1}, n), slices.Repeat([]float64{1}, n)}
	for range p.steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		similarity := f.sweep(points, func(p *kernel.Point, i int, b *band) { kernel.Neighbours(p, b.pulls, b.pushes, f.points, t[i]) })
		repulsion := float64(n) / (2 * similarity * p.exaggeration)
		for axis, at := range points {
			move, gain, pull, push := moves[axis], gains[axis], f.pull[axis], f.push[axis]
			for i := range at {
				slope := pull[i]/2 - repulsion*push[i]
				if slope*move[i] < 0 {
					gain[i] += 0.2
				} else {
					gain[i] = max(0.8*gain[i], 0.01)
				}
				move[i] = min(max(p.momentum*move[i]-gain[i]*slope, -longestMove), longestMove)
				at[i] += move[i]
			}
		}
		// Where rows form no clusters, exaggeration would shrink the map until rounding lost its shape.
		if size := points.centre(); size > 0 && size < startSize {
			points.resize(startSize / size)
			moves.resize(startSize / size)
		}
	}
	return nil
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
			if affinity > 1e-9 { // all fainter pairs together add under 0.0001
				sum += float64(affinity) * math.Log(float64(affinity)*spread)
			}
		}
		logs[i], similarities[i] = sum, similarity
		return nil
	})
	n := float64(len(t)) // the sum of the affinities
	return max(floats.Sum(logs)/n+math.Log(floats.Sum(similarities)/n), 0), err
}
