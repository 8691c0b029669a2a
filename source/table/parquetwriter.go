package table

import (
	"cmp"
	"io"
	"math"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go"
)

const (
	// parquetBatchRows is the number of rows that are gathered before they are encoded.
	parquetBatchRows = 4096
	// parquetDictionaryBytes holds any code system. A column of ids outgrows it, and goes on plain.
	parquetDictionaryBytes = 1 << 20
	// parquetGroupRows is the number of rows in a row group, which is held in memory until it is full.
	parquetGroupRows = 128 * parquetBatchRows
)

type parquetWriter struct {
	file     *parquet.GenericWriter[any]
	headings []Heading
	// batch holds each column's values, and text the bytes that they point into.
	batch [][]parquet.Value
	text  []byte
	cells int
	rows  int
	err   error
}

func newParquetWriter(to io.Writer, headings []Heading) *parquetWriter {
	root := orderedGroup{Group: parquet.Group{}}
	for _, heading := range headings {
		node := parquet.Optional(parquetNode(heading.Type))
		root.Group[heading.Name] = node
		root.fields = append(root.fields, namedNode{node, heading.Name})
	}
	return &parquetWriter{
		file: parquet.NewGenericWriter[any](to, parquet.NewSchema("table", root), parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
			parquet.DictionaryMaxBytes(parquetDictionaryBytes)),
		headings: headings,
		batch:    make([][]parquet.Value, len(headings)),
	}
}

func parquetNode(t Type) parquet.Node {
	switch t {
	case Int64:
		return parquet.Int(64)
	case Float64:
		return parquet.Leaf(parquet.DoubleType)
	case Float32:
		return parquet.Leaf(parquet.FloatType)
	case Day:
		return parquet.Encoded(parquet.Date(), &parquet.RLEDictionary)
	case Timestamp:
		return parquet.TimestampAdjusted(parquet.Microsecond, false)
	}
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
}

// An orderedGroup keeps its fields in the order given, where a parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return slices.Clone(g.fields) }

type namedNode struct {
	parquet.Node
	name string
}

func (n namedNode) Name() string { return n.name }

func (n namedNode) Value(row reflect.Value) reflect.Value {
	return row.MapIndex(reflect.ValueOf(n.name))
}

func (w *parquetWriter) add(value parquet.Value, defined int) {
	if w.cells < len(w.batch) {
		w.batch[w.cells] = append(w.batch[w.cells], value.Level(0, defined, w.cells))
	}
	w.cells++
}

func (w *parquetWriter) Null()             { w.add(parquet.NullValue(), 0) }
func (w *parquetWriter) Int(n int64)       { w.add(parquet.Int64Value(n), 1) }
func (w *parquetWriter) Day(day int32)     { w.add(parquet.Int32Value(day), 1) }
func (w *parquetWriter) Time(second int64) { w.add(parquet.Int64Value(second*1e6), 1) }

func (w *parquetWriter) String(text string) { w.addText(append(w.text, text...)) }
func (w *parquetWriter) Bytes(text []byte)  { w.addText(append(w.text, text...)) }

// addText adds the value by which text is longer than the batch's text.
func (w *parquetWriter) addText(text []byte) {
	if len(text) == len(w.text) {
		w.Null()
		return
	}
	w.add(parquet.ByteArrayValue(text[len(w.text):]), 1)
	w.text = text
}

func (w *parquetWriter) Float(x float64) {
	switch {
	case math.IsNaN(x):
		w.Null()
	case w.cells < len(w.headings) && w.headings[w.cells].Type == Float32:
		w.add(parquet.FloatValue(float32(x)), 1)
	default:
		w.add(parquet.DoubleValue(x), 1)
	}
}

func (w *parquetWriter) EndRow() error {
	if w.cells != len(w.headings) {
		w.err = cmp.Or(w.err, errRowWidth(w.cells, len(w.headings)))
	}
	w.cells = 0
	if w.rows++; w.rows%parquetBatchRows == 0 {
		w.encode()
	}
	if w.rows%parquetGroupRows == 0 && w.err == nil {
		w.err = w.file.Flush()
	}
	return w.err
}

func (w *parquetWriter) encode() {
	for i, column := range w.file.ColumnWriters() {
		if w.err == nil && len(w.batch[i]) > 0 {
			_, w.err = column.WriteRowValues(w.batch[i])
		}
		w.batch[i] = w.batch[i][:0]
	}
	w.text = w.text[:0]
}

func (w *parquetWriter) Close() error {
	if w.cells != 0 {
		w.err = cmp.Or(w.err, errRowWidth(w.cells, len(w.headings)))
	}
	if w.encode(); w.err == nil {
		w.err = w.file.Close()
	}
	return w.err
}
