package table

import (
	"fmt"
	"slices"
	"strings"
)

// A Sheet is one of the tables in a file that may hold several.
type Sheet struct {
	Name   string
	Header []string
	Hidden bool

	hits  int // the expected names in its header
	empty bool
}

// chooseSheet returns the sheet that is named, or else the one that fits best, and notes the others.
func (t *Table) chooseSheet(sheets []Sheet, name string) (int, error) {
	rank := func(s Sheet) []int {
		switch {
		case s.empty:
			return []int{-2}
		case s.Hidden:
			return []int{-1}
		}
		return []int{s.hits, len(s.Header)}
	}
	chosen := 0
	var names []string
	for i, sheet := range sheets {
		names = append(names, sheet.Name)
		if slices.Compare(rank(sheet), rank(sheets[chosen])) > 0 {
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
			t.OtherSheets = append(t.OtherSheets, sheet)
			if name == "" && !sheet.Hidden && slices.EqualFunc(sheet.Header, sheets[chosen].Header, strings.EqualFold) {
				t.ambiguity = fmt.Errorf("the sheets %q and %q have the same columns, so one may go on from the other or be a copy of it. Save each that you want as a file of its own, or name one in the layout", t.Sheet, sheet.Name)
			}
		}
	}
	return chosen, nil
}
