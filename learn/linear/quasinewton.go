package linear

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/claimml/claimml/internal/kernel"
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/solve"
)

const (
	maxIterations = 5000
	// sufficient is the share of the promised decrease that a step must give (Armijo's rule).
	sufficient = 1e-4
	// A term is about to get to 0 if a Newton step on it alone would go landing times as far.
	landing = 30
)

// A point is some terms, with the objective and the gradient of its smooth part there.
type point struct {
	w, gradient []float64
	value       float64
}

// A pair is a step and the change in the gradient that it made.
type pair struct {
	step, change []float64
	// product is step·change over the free terms, and share is scratch for the two-loop recursion.
	product, share float64
}

// A descent is the state of preconditioned L-BFGS (Nocedal, 1980). With an L1 penalty each step stays
// in one orthant, as in OWL-QN (Andrew and Gao, 2007), and leaves alone the terms that it holds at 0.
type descent struct {
	*objective
	metric                    *preconditioner
	at, next                  point
	pairs                     []pair
	slope, direction, scratch []float64
	held                      []int
}

func newDescent(o *objective) *descent {
	s := &descent{
		objective: o, metric: newPreconditioner(o),
		at: point{w: o.vector(), gradient: o.vector()}, next: point{w: o.vector(), gradient: o.vector()},
		slope: o.vector(), direction: o.vector(), scratch: o.vector(),
	}
	s.at.w[o.intercept()] = math.Log(o.caseWeight / o.controlWeight)
	return s
}

// run moves to the minimum of the objective, to within about that share of its value, and reports
// whether it got there.
func (s *descent) run(ctx context.Context, tolerance float64, env learn.Env) (converged bool, err error) {
	progress := solve.Progress{Env: env, Tolerance: tolerance}
	restart, due := true, 0
	for iteration := range maxIterations {
		if restart {
			if s.at.value, err = s.evaluate(ctx, s.at.w, s.at.gradient); err != nil {
				return false, err
			}
			s.pairs, due = nil, iteration
		}
		s.findSlope()
		if iteration == due {
			if err := s.metric.update(ctx, s.at.w, s.free); err != nil {
				return false, err
			}
			due += s.updateAfter(iteration)
			s.findSlope() // the centres have moved
		}
		if progress.Reached(s.findDirection() / s.at.value) {
			return true, nil
		}
		moved, err := s.search(ctx)
		if err != nil || (restart && !moved) { // not even a fresh start beats rounding error
			return err == nil, err
		}
		restart = !moved
	}
	return false, nil
}

// updateAfter returns for how many iterations a preconditioner of this iteration serves. Curvature
// changes most in the first steps, but the terms that the lasso holds at 0 change throughout.
func (s *descent) updateAfter(iteration int) int {
	longest := 20
	if s.l1 > 0 {
		longest = 4
	}
	return min(max(2*iteration, 1), longest)
}

// findSlope sets slope to the objective's least subgradient, and lists the held terms: those that
// the lasso keeps at 0 and, after Bertsekas (1982), those that are about to get there.
func (s *descent) findSlope() {
	copy(s.slope, s.at.gradient)
	if s.l1 == 0 {
		return
	}
	s.held = s.held[:0]
	for j, w := range s.at.w[:s.intercept()] {
		switch g := s.centredSlope(j); {
		case w != 0:
			s.slope[j] += math.Copysign(s.l1, w)
			if w*s.centredSlope(j) > w*w*s.metric.variances[j]*landing {
				s.held = append(s.held, j)
			}
		case math.Abs(g) > s.l1:
			s.slope[j] -= math.Copysign(s.l1, g)
		default:
			s.slope[j] -= g
			s.held = append(s.held, j)
		}
	}
}

// centredSlope returns the slope along a term when the intercept moves with it to keep the mean score.
func (s *descent) centredSlope(j int) float64 {
	return s.slope[j] - s.metric.means[j]*s.slope[s.intercept()]
}

// setCentred sets a term of v, and moves its intercept so as to keep the mean score.
func (s *descent) setCentred(v []float64, j int, value float64) {
	v[s.intercept()] -= s.metric.means[j] * (value - v[j])
	v[j] = value
}

func (s *descent) free(term int) bool {
	_, held := slices.BinarySearch(s.held, term)
	return !held
}

// findDirection sets direction by the two-loop recursion, and returns the decrease that its slope promises.
func (s *descent) findDirection() float64 {
	d := floats.ScaleTo(s.direction, -1, s.slope)
	for _, j := range s.held {
		d[j] += s.centredSlope(j)
	}
	for k := range slices.Backward(s.pairs) {
		p := &s.pairs[k]
		p.share = kernel.Dot(p.step, d) / p.product
		kernel.AddScaled(d, -p.share, p.change)
	}
	s.metric.solve(d, s.held)
	if len(s.pairs) > 0 {
		last := s.pairs[len(s.pairs)-1]
		copy(s.scratch, last.change)
		s.metric.solve(s.scratch, s.held)
		floats.Scale(last.product/kernel.Dot(last.change, s.scratch), d)
	}
	for _, p := range s.pairs {
		kernel.AddScaled(d, p.share-kernel.Dot(p.change, d)/p.product, p.step)
	}
	for _, j := range s.held {
		s.setCentred(d, j, -s.at.w[j])
	}
	if s.l1 > 0 {
		for j, w := range s.at.w[:s.intercept()] {
			if w == 0 && d[j]*s.centredSlope(j) > 0 {
				s.setCentred(d, j, 0)
			}
		}
	}
	return -kernel.Dot(d, s.slope)
}

// search backtracks along the direction until the objective falls enough, and reports whether it did.
func (s *descent) search(ctx context.Context) (moved bool, err error) {
	for length := 1.0; length > 1e-10; length /= 3 {
		s.stepTo(length)
		if s.next.value, err = s.evaluate(ctx, s.next.w, s.next.gradient); err != nil {
			return false, err
		}
		promise := -kernel.Dot(floats.SubTo(s.scratch, s.next.w, s.at.w), s.slope)
		if s.at.value-s.next.value > sufficient*max(promise, 0) {
			s.remember()
			s.at, s.next = s.next, s.at
			return true, nil
		}
	}
	return false, nil
}

// stepTo sets the next point that far along the direction. The lasso stops a term at 0 rather than
// let it change sign.
func (s *descent) stepTo(length float64) {
	next := floats.AddScaledTo(s.next.w, s.at.w, length, s.direction)
	if s.l1 == 0 {
		return
	}
	for j, w := range s.at.w[:s.intercept()] {
		if w*next[j] < 0 {
			s.setCentred(next, j, 0)
		}
	}
}

// remember keeps the step to the next point, in place of the oldest.
func (s *descent) remember() {
	const memory = 10
	var p pair
	if len(s.pairs) == memory {
		p = s.pairs[0]
		s.pairs = slices.Delete(s.pairs, 0, 1)
	} else {
		p = pair{step: s.vector(), change: s.vector()}
	}
	floats.SubTo(p.step, s.next.w, s.at.w)
	floats.SubTo(p.change, s.next.gradient, s.at.gradient)
	for _, j := range s.held {
		p.change[j] = 0
	}
	if p.product = kernel.Dot(p.step, p.change); p.product > 0 {
		s.pairs = append(s.pairs, p)
	}
}
