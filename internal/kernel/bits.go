package kernel

import "math/bits"

//go:generate go run -C gen main.go vector.go bits.go -out ../bits_asm_amd64.s -stubs ../bits_asm_amd64.go -pkg kernel

// The sizes of a [Block].
const (
	BlockWords = 8
	BlockRows  = 64 * BlockWords
)

// A Block is a set of up to 512 rows, a bit for each.
type Block [BlockWords]uint64

// Set adds row i.
func (b *Block) Set(i int) { b[i>>6&(BlockWords-1)] |= 1 << (i & 63) }

// Has reports whether row i is in the set.
func (b *Block) Has(i int) bool { return b[i>>6&(BlockWords-1)]>>(i&63)&1 != 0 }

// Blocks returns the number of blocks that hold that many rows.
func Blocks(rows int) int { return (rows + BlockRows - 1) / BlockRows }

// FillBlocks makes the blocks the set of the first rows.
func FillBlocks(set []Block, rows int) {
	for word := range len(set) * BlockWords {
		set[word/BlockWords][word%BlockWords] = 1<<min(max(rows-64*word, 0), 64) - 1
	}
}

// Batch is the number of columns that [CountBits] takes.
const Batch = 16

// CountBits counts the rows that a set shares with each of 16 columns; block b of column c is
// matrix[b*stride+c]. Rows in the set's first highWords words count in the high half of a count,
// the others in the low half. Bit i of the result is set if counts[i] is neither 0 nor all.
func CountBits(counts *[Batch]uint64, set, matrix []Block, stride int, columns *[Batch]uint32, highWords int, all uint64) uint32 {
	return countBits(counts, set, matrix[:len(set)*stride], stride, columns, highWords, all)
}

func countBitsPortable(counts *[Batch]uint64, set, matrix []Block, stride int, columns *[Batch]uint32, highWords int, all uint64) (varied uint32) {
	*counts = [Batch]uint64{}
	for b := range set {
		row := matrix[b*stride:]
		for w, word := range &set[b] {
			if word == 0 {
				continue
			}
			shift := 0
			if b*BlockWords+w < highWords {
				shift = 32
			}
			for i, c := range columns {
				counts[i] += uint64(bits.OnesCount64(row[c][w]&word)) << shift
			}
		}
	}
	for i, count := range counts {
		if count != 0 && count != all {
			varied |= 1 << i
		}
	}
	return varied
}

// SplitBits moves from set to moved the rows that are in a column, or with invert those that are
// not. Block b of the column is column[b*stride].
func SplitBits(set, moved, column []Block, stride int, invert bool) {
	var flip uint64
	if invert {
		flip = ^flip
	}
	splitBits(set, moved[:len(set)], column[:(len(set)-1)*stride+1], stride, flip)
}

func splitBitsPortable(set, moved, column []Block, stride int, flip uint64) {
	for b := range set {
		for w, word := range &column[b*stride] {
			moved[b][w] = set[b][w] & (word ^ flip)
			set[b][w] ^= moved[b][w]
		}
	}
}

// ListSlack is how much room [ListBits] needs after the rows that it lists.
const ListSlack = 16

// ListBits returns, in room, the rows that are in both sets, ascending. The room must hold all the
// rows of the blocks, or all that are in both, and [ListSlack] more.
func ListBits(room []uint32, a, b []Block) []uint32 { return room[:listBits(room, a, b[:len(a)])] }

func listBitsPortable(room []uint32, a, b []Block) (n int) {
	for i := range a {
		for w, word := range &a[i] {
			for word &= b[i][w]; word != 0; word &= word - 1 {
				room[n] = uint32(i*BlockRows + w*64 + bits.TrailingZeros64(word))
				n++
			}
		}
	}
	return n
}

// AboveBits makes set the rows whose value is above the limit. There is a value for every row of
// the blocks.
func AboveBits(set []Block, values []uint8, limit uint8) {
	aboveBits(set, values[:len(set)*BlockRows], limit)
}

func aboveBitsPortable(set []Block, values []uint8, limit uint8) {
	for word := range len(set) * BlockWords {
		var above uint64
		for i, value := range values[64*word:][:64] {
			above |= (uint64(limit) - uint64(value)) >> 63 << i
		}
		set[word/BlockWords][word%BlockWords] = above
	}
}
