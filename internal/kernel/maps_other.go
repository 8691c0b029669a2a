//go:build !amd64

package kernel

func springs(p *Point, pulls, points []Points, targets []float32, relative bool) {
	springsPortable(p, pulls, points, targets, relative)
}

func neighbours(p *Point, pulls, pushes, points []Points, affinities []float32) {
	neighboursPortable(p, pulls, pushes, points, affinities)
}
