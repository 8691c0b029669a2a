package linear

import "github.com/claimml/claimml/learn"

// Fixed returns the linear scorer that has the given coefficients, by flag column, and no others.
func Fixed(shape learn.Shape, coefficients map[uint32]float64) learn.Scorer {
	m := &model{
		coefficients: make([]float64, shape.Columns), means: make([]float64, shape.Columns),
		missing: make([]float64, shape.Columns-shape.Flags),
	}
	for column, coefficient := range coefficients {
		m.coefficients[column] = coefficient
	}
	return m
}
