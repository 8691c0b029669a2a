package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/claimml/claimml/internal/parallel"
	"github.com/claimml/claimml/learn"
)

// minimise moves w to the minimum of the penalised logistic loss, by orthant-wise L-BFGS.
func minimise(ctx context.Context, d *design, w []float64, l1, l2, tolerance float64, env learn.Env) error {
	p := d.terms - 1
	vector := func() []float64 { return make([]float64, d.terms) }
	sums, losses := make([][]float64, len(d.blocks)), make([]float64, len(d.blocks))
	scores, scale := make([][]float64, len(d.blocks)), vector()
	share := d.caseWeight / (d.caseWeight + d.controlWeight)
	for b := range sums {
		sums[b], scores[b] = vector(), make([]float64, len(d.blocks[b].sign))
		d.accumulate(sums[b], &d.blocks[b], d.blocks[b].weight)
		floats.AddScaled(scale, share*(1-share), sums[b])
	}
	for j := range scale {
		if j >= d.flagColumns {
			scale[j] = scale[p]
		}
		scale[j] += l1 + l2
	}
	evaluate := func(w, g []float64) (float64, error) {
		err := parallel.For(ctx, env.Threads, len(d.blocks), func(_, k int) error {
			b, s, loss := &d.blocks[k], scores[k], 0.0
			d.multiply(s, b, w)
			for r := range s {
				m := s[r] * b.sign[r]
				loss += b.weight[r] * (max(-m, 0) + math.Log1p(math.Exp(-math.Abs(m))))
				s[r] = -b.sign[r] * b.weight[r] * learn.Sigmoid(-m)
			}
			d.accumulate(sums[k], b, s)
			losses[k] = loss
			return nil
		})
		floats.ScaleTo(g, l2, w)
		g[p] = 0
		for _, s := range sums {
			floats.Add(g, s)
		}
		return floats.Sum(losses) + l2/2*floats.Dot(w[:p], w[:p]) + l1*floats.Norm(w[:p], 1), err
	}
	g, steepest, direction, next, nextG := vector(), vector(), vector(), vector(), vector()
	f, err := evaluate(w, g)
	var ss, ys [][]float64
	for iteration := 0; iteration < 2000 && err == nil; iteration++ {
		copy(steepest, g)
		for j := range p {
			if w[j] != 0 {
				steepest[j] += math.Copysign(l1, w[j])
			} else {
				steepest[j] = math.Copysign(max(math.Abs(g[j])-l1, 0), g[j])
			}
		}
		floats.ScaleTo(direction, -1, steepest)
		var alpha [10]float64
		for k := len(ss) - 1; k >= 0; k-- {
			alpha[k] = floats.Dot(ss[k], direction) / floats.Dot(ss[k], ys[k])
			floats.AddScaled(direction, -alpha[k], ys[k])
		}
		floats.Div(direction, scale)
		if k := len(ss) - 1; k >= 0 {
			floats.Scale(floats.Dot(ss[k], ys[k])/floats.Dot(ys[k], floats.DivTo(next, ys[k], scale)), direction)
		}
		for k := range ss {
			floats.AddScaled(direction, alpha[k]-floats.Dot(ys[k], direction)/floats.Dot(ss[k], ys[k]), ss[k])
		}
		for j := range p {
			if l1 > 0 && w[j] == 0 && direction[j]*steepest[j] >= 0 {
				direction[j] = 0
			}
		}
		slope := floats.Dot(direction, steepest)
		if -slope <= tolerance*f {
			break
		}
		nextF := f
		for step := 1.0; err == nil; step /= 2 {
			if step < 1e-12 {
				return nil
			}
			floats.AddScaledTo(next, w, step, direction)
			for j := range p {
				if l1 > 0 && next[j]*w[j] < 0 {
					next[j] = 0
				}
			}
			if nextF, err = evaluate(next, nextG); nextF < f+1e-4*step*slope {
				break
			}
		}
		if s, y := floats.SubTo(vector(), next, w), floats.SubTo(vector(), nextG, g); floats.Dot(s, y) > 0 {
			ss, ys = append(ss[max(len(ss)-9, 0):], s), append(ys[max(len(ys)-9, 0):], y)
		}
		copy(w, next)
		f, g, nextG = nextF, nextG, g
	}
	return err
}
