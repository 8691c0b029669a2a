package kernel

func descend(d *Descent, nodes []Node, passes []Block) int {
	switch active {
	case avx512:
		return descendAVX512(d, nodes, passes)
	case avx2:
		return descendAVX2(d, nodes, passes)
	default:
		return descendPortable(d, nodes, passes)
	}
}

func addLeaves(sums *Strip, sets []Block, stride int, values []float32) {
	switch active {
	case avx512:
		addLeavesAVX512(sums, sets, stride, values)
	case avx2:
		addLeavesAVX2(sums, sets, stride, values)
	default:
		addLeavesPortable(sums, sets, stride, values)
	}
}
