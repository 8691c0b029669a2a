package projection

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/claimml/claimml/internal/kernel"
)

// settled is the share of the stress that a step must remove for scaling to go on.
const settled = 1e-6

// springs is a weighted stress, Σw(D-d)²: w is 1, or 1/D if relative.
type springs struct {
	targets  triangle
	relative bool
	// stiffness is each row's sum of w, times n/(n-1).
	stiffness []float64
	// whole is the stress of a map with all points in one place.
	whole float64
}

func newSprings(ctx context.Context, rows *distinctRows, relative bool, threads int) (*springs, error) {
	n := len(rows.flags)
	s := &springs{targets: newTriangle(n), relative: relative, stiffness: make([]float64, n)}
	roots, weights := make([]float32, rows.farthest()+1), make([]float64, rows.farthest()+1)
	for square := 1; square < len(roots); square++ {
		roots[square], weights[square] = float32(math.Sqrt(float64(square))), 1
		if relative {
			weights[square] /= math.Sqrt(float64(square))
		}
	}
	wholes := make([]float64, n)
	err := rows.eachDistances(ctx, threads, false, func(i int, squares []int32) {
		for j, square := range squares[:i] {
			s.targets[i][j] = roots[square]
		}
		var weight, whole float64
		for _, square := range squares {
			weight, whole = weight+weights[square], whole+weights[square]*float64(square)
		}
		s.stiffness[i], wholes[i] = weight*float64(n)/float64(n-1), whole/2
	})
	s.whole = floats.Sum(wholes)
	return s, err
}

// scale moves the points to a minimum of the stress of [MDS] or, if relative, of [Sammon], and returns it.
//
// A step divides each point's gradient by its stiffness. With equal weights that is SMACOF's Guttman
// transform; with any weights it cannot raise the stress. The steps gather momentum, which is dropped
// whenever it does raise the stress (O'Donoghue and Candès, 2015).
func scale(ctx context.Context, rows *distinctRows, points layout, relative bool, options Options) (float64, error) {
	s, err := newSprings(ctx, rows, relative, options.Threads)
	if err != nil {
		return 0, err
	}
	n := len(rows.flags)
	f := newField(n, options.Threads)
	defer f.team.Stop()
	stressAt := func(at layout) float64 {
		return f.sweep(at, func(p *kernel.Point, i int, b *band) { kernel.Springs(p, b.pulls, f.points, s.targets[i], s.relative) })
	}

	points.shake(options.random())
	ahead, lowest, run := newLayout(n), math.Inf(1), 0.0
	ahead.copyFrom(points)
	for range cmp.Or(options.Steps, 300) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		stress := stressAt(ahead)
		if stress > lowest && run > 1 {
			ahead.copyFrom(points)
			run = 0
			continue
		}
		s.step(points, ahead, f.pull, run/(run+3))
		if lowest-stress <= settled*stress {
			break
		}
		lowest, run = stress, run+1
	}
	points.centre()
	if relative {
		return stressAt(points) / s.whole, nil
	}
	return math.Sqrt(stressAt(points) / s.whole), nil
}

// step sets points a step down the gradient from ahead, and ahead further along their move.
func (s *springs) step(points, ahead, gradient layout, momentum float64) {
	for axis := range points {
		for i, before := range points[axis] {
			after := ahead[axis][i] - gradient[axis][i]/s.stiffness[i]
			points[axis][i], ahead[axis][i] = after, after+momentum*(after-before)
		}
	}
}
