package kernel

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMarkTextAgreesWithAByteLoop(t *testing.T) {
	eachVariant(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			words := rapid.IntRange(0, 4).Draw(t, "words")
			delimiter := rapid.SampledFrom([]byte{0, ',', '\t', '|'}).Draw(t, "delimiter")
			highest := rapid.SampledFrom([]byte{0x30, 0x7F, 0xFF}).Draw(t, "highest")
			text := rapid.SliceOfN(rapid.ByteMax(highest), words*TextWord, words*TextWord).Draw(t, "text")
			want, wantASCII := make([]TextMarks, words), true
			for i, b := range text {
				m := &want[i/TextWord]
				for mark, set := range map[*uint64]bool{
					&m.Delimiter: b == delimiter, &m.LF: b == '\n', &m.CR: b == '\r', &m.Quote: b == '"', &m.Odd: b <= ' ' || b > 0x7F,
				} {
					if set {
						*mark |= 1 << (i % TextWord)
					}
				}
				wantASCII = wantASCII && b <= 0x7F
			}
			got := make([]TextMarks, words)
			if ascii := MarkText(got, text, delimiter); ascii != wantASCII || !slices.Equal(got, want) {
				t.Fatalf("got %x, %v; want %x, %v", got, ascii, want, wantASCII)
			}
		})
	})
}

func TestBitPlacesAgreesWithABitLoop(t *testing.T) {
	eachVariant(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			words := rapid.SliceOfN(rapid.Uint64(), 0, 8).Draw(t, "words")
			var want []uint32
			for i := range 64 * len(words) {
				if words[i/64]>>(i%64)&1 == 1 {
					want = append(want, uint32(i))
				}
			}
			got := make([]uint32, len(want)+TextWord)
			if n := BitPlaces(got, words); !slices.Equal(got[:n], want) {
				t.Fatalf("got %v, want %v", got[:n], want)
			}
		})
		if n := bitPlaces(make([]uint32, TextWord), []uint64{1, 1}); n != -1 {
			t.Errorf("with too little room, got %d, want -1", n)
		}
	})
}
