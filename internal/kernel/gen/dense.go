package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families = append(families, func() {
		for _, v := range isas {
			d := dense{v}
			d.dot()
			d.addScaled()
			d.addScaled32()
			d.logLoss()
			d.addGaussian()
		}
	})
}

// broadcast returns the parameter, of elements of that size, in every lane.
func (d dense) broadcast(name string, size int) reg.VecVirtual {
	v, instruction := d.vec(), build.VBROADCASTSD
	if size == 4 {
		instruction = build.VBROADCASTSS
	}
	instruction(address(name), v)
	return v
}

// loop starts the counter of a loop over the named slice. It returns the operand of a slice's current
// element, and a function that writes the loop.
func (d dense) loop(over string) (at func(name string, size uint8) operand.Mem, run func(step int, body func())) {
	i, n := build.GP64(), length(over)
	build.XORQ(i, i)
	at = func(name string, size uint8) operand.Mem {
		return operand.Mem{Base: base(name), Index: i, Scale: size}
	}
	return at, func(step int, body func()) {
		build.JMP(operand.LabelRef("test"))
		build.Label("next")
		body()
		build.ADDQ(operand.U32(step), i)
		build.Label("test")
		build.CMPQ(i, n)
		build.JL(operand.LabelRef("next"))
	}
}

// returnSum returns the sum of the vector's float64 lanes.
func (d dense) returnSum(v reg.VecVirtual) {
	high := d.vec()
	if d.wide() {
		build.VEXTRACTF64X4(operand.U8(1), v, high.AsY())
		build.VADDPD(high.AsY(), v.AsY(), v.AsY())
	}
	build.VEXTRACTF128(operand.U8(1), v.AsY(), high.AsX())
	build.VADDPD(high.AsX(), v.AsX(), v.AsX())
	build.VHADDPD(v.AsX(), v.AsX(), v.AsX())
	build.VZEROUPPER()
	build.Store(v.AsX(), build.ReturnIndex(0))
	build.RET()
}

func (d dense) dot() {
	d.text("denseDot", "func(x, y []float64) float64")
	at, run := d.loop("x")
	x, y := at("x", 8), at("y", 8)
	sums := make([]reg.VecVirtual, 64/d.bytes)
	for k := range sums {
		sums[k] = d.zero()
	}
	run(8, func() {
		for k, sum := range sums {
			build.VFMADD231PD(y.Offset(k*d.bytes), d.load(x.Offset(k*d.bytes)), sum)
		}
	})
	for _, sum := range sums[1:] {
		build.VADDPD(sum, sums[0], sums[0])
	}
	d.returnSum(sums[0])
}

func (d dense) addScaled() {
	d.text("denseAddScaled", "func(y []float64, a float64, x []float64)")
	at, run := d.loop("y")
	y, a, x := at("y", 8), d.broadcast("a", 8), at("x", 8)
	run(d.bytes/8, func() {
		build.VMOVUPD(d.apply(build.VADDPD, y, d.apply(build.VMULPD, x, a)), y)
	})
	d.ret()
}

func (d dense) addScaled32() {
	d.text("denseAddScaled32", "func(y []float32, a float32, x []float32)")
	at, run := d.loop("y")
	y, a, x := at("y", 4), d.broadcast("a", 4), at("x", 4)
	run(16, func() {
		for offset := 0; offset < 64; offset += d.bytes {
			product := d.apply(build.VMULPS, x.Offset(offset), a)
			build.VMOVUPS(d.apply(build.VADDPS, y.Offset(offset), product), y.Offset(offset))
		}
	})
	d.ret()
}

func (d dense) logLoss() {
	f := denseFloat{
		d.double, 52, 12, -200,
		build.VMAXPD, build.VSUBPD, build.VFMADD213PD, build.VFNMADD231PD, build.VPSLLQ, build.VPADDQ,
	}
	d.text("denseLogLoss", "func(scores, weights []float64) float64")
	at, run := d.loop("scores")
	scores, weights := at("scores", 8), at("weights", 8)
	total, signBit := d.zero(), d.bits(1<<63)
	run(d.bytes/8, func() {
		negated := d.apply(build.VXORPD, signBit, d.load(weights))
		wrong := d.apply(build.VXORPD, scores, d.apply(build.VANDPD, signBit, negated)) // minus the margin
		e := d.exp(f, d.apply(build.VORPD, signBit, wrong))

		// The chance of the other class is 1/(1+e) if wrong is positive, and else e/(1+e).
		step := d.apply(build.VMINPD, d.double(1), d.apply(build.VMULPD, d.double(1e100), wrong))
		chance := d.apply(build.VDIVPD, d.apply(build.VADDPD, d.double(1), e), d.apply(build.VMAXPD, step, e))
		build.VMOVUPD(d.apply(build.VMULPD, negated, chance), scores)

		// ln(1+e) is 2·artanh z, with z = e/(2+e) at most 1/3.
		z := d.apply(build.VDIVPD, d.apply(build.VADDPD, d.double(2), e), e)
		loss := d.polynomial(f, d.apply(build.VMULPD, z, z), 15, func(n int) float64 { return 2 / float64(2*n+1) })
		build.VFMADD213PD(d.apply(build.VMAXPD, d.double(0), wrong), z, loss)
		build.VFMADD231PD(d.apply(build.VANDPD, d.bits(1<<63-1), negated), loss, total)
	})
	d.returnSum(total)
}

func (d dense) addGaussian() {
	f := d.singles()
	d.text("denseAddGaussian", "func(sums []float64, a float64, distances []float32, offset, rate float32)")
	at, run := d.loop("sums")
	sums, distances := at("sums", 8), at("distances", 4)
	a, offset, rate := d.broadcast("a", 8), d.broadcast("offset", 4), d.broadcast("rate", 4)
	run(d.bytes/4, func() {
		x := d.apply(build.VMULPS, rate, d.apply(build.VADDPS, distances, offset))
		e := d.exp(f, d.apply(build.VMINPS, d.single(0), x))
		high := d.vec()
		halves := []reg.Register{e.AsX(), high.AsX()}
		if d.wide() {
			halves = []reg.Register{e.AsY(), high.AsY()}
			build.VEXTRACTF64X4(operand.U8(1), e, halves[1])
		} else {
			build.VEXTRACTF128(operand.U8(1), e, halves[1])
		}
		for k, half := range halves {
			wide := d.vec()
			build.VCVTPS2PD(half, wide)
			build.VFMADD213PD(sums.Offset(k*d.bytes), a, wide)
			build.VMOVUPD(wide, sums.Offset(k*d.bytes))
		}
	})
	d.ret()
}
