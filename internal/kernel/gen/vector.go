package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// blockBytes is the size of a kernel.Block.
const blockBytes = 64

// An isa emits the same operation as AVX-512 or as AVX2, so that a kernel has one source.
// A condition is a mask register in the first and a vector of all-ones lanes in the second.
type isa struct {
	name  string
	bytes int
}

var isas = []isa{{"AVX512", 64}, {"AVX2", 32}}

func (v isa) wide() bool { return v.bytes == 64 }

// lanes returns the number of 32-bit lanes.
func (v isa) lanes() int { return v.bytes / 4 }

// useKernelTypes lets signatures name the types of package kernel.
func useKernelTypes() { Package("github.com/claimml/claimml/internal/kernel/gen/standin") }

// text starts the variant of a function.
func (v isa) text(name, signature string) {
	TEXT(name+v.name, NOSPLIT, signature)
	Pragma("noescape")
}

func (v isa) ret() {
	VZEROUPPER()
	RET()
}

func (v isa) vec() reg.VecVirtual {
	if v.wide() {
		return ZMM()
	}
	return YMM()
}

func (v isa) zero() reg.VecVirtual {
	x := v.vec()
	VXORPS(x, x, x)
	return x
}

func (v isa) load(from Op) reg.VecVirtual {
	x := v.vec()
	VMOVUPS(from, x)
	return x
}

// spread returns a vector whose 32-bit lanes all hold the value in memory.
func (v isa) spread(from Mem) reg.VecVirtual {
	x := v.vec()
	VBROADCASTSS(from, x)
	return x
}

// constants holds the data sections already emitted, by name.
var constants = map[string]Mem{}

// table returns read-only memory that holds the given 32-bit values.
func table(name string, values ...uint32) Mem {
	if _, ok := constants[name]; !ok {
		constants[name] = GLOBL(name, RODATA|NOPTR)
		for i, value := range values {
			DATA(4*i, U32(value))
		}
	}
	return constants[name]
}

// series returns read-only memory that holds the 16 values f(0) to f(15).
func series(name string, f func(i uint32) uint32) Mem {
	values := make([]uint32, 16)
	for i := range values {
		values[i] = f(uint32(i))
	}
	return table(name, values...)
}

// integer returns a memory operand whose 32-bit lanes all hold the value.
func integer(name string, value uint32) Mem {
	return series(name, func(uint32) uint32 { return value })
}

// float returns a memory operand whose float32 lanes all hold the value.
func float(name string, value float32) Mem { return integer(name, math.Float32bits(value)) }

// Predicates of VCMPPS, ordered and quiet.
const (
	lessThan = 0x11
	atLeast  = 0x1d
)

// compare returns the condition "a predicate b" on float32 lanes.
func (v isa) compare(a reg.Register, predicate uint8, b Op) reg.Register {
	var condition reg.Register = YMM()
	if v.wide() {
		condition = K()
	}
	VCMPPS(U8(predicate), b, a, condition)
	return condition
}

// keep zeroes the 32-bit lanes of x in which the condition fails.
func (v isa) keep(x, condition reg.Register) {
	if v.wide() {
		VMOVAPS_Z(x, condition, x)
		return
	}
	VANDPS(condition, x, x)
}

// storeBits writes the condition as one bit a lane.
func (v isa) storeBits(condition reg.Register, to Mem) {
	if v.wide() {
		KMOVW(condition, to)
		return
	}
	bits := GP32()
	VMOVMSKPS(condition, bits)
	MOVB(bits.As8(), to)
}

// loadBits returns the condition whose lanes are the bits of a 32-bit word, from the given bit on.
func (v isa) loadBits(from Mem, bit int) reg.Register {
	if v.wide() {
		condition := K()
		KMOVW(from.Offset(bit/8), condition)
		return condition
	}
	condition := v.spread(from)
	VPSLLVD(series(fmt.Sprint("toSign", bit), func(i uint32) uint32 { return 31 - uint32(bit) - i%8 }), condition, condition)
	VPSRAD(U8(31), condition, condition)
	return condition
}

// spreadWhere gives the 32-bit lanes of x in which the condition holds the value in memory.
func (v isa) spreadWhere(x, condition reg.Register, from Mem) {
	if v.wide() {
		VBROADCASTSS(from, condition, x)
		return
	}
	VBLENDVPS(condition, v.spread(from), x, x)
}

// base returns a register that points at the first element of a slice parameter.
func base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// length returns a register that holds the length of a slice parameter.
func length(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

// word returns a register that holds a 64-bit parameter.
func word(name string) reg.Register { return Load(Param(name), GP64()) }

// address returns where a parameter lies in the frame.
func address(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// repeat emits a loop that runs body until count, less step each time, is no longer positive.
func repeat(label string, count reg.Register, step int, body func()) {
	TESTQ(count, count)
	JLE(LabelRef(label + "_done"))
	Label(label)
	body()
	SUBQ(U32(step), count)
	JG(LabelRef(label))
	Label(label + "_done")
}

// advance moves each pointer on by that many bytes.
func advance(bytes int, pointers ...reg.Register) {
	for _, pointer := range pointers {
		ADDQ(U32(bytes), pointer)
	}
}

func at(pointer reg.Register, offset int) Mem { return Mem{Base: pointer, Disp: offset} }
