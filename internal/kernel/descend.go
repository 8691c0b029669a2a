package kernel

import (
	"math"
	"math/bits"
)

//go:generate go run -C gen main.go vector.go descend.go -out ../descend_asm_amd64.s -stubs ../descend_asm_amd64.go -pkg kernel

// A Node is a node of a decision tree. If Test is 0 it is a leaf, and Next holds the bits of its
// float32 value. Otherwise rows that pass the test go to node Next+1 and the others to node Next,
// which comes later in the tree.
type Node struct {
	Test, Next uint32
}

// ring is the length of a [Descent]'s queue. Its live sets are disjoint and not empty, so there are
// at most BlockRows of them, and the kernels write two further entries before they know that they
// are needed.
const ring = 2 * BlockRows

// A Descent is the scratch space of [Descent.Add]. The kernels know its layout.
type Descent struct {
	sets     [ring]Block
	leafSets [BlockRows + 1]Block
	nodes    [ring]uint32
	values   [BlockRows + 1]float32
}

// Add sends a set of rows down a tree and adds the value of each row's leaf to its sum. The rows
// that pass test t are passes[t], and passes[0] is empty. The caller vouches that the nodes refer
// only to tests and nodes that exist.
//
// The rows travel together, so the work is one step for each node that any of them reaches.
func (d *Descent) Add(sums *Strip, rows *Block, nodes []Node, passes []Block) {
	d.sets[0], d.nodes[0] = *rows, 0
	leaves := descend(d, nodes, passes)
	addLeaves(sums, d.leafSets[:], 1, d.values[:leaves])
}

// descendPortable lists the leaves that rows reach, but for those of value 0, and returns how many.
func descendPortable(d *Descent, nodes []Node, passes []Block) (leaves int) {
	for head, tail := uint(0), uint(1); head != tail; head++ {
		set, node := &d.sets[head%ring], nodes[d.nodes[head%ring]]
		if node.Test == 0 {
			if node.Next != 0 {
				d.leafSets[leaves], d.values[leaves] = *set, math.Float32frombits(node.Next)
				leaves++
			}
			continue
		}
		pass := &passes[node.Test]
		for side, flip := range [2]uint64{math.MaxUint64, 0} {
			child, reached := &d.sets[tail%ring], uint64(0)
			for w := range child {
				child[w] = set[w] & (pass[w] ^ flip)
				reached |= child[w]
			}
			d.nodes[tail%ring] = node.Next + uint32(side)
			tail += uint((reached | -reached) >> 63)
		}
	}
	return leaves
}

// AddLeaves adds values[i] to the sum of each row in sets[i*stride].
func AddLeaves(sums *Strip, sets []Block, stride int, values []float32) {
	addLeaves(sums, sets[:(len(values)-1)*stride+1], stride, values)
}

func addLeavesPortable(sums *Strip, sets []Block, stride int, values []float32) {
	for i, value := range values {
		for w, word := range &sets[i*stride] {
			for ; word != 0; word &= word - 1 {
				sums[(w*64+bits.TrailingZeros64(word))%BlockRows] += value
			}
		}
	}
}
