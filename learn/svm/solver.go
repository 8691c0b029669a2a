package svm

import (
	"context"
	"math"
	"slices"

	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/learn"
	"github.com/claimml/claimml/learn/internal/solve"
)

const (
	// A working set has up to workingRows rows, of which freshRows are new risers and as many new fallers.
	workingRows, freshRows = 256, 64
	// A round leaves this share of the violation in its working set: other rows will soon undo finer work.
	roundViolation = 0.3
	// A fit gives up after this many rounds and one more for each row.
	baseRounds = 10_000
)

// An unknown is a row's coefficient, which is its multiplier with the sign of its class, and its bounds.
type unknown struct{ value, low, high float64 }

func (u *unknown) canRise() bool { return u.value < u.high }
func (u *unknown) canFall() bool { return u.value > u.low }

// A solver maximises the dual problem by decomposition (Joachims, 1999). Each round picks a working
// set of the rows that most violate optimality, optimises their coefficients alone, and then brings
// all residuals up to date, panel by panel.
type solver struct {
	points   *points
	gamma    float32
	unknowns []unknown
	// residuals has each row's class, as 1 or -1, less its score without the intercept. At the optimum
	// none that can rise is above any that can fall. It is padded.
	residuals []float64
	panels    []panel

	working         []int
	rising, falling leaders
	sub             subproblem
}

// newSolver returns the solver for points whose bounds are C times their weight, with the sign of their class.
func newSolver(x *points, bounds []float64, gamma float32) *solver {
	s := &solver{
		points: x, gamma: gamma, unknowns: make([]unknown, x.len()), residuals: make([]float64, padded(x.len())),
		panels: make([]panel, (x.len()+panelRows-1)/panelRows), sub: subproblem{points: newPoints(x.width), gamma: gamma},
	}
	for i, bound := range bounds {
		s.unknowns[i], s.residuals[i] = unknown{low: min(bound, 0), high: max(bound, 0)}, math.Copysign(1, bound)
	}
	return s
}

// run optimises until no pair of rows violates optimality by more than the tolerance, and reports
// whether it got there.
func (s *solver) run(ctx context.Context, tolerance float64, env learn.Env) (converged bool, err error) {
	err = parallel.Blocks(ctx, env.Threads, s.points.len(), panelRows, func(_, lo, hi int) error {
		s.panels[lo/panelRows].fill(s.points, lo, hi)
		return nil
	})
	progress := solve.Progress{Env: env, Tolerance: tolerance}
	for round := 0; err == nil && round < baseRounds+s.points.len(); round++ {
		violation := s.findViolators()
		if progress.Reached(violation) {
			return true, nil
		}
		s.renewWorkingSet()
		s.sub.load(s, s.working)
		s.sub.optimise(max(roundViolation*violation, tolerance/2))
		err = s.update(ctx, env)
	}
	return false, err
}

// findViolators lists the highest residuals that can rise and the lowest that can fall, and returns
// how far the first is above the second.
func (s *solver) findViolators() float64 {
	s.rising.clear()
	s.falling.clear()
	for i, residual := range s.residuals[:len(s.unknowns)] {
		if residual > s.rising.entry && s.unknowns[i].canRise() {
			s.rising.add(i, residual)
		}
		if -residual > s.falling.entry && s.unknowns[i].canFall() {
			s.falling.add(i, -residual)
		}
	}
	return s.rising.best() + s.falling.best()
}

// renewWorkingSet takes in the violators, and keeps as many rows of the last set as there is room
// for, which stops two sets from undoing each other's work.
func (s *solver) renewWorkingSet() {
	next := make([]int, 0, workingRows)
	last := slices.DeleteFunc(s.working, func(i int) bool { return !s.unknowns[i].canRise() || !s.unknowns[i].canFall() })
	for _, rows := range [][]int{s.rising.rows, s.falling.rows, last} {
		for _, i := range rows {
			if len(next) < workingRows && !slices.Contains(next, i) {
				next = append(next, i)
			}
		}
	}
	s.working = next
}

// update takes over the subproblem's coefficients.
func (s *solver) update(ctx context.Context, env learn.Env) error {
	err := parallel.For(ctx, env.Threads, len(s.panels), func(_, p int) error {
		for k, i := range s.working {
			if change := s.sub.unknowns[k].value - s.unknowns[i].value; change != 0 {
				s.panels[p].addKernel(s.residuals[p*panelRows:], -change, s.sub.points.at(k), s.gamma)
			}
		}
		return nil
	})
	for k, i := range s.working {
		s.unknowns[i] = s.sub.unknowns[k]
	}
	return err
}

// intercept returns the mean residual of the rows on the margin or, without any, the middle of the
// range that optimality allows.
func (s *solver) intercept() float64 {
	var sum, count float64
	for i, u := range s.unknowns {
		if u.canRise() && u.canFall() {
			sum, count = sum+s.residuals[i], count+1
		}
	}
	if count > 0 {
		return sum / count
	}
	s.findViolators()
	return (s.rising.best() - s.falling.best()) / 2
}

// leaders keeps the rows with the highest keys, in descending order of key.
type leaders struct {
	rows  []int
	keys  []float64
	entry float64 // the key that a row must beat
}

func (l *leaders) clear() { l.rows, l.keys, l.entry = l.rows[:0], l.keys[:0], math.Inf(-1) }

func (l *leaders) best() float64 {
	if len(l.keys) == 0 {
		return math.Inf(-1)
	}
	return l.keys[0]
}

func (l *leaders) add(row int, key float64) {
	if len(l.rows) < freshRows {
		l.rows, l.keys = append(l.rows, 0), append(l.keys, 0)
	}
	k := len(l.rows) - 1
	for ; k > 0 && l.keys[k-1] < key; k-- {
		l.rows[k], l.keys[k] = l.rows[k-1], l.keys[k-1]
	}
	l.rows[k], l.keys[k] = row, key
	if len(l.rows) == freshRows {
		l.entry = l.keys[freshRows-1]
	}
}
