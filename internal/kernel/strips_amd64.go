package kernel

func scaleStrips(to, from []Strip, outer, inner *Block, factors [][3]float32) {
	switch active {
	case avx512:
		scaleStripsAVX512(to, from, outer, inner, factors)
	case avx2:
		scaleStripsAVX2(to, from, outer, inner, factors)
	default:
		scaleStripsPortable(to, from, outer, inner, factors)
	}
}

func foldStrips(total *Strip, to, from []Strip, outer, inner *Block, factors [][3]float32) {
	switch active {
	case avx512:
		foldStripsAVX512(total, to, from, outer, inner, factors)
	case avx2:
		foldStripsAVX2(total, to, from, outer, inner, factors)
	default:
		foldStripsPortable(total, to, from, outer, inner, factors)
	}
}
