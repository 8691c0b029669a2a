package kernel

func springs(p *Point, pulls, points []Points, targets []float32, relative bool) {
	switch {
	case active == avx512 && relative:
		relativeSpringsAVX512(p, pulls, points, targets)
	case active == avx512:
		springsAVX512(p, pulls, points, targets)
	case active == avx2 && relative:
		relativeSpringsAVX2(p, pulls, points, targets)
	case active == avx2:
		springsAVX2(p, pulls, points, targets)
	default:
		springsPortable(p, pulls, points, targets, relative)
	}
}

func neighbours(p *Point, pulls, pushes, points []Points, affinities []float32) {
	switch active {
	case avx512:
		neighboursAVX512(p, pulls, pushes, points, affinities)
	case avx2:
		neighboursAVX2(p, pulls, pushes, points, affinities)
	default:
		neighboursPortable(p, pulls, pushes, points, affinities)
	}
}
