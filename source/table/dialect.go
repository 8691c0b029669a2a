package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// A dialect is one way to read delimited text, and how well it fits the first rows.
type dialect struct {
	delimiter byte
	header    sampleRow
	// hits counts the header's expected names.
	hits int
	// even says that the header has several cells, and most rows after it as many.
	even bool
}

func (d dialect) fitsBetter(other dialect) bool {
	rank := func(d dialect) []int {
		shape := 0
		if d.even {
			shape = 1
			if !d.header.hasNumber() {
				shape = 2
			}
		}
		return []int{d.hits, shape, len(d.header.names())}
	}
	return slices.Compare(rank(d), rank(other)) > 0
}

// separatorLine is the line by which Excel is told the delimiter.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([[:punct:]\t])"?[,;\t]*[\r\n]`)

// findDialect works out the delimiter and the header from the start of a file.
func findDialect(m *Member, options Options) (dialect, error) {
	sample, whole, err := readSample(m, options.Encoding)
	if err != nil {
		return dialect{}, err
	}
	delimiters, firstLine := []byte(",\t;|"), 1
	if match := separatorLine.FindSubmatch(sample); match != nil {
		delimiters, firstLine = match[1], 2
	}
	if options.Delimiter != 0 {
		delimiters = []byte{options.Delimiter}
	}
	expected := newNameSet(options.Expect)
	var best dialect
	var failure error
	for i, delimiter := range delimiters {
		if i > 0 && bytes.IndexByte(sample, delimiter) < 0 {
			continue
		}
		rows, err := sampleRows(sample, delimiter, whole, firstLine)
		if len(rows) == 0 {
			failure = cmp.Or(failure, err)
			continue
		}
		if d := judge(rows, delimiter, expected); best.delimiter == 0 || d.fitsBetter(best) {
			best = d
		}
	}
	if best.delimiter == 0 {
		return best, cmp.Or(failure, errEmpty)
	}
	return best, nil
}

// readSample returns enough text to hold the header and some rows, and whether that is all of it.
func readSample(m *Member, encoding string) (sample []byte, whole bool, err error) {
	text, err := m.OpenText(encoding)
	if err != nil {
		return nil, false, err
	}
	defer text.Close()
	for size := 4 << 10; ; size *= 4 {
		start := len(sample)
		sample = slices.Grow(sample, size-start)[:size]
		n, err := fill(text, sample[start:])
		sample = sample[:start+n]
		switch lines := countLines(sample); {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, false, atLine(lines+1, err)
		case bytes.IndexByte(sample[:min(len(sample), 64)], 0) >= 0:
			return nil, false, fmt.Errorf("%w: it is not text, nor of a known format. If it is UTF-16, say so with --encoding utf-16le", ErrNotTable)
		case errors.Is(err, io.EOF) || size > MaxLine || lines > 2*headerSearch || lines > 2 && size >= chunkSize:
			return sample, errors.Is(err, io.EOF), nil
		}
	}
}

// sampleRows returns the first rows that are not blank, from the given line on, and any error that
// kept it from finding more.
func sampleRows(sample []byte, delimiter byte, whole bool, firstLine int) ([]sampleRow, error) {
	if end := bytes.LastIndexAny(sample, "\r\n"); !whole && end >= 0 {
		sample = sample[:end+1]
	}
	cutter := newCutter(bytes.NewReader(sample), delimiter, min(len(sample)+1, 16<<10))
	var rows []sampleRow
	var s splitter
	for {
		if err := cutter.next(&s.chunk); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		s.split()
		for row := range s.rows() {
			if s.width(row) > 2*MaxColumns {
				return nil, atLine(s.line(row), errTooManyColumns)
			}
			if s.line(row) < firstLine || s.isBlank(row, 0) {
				continue
			}
			if rows = append(rows, sampleRow{s.line(row), s.strings(row)}); len(rows) == headerSearch {
				return rows, nil
			}
		}
	}
}

func judge(rows []sampleRow, delimiter byte, expected nameSet) dialect {
	header, hits := findHeader(rows, expected)
	d := dialect{delimiter: delimiter, header: rows[header], hits: hits}
	for i, name := range d.header.cells {
		d.header.cells[i] = strings.ToValidUTF8(name, "\uFFFD")
	}
	width, alike := len(d.header.names()), 0
	for _, row := range rows[header:] {
		if len(row.cells) >= width && len(row.names()) <= width {
			alike++
		}
	}
	d.even = width > 1 && 2*alike > len(rows)-header && (alike > 1 || len(rows) == 1)
	return d
}
