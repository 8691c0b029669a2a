package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families = append(families, markTextAVX2, markTextAVX512, bitPlacesAVX2, bitPlacesAVX512)
}

// markTextLoop writes a function that calls word for each 64 bytes of a text that is not empty.
// Word gets vectors of the bytes sought, in the order of TextMarks, and ors the text into all.
func markTextLoop(name string, vector func() reg.VecVirtual, word func(text, marks operand.Mem, sought []reg.VecVirtual, all reg.VecVirtual), highBits func(all reg.VecVirtual) reg.Register) {
	build.TEXT(name, attr.NOSPLIT, "func(marks *uint64, text []byte, delimiter uint32) uint64")
	build.Pragma("noescape")
	marks := build.Load(build.Param("marks"), build.GP64())
	text := build.Load(build.Param("text").Base(), build.GP64())
	left := build.Load(build.Param("text").Len(), build.GP64())
	value := build.Load(build.Param("delimiter"), build.GP32())
	var sought []reg.VecVirtual
	for i, b := range []byte{0, '\n', '\r', '"', ' ' + 1} {
		if i > 0 {
			build.MOVL(operand.U32(b), value)
		}
		v := vector()
		build.VMOVD(value, v.AsX())
		build.VPBROADCASTB(v.AsX(), v)
		sought = append(sought, v)
	}
	all := vector()
	build.VPXOR(all.AsX(), all.AsX(), all.AsX())

	build.Label("word")
	word(operand.Mem{Base: text}, operand.Mem{Base: marks}, sought, all)
	build.ADDQ(operand.U8(8*len(sought)), marks)
	build.ADDQ(operand.U8(64), text)
	build.SUBQ(operand.U8(64), left)
	build.JG(operand.LabelRef("word"))

	build.Store(highBits(all), build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

func markTextAVX2() {
	markTextLoop("markTextAVX2", build.YMM, func(text, marks operand.Mem, sought []reg.VecVirtual, all reg.VecVirtual) {
		for half := range 2 {
			bytes := build.YMM()
			build.VMOVDQU(text.Offset(32*half), bytes)
			build.VPOR(bytes, all, all)
			for i, v := range sought {
				found, mask := build.YMM(), build.GP32()
				if i == len(sought)-1 {
					build.VPCMPGTB(bytes, v, found) // Signed, so bytes outside ASCII are the lowest.
				} else {
					build.VPCMPEQB(bytes, v, found)
				}
				build.VPMOVMSKB(found, mask)
				build.MOVL(mask, marks.Offset(8*i+4*half))
			}
		}
	}, func(all reg.VecVirtual) reg.Register {
		mask := build.GP64()
		build.VPMOVMSKB(all, mask.As32())
		return mask
	})
}

func markTextAVX512() {
	markTextLoop("markTextAVX512", build.ZMM, func(text, marks operand.Mem, sought []reg.VecVirtual, all reg.VecVirtual) {
		bytes := build.ZMM()
		build.VMOVDQU64(text, bytes)
		build.VPORQ(bytes, all, all)
		for i, v := range sought {
			found := build.K()
			if i == len(sought)-1 {
				build.VPCMPGTB(bytes, v, found)
			} else {
				build.VPCMPEQB(bytes, v, found)
			}
			build.KMOVQ(found, marks.Offset(8*i))
		}
	}, func(all reg.VecVirtual) reg.Register {
		found, mask := build.K(), build.GP64()
		build.VPMOVB2M(all, found)
		build.KMOVQ(found, mask)
		return mask
	})
}

// bitPlacesLoop writes a function that runs a word's code for each word. That code writes the places
// of the word's count bits from out on, with up to 64 entries in all, and may jump to "next".
func bitPlacesLoop(name string, prepare func() (code func(word, count, base, out reg.GPVirtual))) {
	build.TEXT(name, attr.NOSPLIT, "func(places []uint32, words []uint64) int")
	build.Pragma("noescape")
	places := build.Load(build.Param("places").Base(), build.GP64())
	room := build.Load(build.Param("places").Len(), build.GP64())
	words := build.Load(build.Param("words").Base(), build.GP64())
	left := build.Load(build.Param("words").Len(), build.GP64())
	n, base := build.GP64(), build.GP64()
	build.XORQ(n, n)
	build.XORQ(base, base)
	build.SUBQ(operand.U8(64), room)
	code := prepare()

	build.Label("word")
	build.DECQ(left)
	build.JL(operand.LabelRef("done"))
	build.CMPQ(n, room)
	build.JG(operand.LabelRef("full"))
	word, count, out := build.GP64(), build.GP64(), build.GP64()
	build.MOVQ(operand.Mem{Base: words}, word)
	build.POPCNTQ(word, count)
	build.JZ(operand.LabelRef("next"))
	build.LEAQ(operand.Mem{Base: places, Index: n, Scale: 4}, out)
	build.ADDQ(count, n)
	code(word, count, base, out)
	build.Label("next")
	build.ADDQ(operand.U8(8), words)
	build.ADDQ(operand.U8(64), base)
	build.JMP(operand.LabelRef("word"))

	build.Label("full")
	build.MOVQ(operand.I32(-1), n)
	build.Label("done")
	build.Store(n, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

// bitPlacesAVX2 writes eight places at a time, wanted or not, which spares a branch for each bit.
func bitPlacesAVX2() {
	bitPlacesLoop("bitPlacesAVX2", func() func(word, count, base, out reg.GPVirtual) {
		return func(word, count, base, out reg.GPVirtual) {
			build.Label("eight")
			for i := range 8 {
				place := build.GP64()
				build.TZCNTQ(word, place)
				build.BLSRQ(word, word)
				build.ADDQ(base, place)
				build.MOVL(place.As32(), operand.Mem{Base: out, Disp: 4 * i})
			}
			build.ADDQ(operand.U8(32), out)
			build.SUBQ(operand.U8(8), count)
			build.JG(operand.LabelRef("eight"))
		}
	})
}

// bitPlacesAVX512 compresses the bytes 0 to 63 by the word, and widens them sixteen at a time.
func bitPlacesAVX512() {
	table := build.GLOBL("bytePlaces", attr.RODATA|attr.NOPTR)
	for i := range 8 {
		build.DATA(8*i, operand.U64(0x0706050403020100+uint64(i)*0x0808080808080808))
	}
	bitPlacesLoop("bitPlacesAVX512", func() func(word, count, base, out reg.GPVirtual) {
		ascending := build.ZMM()
		build.VMOVDQU64(table, ascending)
		return func(word, count, base, out reg.GPVirtual) {
			mask, packed, bases := build.K(), build.ZMM(), build.ZMM()
			build.KMOVQ(word, mask)
			build.VMOVDQA64(ascending, packed)
			build.VPCOMPRESSB(ascending, mask, packed)
			build.VPBROADCASTD(base.As32(), bases)
			for quarter := range 4 {
				if quarter == 2 {
					build.CMPQ(count, operand.U8(32))
					build.JLE(operand.LabelRef("next"))
				}
				wide := build.ZMM()
				build.VPMOVZXBD(packed.AsX(), wide)
				build.VPADDD(bases, wide, wide)
				build.VMOVDQU32(wide, operand.Mem{Base: out, Disp: 64 * quarter})
				if quarter < 3 {
					build.VALIGND(operand.U8(4), packed, packed, packed)
				}
			}
		}
	})
}
