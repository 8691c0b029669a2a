package report

// A Document is a whole report.
type Document struct {
	Title, Subtitle string
	// Lead is the first screen, ahead of the contents.
	Lead     []Block
	Sections []Section
	// Footer says what made the report.
	Footer string
}

// A Block is a part of a report: a [Section], [Paragraph], [Note], [List], [Verbatim], [Callout],
// [Cards], [Row], [Table], [Chart] or [Bars].
type Block interface{ block() }

// A Section is a heading and what stands under it. Sections nest. One with no blocks is left out.
type Section struct {
	Title string
	// Name, if set, starts the file names of the tables and charts within, and a [Link] can lead to it.
	Name string
	// Folded shows the section closed, as for each of many targets, with Summary beside its title.
	Folded  bool
	Summary string
	Blocks  []Block
}

// A Paragraph is running text.
type Paragraph string

// A Note is small print.
type Note string

// A List has a bullet for each item.
type List []string

// Verbatim is text whose lines and spaces matter, such as a command or a definition.
type Verbatim string

// A Callout is a box that the reader should not miss.
type Callout struct {
	// Warning marks a reason for distrust.
	Warning bool
	Title   string
	// Items are bulleted if there are several.
	Items []string
}

// Cards are headline figures, side by side.
type Cards []Card

// A Card is one headline figure.
type Card struct {
	Label string
	Value Cell
	// Beside is what to hold the value against, such as the baseline's.
	Beside string
}

// A Row sets its blocks side by side, where the page is wide enough.
type Row []Block

// A Table is shown on the page and written to tables/NAME.csv. In the file, a column of figures
// is followed by the two ends of their intervals, and a percentage is a share from 0 to 1.
// A table with no rows is left out.
type Table struct {
	Name, Caption string
	Columns       []string
	Rows          [][]Cell
	Note          string
	// FileOnly leaves the table off the page, as for the points of a curve.
	FileOnly bool
}

// A Cell is a value in a table or on a card: a [Text], [Heading], [Link], [Count] or [Figure].
// A nil cell is empty.
type Cell interface{ content() content }

// Text is a cell of words.
type Text string

// A Heading is a cell that names a run of rows. The page shows it on the first of them only.
type Heading string

// A Link is a cell of words that lead to the section with the given name.
type Link struct{ Text, Section string }

// content is a cell as the page and the CSV file need it.
type content struct {
	// Aside is what follows Main in brackets, such as an interval.
	Main, Aside, Anchor string
	Numeric, Strong     bool
	// fields has the value and then, for a figure with an interval, its ends.
	fields []string
}

var withheldContent = content{Main: Withheld, Numeric: true, fields: []string{Withheld}}

func contentOf(cell Cell) content {
	if cell == nil {
		return Text("").content()
	}
	return cell.content()
}

func (t Text) content() content { return content{Main: string(t), fields: []string{string(t)}} }

func (h Heading) content() content {
	c := Text(h).content()
	c.Strong = true
	return c
}

func (l Link) content() content {
	c := Text(l.Text).content()
	c.Anchor = anchor(l.Section)
	return c
}

func (Section) block()   {}
func (Paragraph) block() {}
func (Note) block()      {}
func (List) block()      {}
func (Verbatim) block()  {}
func (Callout) block()   {}
func (Cards) block()     {}
func (Row) block()       {}
func (Table) block()     {}
func (Chart) block()     {}
func (Bars) block()      {}
