package metrics

import (
	"math"
	"slices"
)

const (
	radixBits = 11
	radixSize = 1 << radixBits
	// radixFrom is the length from which a radix sort beats a comparison sort.
	radixFrom = 256
)

// descending returns the rows from the highest score to the lowest, ties in row order.
// No score may be NaN.
//
// A row's number rides below half of its key in one word, so the first sort moves eight bytes a
// row, and only rows that agree in the upper half of their keys are sorted by the lower half.
func descending(scores []float64) []uint32 {
	words := make([]uint64, len(scores))
	spare := make([]uint64, len(scores))
	for row, score := range scores {
		words[row] = sortKey(score)&^math.MaxUint32 | uint64(row)
	}
	sortByUpperHalf(words, spare)

	order := make([]uint32, len(scores))
	for lo := 0; lo < len(words); {
		hi := lo + 1
		for hi < len(words) && words[hi]>>32 == words[lo]>>32 {
			hi++
		}
		run := words[lo:hi]
		if len(run) > 1 {
			for i, word := range run {
				run[i] = sortKey(scores[uint32(word)])<<32 | word&math.MaxUint32
			}
			sortByUpperHalf(run, spare[lo:hi])
		}
		for i, word := range run {
			order[lo+i] = uint32(word)
		}
		lo = hi
	}
	return order
}

// sortKey maps higher scores to lower keys, and both zeros to one key.
func sortKey(score float64) uint64 {
	if score == 0 {
		score = 0
	}
	bits := math.Float64bits(score)
	if bits>>63 == 0 {
		return bits ^ math.MaxInt64
	}
	return bits
}

// sortByUpperHalf sorts words whose lower halves already ascend.
func sortByUpperHalf(words, spare []uint64) {
	if len(words) < radixFrom || slices.IsSorted(words) {
		slices.Sort(words)
		return
	}
	var starts [3][radixSize]uint32
	for _, word := range words {
		starts[0][word>>32%radixSize]++
		starts[1][word>>(32+radixBits)%radixSize]++
		starts[2][word>>(32+2*radixBits)]++
	}
	from, to := words, spare
	for pass := range starts {
		next, shift := &starts[pass], 32+pass*radixBits
		var sum uint32
		for digit, n := range next {
			next[digit], sum = sum, sum+n
		}
		for _, word := range from {
			digit := word >> shift % radixSize
			to[next[digit]] = word
			next[digit]++
		}
		from, to = to, from
	}
	copy(words, from)
}
