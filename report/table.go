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
		if g.any(column, content.hasInterval) {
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

// A columnStyle is how a column is set on the page.
type columnStyle struct {
	class string
	// split gives the asides a column of their own, so that the values line up.
	split bool
}

func (g grid) styles() []columnStyle {
	// With more columns of asides than this, a page is too narrow, and each goes under its value.
	const mostBeside = 3
	styles := make([]columnStyle, len(g.columns))
	intervals := 0
	for column := range styles {
		if g.any(column, func(c content) bool { return c.Numeric }) {
			styles[column] = columnStyle{` class="n"`, g.any(column, func(c content) bool { return c.Aside != "" })}
		}
		if g.any(column, content.hasInterval) {
			intervals++
		}
	}
	for column := range styles {
		styles[column].split = styles[column].split && intervals <= mostBeside
	}
	return styles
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
	styles := g.styles()
	write("<thead><tr>")
	for column, name := range g.columns {
		attributes := styles[column].class
		if styles[column].split {
			attributes = ` colspan="2"`
		}
		write(`<th scope="col"`, attributes, ">", html.EscapeString(name), "</th>")
	}
	write("</tr></thead><tbody>\n")
	for i, row := range g.rows {
		write("<tr>")
		for column, cell := range row {
			if cell.Strong && i > 0 && g.rows[i-1][column].Main == cell.Main {
				cell = content{}
			}
			main, aside := cell.html()
			if styles[column].split {
				write(`<td class="v">`, main, `</td><td class="a">`, aside, "</td>")
			} else {
				write("<td", styles[column].class, ">", main, aside, "</td>")
			}
		}
		write("</tr>\n")
	}
	write("</tbody>")
	return template.HTML(page.String())
}

func (c content) html() (main, aside string) {
	main = html.EscapeString(c.Main)
	switch {
	case c.Strong:
		main = "<b>" + main + "</b>"
	case c.Anchor != "":
		main = `<a href="#` + c.Anchor + `">` + main + "</a>"
	case c.Aside != "":
		aside = " <small>(" + html.EscapeString(c.Aside) + ")</small>"
	}
	return main, aside
}

func (c content) hasInterval() bool { return len(c.fields) > 1 }
