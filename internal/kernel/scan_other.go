//go:build !amd64

package kernel

func markText(marks []TextMarks, text []byte, delimiter byte) bool {
	return markTextPortable(marks, text, delimiter)
}

func bitPlaces(places []uint32, words []uint64) int { return bitPlacesPortable(places, words) }
