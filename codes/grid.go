package codes

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/claimml/claimml/source/table"
)

// A grid is a table with a header: a user's, or one of AHRQ's.
type grid struct {
	member *table.Member
	header []string
	// load returns the cells of the chosen columns, a column at a time, and each row's line.
	load func(chosen []int) (cells [][]string, lines []int, err error)
}

// headerHints tell a header from title rows, and the CCSR workbook's sheet from its others.
var headerHints = []string{
	"ICD-10-CM Code", "CCSR Category", "icd9cm", "icd10cm", "icd9", "icd10", "ndc", "atc", "ccs", "ccsr",
	"hcpcs", "HCPC", "drug", "description", "Long Description",
}

func openGrid(ctx context.Context, m *table.Member) (grid, error) {
	t, err := table.Open(m, table.Options{Expect: headerHints})
	if errors.Is(err, table.ErrNotTable) || err != nil && !m.Named && !isTableName(m.Name) {
		return grid{}, fmt.Errorf("%w: %w", errNotCodeTable, err)
	} else if err != nil {
		return grid{}, err
	}
	g := grid{member: m}
	for _, column := range t.Columns {
		g.header = append(g.header, column.Name)
	}
	g.load = func(chosen []int) (cells [][]string, lines []int, err error) {
		cells = make([][]string, len(chosen))
		_, err = t.Scan(ctx, table.Scan{Columns: chosen, Merge: func(_ int, b *table.Block) error {
			for i := range b.Columns {
				cells[i] = appendCells(cells[i], &b.Columns[i], b.Rows)
			}
			for row := range b.Rows {
				lines = append(lines, b.Line(row))
			}
			if len(lines) > maxTableRows {
				return fmt.Errorf("%s: a code table may have at most %d rows", m.Path, maxTableRows)
			}
			return nil
		}})
		return cells, lines, err
	}
	return g, nil
}

// isTableName reports whether a file's name promises a table, where an archive may also hold notes.
func isTableName(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv", ".tsv", ".xlsx", ".parquet", ".sas7bdat", ".xpt":
		return true
	}
	return false
}

// appendCells appends a block's column as strings. A list's values are joined by semicolons.
func appendCells(cells []string, column *table.Cells, rows int) []string {
	for row := range rows {
		if n := len(cells); n > 0 && column.Lists == nil && cells[n-1] == string(column.At(row)) {
			cells = append(cells, cells[n-1]) // one string serves a run of rows
		} else {
			cells = append(cells, column.Text(row, ";"))
		}
	}
	return cells
}

// ahrqHeader starts the header of AHRQ's CSV files, which quote codes with apostrophes and
// descriptions with either kind of quote.
const ahrqHeader = "'ICD-"

func isAHRQ(head string) bool {
	for number, line := range textLines(head) {
		if strings.HasPrefix(line, ahrqHeader) && strings.Contains(line, "','") {
			return true
		} else if number > 5 {
			break
		}
	}
	return false
}

func openAHRQ(_ context.Context, m *table.Member) (grid, error) {
	text, err := readWhole(m, "")
	if err != nil {
		return grid{}, err
	}
	g := grid{member: m}
	headerLine := 0
	for number, line := range textLines(text) {
		if strings.HasPrefix(line, ahrqHeader) {
			g.header, _ = splitQuoted(nil, line)
			headerLine = number
			break
		}
	}
	g.load = func(chosen []int) (cells [][]string, lines []int, err error) {
		cells, lines = make([][]string, len(chosen)), make([]int, 0, strings.Count(text, "\n"))
		for i := range cells {
			cells[i] = make([]string, 0, cap(lines))
		}
		var row []string
		for number, line := range textLines(text) {
			if number <= headerLine {
				continue
			}
			var closed bool
			if row, closed = splitQuoted(row[:0], line); !closed || len(row) < len(g.header) {
				return nil, nil, lineError(m, number, cutOff)
			}
			for i, column := range chosen {
				cells[i] = append(cells[i], row[column])
			}
			lines = append(lines, number)
		}
		return cells, lines, nil
	}
	return g, nil
}

// splitQuoted appends the cells of one of AHRQ's lines, and reports whether every quote was closed.
// A quote closes only before a comma or the line's end, since descriptions hold apostrophes.
func splitQuoted(cells []string, line string) (_ []string, closed bool) {
	for more := true; more; {
		var cell string
		if line == "" || line[0] != '\'' && line[0] != '"' {
			cell, line, more = strings.Cut(line, ",")
			cells = append(cells, strings.TrimSpace(cell))
			continue
		}
		quote, end := line[:1], 1
		for {
			i := strings.Index(line[end:], quote)
			if i < 0 {
				return cells, false
			}
			if end += i + 1; end == len(line) || line[end] == ',' {
				break
			} else if line[end:end+1] == quote && end+1 < len(line) && (quote == `"` || line[end+1] != ',') {
				end++ // a doubled quote
			}
		}
		if cell = line[1 : end-1]; strings.Contains(cell, quote) {
			cell = strings.ReplaceAll(cell, quote+quote, quote)
		}
		cells = append(cells, strings.TrimSpace(cell))
		line, more = strings.CutPrefix(line[end:], ",")
	}
	return cells, true
}
