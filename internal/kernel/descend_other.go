//go:build !amd64

package kernel

func descend(d *Descent, nodes []Node, passes []Block) int {
	return descendPortable(d, nodes, passes)
}

func addLeaves(sums *Strip, sets []Block, stride int, values []float32) {
	addLeavesPortable(sums, sets, stride, values)
}
