package table

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The script that wrote these fixtures checked that pandas and readstat read them as sas.csv.
var sasFixtures = []string{
	"32-little-plain.sas7bdat", "64-big-plain.sas7bdat", "32-big-rle.sas7bdat", "64-little-rle.sas7bdat",
	"32-little-rdc.sas7bdat", "64-big-rdc.sas7bdat", "v5.xpt",
}

func TestSASFixtures(t *testing.T) {
	for _, name := range sasFixtures {
		t.Run(name, func(t *testing.T) {
			m := FromBytes(name, fixture(t, name))
			wantRows(t, mustRead(t, m, Options{}), expectedRows(t, "sas.csv"))
			wantKinds(t, mustOpen(t, m, Options{}), map[string]Kind{"id": Number, "admitted": Date, "stamp": Date, "dx": Text})
			if strings.HasSuffix(name, ".sas7bdat") {
				wantCutsRefused(t, name, fixture(t, name), 256)
			}
		})
	}
}

// readstat wrote this file, and left out the date formats.
func TestTransportVersion8(t *testing.T) {
	got, want := mustRead(t, FromBytes("v8.xpt", fixture(t, "v8.xpt")), Options{}), expectedRows(t, "sas.csv")
	want[0][0] = "A_RATHER_LONG_NAME"
	for i := range min(len(got), len(want)) {
		got[i], want[i] = slices.Delete(got[i], 2, 4), slices.Delete(want[i], 2, 4)
	}
	wantRows(t, got, want)
}

func TestTransportCutOff(t *testing.T) {
	data := fixture(t, "v5.xpt")
	for _, cut := range []int{1, 80, 400, len(data) - 800, len(data) - 160} {
		_, err := readRows(t, FromBytes("v5.xpt", data[:len(data)-cut]), Options{})
		wantError(t, err, "v5.xpt", "cut off")
	}
}

func TestTransportWithTwoDatasets(t *testing.T) {
	m := FromBytes("two.xpt", fixture(t, "two-datasets.xpt"))
	wantRows(t, mustRead(t, m, Options{Sheet: "codes"}), [][]string{{"CODE"}, {"0389"}, {"V301"}})
	wantRows(t, mustRead(t, m, Options{}), expectedRows(t, "sas.csv"))
	if table := mustOpen(t, m, Options{Expect: []string{"code"}}); table.Sheet != "CODES" || len(table.OtherSheets) != 1 || table.OtherSheets[0].Name != "CLAIMS" {
		t.Errorf("got the dataset %q and the others %v", table.Sheet, table.OtherSheets)
	}
}

func TestSASEncodingCanBeOverridden(t *testing.T) {
	m := FromBytes("t", fixture(t, "32-little-plain.sas7bdat"))
	_, err := readRows(t, m, Options{Encoding: "utf-8"})
	wantError(t, err, `line 1: column "NOTE": the text is not UTF-8`)
}

// The fixture has a header of 1024 bytes and pages of 2560. Its second page holds rows 2 to 6, and
// the description of the rows ends its first.
func TestSASDeletedRows(t *testing.T) {
	const second, rowLength = 1024 + 2560, 160
	data := fixture(t, "32-little-plain.sas7bdat")
	data[second+16] |= pageHasDeleted
	data[second+24+5*rowLength] = 0b0100_0000
	_, err := readRows(t, FromBytes("t", data), Options{})
	wantError(t, err, "it has 12 rows, but states 13")

	binary.LittleEndian.PutUint32(data[second-480+8*4:], 1)
	wantRows(t, mustRead(t, FromBytes("t", data), Options{}), slices.Delete(expectedRows(t, "sas.csv"), 3, 4))
}

func TestShortSASNumbersAreNoIDs(t *testing.T) {
	g := sasGeometry{order: binary.BigEndian}
	d := sasDataset{number: g.number, exponentBits: 11}
	_, spell := d.spelling(sasVariable{numeric: true, width: 4})
	// Four bytes keep whole numbers below 2^21.
	for stored, want := range map[string]string{"\x41\x3F\xFF\xFF": "2097151", "\x41\x40\x00\x00": "2.097152E+06"} {
		if got := string(spell(nil, []byte(stored))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRLECommandsBeyondTheFixtures(t *testing.T) {
	for packed, want := range map[string]string{
		"\x51\x01":                             strings.Repeat("@", 256+1+17),
		"\x21" + strings.Repeat("a", 97):       strings.Repeat("a", 97),
		"\x10\x01" + strings.Repeat("b", 4161): strings.Repeat("b", 4096+1+64),
		"\x70\x00\xF0":                         strings.Repeat("\x00", 17+2),
	} {
		row := bytes.Repeat([]byte{'?'}, len(want))
		if !expandRLE(row, []byte(packed)) || string(row) != want || expandRLE(row[1:], []byte(packed)) {
			t.Errorf("% x expands to %q", packed[:2], row)
		}
	}
}

// These files were written by SAS itself, and published with CSV twins.
func TestPublicSASFilesMatchTheirCSV(t *testing.T) {
	for sas, twin := range map[string]string{
		"nhamcs-ed/ed2018_sas.zip": "nhamcs-ed/ed2018.csv.gz",
		"nhanes/DEMO_J.xpt.gz":     "nhanes/DEMO_J.csv.gz",
		"nhanes/RXQ_DRUG.xpt.gz":   "nhanes/RXQ_DRUG.csv.gz",
		"nhanes/RXQ_RX_J.xpt.gz":   "nhanes/RXQ_RX_J.csv.gz",
	} {
		t.Run(sas, func(t *testing.T) {
			got, want := mustOpen(t, fromFile(t, publicData(t, sas)), Options{}), mustRead(t, fromFile(t, publicData(t, twin)), Options{})
			var scan Scan
			for _, name := range want[0] {
				scan.Columns = append(scan.Columns, got.Find(name))
			}
			scan.Parse = func(_ int, b *Block) error {
				for row := range b.Rows {
					for i, cell := range want[b.Line(row)] {
						if got := b.Columns[i].At(row); string(got) != cell && !isSameNumber(string(got), cell) {
							return errorAt(b.Line(row), "%s: got %q, want %q", want[0][i], got, cell)
						}
					}
				}
				return nil
			}
			if summary, err := got.Scan(t.Context(), scan); err != nil || summary.Rows != len(want)-1 {
				t.Errorf("got %d rows and %v, want %d", summary.Rows, err, len(want)-1)
			}
		})
	}
}

// isSameNumber allows for the digits that the CSV's writer dropped.
func isSameNumber(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && max(x-y, y-x) <= 1e-12*max(x, -x, 1)
}
