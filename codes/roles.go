package codes

import (
	"slices"
)

// maxListSystems bounds the systems of one code list with a system column.
const maxListSystems = 32

// roles parts a grid's columns into those of codes and those of their groups. The codes are in the
// first column, but for code lists: condition,system,code and condition,icd9cm,icd10cm.
func (g grid) roles(columns []*column, lines []int) (sources, targets []*column, err error) {
	if g.isLongList() {
		return g.splitBySystem(columns, lines)
	}
	first := columns[0]
	if g.publication() != "" && first.system == ICD9CM && g.holdsProcedures(first) {
		first.system = ICD9PCS
	}
	billed := func(c *column) bool { return c.system.Known() && !isGrouper(c.system) }
	i := slices.IndexFunc(columns, billed)
	// A list has fewer groups than codes, where a map from local codes to standard ones has more.
	if i <= 0 || !isGrouper(first.system) && distinct(columns[i].values) <= distinct(first.values) && !bothVersions(columns) {
		return columns[:1], columns[1:], nil
	}
	for _, c := range columns {
		if billed(c) {
			sources = append(sources, c)
		} else {
			targets = append(targets, c)
		}
	}
	return sources, targets, nil
}

func distinct(values []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
}

func bothVersions(columns []*column) bool {
	return slices.ContainsFunc(columns, func(a *column) bool {
		return slices.ContainsFunc(columns, func(b *column) bool { return b.system == a.system.OtherVersion() })
	})
}

// isLongList reports whether each row names the system of its code. So does an event table.
func (g grid) isLongList() bool { return g.has("system") && g.has("code") && !g.has("patient") }

// splitBySystem makes of a long list's codes one column for each system, empty in the others' rows.
func (g grid) splitBySystem(columns []*column, lines []int) (sources, targets []*column, err error) {
	var names, codes *column
	for _, c := range columns {
		switch c.system {
		case "system":
			names = c
		case "code":
			codes = c
		default:
			targets = append(targets, c)
		}
	}
	for row, name := range names.values {
		if isBlank(codes.values[row]) {
			continue
		}
		system, err := ParseSystem(name)
		if err != nil {
			return nil, nil, lineError(g.member, lines[row], "%w", err)
		}
		i := slices.IndexFunc(sources, func(c *column) bool { return c.system == system })
		if i < 0 {
			if i = len(sources); i == maxListSystems {
				return nil, nil, lineError(g.member, lines[row], "a code list may have at most %d systems", maxListSystems)
			}
			source := *codes
			source.system, source.values = system, make([]string, len(lines))
			sources = append(sources, &source)
		}
		sources[i].values[row] = codes.values[row]
	}
	return sources, targets, nil
}

// holdsProcedures tells AHRQ's procedure files from its diagnosis files, whose code columns have the
// same name: they lack the last columns, and have no code of five characters.
func (g grid) holdsProcedures(source *column) bool {
	return !g.has("optionalccscategory") && !g.has("ccslvl4") &&
		!slices.ContainsFunc(source.values, func(value string) bool { return len(trim(value)) > 4 })
}
