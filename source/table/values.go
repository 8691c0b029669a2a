package table

import "fmt"

// A valueList gathers the spelled values of a typed file.
type valueList struct {
	data       []byte
	start, end []uint32
	// err is set by a value or a list that is too long.
	err error
}

var errLargeValues = fmt.Errorf("the cells that are read together take more than %d MiB, which is the limit", maxInMemory>>20)

func (v *valueList) reset() { *v = valueList{data: v.data[:0], start: v.start[:0], end: v.end[:0]} }

// add takes the list's data with one more value appended, and returns that value's number.
func (v *valueList) add(data []byte) uint32 {
	switch {
	case len(data)-len(v.data) > maxField:
		v.err, data = errLongField, v.data
	case len(data) > maxInMemory:
		v.err, data = errLargeValues, v.data
	}
	v.start, v.end = append(v.start, uint32(len(v.data))), append(v.end, uint32(len(data)))
	v.data = data
	return uint32(len(v.end) - 1)
}

// cells returns the values, with [Slack] after them.
func (v *valueList) cells() Cells {
	padded := append(v.data, make([]byte, Slack)...) //nolint:gocritic // The list keeps the memory, but not the slack.
	v.data = padded[:len(v.data)]
	return Cells{Data: padded, Start: v.start, End: v.end}
}

// A speller appends the text of a value as a file stores it.
type speller func(to, stored []byte) []byte

// spellText appends text without the blanks at its ends.
func spellText(to, stored []byte) []byte {
	start, end := trim(stored, 0, uint32(len(stored)))
	return append(to, stored[start:end]...)
}
