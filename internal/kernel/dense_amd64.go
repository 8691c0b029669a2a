package kernel

// denseWhole returns how many of n elements fill whole groups of that size, or 0 on a CPU with no variant.
func denseWhole(n, group int) int {
	if active == portable {
		return 0
	}
	return n &^ (group - 1)
}

func denseDot(x, y []float64) (float64, int) {
	n := denseWhole(len(x), 8)
	switch {
	case n == 0:
		return 0, 0
	case active == avx512:
		return denseDotAVX512(x[:n], y), n
	}
	return denseDotAVX2(x[:n], y), n
}

func denseAddScaled(y []float64, a float64, x []float64) int {
	n := denseWhole(len(y), 8)
	switch {
	case n == 0:
	case active == avx512:
		denseAddScaledAVX512(y[:n], a, x)
	default:
		denseAddScaledAVX2(y[:n], a, x)
	}
	return n
}

func denseAddScaled32(y []float32, a float32, x []float32) int {
	n := denseWhole(len(y), 16)
	switch {
	case n == 0:
	case active == avx512:
		denseAddScaled32AVX512(y[:n], a, x)
	default:
		denseAddScaled32AVX2(y[:n], a, x)
	}
	return n
}

func denseLogLoss(scores, weights []float64) (float64, int) {
	n := denseWhole(len(scores), 8)
	switch {
	case n == 0:
		return 0, 0
	case active == avx512:
		return denseLogLossAVX512(scores[:n], weights), n
	}
	return denseLogLossAVX2(scores[:n], weights), n
}

func denseAddGaussian(sums []float64, a float64, distances []float32, offset, rate float32) int {
	n := denseWhole(len(sums), 16)
	switch {
	case n == 0:
	case active == avx512:
		denseAddGaussianAVX512(sums[:n], a, distances, offset, rate)
	default:
		denseAddGaussianAVX2(sums[:n], a, distances, offset, rate)
	}
	return n
}
