//go:build !amd64

package kernel

func denseDot(_, _ []float64) (float64, int) { return 0, 0 }

func denseAddScaled(_ []float64, _ float64, _ []float64) int { return 0 }

func denseAddScaled32(_ []float32, _ float32, _ []float32) int { return 0 }

func denseLogLoss(_, _ []float64) (float64, int) { return 0, 0 }

func denseAddGaussian(_ []float64, _ float64, _ []float32, _, _ float32) int { return 0 }
