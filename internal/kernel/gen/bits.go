package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families = append(families, func() {
		useKernelTypes()
		for _, v := range isas {
			v.countBits()
			v.splitBits()
			v.aboveBits()
		}
		isas[0].listBits()
	})
}

// popcount replaces each 64-bit lane by its number of set bits. AVX2 looks up each half byte, after
// Muła, Kurz and Lemire (2018).
func (v isa) popcount(x reg.Register) {
	if v.wide() {
		VPOPCNTQ(x, x)
		return
	}
	counts := v.load(series("nibbleCounts", func(i uint32) uint32 {
		return [4]uint32{0x02010100, 0x03020201, 0x03020201, 0x04030302}[i%4]
	}))
	nibble, high := integer("lowNibbles", 0x0f0f0f0f), v.vec()
	VPSRLQ(U8(4), x, high)
	for _, half := range []reg.Register{x, high} {
		VPAND(nibble, half, half)
		VPSHUFB(half, counts, half)
	}
	VPADDB(high, x, x)
	VPSADBW(integer("zeros", 0), x, x)
}

// totals returns a vector whose i-th 64-bit lane is the sum of the lanes of xs[i].
func (v isa) totals(xs []reg.VecVirtual) reg.VecVirtual {
	for stage := 0; len(xs) > 1; stage++ {
		var next []reg.VecVirtual
		for i := 0; i < len(xs); i += 2 {
			a, b, even, odd := xs[i], xs[i+1], v.vec(), v.vec()
			switch {
			case stage == 0:
				VPUNPCKLQDQ(b, a, even)
				VPUNPCKHQDQ(b, a, odd)
			case v.wide():
				VSHUFI64X2(U8(0x88), b, a, even)
				VSHUFI64X2(U8(0xdd), b, a, odd)
			default:
				VPERM2I128(U8(0x20), b, a, even)
				VPERM2I128(U8(0x31), b, a, odd)
			}
			VPADDQ(odd, even, even)
			next = append(next, even)
		}
		xs = next
	}
	return xs[0]
}

// highShifts returns 32 in the 64-bit lanes where left is positive and 0 in the others.
func (v isa) highShifts(left reg.Register) reg.VecVirtual {
	shifts := v.vec()
	VPMAXSD(integer("zeros", 0), left, shifts)
	VPMINSD(series("oneInEachWord", func(i uint32) uint32 { return 1 - i%2 }), shifts, shifts)
	VPSLLQ(U8(5), shifts, shifts)
	return shifts
}

// constantLanes returns a bit for each 64-bit lane of x that is 0 or equals all.
func (v isa) constantLanes(x, all reg.Register) reg.GPVirtual {
	bits := GP32()
	if v.wide() {
		none, every := K(), K()
		VPTESTNMQ(x, x, none)
		VPCMPEQQ(all, x, every)
		KORB(none, every, none)
		KMOVB(none, bits)
		return bits
	}
	none, every := YMM(), YMM()
	VPCMPEQQ(integer("zeros", 0), x, none)
	VPCMPEQQ(all, x, every)
	VPOR(none, every, none)
	VMOVMSKPD(none, bits)
	return bits
}

func (v isa) countBits() {
	v.text("countBits", "func(counts *[Batch]uint64, set, matrix []Block, stride int, columns *[Batch]uint32, highWords int, all uint64) uint32")
	counts, stride, columns, varied := word("counts"), word("stride"), word("columns"), GP32()
	SHLQ(U8(6), stride)
	MOVL(U32(0xffff), varied)
	words := v.bytes / 8
	group := v.bytes * v.bytes / 256 // as many columns as the registers can hold counts for
	for first := 0; first < 16; first += group {
		sums := make([]reg.VecVirtual, group)
		for i := range sums {
			sums[i] = v.zero()
		}
		// Each 64-bit lane of left holds highWords less the lane's word, in its low half.
		left := v.vec()
		VPBROADCASTQ(address("highWords"), left)
		VPSUBD(series("wordNumbers", func(i uint32) uint32 { return i / 2 }), left, left)
		set, matrix := base("set"), base("matrix")
		repeat(fmt.Sprint("blocks", first), length("set"), 1, func() {
			for part := 0; part < blockBytes; part += v.bytes {
				rows, shifts := v.load(at(set, part)), v.highShifts(left)
				VPSUBD(integer(fmt.Sprint("wordStep", words), uint32(words)), left, left)
				for i, sum := range sums {
					column, shared := GP64(), v.vec()
					MOVL(at(columns, 4*(first+i)), column.As32())
					SHLQ(U8(6), column)
					VANDPS(Mem{Base: matrix, Index: column, Scale: 1, Disp: part}, rows, shared)
					v.popcount(shared)
					VPSLLVQ(shifts, shared, shared)
					VPADDQ(shared, sum, sum)
				}
			}
			advance(blockBytes, set)
			ADDQ(stride, matrix)
		})
		all := v.vec()
		VPBROADCASTQ(address("all"), all)
		for i := 0; i < group; i += words {
			totals := v.totals(sums[i : i+words])
			VMOVUPS(totals, at(counts, 8*(first+i)))
			constant := v.constantLanes(totals, all)
			SHLL(U8(first+i), constant)
			XORL(constant, varied)
		}
	}
	Store(varied, ReturnIndex(0))
	v.ret()
}

