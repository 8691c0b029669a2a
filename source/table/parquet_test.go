package table

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

var parquetFixtures = []string{"arrow.parquet", "plain-v2.parquet", "int96.parquet", "polars.parquet"}

func TestParquetFromArrowAndPolars(t *testing.T) {
	for _, name := range parquetFixtures {
		t.Run(name, func(t *testing.T) {
			m := FromBytes(name, fixture(t, name))
			wantRows(t, mustRead(t, m, Options{}), expectedRows(t, "parquet.csv"))
			wantKinds(t, mustOpen(t, m, Options{}), map[string]Kind{"id": Number, "dx": Text, "day": Date, "nano": Date, "paid": Number, "codes": Text})
			wantCutsRefused(t, name, fixture(t, name), 301)
		})
	}
}

func TestParquetColumnsThatOutgrowTheirDictionary(t *testing.T) {
	table := mustOpen(t, FromBytes("t", fixture(t, "outgrown.parquet")), Options{})
	if table.Columns[0].List || !table.Columns[1].List {
		t.Errorf("got the columns %v", table.Columns)
	}
	for _, columns := range [][]int{{0, 1}, {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1}} {
		summary, err := table.Scan(t.Context(), Scan{Columns: columns, Threads: 3, Parse: func(_ int, b *Block) error {
			for row := range b.Rows {
				i := b.Line(row) - 1
				id, codes := fmt.Sprintf("p%d", i/100), strings.Repeat(fmt.Sprintf(" c%d", i/100), i%3)
				if i%1000 == 3 {
					id = ""
				}
				if b.Columns[0].Text(row, " ") != id || b.Columns[1].Text(row, " ") != strings.TrimSpace(codes) {
					return fmt.Errorf("row %d: got %q and %q", i, b.Columns[0].Text(row, " "), b.Columns[1].Text(row, " "))
				}
			}
			return nil
		}})
		if err != nil || summary.Rows != 40_000 {
			t.Errorf("got %d rows and %v", summary.Rows, err)
		}
	}
}

func TestParquetBlocksShareTheirDictionary(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file, "t.parquet", []Heading{{Name: "code"}})
	for i := range 70_000 {
		w.String([]string{"0389", "V301", ""}[i%3])
		_ = w.EndRow() // Close returns any failure.
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	blocks := map[uint64]int{}
	_, err := mustOpen(t, FromBytes("t", file.Bytes()), Options{}).Scan(t.Context(), Scan{Columns: []int{0}, Merge: func(_ int, b *Block) error {
		if c := b.Columns[0]; len(c.Start) == 3 && len(c.Data) >= int(c.End[2])+Slack {
			blocks[c.Dictionary]++
		}
		return nil
	}})
	if err != nil || len(blocks) != 1 || blocks[0] != 0 {
		t.Errorf("got %v and the blocks by dictionary %v, want one dictionary", err, blocks)
	}
}

func TestParquetPartitionsAreColumns(t *testing.T) {
	data := written(t, "t.parquet", []Heading{{Name: "code"}, {Name: "Year"}}, [][]string{{"0389", "2018"}})
	m := FromBytes("x/claims/year=2019/plan=a%2Fb/site=__HIVE_DEFAULT_PARTITION__/0.parquet", data)
	wantRows(t, mustRead(t, m, Options{}), [][]string{{"code", "Year", "plan", "site"}, {"0389", "2018", "a/b", ""}})
	for name, want := range map[string]string{m.Path: "claims", "dx/part-00000-c000.snappy.parquet": "dx", "dx/stays.parquet": ""} {
		if got := FromBytes(name, nil).Dataset; got != want {
			t.Errorf("%s is of the dataset %q, want %q", name, got, want)
		}
	}
}

// A list of 2^31-1 schema elements would take the library hundreds of gigabytes.
func TestParquetFooterWithAHugeList(t *testing.T) {
	const footer = "\x15\x02\x19\xFC\xFF\xFF\xFF\xFF\x07\x00"
	_, err := Open(fromText("PAR1"+footer+"\x0A\x00\x00\x00PAR1"), Options{})
	wantError(t, err, "damaged")
}

// Byte 18 starts the first page's Snappy data, which now states that it expands to 2 GiB.
func TestParquetPageOfAHugeSize(t *testing.T) {
	data := fixture(t, "arrow.parquet")
	copy(data[18:], "\xFE\xFF\xFF\xFF\x07")
	_, err := readRows(t, FromBytes("t", data), Options{})
	wantError(t, err, `t: line 1: column "id"`, "a page has an impossible size")
}
