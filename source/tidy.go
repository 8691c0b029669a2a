package source

import (
	"slices"

	"github.com/claimml/claimml/claims"
)

// tidy removes from a table the columns that say nothing and the dictionary entries that nothing
// uses, so that the table depends on the data alone and not on the layout that it came in.
func tidy(t *claims.Table) {
	noDay := func(d claims.Day) bool { return d == claims.NoDay }
	e, v := &t.Encounters, &t.Events
	trim(&e.Date, noDay)
	trim(&e.Setting, func(s claims.Setting) bool { return s == claims.UnknownSetting })
	trim(&e.Age, isNaN)
	trim(&e.Weight, isNaN)
	trim(&v.End, noDay)
	trim(&v.Value, isNaN)
	trim(&v.Time, isNaN)
	trim(&v.Link, func(c claims.CodeID) bool { return c == claims.NoCode })
	if e.Date == nil {
		v.Date = nil
	}
	for _, text := range []*claims.Strings{&e.ID, &e.Provider} {
		if len(text.Text) == 0 {
			*text = claims.Strings{}
		}
	}
	t.Codes = prune(t.Codes, v.Code, v.Link)
	t.Races = prune(t.Races, []uint16{0}, t.Patients.Race)
}

// trim empties a column in which every value is none.
func trim[T any](column *[]T, isNone func(T) bool) {
	if !slices.ContainsFunc(*column, func(x T) bool { return !isNone(x) }) {
		*column = nil
	}
}

// prune returns the entries of a dictionary that the columns use, and renumbers the columns to match.
// A number beyond the dictionary stands for none, and stays.
func prune[T any, ID claims.CodeID | uint16](entries []T, columns ...[]ID) []T {
	used := make([]bool, len(entries))
	for _, column := range columns {
		for _, id := range column {
			if uint(id) < uint(len(used)) {
				used[id] = true
			}
		}
	}
	if !slices.Contains(used, false) {
		return entries
	}
	var remaining []T
	renumber := make([]ID, len(entries))
	for i, entry := range entries {
		if renumber[i] = ID(len(remaining)); used[i] {
			remaining = append(remaining, entry)
		}
	}
	for _, column := range columns {
		for i, id := range column {
			if uint(id) < uint(len(used)) {
				column[i] = renumber[id]
			}
		}
	}
	return remaining
}
