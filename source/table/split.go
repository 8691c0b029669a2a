package table

import (
	"bytes"
	"math/bits"
)

// A splitter finds the rows and cells of a chunk.
type splitter struct {
	chunk
	// bounds holds the offsets of the separators: cell i lies between bounds[i] and bounds[i+1].
	bounds []uint32
	// firsts holds the first cell of each row, and then the number of cells.
	firsts []uint32
	// lines holds each row's distance from the first line, if the chunk is multiline.
	lines []uint32
}

func (s *splitter) split() {
	s.bounds = offsets(s.bounds, s.separators)
	firsts := append(s.firsts[:0], 0)
	before := 0
	for w, separators := range s.separators {
		for ends := s.rowEnds[w]; ends != 0; ends &= ends - 1 {
			firsts = append(firsts, uint32(before+bits.OnesCount64(separators&(ends^(ends-1)))))
		}
		before += bits.OnesCount64(separators)
	}
	s.firsts = firsts
	if s.multiline {
		s.lines = resize(s.lines, s.rows())
		line := 0
		for row := range s.lines {
			s.lines[row] = uint32(line)
			line += countLines(s.text[s.bounds[firsts[row]]+1 : s.bounds[firsts[row+1]]+1])
		}
	}
}

func (s *splitter) rows() int { return len(s.firsts) - 1 }

func (s *splitter) width(row int) int { return int(s.firsts[row+1] - s.firsts[row]) }

func (s *splitter) line(row int) int {
	if s.multiline {
		return s.firstLine + int(s.lines[row])
	}
	return s.firstLine + row
}

// raw returns a cell as the file has it.
func (s *splitter) raw(row, column int) []byte {
	cell := int(s.firsts[row]) + column
	return s.text[s.bounds[cell]+1 : s.bounds[cell+1]]
}

// string returns a cell's text, and leaves the chunk as it is.
func (s *splitter) string(row, column int) string {
	cell := bytes.Clone(s.raw(row, column))
	start, end := unquote(cell, 0, uint32(len(cell)))
	start, end = unwrap(cell, start, end)
	return string(cell[start:end])
}

func (s *splitter) strings(row int) []string {
	cells := make([]string, s.width(row))
	for column := range cells {
		cells[column] = s.string(row, column)
	}
	return cells
}

// isBlank reports whether a row has nothing in the given column or after it.
func (s *splitter) isBlank(row, from int) bool {
	for column := from; column < s.width(row); column++ {
		cell := s.raw(row, column)
		start, end := trim(cell, 0, uint32(len(cell)))
		if end-start >= 2 && cell[start] == '"' && cell[end-1] == '"' {
			start, end = trim(cell, start+1, end-1)
		}
		if start != end {
			return false
		}
	}
	return true
}
