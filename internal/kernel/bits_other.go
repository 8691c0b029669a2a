//go:build !amd64

package kernel

func countBits(counts *[Batch]uint64, set, matrix []Block, stride int, columns *[Batch]uint32, highWords int, all uint64) uint32 {
	return countBitsPortable(counts, set, matrix, stride, columns, highWords, all)
}

func splitBits(set, moved, column []Block, stride int, flip uint64) {
	splitBitsPortable(set, moved, column, stride, flip)
}

func listBits(room []uint32, a, b []Block) int {
	return listBitsPortable(room, a, b)
}

func aboveBits(set []Block, values []uint8, limit uint8) {
	aboveBitsPortable(set, values, limit)
}
