package kernel

import (
	"encoding/binary"
	"math/bits"
)

//go:generate go run -C gen main.go scan.go -out ../scan_asm_amd64.s -stubs ../scan_asm_amd64.go -pkg kernel

// TextWord is the number of bytes that one [TextMarks] describes.
const TextWord = 64

// TextMarks says where the bytes that matter to a table lie in [TextWord] bytes of text. The lowest
// bit stands for the first byte.
type TextMarks struct {
	Delimiter, LF, CR, Quote uint64
	// Odd marks spaces, control characters and bytes outside ASCII.
	Odd uint64
}

// MarkText fills marks from text, which has [TextWord] bytes for each, and reports whether those
// bytes are all ASCII.
func MarkText(marks []TextMarks, text []byte, delimiter byte) (ascii bool) {
	return len(marks) == 0 || markText(marks, text[:len(marks)*TextWord], delimiter)
}

func markTextPortable(marks []TextMarks, text []byte, delimiter byte) bool {
	const each, high = 0x0101010101010101, 0x8080808080808080
	// unset packs the high bits of eight bytes into one byte, inverted.
	unset := func(x uint64) uint64 { return (^x & high) * 0x0002040810204081 >> 56 }
	equal := func(x uint64, b byte) uint64 {
		x ^= each * uint64(b)
		return unset(x&^high + ^uint64(high) | x)
	}
	var all uint64
	for w := range marks {
		var m TextMarks
		for i := 0; i < TextWord; i += 8 {
			x := binary.LittleEndian.Uint64(text[w*TextWord+i:])
			m.Delimiter |= equal(x, delimiter) << i
			m.LF |= equal(x, '\n') << i
			m.CR |= equal(x, '\r') << i
			m.Quote |= equal(x, '"') << i
			m.Odd |= unset((x&^high+each*(0x7F-' '))&^x) << i
			all |= x
		}
		marks[w] = m
	}
	return all&high == 0
}

// BitPlaces writes the places of the set bits of words, in order, and returns how many there are.
// Places must have room for them and for [TextWord] more, which it may overwrite.
func BitPlaces(places []uint32, words []uint64) int {
	n := bitPlaces(places, words)
	if n < 0 {
		panic("kernel: BitPlaces has no room")
	}
	return n
}

// bitPlacesPortable, like its twins, returns -1 if it finds less than a word's room left.
func bitPlacesPortable(places []uint32, words []uint64) int {
	n := 0
	for w, word := range words {
		if len(places)-n < TextWord {
			return -1
		}
		for ; word != 0; word &= word - 1 {
			places[n] = uint32(w*TextWord + bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}
