//go:build !amd64

package kernel

func scaleStrips(to, from []Strip, outer, inner *Block, factors [][3]float32) {
	scaleStripsPortable(to, from, outer, inner, factors)
}

func foldStrips(total *Strip, to, from []Strip, outer, inner *Block, factors [][3]float32) {
	foldStripsPortable(total, to, from, outer, inner, factors)
}
