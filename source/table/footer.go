package table

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// totalLabels start a row of sums.
var totalLabels = []string{"total", "total:", "totals", "totals:", "grand total", "grand total:", "subtotal"}

// rowCount matches the line with which sqlcmd and psql end a result.
var rowCount = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`)

func isTotalLabel(cell string) bool {
	return slices.ContainsFunc(totalLabels, func(label string) bool { return strings.EqualFold(cell, label) })
}

// isProse reports whether a cell is too long, and has too many words, to be an id.
func isProse(cell []byte) bool {
	const shortest, fewestWords = 16, 3
	return len(cell) >= shortest && bytes.Count(cell, []byte(" ")) >= fewestWords-1
}

// isFooter reports whether a row is no record but what a report puts below them: a lone sentence, or
// "Total" and then only numbers. Where that word stands in a column that is not among the chosen, it may be
// a value like any other, so the row is a total only if the chosen columns hold too little for a record.
func isFooter(cells []string, chosen []int) bool {
	first := slices.IndexFunc(cells, isFilled)
	if first < 0 || len(cells) < 2 {
		return false
	}
	label, rest := cells[first], cells[first+1:]
	if first == 0 && isProse([]byte(label)) {
		return !slices.ContainsFunc(rest, isFilled)
	}
	if !isTotalLabel(label) || slices.ContainsFunc(rest, isNoSum) {
		return false
	}
	filled := 0
	for _, column := range chosen {
		if isFilled(cells[column]) {
			filled++
		}
	}
	return slices.Contains(chosen, first) || filled == 0 || filled == 1 && len(chosen) > 1
}

// isRule reports whether a row only underlines the header, as sqlcmd's does.
func isRule(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell == "" || strings.Trim(cell, "-") != "" })
}

func isFilled(cell string) bool { return cell != "" }

// isNoSum reports whether a cell holds something other than a number, as a spreadsheet may show one.
func isNoSum(cell string) bool { return strings.Trim(cell, "0123456789.,+-()$% ") != "" }
