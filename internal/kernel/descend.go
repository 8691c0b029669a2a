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

// A level holds the nodes of one depth that rows reach, and those rows. The sets are disjoint and not
// empty, so there are at most BlockRows; the kernels write one more before they know if it is real.
type level struct {
	sets  [BlockRows + 1]Block
	nodes [BlockRows + 16]uint32
}

// A Descent is the scratch space of [Descent.Add]. The kernels know its layout.
type Descent struct {
	levels   [2]level
	leafSets [BlockRows + 1]Block
	values   [BlockRows + 1]float32
}

// Add sends a set of rows down a tree and adds the value of each row's leaf to its sum. The rows
// that pass test t are passes[t], and passes[0] is empty. The caller vouches that the nodes refer
// only to tests and nodes that exist.
//
// The rows travel together, so the work is one step for each node that any of them reaches.
func (d *Descent) Add(sums *Strip, rows *Block, nodes []Node, passes []Block) {
	d.levels[0].sets[0], d.levels[0].nodes[0] = *rows, 0
	leaves := descend(d, nodes, passes)
	addLeaves(sums, d.leafSets[:], 1, d.values[:leaves])
}

// descendPortable lists the leaves that rows reach, but for those of value 0, and returns how many.
func descendPortable(d *Descent, nodes []Node, passes []Block) (leaves int) {
	here, below := &d.levels[0], &d.levels[1]
	for count := 1; count > 0; here, below = below, here {
		reached := 0
		for i, index := range here.nodes[:count] {
			set, node := &here.sets[i], nodes[index]
			if node.Test != 0 {
				reached = below.add(reached, node.Next, set, &passes[node.Test], math.MaxUint64)
				reached = below.add(reached, node.Next+1, set, &passes[node.Test], 0)
			} else if node.Next != 0 {
				d.leafSets[leaves], d.values[leaves] = *set, math.Float32frombits(node.Next)
				leaves++
			}
		}
		count = reached
	}
	return leaves
}

// add makes entry i a node and the rows that reach it, and returns i+1 if there are any, or else i.
func (l *level) add(i int, node uint32, set, passes *Block, flip uint64) int {
	child, reached := &l.sets[i], uint64(0)
	for w := range child {
		child[w] = set[w] & (passes[w] ^ flip)
		reached |= child[w]
	}
	l.nodes[i] = node
	return i + int((reached|-reached)>>63)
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
