package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layouts of kernel.Points, whose X and Y take axisBytes each, and of kernel.Point.
const (
	axisBytes   = 64
	pointTotals = 12
)

func init() {
	families = append(families, func() {
		useKernelTypes()
		for _, v := range isas {
			v.springs("springs", false)
			v.springs("relativeSprings", true)
			v.neighbours()
		}
	})
}

// A pairing is a vector of pairs between a point and others.
type pairing struct {
	// dx and dy are the offsets, and square the squared distance plus the blur.
	dx, dy, square reg.VecVirtual
	// value is the target or the affinity, and exists the condition that it is not negative.
	value  reg.VecVirtual
	exists reg.Register
	// offset is where the vector lies in a kernel.Points.
	offset int
}

// eachPair emits the loop over the points, moving the pointers to forces along with it, and then
// stores the sum of each total's lanes in the point.
func (v isa) eachPair(values string, forces []reg.Register, totals []reg.VecVirtual, body func(pairing)) {
	p, points, from := word("p"), base("points"), base(values)
	x, y, blur, zero := v.spread(at(p, 0)), v.spread(at(p, 4)), v.spread(at(p, 8)), v.zero()
	repeat("points", length("points"), 1, func() {
		PREFETCHT0(at(from, 2048))
		for offset := 0; offset < axisBytes; offset += v.bytes {
			pair := pairing{dx: v.vec(), dy: v.vec(), square: v.vec(), value: v.load(at(from, offset)), offset: offset}
			pair.exists = v.compare(pair.value, atLeast, zero)
			VSUBPS(at(points, offset), x, pair.dx)
			VSUBPS(at(points, axisBytes+offset), y, pair.dy)
			VMOVAPS(blur, pair.square)
			VFMADD231PS(pair.dx, pair.dx, pair.square)
			VFMADD231PS(pair.dy, pair.dy, pair.square)
			body(pair)
		}
		advance(axisBytes, from)
		advance(2*axisBytes, append(forces, points)...)
	})
	for i, total := range totals {
		v.storeLaneSum(total, at(p, pointTotals+4*i))
	}
	v.ret()
}

// storeLaneSum writes the sum of the float32 lanes of x, which it overwrites.
func (v isa) storeLaneSum(x reg.VecVirtual, to Mem) {
	other := v.vec()
	if v.wide() {
		VEXTRACTF32X8(U8(1), x, other.AsY())
		VADDPS(other.AsY(), x.AsY(), x.AsY())
		VEXTRACTF32X4(U8(1), x.AsY(), other.AsX())
	} else {
		VEXTRACTF128(U8(1), x, other.AsX())
	}
	VADDPS(other.AsX(), x.AsX(), x.AsX())
	for _, swap := range []uint8{0b01001110, 0b10110001} {
		VPERMILPS(U8(swap), x.AsX(), other.AsX())
		VADDPS(other.AsX(), x.AsX(), x.AsX())
	}
	VMOVSS(x.AsX(), to)
}

// exert adds size times the pairs' offsets to the point's totals, and takes it from the others' forces.
func (v isa) exert(pair pairing, size, forces reg.Register, totals []reg.VecVirtual) {
	for axis, offset := range []reg.VecVirtual{pair.dx, pair.dy} {
		place := at(forces, axis*axisBytes+pair.offset)
		force := v.load(place)
		VFMADD231PS(size, offset, totals[axis])
		VFNMADD231PS(size, offset, force)
		VMOVUPS(force, place)
	}
}

// inverseRoot returns 1/√x: the processor's estimate, after one step of Newton's method.
func (v isa) inverseRoot(x reg.VecVirtual) reg.VecVirtual {
	r, t := v.vec(), v.vec()
	if v.wide() {
		VRSQRT14PS(x, r)
	} else {
		VRSQRTPS(x, r)
	}
	VMULPS(x, r, t)
	VFNMADD213PS(float("three", 3), r, t)
	VMULPS(float("half", 0.5), r, r)
	VMULPS(t, r, r)
	return r
}

func (v isa) springs(name string, relative bool) {
	v.text(name, "func(p *Point, pulls, points []Points, targets []float32)")
	pulls, totals := base("pulls"), []reg.VecVirtual{v.zero(), v.zero(), v.zero()}
	v.eachPair("targets", []reg.Register{pulls}, totals, func(pair pairing) {
		inverse, excess := v.inverseRoot(pair.square), pair.square
		VFMSUB213PS(pair.value, inverse, excess)
		v.keep(excess, pair.exists)
		strain := excess
		if relative {
			strain = pair.value
			VDIVPS(pair.value, excess, strain)
		}
		VFMADD231PS(strain, excess, totals[2])
		VMULPS(strain, inverse, inverse)
		v.exert(pair, inverse, pulls, totals)
	})
}

func (v isa) neighbours() {
	v.text("neighbours", "func(p *Point, pulls, pushes, points []Points, affinities []float32)")
	pulls, pushes := base("pulls"), base("pushes")
	totals := []reg.VecVirtual{v.zero(), v.zero(), v.zero(), v.zero(), v.zero()}
	v.eachPair("affinities", []reg.Register{pulls, pushes}, totals, func(pair pairing) {
		q := pair.square
		if v.wide() {
			VRCP14PS(q, q)
		} else {
			VRCPPS(q, q)
		}
		v.keep(q, pair.exists)
		VADDPS(q, totals[2], totals[2])
		VMULPS(q, pair.value, pair.value)
		v.exert(pair, pair.value, pulls, totals)
		VMULPS(q, q, q)
		v.exert(pair, q, pushes, totals[3:])
	})
}
