package kernel

func markText(marks []TextMarks, text []byte, delimiter byte) bool {
	switch active {
	case avx512:
		return markTextAVX512(&marks[0].Delimiter, text, uint32(delimiter)) == 0
	case avx2:
		return markTextAVX2(&marks[0].Delimiter, text, uint32(delimiter)) == 0
	}
	return markTextPortable(marks, text, delimiter)
}

func bitPlaces(places []uint32, words []uint64) int {
	switch active {
	case avx512:
		return bitPlacesAVX512(places, words)
	case avx2:
		return bitPlacesAVX2(places, words)
	}
	return bitPlacesPortable(places, words)
}
