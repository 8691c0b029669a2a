package table

import "slices"

// headerSearch is the number of rows, blank ones aside, among which the header is sought.
const headerSearch = 100

// A sampleRow is one of the first rows of a file.
type sampleRow struct {
	line  int
	cells []string
}

// filled counts the cells that hold something.
func (r sampleRow) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// hasNumber reports whether a cell is a number, as is common in data and rare in a header.
func (r sampleRow) hasNumber() bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && isDecimal(cell) })
}

// names returns the cells up to the last that holds something.
func (r sampleRow) names() []string {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return r.cells[:n]
}

// A nameSet holds folded column names.
type nameSet map[string]bool

func newNameSet(names []string) nameSet {
	set := nameSet{}
	for _, name := range names {
		set[Fold(name)] = true
	}
	delete(set, "")
	return set
}

// count returns how many of the set's names are among the cells.
func (s nameSet) count(cells []string) int {
	if len(s) == 0 {
		return 0
	}
	found := nameSet{}
	for _, cell := range cells {
		if name := Fold(cell); s[name] {
			found[name] = true
		}
	}
	return len(found)
}

// findHeader returns which of the rows, none of them blank, is the header, and how many expected
// names it has. That is the first row with the most such names, if it has two. Otherwise it is the
// first that is about as full as the later rows, since a title has few cells and a header all.
func findHeader(rows []sampleRow, expected nameSet) (header, hits int) {
	for i, row := range rows {
		if n := expected.count(row.cells); n > hits && (!row.hasNumber() || 2*n > row.filled()+1) {
			header, hits = i, n
		}
	}
	if hits >= 2 {
		return header, hits
	}
	var filled []int
	for _, row := range rows[len(rows)/2:] {
		filled = append(filled, row.filled())
	}
	slices.Sort(filled)
	usual := filled[len(filled)/2]
	full := slices.IndexFunc(rows, func(row sampleRow) bool {
		n := row.filled()
		// R and pandas leave their row labels unnamed.
		return n >= usual || row.cells[0] == "" && n+1 == usual || n > 2 && 2*n > usual
	})
	if hits == 1 && header <= full && rows[header].filled() > 1 {
		return header, hits
	}
	return full, expected.count(rows[full].cells)
}

// columnsNamed returns untyped columns.
func columnsNamed(names []string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}
