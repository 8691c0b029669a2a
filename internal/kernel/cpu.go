package kernel

import "golang.org/x/sys/cpu"

// An instructionSet is what a variant of a kernel needs. Each includes those before it.
type instructionSet int

const (
	portable instructionSet = iota
	avx2                    // with FMA, BMI1, BMI2 and POPCNT
	avx512                  // F, BW, DQ, VL, VBMI, VBMI2 and VPOPCNTDQ: Ice Lake, Zen 4 and later
)

// active is the best instruction set of this CPU. Only tests change it.
var active = detect()

func detect() instructionSet {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT {
		return portable
	}
	if x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL &&
		x.HasAVX512VBMI && x.HasAVX512VBMI2 && x.HasAVX512VPOPCNTDQ {
		return avx512
	}
	return avx2
}
