package table

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

func openDelimited(t *Table, options Options) error {
	d, err := findDialect(t.Member, options)
	if err != nil {
		return err
	}
	t.Format, t.HeaderLine, t.Columns = Delimited, d.header.line, columnsNamed(d.header.names())
	t.start = func(columns []int) (blockReader, error) {
		text, err := t.Member.OpenText(options.Encoding)
		if err != nil {
			return nil, err
		}
		r := &delimitedReader{
			Closer: text, cutter: newCutter(text, d.delimiter, t.Member.chunkSize()), header: d.header,
			names: d.header.names(), columns: columns, chosenNames: namesOf(t.Columns, columns),
		}
		r.key = slices.IndexFunc(r.names, func(name string) bool { return name != "" })
		r.keyName = []byte(r.names[r.key])
		return r, nil
	}
	return nil
}

// chunkSize returns the length of the member's chunks, which is less for a small file.
func (m *Member) chunkSize() int { return int(min(chunkSize, 4<<10+4*m.Size)) }

type delimitedReader struct {
	io.Closer
	cutter *cutter
	header sampleRow
	names  []string
	// key is the first column with a name, by which most rows are soon told from the header.
	key         int
	keyName     []byte
	columns     []int
	chosenNames []string
}

func (r *delimitedReader) newDecoder() blockDecoder { return &delimitedDecoder{delimitedReader: r} }

type delimitedDecoder struct {
	*delimitedReader
	splitter
	// kept holds the first cell of each row of data, and keptLines its distance from the first line.
	kept, keptLines []uint32
}

func (d *delimitedDecoder) fetch() error { return d.cutter.next(&d.chunk) }

func (d *delimitedDecoder) decode(b *Block) error {
	d.split()
	if err := d.keepRows(&b.summary); err != nil {
		return err
	}
	b.Rows, b.firstLine, b.lines = len(d.kept), d.firstLine, d.keptLines
	b.summary.Unterminated = d.unterminated
	for i, column := range d.columns {
		if earlier := slices.Index(d.columns[:i], column); earlier >= 0 {
			b.Columns[i] = b.Columns[earlier]
		} else {
			d.gather(&b.Columns[i], column)
		}
	}
	if d.ascii && len(d.text) <= MaxField {
		return nil
	}
	return checkCells(b, d.chosenNames)
}

// keepRows lists the rows of data, and counts the others.
func (d *delimitedDecoder) keepRows(summary *Summary) error {
	kept, lines := resize(d.kept, d.rows()), resize(d.keptLines, d.rows())
	n := 0
	for row := range kept {
		line := d.line(row)
		if line <= d.header.line || !d.isOrdinary(row) {
			skipped, err := d.classify(row, summary)
			if err != nil {
				return err
			}
			if skipped {
				continue
			}
		}
		kept[n], lines[n] = d.firsts[row], uint32(line-d.firstLine)
		n++
	}
	d.kept, d.keptLines = kept[:n], lines[:n]
	return nil
}

// isOrdinary is a quick test that most rows of data pass and no other row does: it has the header's
// width, and its key cell has something in it that is not the header's name.
func (d *delimitedDecoder) isOrdinary(row int) bool {
	if d.width(row) != len(d.names) {
		return false
	}
	cell := d.raw(row, d.key)
	if len(cell) > 0 && cell[0] == '"' {
		cell = cell[1:]
	}
	if len(cell) == 0 || !isPlain(cell[0]) || cell[0] == '"' {
		return false
	}
	n := len(d.keyName)
	return len(cell) < n || cell[0]|0x20 != d.keyName[0]|0x20 || cell[n-1]|0x20 != d.keyName[n-1]|0x20
}

// classify counts a row that is no data, and refuses one that does not fit the header.
func (d *delimitedDecoder) classify(row int, summary *Summary) (skipped bool, err error) {
	line, width := d.line(row), d.width(row)
	switch {
	case line == d.header.line:
	case d.isBlank(row, 0):
		summary.Blank.add(Skipped{1, line})
	case line < d.header.line:
		summary.Titles.add(Skipped{1, line})
	case width < len(d.names) && d.unterminated && row == d.rows()-1:
		return false, errorAt(line, "the last row has %d of the header's %d cells and no line end, so the file is cut off. Copy or export it again", width, len(d.names))
	case width < len(d.names):
		return false, errorAt(line, "the row has %d of the header's %d cells. Give every row all its cells, and quote a cell that holds a line break", width, len(d.names))
	case !d.isBlank(row, len(d.names)):
		return false, errorAt(line, "the row has %d cells, but the header (line %d) names %d. Name every column, and quote a cell that holds %q", width, d.header.line, len(d.names), d.cutter.delimiter)
	case d.isHeader(row):
		summary.Headers.add(Skipped{1, line})
	default:
		return false, nil
	}
	return true, nil
}

func (d *delimitedDecoder) isHeader(row int) bool {
	if !bytes.EqualFold(bytes.Trim(d.raw(row, d.key), "\" \t\r"+byteOrderMark), d.keyName) {
		return false
	}
	for column, name := range d.names {
		if !strings.EqualFold(d.string(row, column), name) {
			return false
		}
	}
	return true
}

// gather sets the cells to one column of the kept rows.
func (d *delimitedDecoder) gather(c *Cells, column int) {
	data := d.text[:len(d.text)+Slack]
	starts, ends := resize(c.Start, len(d.kept)), resize(c.End, len(d.kept))
	bounds := d.bounds[min(column, len(d.bounds)):]
	for row, first := range d.kept {
		starts[row], ends[row] = bounds[first]+1, bounds[first+1]
	}
	if d.rough || column == len(d.names)-1 {
		tidy(data, starts, ends)
	}
	*c = Cells{Data: data, Start: starts, End: ends}
}

// tidy takes blanks and quotes off cells.
func tidy(data []byte, starts, ends []uint32) {
	ends = ends[:len(starts)]
	for i, start := range starts {
		end := ends[i]
		if start == end {
			continue
		}
		if first, last := data[start], data[end-1]; isPlain(first) && isPlain(last) && first != '"' && last != '"' {
			continue
		}
		start, end = unquote(data, start, end)
		starts[i], ends[i] = unwrap(data, start, end)
	}
}
