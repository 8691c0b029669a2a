package projection

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/claimml/claimml/internal/kernel"
)

const (
	// A component is found when its residual is this share of its variance.
	residualShare = 1e-6
	// negligible is the share of the total variance that rounding alone can give a direction.
	negligible = 1e-12
	// maxLanczos is the most steps for a component. Only components of nearly equal variance take
	// that long, and any mix of those maps as well.
	maxLanczos = 200
)

// principal returns the rows' scores on their first two principal components, and the share of the
// variance on each. A component's largest loading is positive.
func principal(ctx context.Context, rows *distinctRows, random *rand.Rand) (points layout, explained [2]float64, err error) {
	c := newCovariance(rows)
	var components [][]float64
	for axis := range points {
		component, variance, err := c.leading(ctx, components, random)
		if err != nil {
			return points, explained, err
		}
		if floats.Max(component) < -floats.Min(component) {
			floats.Scale(-1, component)
		}
		components = append(components, component)
		points[axis], explained[axis] = c.scores(rows, component), variance/c.total
	}
	return points, explained, nil
}

// leading returns the direction of greatest variance at right angles to those found, or zeros if
// none is left, by the method of Lanczos (1950) with full reorthogonalisation. Seeking one at a
// time also finds components of equal variance, which a single run cannot tell apart.
func (c covariance) leading(ctx context.Context, found [][]float64, random *rand.Rand) (direction []float64, variance float64, err error) {
	direction, next := make([]float64, len(c.means)), make([]float64, len(c.means))
	columns := len(c.means) - 1
	if len(found) == columns {
		return direction, 0, nil
	}
	for column := range columns {
		next[column] = random.Float64() - 0.5
	}
	basis := slices.Clone(found)
	var diagonal, beside, mix []float64
	for length, steps, due := orthogonalise(next, basis), 1, 8; ; steps++ {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		floats.Scale(1/length, next)
		basis, next = append(basis, next), c.times(next)
		diagonal = append(diagonal, kernel.Dot(next, basis[len(basis)-1]))
		length = orthogonalise(next, basis)
		if last := length <= negligible*c.total || steps == maxLanczos; last || steps >= due {
			if mix, variance, err = topOfTridiagonal(diagonal, beside); err != nil {
				return nil, 0, err
			}
			if last || length*math.Abs(mix[steps-1]) <= residualShare*variance {
				break
			}
			due += 2 + steps/16
		}
		beside = append(beside, length)
	}
	if variance <= negligible*c.total {
		return direction, 0, nil
	}
	for k, v := range basis[len(found):] {
		kernel.AddScaled(direction, mix[k], v)
	}
	return direction, variance, nil
}

// orthogonalise takes from v its parts along an orthonormal basis, and returns the length of the
// rest. The last two vectors, which account for nearly all of it, are taken twice.
func orthogonalise(v []float64, basis [][]float64) float64 {
	for _, vectors := range [][][]float64{basis[max(len(basis)-2, 0):], basis} {
		for _, b := range vectors {
			kernel.AddScaled(v, -kernel.Dot(v, b), b)
		}
	}
	return math.Sqrt(kernel.Dot(v, v))
}

// topOfTridiagonal returns the greatest eigenvalue of a symmetric tridiagonal matrix, and its vector.
func topOfTridiagonal(diagonal, beside []float64) (vector []float64, value float64, err error) {
	n := len(diagonal)
	values, vectors := slices.Clone(diagonal), make([]float64, n*n)
	if !(gonum.Implementation{}).Dsteqr(lapack.EVTridiag, n, values, slices.Clone(beside), vectors, n, make([]float64, 2*n)) {
		return nil, 0, errors.New("the principal components did not converge; try another seed")
	}
	vector = make([]float64, n)
	for k := range vector {
		vector[k] = vectors[k*n+n-1]
	}
	return vector, values[n-1], nil
}
