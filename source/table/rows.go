package table

import "context"

// Find returns the first column with the name, compared by [Fold], or -1.
func (t *Table) Find(name string) int {
	name = Fold(name)
	for i, column := range t.Columns {
		if Fold(column.Name) == name {
			return i
		}
	}
	return -1
}

// Rows calls do for each row in order, with all its cells; a list's values are joined by spaces.
// The slice is reused. It suits small tables, since it makes a string of every cell.
func (t *Table) Rows(ctx context.Context, do func(line int, cells []string) error) error {
	cells := make([]string, len(t.Columns))
	_, err := t.Scan(ctx, Scan{Columns: t.allColumns(), Merge: func(_ int, b *Block) error {
		for row := range b.Rows {
			for i := range cells {
				cells[i] = b.Columns[i].Text(row, " ")
			}
			if err := do(b.Line(row), cells); err != nil {
				return err
			}
		}
		return nil
	}})
	return err
}

func (t *Table) allColumns() []int {
	columns := make([]int, len(t.Columns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}
