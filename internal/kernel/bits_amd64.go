package kernel

func countBits(counts *[Batch]uint64, set, matrix []Block, stride int, columns *[Batch]uint32, highWords int, all uint64) uint32 {
	switch active {
	case avx512:
		return countBitsAVX512(counts, set, matrix, stride, columns, highWords, all)
	case avx2:
		return countBitsAVX2(counts, set, matrix, stride, columns, highWords, all)
	default:
		return countBitsPortable(counts, set, matrix, stride, columns, highWords, all)
	}
}

func splitBits(set, moved, column []Block, stride int, flip uint64) {
	switch active {
	case avx512:
		splitBitsAVX512(set, moved, column, stride, flip)
	case avx2:
		splitBitsAVX2(set, moved, column, stride, flip)
	default:
		splitBitsPortable(set, moved, column, stride, flip)
	}
}

func listBits(room []uint32, a, b []Block) int {
	switch active {
	case avx512:
		return listBitsAVX512(room, a, b)
	default:
		return listBitsPortable(room, a, b)
	}
}

func aboveBits(set []Block, values []uint8, limit uint8) {
	switch active {
	case avx512:
		aboveBitsAVX512(set, values, limit)
	case avx2:
		aboveBitsAVX2(set, values, limit)
	default:
		aboveBitsPortable(set, values, limit)
	}
}
