package linear

import (
	"math"

	"github.com/claimml/claimml/learn"
)

// fit turns the terms w that a solver found into a model in the columns' own units, with its findings.
func (d *design) fit(w []float64, task learn.Task, env learn.Env, description string) *learn.Fit {
	columns := task.X.Columns()
	m := &model{
		intercept:    w[d.intercept()],
		coefficients: make([]float64, columns),
		missing:      make([]float64, len(d.scaler.Columns)),
		means:        make([]float64, columns),
	}
	spread := make([]float64, columns) // the standard deviation of each column's term
	for j := range d.flagColumns {
		share := d.flagWeights[j] / (d.caseWeight + d.controlWeight)
		m.coefficients[j], m.means[j] = w[j], w[j]*share
		spread[j] = math.Abs(w[j]) * math.Sqrt(max(share*(1-share), 0))
	}
	for k, c := range d.scaler.Columns {
		j := d.flagColumns + k
		slope, whenMissing := w[j]*c.Factor, 0.0
		if c.Marked {
			whenMissing = w[d.flagColumns+d.scaler.Mark(k)]
		}
		m.intercept -= slope * c.Centre
		m.coefficients[j], m.missing[k] = slope, slope*c.Mean+whenMissing
		m.means[j] = slope*c.Mean + whenMissing*c.MissingShare
		spread[j] = math.Sqrt(max(1-c.MissingShare, 0)) * math.Hypot(slope*c.Deviation, whenMissing*math.Sqrt(c.MissingShare))
	}

	fit := &learn.Fit{Scorer: m}
	fit.Description = description
	if env.MinCell > 1 {
		for j, count := range task.X.Counts() {
			fit.Memorises = fit.Memorises || (count < env.MinCell && m.coefficients[j] != 0)
		}
	}
	if !env.ScoreOnly {
		fit.Importances = []learn.Importance{{Name: "standardised coefficient", Values: spread}}
	}
	return fit
}
