package table

import (
	"fmt"
	"slices"
	"strings"
)

// A sheetChoice is one of the tables in a file that may hold several.
type sheetChoice struct {
	name string
	// hits counts the expected names in its header.
	hits          int
	empty, hidden bool
}

// chooseSheet returns the sheet that is named, or else the one that fits best, and notes the others.
func (t *Table) chooseSheet(sheets []sheetChoice, name string) (int, error) {
	rank := func(s sheetChoice) int {
		switch {
		case s.empty:
			return -2
		case s.hidden:
			return -1
		}
		return s.hits
	}
	chosen := 0
	var names []string
	for i, sheet := range sheets {
		names = append(names, sheet.name)
		if rank(sheet) > rank(sheets[chosen]) {
			chosen = i
		}
	}
	if name != "" {
		if chosen = slices.IndexFunc(names, func(s string) bool { return strings.EqualFold(s, name) }); chosen < 0 {
			return 0, fmt.Errorf("there is no sheet %q. Name one of %q", name, names)
		}
	}
	t.Sheet = names[chosen]
	for i, sheet := range sheets {
		if i != chosen && !sheet.empty {
			t.OtherSheets = append(t.OtherSheets, sheet.name)
		}
	}
	return chosen, nil
}
