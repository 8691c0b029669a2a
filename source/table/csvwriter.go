package table

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
)

type csvWriter struct {
	to io.Writer
	// compressor, if not nil, is closed with the table.
	compressor io.Closer
	headings   []Heading
	// pending holds whole rows and then the current one, each of whose cells ends in a comma.
	pending []byte
	cells   int
	err     error
}

const csvFlushSize = 256 << 10

func newCSVWriter(to io.Writer, compressor io.Closer, headings []Heading) *csvWriter {
	w := &csvWriter{to: to, compressor: compressor, headings: headings}
	for _, heading := range headings {
		w.String(heading.Name)
	}
	w.err = w.EndRow()
	return w
}

func (w *csvWriter) endCell(pending []byte) {
	pending = append(pending, ',')
	w.pending = pending
	w.cells++
}

func (w *csvWriter) String(text string) { w.endCell(appendCSV(w.pending, text)) }
func (w *csvWriter) Bytes(text []byte)  { w.endCell(appendCSV(w.pending, text)) }
func (w *csvWriter) Int(n int64)        { w.endCell(strconv.AppendInt(w.pending, n, 10)) }
func (w *csvWriter) Day(day int32)      { w.endCell(appendDay(w.pending, int64(day))) }
func (w *csvWriter) Time(second int64)  { w.endCell(appendTime(w.pending, second)) }
func (w *csvWriter) Null()              { w.endCell(w.pending) }

func (w *csvWriter) Float(x float64) {
	if w.cells < len(w.headings) && w.headings[w.cells].Type == Float32 {
		w.endCell(appendFloat(w.pending, float64(float32(x)), 32))
	} else {
		w.endCell(appendFloat(w.pending, x, 64))
	}
}

func (w *csvWriter) EndRow() error {
	if w.cells != len(w.headings) || w.cells == 0 {
		w.err = cmp.Or(w.err, errRowWidth(w.cells, len(w.headings)))
	} else {
		w.pending[len(w.pending)-1] = '\n'
	}
	w.cells = 0
	if len(w.pending) >= csvFlushSize {
		w.flush()
	}
	return w.err
}

func errRowWidth(cells, columns int) error {
	return fmt.Errorf("a row of %d cells was written to a table of %d columns", cells, columns)
}

func (w *csvWriter) flush() {
	if w.err == nil {
		_, w.err = w.to.Write(w.pending)
	}
	w.pending = w.pending[:0]
}

func (w *csvWriter) Close() error {
	if w.cells != 0 {
		w.err = cmp.Or(w.err, errRowWidth(w.cells, len(w.headings)))
	}
	w.flush()
	if w.compressor != nil {
		w.err = cmp.Or(w.err, w.compressor.Close())
	}
	return w.err
}

// needsQuotes marks the bytes that end a cell for some reader. A spreadsheet that parts cells at
// semicolons or tabs would otherwise find a formula in the middle of one.
var needsQuotes = [math.MaxUint8 + 1]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true}

func appendCSV[T string | []byte](to []byte, text T) []byte {
	quoted := false
	for i := range len(text) {
		quoted = quoted || needsQuotes[text[i]]
	}
	if quoted {
		to = append(to, '"')
	}
	if isFormula(text) {
		to = append(to, '\'')
	}
	if !quoted {
		return append(to, text...)
	}
	for i := range len(text) {
		if to = append(to, text[i]); text[i] == '"' {
			to = append(to, '"')
		}
	}
	return append(to, '"')
}

// isFormula reports whether text is guarded with an apostrophe: if a spreadsheet would run it, or if
// it looks like such text guarded already, which keeps the guard reversible.
func isFormula[T string | []byte](text T) bool {
	i := 0
	for i < len(text) && (text[i] == '\'' || text[i] <= ' ') {
		i++
	}
	if i == len(text) {
		return false
	}
	switch text[i] {
	case '=', '@', '+':
		return true
	case '-':
		return !isDecimal(text[i+1:])
	}
	return false
}

// isDecimal reports whether text has only digits, a point, an exponent and a per cent sign, in a
// number's order. The empty text passes, since a lone dash is no formula.
func isDecimal[T string | []byte](text T) bool {
	i := 0
	skip := func(low, high byte, most int) (found bool) {
		for ; most > 0 && i < len(text) && low <= text[i] && text[i] <= high; most-- {
			i, found = i+1, true
		}
		return found
	}
	digits := skip('0', '9', len(text))
	skip('.', '.', 1)
	digits = skip('0', '9', len(text)) || digits
	if digits && (skip('e', 'e', 1) || skip('E', 'E', 1)) {
		_ = skip('+', '+', 1) || skip('-', '-', 1)
		digits = skip('0', '9', len(text))
	}
	skip('%', '%', 1)
	return len(text) == 0 || digits && i == len(text)
}

// Unguard undoes the one change that writing CSV makes to text: the apostrophe put before a cell
// such as =1+1, which a spreadsheet would run. It returns any other cell as it is.
func Unguard(cell []byte) []byte {
	if len(cell) > 1 && cell[0] == '\'' && isFormula(cell[1:]) {
		return cell[1:]
	}
	return cell
}
