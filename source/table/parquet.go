package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetBlockCells is the number of cells in a block, unless the columns are very few or many.
const parquetBlockCells = 128 << 10

// A parquetLeaf is where a column's values come from: the file, or else the name of a folder.
type parquetLeaf struct {
	column *parquet.Column
	spell  speller
	// inList is the definition level below which a cell stands for a list with nothing in it.
	inList byte
	// partition is the value of every row, if column is nil.
	partition string
}

func openParquet(t *Table, _ Options) (err error) {
	defer recovered(&err)
	handle, size, err := t.Member.openRandom()
	if err != nil {
		return err
	}
	defer handle.Close()
	file, err := readParquetFooter(handle, size)
	if err != nil {
		return err
	}
	t.Format = Parquet
	t.Columns, _ = parquetColumns(file, t.Member.partitions)
	t.start = func(columns []int) (blockReader, error) { return startParquet(t, columns) }
	return nil
}

func readParquetFooter(handle io.ReaderAt, size int64) (_ *parquet.File, err error) {
	defer recovered(&err)
	if err := checkParquetFooter(handle, size); err != nil {
		return nil, damaged(err)
	}
	file, err := parquet.OpenFile(handle, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(16<<10))
	if err != nil {
		return nil, damaged(err)
	}
	var rows int64
	for _, group := range file.RowGroups() {
		if group.NumRows() < 0 {
			return nil, damaged(errors.New("a row group has a negative length"))
		}
		rows += group.NumRows()
	}
	if rows != file.NumRows() {
		return nil, damaged(fmt.Errorf("it states %d rows, and its row groups %d", file.NumRows(), rows))
	}
	return file, nil
}

// parquetColumns lists the leaves of the schema, and then the partitions that are not among them.
func parquetColumns(file *parquet.File, partitions []partition) (columns []Column, leaves []parquetLeaf) {
	var visit func(c *parquet.Column, path []string, inList byte)
	visit = func(c *parquet.Column, path []string, inList byte) {
		if c.Repeated() {
			inList = byte(c.MaxDefinitionLevel())
		}
		if c.Leaf() {
			kind, spell := parquetSpelling(c.Type())
			name := strings.TrimSpace(strings.Join(path, "."))
			columns = append(columns, Column{Name: name, Kind: kind, List: c.MaxRepetitionLevel() > 0})
			leaves = append(leaves, parquetLeaf{column: c, spell: spell, inList: inList})
			return
		}
		_, isList := logicalType(c.Type()).(*format.ListType)
		for _, child := range c.Columns() {
			switch {
			case !isList:
				visit(child, append(slices.Clip(path), child.Name()), inList)
			case len(child.Columns()) == 1: // The levels named list and element say nothing.
				visit(child.Columns()[0], path, byte(child.MaxDefinitionLevel()))
			default:
				visit(child, path, inList)
			}
		}
	}
	visit(file.Root(), nil, 0)
	for _, p := range partitions {
		if !slices.ContainsFunc(columns, func(c Column) bool { return Fold(c.Name) == Fold(p.name) }) {
			columns = append(columns, Column{Name: p.name})
			leaves = append(leaves, parquetLeaf{partition: strings.TrimSpace(p.value)})
		}
	}
	return columns, leaves
}

// A parquetReader hands out runs of rows. A column's pages can only be read in order, so blocks
// follow one another through each column, and work on different columns at once.
type parquetReader struct {
	io.Closer
	groups    []parquet.RowGroup
	cursors   []*parquetCursor
	names     []string
	blockRows int64
	// next is the block that fetch will hand out, whose rows are not yet set.
	next parquetRun
}

// A parquetRun is the rows of one block, all in one row group.
type parquetRun struct {
	number, group int
	// inGroup and inFile count the rows before it.
	inGroup, inFile int64
	rows            int
}

func startParquet(t *Table, chosen []int) (blockReader, error) {
	handle, size, err := t.Member.openRandom()
	if err != nil {
		return nil, err
	}
	file, err := readParquetFooter(handle, size)
	if err != nil {
		handle.Close()
		return nil, err
	}
	columns, leaves := parquetColumns(file, t.Member.partitions)
	if !slices.Equal(columns, t.Columns) {
		handle.Close()
		return nil, errors.New("the file changed while it was read")
	}
	r := &parquetReader{
		Closer: handle, groups: file.RowGroups(), names: namesOf(columns, chosen),
		blockRows: int64(min(max(parquetBlockCells/(len(chosen)+1), 1<<10), 32<<10)),
	}
	for _, column := range chosen {
		r.cursors = append(r.cursors, &parquetCursor{parquetLeaf: leaves[column], file: file})
	}
	return r, nil
}

func (r *parquetReader) newDecoder() blockDecoder {
	return &parquetDecoder{parquetReader: r, buffers: make([]parquetCells, len(r.cursors))}
}

type parquetDecoder struct {
	*parquetReader
	run     parquetRun
	buffers []parquetCells
}

func (d *parquetDecoder) fetch() error {
	next := &d.next
	for next.group < len(d.groups) && next.inGroup == d.groups[next.group].NumRows() {
		next.group, next.inGroup = next.group+1, 0
	}
	if next.group == len(d.groups) {
		return io.EOF
	}
	rows := min(d.blockRows, d.groups[next.group].NumRows()-next.inGroup)
	d.run = *next
	d.run.rows = int(rows)
	next.number, next.inGroup, next.inFile = next.number+1, next.inGroup+rows, next.inFile+rows
	return nil
}

func (d *parquetDecoder) decode(b *Block) (failure error) {
	b.Rows, b.firstLine = d.run.rows, int(d.run.inFile)+1
	for i, cursor := range d.cursors { // Even after a failure, since later blocks wait for their turn.
		cursor.turn.Enter(d.run.number)
		if cursor.err == nil {
			cursor.err = cursor.read(&d.buffers[i], d.run)
		}
		if cursor.err != nil && failure == nil {
			failure = errorAt(b.firstLine, "column %q, at or after this row: %w", d.names[i], cursor.err)
		}
		cursor.turn.Leave()
		b.Columns[i] = d.buffers[i].cells()
	}
	return failure
}
