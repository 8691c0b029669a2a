package projection

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/claimml/claimml/internal/kernel"
)

const (
	// settled is the share of the stress that a step must remove for scaling to go on.
	settled = 1e-6
	// sharp is a blur that changes no distance, but keeps that of points in one place above 0.
	sharp = 1e-20
	// firstBlur is the blur of the first step, as a share of the mean squared distance.
	firstBlur = 0.5
)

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

// A scaling moves points down the gradient of a stress, with Nesterov's momentum.
//
// A step divides each point's gradient by its stiffness. With equal weights that is SMACOF's Guttman
// transform; with any weights, and no momentum, it cannot raise the stress.
type scaling struct {
	*springs
	*field
	// ahead is where the momentum would take the points, and where the gradient is found.
	at, ahead layout
}

// scale moves the points to a minimum of the stress of [MDS] or, if relative, of [Sammon], and returns it.
func scale(ctx context.Context, rows *distinctRows, points layout, relative bool, options Options) (float64, error) {
	springs, err := newSprings(ctx, rows, relative, options.Threads)
	if err != nil {
		return 0, err
	}
	n, steps := len(rows.flags), cmp.Or(options.Steps, 300)
	s := scaling{springs, newField(n, options.Threads), points, newLayout(n)}
	defer s.team.Stop()
	points.shake(options.random())
	if err := cmp.Or(s.untangle(ctx, steps/2), s.settle(ctx, steps-steps/2)); err != nil {
		return 0, err
	}
	points.centre()
	stress := s.stress(points, sharp) / s.whole
	if relative {
		return stress, nil
	}
	return math.Sqrt(stress), nil
}

// stress returns the stress of a layout, and leaves half its gradient in the field's pull.
func (s scaling) stress(of layout, blur float64) float64 {
	return s.sweep(of, blur, func(p *kernel.Point, i int, b *band) { kernel.Springs(p, b.pulls, s.points, s.targets[i], s.relative) })
}

// untangle takes steps with distances that are less and less blurred. That lets points pass each
// other, and so escape poor minima (distance smoothing: Groenen, Heiser and Meulman, 1999).
func (s scaling) untangle(ctx context.Context, steps int) error {
	meanSquare := 2 * s.whole / floats.Sum(s.stiffness)
	s.ahead.copyFrom(s.at)
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		left := 1 - float64(step)/float64(steps)
		s.stress(s.ahead, firstBlur*meanSquare*left*left)
		s.step(0.95)
	}
	return ctx.Err()
}

// settle takes steps until the stress stops falling. They gather momentum, which is dropped whenever
// it raises the stress (O'Donoghue and Candès, 2015).
func (s scaling) settle(ctx context.Context, steps int) error {
	lowest, run := math.Inf(1), 0.0
	s.ahead.copyFrom(s.at)
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		stress := s.stress(s.ahead, sharp)
		if stress > lowest && run > 1 {
			s.ahead.copyFrom(s.at)
			run = 0
			continue
		}
		s.step(run / (run + 3))
		if lowest-stress <= settled*stress {
			break
		}
		lowest, run = stress, run+1
	}
	return ctx.Err()
}

// step puts the points a step down the last gradient from ahead, and ahead further along their move.
func (s scaling) step(momentum float64) {
	for axis, at := range s.at {
		ahead, gradient := s.ahead[axis], s.pull[axis]
		for i, before := range at {
			at[i] = ahead[i] - gradient[i]/s.stiffness[i]
			ahead[i] = at[i] + momentum*(at[i]-before)
		}
	}
}
