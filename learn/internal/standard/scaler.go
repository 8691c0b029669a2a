package standard

// A Cell is a standardised number, or the mark of a missing one. Columns count from the first number
// column, and the marks follow the numbers.
type Cell struct {
	Column uint32
	Value  float64
}

// A Scaler standardises rows.
type Scaler struct {
	Columns []Column

	first   uint32   // the matrix's first number column
	centred []uint32 // the columns whose zeros do not stay 0
	marks   []uint32
	width   int
}

// NewScaler returns the scaler of a matrix with that many flag columns and these number columns.
func NewScaler(flags int, columns []Column) *Scaler {
	s := &Scaler{Columns: columns, first: uint32(flags), marks: make([]uint32, len(columns)), width: len(columns)}
	for j, c := range columns {
		if c.Centre != 0 {
			s.centred = append(s.centred, uint32(j))
		}
		if c.Marked {
			s.marks[j] = uint32(s.width)
			s.width++
		}
	}
	return s
}

// Width returns the number of columns that cells can have.
func (s *Scaler) Width() int { return s.width }

// Centred returns the columns that have a cell in every row, in the order of those cells.
func (s *Scaler) Centred() []uint32 { return s.centred }

// Mark returns the column of the mark of number j, which must be Marked.
func (s *Scaler) Mark(j int) int { return int(s.marks[j]) }

// Append appends the cells of a row's numbers.
func (s *Scaler) Append(cells []Cell, columns []uint32, values []float32) []Cell {
	centred := s.centred
	for k, column := range columns {
		j := column - s.first
		for ; len(centred) > 0 && centred[0] <= j; centred = centred[1:] {
			if zero := centred[0]; zero < j {
				cells = append(cells, Cell{zero, s.Columns[zero].value(0)})
			}
		}
		cells = append(cells, Cell{j, s.Columns[j].value(values[k])})
		if IsMissing(values[k]) && s.Columns[j].Marked {
			cells = append(cells, Cell{s.marks[j], 1})
		}
	}
	for _, zero := range centred {
		cells = append(cells, Cell{zero, s.Columns[zero].value(0)})
	}
	return cells
}
