package learn

import (
	"math"
	"slices"

	"github.com/claimml/claimml/internal/memory"
)

// MaxCells is the most flags, and the most numbers, that the rows of a [Matrix] may list.
const MaxCells = math.MaxUint32

// A Matrix holds sparse rows. Its first columns are flags, which are 0 or 1; the rest are numbers
// or counts. A cell that a row does not list is 0, and a missing number is NaN.
type Matrix struct {
	flagColumns, numberColumns int

	flagStart   []uint32 // row i has flags[flagStart[i]:flagStart[i+1]]
	flags       []uint32
	numberStart []uint32
	columns     []uint32
	values      []float32
}

// A Row lists the cells of a matrix row that are not 0, in ascending order of column.
type Row struct {
	// Flags are the flag columns that are set.
	Flags []uint32
	// Columns are the number columns that have Values. They count from the matrix's first column.
	Columns []uint32
	Values  []float32
}

// NewMatrix returns a matrix with no row, whose columns are the given numbers of flags and numbers.
func NewMatrix(flags, numbers int) *Matrix {
	return &Matrix{flagColumns: flags, numberColumns: numbers, flagStart: []uint32{0}, numberStart: []uint32{0}}
}

// Len returns the number of rows.
func (m *Matrix) Len() int { return len(m.flagStart) - 1 }

// Columns returns the number of columns, flags and numbers together.
func (m *Matrix) Columns() int { return m.flagColumns + m.numberColumns }

// FlagColumns returns the number of flag columns, which is also the index of the first number column.
func (m *Matrix) FlagColumns() int { return m.flagColumns }

// Cells returns how many flags and how many numbers the rows list.
func (m *Matrix) Cells() (flags, numbers int) { return len(m.flags), len(m.values) }

// Flags returns the set flags of row i, which the caller must not change.
func (m *Matrix) Flags(i int) []uint32 { return m.flags[m.flagStart[i]:m.flagStart[i+1]] }

// Numbers returns the listed numbers of row i and their columns, which the caller must not change.
func (m *Matrix) Numbers(i int) (columns []uint32, values []float32) {
	lo, hi := m.numberStart[i], m.numberStart[i+1]
	return m.columns[lo:hi], m.values[lo:hi]
}

// Row returns row i, which the caller must not change.
func (m *Matrix) Row(i int) Row {
	columns, values := m.Numbers(i)
	return Row{m.Flags(i), columns, values}
}

// Grow makes room for that many more rows, flags and numbers.
func (m *Matrix) Grow(rows, flags, numbers int) {
	m.flags = memory.Grow(m.flags, flags)
	m.flagStart, m.numberStart = memory.Grow(m.flagStart, rows), memory.Grow(m.numberStart, rows)
	m.columns, m.values = memory.Grow(m.columns, numbers), memory.Grow(m.values, numbers)
}

// Reset removes all rows, and keeps their memory.
func (m *Matrix) Reset() {
	m.flagStart, m.flags = m.flagStart[:1], m.flags[:0]
	m.numberStart, m.columns, m.values = m.numberStart[:1], m.columns[:0], m.values[:0]
}

// AppendAll copies the rows of a matrix of the same shape to the end.
func (m *Matrix) AppendAll(other *Matrix) {
	for i := range other.Len() {
		m.flagStart = append(m.flagStart, uint32(len(m.flags))+other.flagStart[i+1])
		m.numberStart = append(m.numberStart, uint32(len(m.values))+other.numberStart[i+1])
	}
	m.flags = append(m.flags, other.flags...)
	m.columns, m.values = append(m.columns, other.columns...), append(m.values, other.values...)
}

// Append copies a row to the end of the matrix.
func (m *Matrix) Append(row Row) {
	m.flags = append(m.flags, row.Flags...)
	m.flagStart = append(m.flagStart, uint32(len(m.flags)))
	m.columns = append(m.columns, row.Columns...)
	m.values = append(m.values, row.Values...)
	m.numberStart = append(m.numberStart, uint32(len(m.values)))
}

// Pick returns a matrix of the given rows, in their order.
func (m *Matrix) Pick(rows []int32) *Matrix {
	var flags, numbers int
	for _, i := range rows {
		flags += int(m.flagStart[i+1] - m.flagStart[i])
		numbers += int(m.numberStart[i+1] - m.numberStart[i])
	}
	picked := NewMatrix(m.flagColumns, m.numberColumns)
	picked.Grow(len(rows), flags, numbers)
	for _, i := range rows {
		picked.Append(m.Row(int(i)))
	}
	return picked
}

// WithoutColumns returns a matrix of the same shape in which the marked columns are 0.
func (m *Matrix) WithoutColumns(drop []bool) *Matrix {
	kept := NewMatrix(m.flagColumns, m.numberColumns)
	kept.Grow(m.Len(), len(m.flags), len(m.values))
	for i := range m.Len() {
		for _, column := range m.Flags(i) {
			if !drop[column] {
				kept.flags = append(kept.flags, column)
			}
		}
		columns, values := m.Numbers(i)
		for j, column := range columns {
			if !drop[column] {
				kept.columns, kept.values = append(kept.columns, column), append(kept.values, values[j])
			}
		}
		kept.Append(Row{}) // ends the row
	}
	return kept
}

// At returns the cell of row i in the given column.
func (m *Matrix) At(i int, column uint32) float32 {
	if int(column) < m.flagColumns {
		if _, set := slices.BinarySearch(m.Flags(i), column); set {
			return 1
		}
		return 0
	}
	columns, values := m.Numbers(i)
	if j, listed := slices.BinarySearch(columns, column); listed {
		return values[j]
	}
	return 0
}

// appendChanged appends a copy of the row with another value in one column.
func (m *Matrix) appendChanged(row Row, column uint32, value float32) {
	if int(column) < m.flagColumns {
		before, after := around(row.Flags, column)
		m.flags = append(m.flags, row.Flags[:before]...)
		if value != 0 {
			m.flags = append(m.flags, column)
		}
		m.Append(Row{row.Flags[after:], row.Columns, row.Values})
		return
	}
	before, after := around(row.Columns, column)
	m.columns, m.values = append(m.columns, row.Columns[:before]...), append(m.values, row.Values[:before]...)
	if value != 0 {
		m.columns, m.values = append(m.columns, column), append(m.values, value)
	}
	m.Append(Row{row.Flags, row.Columns[after:], row.Values[after:]})
}

// around returns where the columns below the given one end, and where those above it start.
func around(columns []uint32, column uint32) (before, after int) {
	before, found := slices.BinarySearch(columns, column)
	if found {
		return before, before + 1
	}
	return before, before
}

// Shape returns the matrix's shape.
func (m *Matrix) Shape() Shape { return Shape{m.flagColumns, m.Columns()} }

// Counts returns, for each column, the number of rows that list it.
func (m *Matrix) Counts() []int {
	counts := make([]int, m.Columns())
	for _, column := range m.flags {
		counts[column]++
	}
	for _, column := range m.columns {
		counts[column]++
	}
	return counts
}
