package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of kernel.Descent.
const (
	levelNodes      = 64 * 513
	levelBytes      = levelNodes + 4*528
	descentLeafSets = 2 * levelBytes
	descentValues   = descentLeafSets + 64*513
)

func init() {
	families = append(families, func() {
		useKernelTypes()
		for _, v := range isas {
			v.descend()
			v.addLeaves()
		}
	})
}

// occupied returns 1 if any of the vectors has a set bit, and otherwise 0.
func (v isa) occupied(parts []reg.VecVirtual) reg.GPVirtual {
	result := GP64()
	XORL(result.As32(), result.As32())
	if v.wide() {
		lanes := K()
		VPTESTMQ(parts[0], parts[0], lanes)
		KORTESTB(lanes, lanes)
	} else {
		both := YMM()
		VPOR(parts[0], parts[1], both)
		VPTEST(both, both)
	}
	SETNE(result.As8())
	return result
}

// descend has no branch within a level: it writes every node's set as a leaf and both its children
// to the next level, and then counts only the entries that were real. Positions count in eights, so
// that an address can scale them to sets.
func (v isa) descend() {
	v.text("descend", "func(d *Descent, nodes []Node, passes []Block) int")
	nodes, passes, here, below, found := base("nodes"), base("passes"), word("d"), GP64(), GP64()
	LEAQ(at(here, levelBytes), below)
	LEAQ(at(here, descentLeafSets), found)
	head, end, tail, leaves := GP64(), GP64(), GP64(), GP64()
	MOVQ(U32(8), tail)
	XORQ(leaves, leaves)
	set := func(sets, position reg.Register, offset int) Mem {
		return Mem{Base: sets, Index: position, Scale: 8, Disp: offset}
	}
	entry := func(sets, position reg.Register, offset int) Mem {
		half := GP64()
		RORXQ(U8(1), position, half)
		return Mem{Base: sets, Index: half, Scale: 1, Disp: offset}
	}
	step := func(position, by reg.Register) { LEAQ(Mem{Base: position, Index: by, Scale: 8}, position) }

	Label("level")
	MOVQ(tail, end)
	XORQ(head, head)
	XORQ(tail, tail)
	Label("node")
	test, next := GP64(), GP64()
	MOVL(entry(here, head, levelNodes), next.As32())
	MOVL(Mem{Base: nodes, Index: next, Scale: 8}, test.As32())
	MOVL(Mem{Base: nodes, Index: next, Scale: 8, Disp: 4}, next.As32())
	SHLQ(U8(6), test)
	var sides [2][]reg.VecVirtual
	for part := 0; part < blockBytes; part += v.bytes {
		rows, failing, passing := v.load(set(here, head, part)), v.vec(), v.vec()
		VMOVUPS(rows, set(found, leaves, part))
		VANDPS(Mem{Base: passes, Index: test, Scale: 1, Disp: part}, rows, passing)
		VXORPS(passing, rows, failing)
		sides[0], sides[1] = append(sides[0], failing), append(sides[1], passing)
	}
	MOVL(next.As32(), entry(found, leaves, descentValues-descentLeafSets))
	// leaf is all ones at a leaf, whose value counts unless it is 0.
	leaf, valued := GP64(), GP64()
	CMPQ(test, U8(1))
	SBBQ(leaf, leaf)
	XORL(valued.As32(), valued.As32())
	TESTQ(next, leaf)
	SETNE(valued.As8())
	step(leaves, valued)
	// A leaf has no children to fetch, and its value is no index.
	ANDNQ(next, leaf, next)
	PREFETCHT0(Mem{Base: nodes, Index: next, Scale: 8})
	for _, side := range sides {
		for i, part := range side {
			VMOVUPS(part, set(below, tail, i*v.bytes))
		}
		MOVL(next.As32(), entry(below, tail, levelNodes))
		INCQ(next)
		reached := v.occupied(side)
		ANDNQ(reached, leaf, reached)
		step(tail, reached)
	}
	ADDQ(U8(8), head)
	CMPQ(head, end)
	JNE(LabelRef("node"))
	XCHGQ(here, below)
	TESTQ(tail, tail)
	JNE(LabelRef("level"))

	SHRQ(U8(3), leaves)
	Store(leaves, ReturnIndex(0))
	v.ret()
}

// addLeaves holds as many sums in registers as fit, and passes over the leaves for each such group.
func (v isa) addLeaves() {
	v.text("addLeaves", "func(sums *Strip, sets []Block, stride int, values []float32)")
	sums, stride := word("sums"), word("stride")
	SHLQ(U8(6), stride)
	group := v.lanes() * v.lanes()
	for first := 0; first < 512; first += group {
		held := make([]reg.VecVirtual, v.lanes())
		for i := range held {
			held[i] = v.load(at(sums, 4*first+i*v.bytes))
		}
		sets, values := base("sets"), base("values")
		repeat(fmt.Sprint("leaves", first), length("values"), 1, func() {
			value := v.spread(at(values, 0))
			for i, sum := range held {
				v.addWhere(sum, value, sets, first+i*v.lanes())
			}
			advance(4, values)
			ADDQ(stride, sets)
		})
		for i, sum := range held {
			VMOVUPS(sum, at(sums, 4*first+i*v.bytes))
		}
	}
	v.ret()
}

// addWhere adds value to the float32 lanes of sum whose bits, from the given one, are in the set.
func (v isa) addWhere(sum, value, set reg.Register, bit int) {
	condition := v.loadBits(at(set, bit/32*4), bit%32)
	if v.wide() {
		VADDPS(value, sum, condition, sum)
		return
	}
	VANDPS(value, condition, condition)
	VADDPS(condition, sum, sum)
}