func (v isa) splitBits() {
	v.text("splitBits", "func(set, moved, column []Block, stride int, flip uint64)")
	set, moved, column, stride, flip := base("set"), base("moved"), base("column"), word("stride"), v.vec()
	SHLQ(U8(6), stride)
	VPBROADCASTQ(address("flip"), flip)
	repeat("blocks", length("set"), 1, func() {
		for part := 0; part < blockBytes; part += v.bytes {
			rows, leaving := v.load(at(set, part)), v.vec()
			VXORPS(at(column, part), flip, leaving)
			VANDPS(rows, leaving, leaving)
			VXORPS(leaving, rows, rows)
			VMOVUPS(leaving, at(moved, part))
			VMOVUPS(rows, at(set, part))
		}
		advance(blockBytes, set, moved)
		ADDQ(stride, column)
	})
	v.ret()
}

// listBits needs the byte compression of AVX-512.
func (v isa) listBits() {
	v.text("listBits", "func(room []uint32, a, b []Block) int")
	room, a, b, words := base("room"), base("a"), base("b"), length("a")
	SHLQ(U8(3), words)
	places := v.load(series("byteNumbers", func(i uint32) uint32 { return 0x03020100 + 0x04040404*i }))
	first, step, n := v.zero(), v.load(integer("wordRows", 64)), GP64()
	XORQ(n, n)
	repeat("words", words, 1, func() {
		bits, mask, packed, rows, to := GP64(), K(), v.vec(), v.vec(), GP64()
		MOVQ(at(a, 0), bits)
		ANDQ(at(b, 0), bits)
		KMOVQ(bits, mask)
		VMOVAPS(places, packed) // merging, since zeroing has a false dependency on Zen 4 and 5
		VPCOMPRESSB(places, mask, packed)
		POPCNTQ(bits, bits)
		LEAQ(Mem{Base: room, Index: n, Scale: 4}, to)
		ADDQ(bits, n)
		Label("sixteen")
		VPMOVZXBD(packed.AsX(), rows)
		VPADDD(first, rows, rows)
		VMOVUPS(rows, at(to, 0))
		VALIGND(U8(4), packed, packed, packed)
		advance(64, to)
		SUBQ(U8(16), bits)
		JG(LabelRef("sixteen"))
		VPADDD(step, first, first)
		advance(8, a, b)
	})
	Store(n, ReturnIndex(0))
	v.ret()
}

func (v isa) aboveBits() {
	v.text("aboveBits", "func(set []Block, values []uint8, limit uint8)")
	set, values, limit := base("set"), base("values"), v.vec()
	VPBROADCASTB(address("limit"), limit)
	// Bytes compare as signed, so both sides move by 128.
	signs := v.load(integer("byteSigns", 0x80808080))
	VXORPS(signs, limit, limit)
	repeat("values", length("values"), v.bytes, func() {
		x := v.vec()
		VXORPS(at(values, 0), signs, x)
		if v.wide() {
			above := K()
			VPCMPGTB(limit, x, above)
			KMOVQ(above, at(set, 0))
		} else {
			above := GP32()
			VPCMPGTB(limit, x, x)
			VPMOVMSKB(x, above)
			MOVL(above, at(set, 0))
		}
		advance(v.bytes, values)
		advance(v.bytes/8, set)
	})
	v.ret()
}
