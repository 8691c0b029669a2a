package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// dense writes arithmetic on floats for one width of vector.
type dense struct{ isa }

// bits returns a vector in memory that repeats the eight bytes.
func (d dense) bits(pattern uint64) operand.Mem {
	return series(fmt.Sprintf("dense%016x", pattern), func(i uint32) uint32 { return uint32(pattern >> (i % 2 * 32)) })
}

func (d dense) double(x float64) operand.Mem { return d.bits(math.Float64bits(x)) }

func (d dense) single(x float64) operand.Mem {
	return d.bits(uint64(math.Float32bits(float32(x))) * (1<<32 + 1))
}

// apply returns a new register with the result of a three-operand instruction, b op a.
func (d dense) apply(instruction func(...operand.Op), a, b operand.Op) reg.VecVirtual {
	v := d.vec()
	instruction(a, b, v)
	return v
}

// denseFloat holds what exp needs to know of float32 or float64.
type denseFloat struct {
	constant                 func(float64) operand.Mem
	fraction, degree         int
	floor                    float64
	max, sub, fmadd, fnmadd  func(...operand.Op)
	shiftLeft, addAsIntegers func(...operand.Op)
}

// exp returns e to the x, for x that is not below the floor and does not overflow. It writes x as k·ln 2 + r,
// sums the Taylor series of e to the r, and adds k to the exponent of that.
func (d dense) exp(f denseFloat, x reg.VecVirtual) reg.VecVirtual {
	const ln2High = 355.0 / 512 // so few bits that k times it is exact
	rounder := f.constant(math.Ldexp(1.5, f.fraction))
	r := d.apply(f.max, f.constant(f.floor), x)
	rounded := d.load(f.constant(math.Log2E))
	f.fmadd(rounder, r, rounded) // its low bits are now k
	k := d.apply(f.sub, rounder, rounded)
	f.fnmadd(f.constant(ln2High), k, r)
	f.fnmadd(f.constant(math.Ln2-ln2High), k, r)
	taylor := d.polynomial(f, r, f.degree, func(n int) float64 { return 1 / math.Gamma(float64(n+1)) })
	return d.apply(f.addAsIntegers, d.apply(f.shiftLeft, operand.U8(f.fraction), rounded), taylor)
}

func (d dense) polynomial(f denseFloat, x reg.VecVirtual, degree int, coefficient func(n int) float64) reg.VecVirtual {
	sum := d.load(f.constant(coefficient(degree)))
	for n := degree - 1; n >= 0; n-- {
		f.fmadd(f.constant(coefficient(n)), x, sum)
	}
	return sum
}

// singles returns what exp needs to know of float32.
func (d dense) singles() denseFloat {
	return denseFloat{
		d.single, 23, 6, -80,
		build.VMAXPS, build.VSUBPS, build.VFMADD213PS, build.VFNMADD231PS, build.VPSLLD, build.VPADDD,
	}
}
