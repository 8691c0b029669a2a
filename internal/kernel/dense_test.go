package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// denseCases runs the check, under each variant, on normal numbers of every length up to 70.
// Expected values are the definitions, summed with package math.
func denseCases(t *testing.T, check func(t *testing.T, x, y []float64)) {
	t.Helper()
	eachVariant(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for n := range 70 {
			x, y := make([]float64, n), make([]float64, n)
			for i := range x {
				x[i], y[i] = random.NormFloat64(), random.NormFloat64()
			}
			check(t, x, y)
		}
	})
}

func denseNear(t *testing.T, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("got %v, want %v within %g", got, want, tolerance)
	}
}

func denseSingles(x []float64) []float32 {
	singles := make([]float32, len(x))
	for i := range x {
		singles[i] = float32(x[i])
	}
	return singles
}

func TestDot(t *testing.T) {
	denseCases(t, func(t *testing.T, x, y []float64) {
		want := 0.0
		for i := range x {
			want += x[i] * y[i]
		}
		denseNear(t, Dot(x, y), want, 1e-13)
	})
}

func TestAddScaledRoundsTheProduct(t *testing.T) {
	denseCases(t, func(t *testing.T, x, y []float64) {
		x32, y32 := denseSingles(x), denseSingles(y)
		got, got32 := slices.Clone(y), slices.Clone(y32)
		AddScaled(got, 0.3, x)
		AddScaled32(got32, 0.3, x32)
		for i := range x {
			denseNear(t, got[i], y[i]+float64(0.3*x[i]), 0)
			denseNear(t, float64(got32[i]), float64(y32[i]+float32(0.3*x32[i])), 0)
		}
	})
}

func TestLogLoss(t *testing.T) {
	denseCases(t, func(t *testing.T, scores, weights []float64) {
		for i := range scores {
			scores[i] *= []float64{1, 5, 0, 1e-30, 30, 2, 1e4}[i%7]
		}
		slopes, want := slices.Clone(scores), 0.0
		got := LogLoss(slopes, weights)
		for i, weight := range weights {
			margin := scores[i] * math.Copysign(1, weight)
			want += math.Abs(weight) * (max(-margin, 0) + math.Log1p(math.Exp(-math.Abs(margin))))
			slope := -weight / (1 + math.Exp(margin))
			denseNear(t, slopes[i], slope, 1e-80+4e-15*math.Abs(slope))
		}
		denseNear(t, got, want, 1e-14*want)
	})
}

func TestAddGaussian(t *testing.T) {
	denseCases(t, func(t *testing.T, x, sums []float64) {
		for i := range x {
			x[i] *= []float64{1, 10, 1e30}[i%3]
		}
		distances, got := denseSingles(x), slices.Clone(sums)
		AddGaussian(got, -2, distances, 1, 0.5)
		for i, distance := range distances {
			term := -2 * math.Exp(-0.5*float64(max(distance+1, 0)))
			denseNear(t, got[i], sums[i]+term, 1e-15+3e-7*math.Abs(term))
		}
	})
}
