package review

import (
	"context"
	"slices"

	"github.com/claimml/claimml/source/table"
)

// eachRow calls do with the chosen cells of each row, in order. The cell of column -1 is empty.
func eachRow(ctx context.Context, t *table.Table, columns []int, do func(line int, cells []string) error) error {
	cells := make([]string, len(columns))
	present := slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return column < 0 })
	_, err := t.Scan(ctx, table.Scan{Columns: present, Merge: func(_ int, b *table.Block) error {
		for row := range b.Rows {
			read := b.Columns
			for i, column := range columns {
				if column >= 0 {
					cells[i], read = read[0].Text(row, " "), read[1:]
				}
			}
			if err := do(b.Line(row), cells); err != nil {
				return err
			}
		}
		return nil
	}})
	return err
}

// columnsNamed returns the columns with a name, whatever its case and spacing.
func columnsNamed(t *table.Table, name string) (found []int) {
	for i, column := range t.Columns {
		if table.Fold(column.Name) == table.Fold(name) {
			found = append(found, i)
		}
	}
	return found
}
