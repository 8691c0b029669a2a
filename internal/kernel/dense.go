package kernel

import "math"

//go:generate go run -C gen main.go vector.go floats.go dense.go -out ../dense_asm_amd64.s -stubs ../dense_asm_amd64.go -pkg kernel

// DenseLanes is a length whose multiples the dense kernels treat alike in every position. The last
// elements of other lengths may be rounded differently.
const DenseLanes = 16

// Each function here gives the first elements, as many as fill whole vectors, to the CPU's variant,
// which says how many it took. The loop over the rest is the portable twin.

// Dot returns the sum of x[i]·y[i]. y is at least as long as x.
func Dot(x, y []float64) float64 {
	y = y[:len(x)]
	sum, done := denseDot(x, y)
	for i := done; i < len(x); i++ {
		sum += x[i] * y[i]
	}
	return sum
}

// AddScaled adds a·x[i] to each y[i].
func AddScaled(y []float64, a float64, x []float64) {
	x = x[:len(y)]
	for i := denseAddScaled(y, a, x); i < len(y); i++ {
		y[i] += float64(a * x[i])
	}
}

// AddScaled32 adds a·x[i] to each y[i]. It rounds the product before it adds, on every CPU.
func AddScaled32(y []float32, a float32, x []float32) {
	x = x[:len(y)]
	for i := denseAddScaled32(y, a, x); i < len(y); i++ {
		y[i] += float32(a * x[i])
	}
}

// LogLoss returns the weighted logistic loss of the log-odds in scores, and replaces each by the
// derivative of that loss. A weight is positive for a case and negative for a control.
func LogLoss(scores, weights []float64) float64 {
	weights = weights[:len(scores)]
	total, done := denseLogLoss(scores, weights)
	for i := done; i < len(scores); i++ {
		margin := scores[i] * math.Copysign(1, weights[i])
		e := math.Exp(-math.Abs(margin))
		total += math.Abs(weights[i]) * (max(-margin, 0) + math.Log1p(e))
		if margin < 0 {
			scores[i] = -weights[i] / (1 + e)
		} else {
			scores[i] = -weights[i] * e / (1 + e)
		}
	}
	return total
}

// AddGaussian adds a·exp(-gamma·max(distances[i]+offset, 0)) to each sums[i]. The exponential has
// the precision of a float32.
func AddGaussian(sums []float64, a float64, distances []float32, offset, gamma float32) {
	distances = distances[:len(sums)]
	for i := denseAddGaussian(sums, a, distances, offset, -gamma); i < len(sums); i++ {
		sums[i] += a * math.Exp(float64(-gamma*max(distances[i]+offset, 0)))
	}
}
