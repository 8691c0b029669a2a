package report

import (
	"bytes"
	"html"
	"html/template"
	"slices"
	"strings"

	"github.com/claimml/claimml/source/table"
)

// A grid is a table's cells, each row as long as the header.
type grid struct {
	columns []string
	rows    [][]content
}

func (t Table) grid() grid {
	g := grid{columns: slices.Clone(t.Columns)}
	for _, row := range t.Rows {
		g.columns = append(g.columns, make([]string, max(len(row)-len(g.columns), 0))...)
	}
	for _, row := range t.Rows {
		cells := make([]content, len(g.columns))
		for i, cell := range row {
			cells[i] = contentOf(cell)
		}
		g.rows = append(g.rows, cells)
	}
	return g
}

// any reports whether a cell of the column passes the test.
func (g grid) any(column int, test func(content) bool) bool {
	return slices.ContainsFunc(g.rows, func(row []content) bool { return test(row[column]) })
}

func (g grid) hasWithheld() bool {
	return slices.ContainsFunc(g.rows, func(row []content) bool {
		return slices.ContainsFunc(row, func(c content) bool { return c.Numeric && c.Main == Withheld })
	})
}

func (g grid) csv() ([]byte, error) {
	records := make([][]string, 1+len(g.rows))
	for column, name := range g.columns {
		names := []string{name}
		if g.any(column, func(c content) bool { return len(c.fields) > 1 }) {
			names = append(names, name+" low", name+" high")
		}
		records[0] = append(records[0], names...)
		for i, row := range g.rows {
			fields := make([]string, len(names))
			copy(fields, row[column].fields)
			records[1+i] = append(records[1+i], fields...)
		}
	}
	var file bytes.Buffer
	err := table.WriteCSV(&file, records)
	return file.Bytes(), err
}

// html returns the head and body of the table. A report of many targets has some hundred thousand
// cells, which is too many to pass through a template one by one.
func (g grid) html() template.HTML {
	var page strings.Builder
	write := func(parts ...string) {
		for _, part := range parts {
			page.WriteString(part)
		}
	}
	classes := make([]string, len(g.columns))
	write("<thead><tr>")
	for column, name := range g.columns {
		if g.any(column, func(c content) bool { return c.Numeric }) {
			classes[column] = ` class="n"`
		}
		write(`<th scope="col"`, classes[column], ">", html.EscapeString(name), "</th>")
	}
	write("</tr></thead><tbody>\n")
	for i, row := range g.rows {
		write("<tr>")
		for column, cell := range row {
			text := html.EscapeString(cell.Main)
			switch {
			case cell.Strong && i > 0 && g.rows[i-1][column].Main == cell.Main:
				text = ""
			case cell.Strong:
				text = "<b>" + text + "</b>"
			case cell.Anchor != "":
				text = `<a href="#` + cell.Anchor + `">` + text + "</a>"
			case cell.Aside != "":
				text += " <small>(" + html.EscapeString(cell.Aside) + ")</small>"
			}
			write("<td", classes[column], ">", text, "</td>")
		}
		write("</tr>\n")
	}
	write("</tbody>")
	return template.HTML(page.String())
}
