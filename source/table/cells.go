package table

import (
	"bytes"
	"errors"
	"fmt"
	"unicode"
	"unicode/utf8"
)

// isBlank reports whether a character is one that is trimmed from the ends of cells.
func isBlank(r rune) bool {
	return r <= ' ' || r == '\uFEFF' || r == '\u200B' || unicode.IsSpace(r)
}

// isBare reports whether a cell that starts and ends so surely has no blanks or quotes round it.
func isBare(first, last byte) bool { return int8(first) > '"' && int8(last) > '"' }

// peel returns a delimited cell without blanks or outer quotes, and leaves any other quotes as they are.
func peel(cell []byte) []byte {
	start, end := trim(cell, 0, uint32(len(cell)))
	if end-start >= 2 && cell[start] == '"' && cell[end-1] == '"' {
		start, end = trim(cell, start+1, end-1)
	}
	return cell[start:end]
}

// trim returns the bounds of data[start:end] without blanks at its ends.
func trim(data []byte, start, end uint32) (uint32, uint32) {
	for start < end && data[end-1] <= ' ' {
		end--
	}
	for start < end && data[start] <= ' ' {
		start++
	}
	if start == end || data[start]|data[end-1] < utf8.RuneSelf {
		return start, end
	}
	rest := bytes.TrimLeftFunc(data[start:end], isBlank)
	start = end - uint32(len(rest))
	return start, start + uint32(len(bytes.TrimRightFunc(rest, isBlank)))
}

// unquote returns the bounds of a delimited cell's text. It undoes doubled quotes in place, so it is
// called once for a cell. Text after the closing quote is kept, as spreadsheets keep it.
func unquote(data []byte, start, end uint32) (uint32, uint32) {
	start, end = trim(data, start, end)
	if end-start < 2 || data[start] != '"' {
		return start, end
	}
	start++
	to := start
	for from, inside := start, true; from < end; from++ {
		if inside && data[from] == '"' {
			if inside = from+1 < end && data[from+1] == '"'; !inside {
				continue
			}
			from++
		}
		data[to] = data[from]
		to++
	}
	return trim(data, start, to)
}

// unwrap returns the bounds of 0389 in ="0389", the formula by which exports make a spreadsheet
// keep leading zeros, and otherwise the bounds given.
func unwrap(data []byte, start, end uint32) (uint32, uint32) {
	if end-start >= 3 && data[start] == '=' && data[start+1] == '"' && bytes.IndexByte(data[start+2:end], '"') == int(end-start-3) {
		return trim(data, start+2, end-1)
	}
	return start, end
}

var (
	errNotUTF8   = errors.New("the text is not UTF-8. Say what it is with --encoding, such as --encoding windows-1252")
	errLongField = fmt.Errorf("a cell is longer than %d MiB, which is the limit. Look for a quote that is left open", maxField>>20)
)

// checkCells refuses a block in which a cell is too long or is not UTF-8.
func checkCells(b *Block, names []string) error {
	for row := range b.Rows {
		for i := range b.Columns {
			switch cell := b.Columns[i].At(row); {
			case len(cell) > maxField:
				return errorAt(b.Line(row), "column %q: %w", names[i], errLongField)
			case !utf8.Valid(cell):
				return errorAt(b.Line(row), "column %q: %w", names[i], errNotUTF8)
			}
		}
	}
	return nil
}

// namesOf returns the names of the chosen columns.
func namesOf(all []Column, chosen []int) []string {
	names := make([]string, len(chosen))
	for i, column := range chosen {
		names[i] = all[column].Name
	}
	return names
}
