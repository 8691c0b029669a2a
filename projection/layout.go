package projection

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/claimml/claimml/internal/kernel"
)

// A layout is a map of distinct rows, as X and Y.
type layout [2][]float64

func newLayout(n int) layout { return layout{make([]float64, n), make([]float64, n)} }

func (l layout) set(from []kernel.Points) {
	for i := range l[0] {
		l[0][i], l[1][i] = float64(from[i/lanes].X[i%lanes]), float64(from[i/lanes].Y[i%lanes])
	}
}

func (l layout) copyFrom(from layout) {
	copy(l[0], from[0])
	copy(l[1], from[1])
}

func (l layout) resize(factor float64) {
	floats.Scale(factor, l[0])
	floats.Scale(factor, l[1])
}

// centre moves the points' mean to the origin, and returns their root mean square distance from it.
func (l layout) centre() float64 {
	squares := 0.0
	for _, axis := range l {
		floats.AddConst(-stat.Mean(axis, nil), axis)
		squares += kernel.Dot(axis, axis)
	}
	return math.Sqrt(squares / float64(len(l[0])))
}

// shake moves each point by about a hundredth of the layout's size. No force would part points that
// start in one place, or take them off a line.
func (l layout) shake(random *rand.Rand) {
	size := l.centre()
	for _, axis := range l {
		for i := range axis {
			axis[i] += size / 100 * random.NormFloat64()
		}
	}
}
