package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestDelimitedAsUsersSaveIt(t *testing.T) {
	const clean = "id,dx,note\n007,0389,a b\n7,,é\n"
	want := [][]string{{"id", "dx", "note"}, {"007", "0389", "a b"}, {"7", "", "é"}}
	replace := func(old, by string) string { return strings.ReplaceAll(clean, old, by) }
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for name, text := range map[string]string{
		"clean":               clean,
		"BOM":                 "\uFEFF" + clean,
		"UTF-16 with tabs":    utf16(unicode.LittleEndian, replace(",", "\t")),
		"UTF-16, big-endian":  utf16(unicode.BigEndian, clean),
		"CR LF":               replace("\n", "\r\n"),
		"CR":                  replace("\n", "\r"),
		"CR CR LF":            replace("\n", "\r\r\n"),
		"semicolons":          replace(",", ";"),
		"pipes":               replace(",", "|"),
		"sep line":            "sep=^\r\n" + replace(",", "^"),
		"no last line end":    strings.TrimSpace(clean),
		"DOS end mark":        clean + "\x1A",
		"title":               "Claims; all of them, 2019\n\n" + clean,
		"padded title":        "Claims,,\nRun on,Monday,\n,,\n" + clean,
		"blank rows":          "\n" + replace("\n", "\n,,\n \n\"\",\"\",\"\"\n"),
		"blanks":              replace(",", " ,\u00A0 "),
		"trailing delimiters": replace("\n", ",,\n"),
		"all quoted":          "\"id\",\"dx\",\"note\"\r\n\"007\", \"0389\",\"a b\"\r\n\"7\",\"\",\"é\"\r\n",
		"text formulas":       "id,dx,note\n=\"007\",\"=\"\"0389\"\"\",a b\n7,=\"\",é\n",
		"joined files":        "id,dx,note\n007,0389,a b\n\uFEFF\"ID\",dx,note\nid,dx,note\n7,,é\n",
	} {
		t.Run(name, func(t *testing.T) { wantRows(t, mustRead(t, fromText(text), Options{}), want) })
	}
	wantRows(t, mustRead(t, fromText(replace("é", "\xE9")), Options{Encoding: "latin1"}), want)
}

func TestDelimitedHeaders(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		expect []string
		want   []string
	}{
		"one column":            {"id\n1\n2\n", nil, []string{"id"}},
		"no rows":               {"a|b\n", nil, []string{"a", "b"}},
		"row labels":            {",a\n0,x\n1,y\n", nil, []string{"", "a"}},
		"sparse rows":           {"Title,,,\na,b,c,d\n1,2,,\n1,2,,\n", nil, []string{"a", "b", "c", "d"}},
		"decimal commas":        {"a;b\n1,5;2,5\n1,5;2,5\n", nil, []string{"a", "b"}},
		"commas in names":       {"a, b, c\td\n1\t2\n3\t4\n", nil, []string{"a, b, c", "d"}},
		"full title":            {"Run,today\nPatient ID,dx\n1,2\n", []string{"patient_id", "DX"}, []string{"Patient ID", "dx"}},
		"a value like a name":   {"who,what\n1,ndc\n", []string{"ndc"}, []string{"who", "what"}},
		"two values like names": {"who,what,how\n1,x,y\n1,ndc,drg\n", []string{"ndc", "drg"}, []string{"who", "what", "how"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantRows(t, mustRead(t, fromText(c.text), Options{Expect: c.expect})[:1], [][]string{c.want})
		})
	}
}

func TestDelimitedFaults(t *testing.T) {
	const rows = "a,b,c\n1,2,3\n\"x\ny\",2,3\n"
	for name, c := range map[string]struct{ text, want string }{
		"short row":     {rows + "1,2\n1,2,3\n", "t.csv: line 5: the row has 2 of the header's 3 cells"},
		"long row":      {rows + "1,2,3,4\n", "t.csv: line 5: the row has 4 cells"},
		"cut row":       {rows + "1,2", "t.csv: line 5: the last row has 2 of the header's 3 cells and no line end"},
		"cut quote":     {rows + "1,2,\"3", "t.csv: line 5: a quote opens a cell and is never closed"},
		"runaway quote": {rows + "1,\"2,3\n1,\"2\",3\n", "t.csv: line 5: a quote opens a cell and is never closed"},
		"another order": {rows + "C,a,b\n", "t.csv: line 5: the header (line 1) comes again with its columns in another order"},
		"Latin-1":       {rows + "1,\xE9,3\n", `t.csv: line 5: column "b": the text is not UTF-8`},
		"long cell":     {rows + "1,2," + strings.Repeat("x", maxField+1) + "\n", `line 5: column "c": a cell is longer than 1 MiB`},
		"long line":     {rows + strings.Repeat("x", MaxLine+1), "line 5: the line is longer than 4 MiB"},
		"too wide":      {strings.Repeat("x,", MaxColumns+1) + "\n", "more than 32767 columns"},
		"empty":         {" \n\n", "not a table: it is empty"},
		"binary":        {"\x89PNG\r\n\x1A\n\x00\x00", "not a table: it is not text"},
		"old Excel":     {"\xD0\xCF\x11\xE0", "Save it as .xlsx"},
		"zeros, cut":    {rows + strings.Repeat("1,2,3\n", 20) + "\x00\x00\x00\x00", "line 25"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := readRows(t, fromText(c.text), Options{})
			wantError(t, err, c.want)
		})
	}
}

func TestStrayQuotesAreText(t *testing.T) {
	got := mustRead(t, fromText("a|b\n5\" gauze|x\n2\"\"|\"p|q\"\n\"r\" s|6\"\n"), Options{})
	wantRows(t, got[1:], [][]string{{`5" gauze`, "x"}, {`2""`, "p|q"}, {"r s", `6"`}})
}

func TestSummaryAccountsForEveryRow(t *testing.T) {
	table, err := Open(fromText("Title\n\na,b\n1,2\n,\na,b\nTotal,x\nTOTAL,\"1,204.5\"\n3,4"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := table.Scan(t.Context(), Scan{})
	want := Summary{Rows: 3, Footers: Skipped{1, 8}, Titles: Skipped{1, 1}, Blank: Skipped{2, 2}, Headers: Skipped{1, 6}, Unterminated: true}
	if got != want || err != nil || table.HeaderLine != 3 {
		t.Errorf("got %+v, %v and header line %d; want %+v and 3", got, err, table.HeaderLine, want)
	}
}

// The rows and their lines are checked against encoding/csv, with chunks so small that their ends
// fall everywhere.
func TestChunksAgreeWithEncodingCSV(t *testing.T) {
	cell := rapid.StringMatching(`([a-c",]([a-c", \n]{0,40}[a-c",])?)?`)
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		writer := csv.NewWriter(&file)
		writer.UseCRLF = rapid.Bool().Draw(t, "CR LF")
		if err := writer.WriteAll(rapid.SliceOf(rapid.SliceOfN(cell, 2, 5)).Draw(t, "rows")); err != nil {
			t.Fatal(err)
		}
		peer := csv.NewReader(bytes.NewReader(file.Bytes()))
		peer.FieldsPerRecord = -1
		cutter := newCutter(bytes.NewReader(file.Bytes()), ',', rapid.IntRange(1, 200).Draw(t, "size"))
		var s splitter
		for cutter.next(&s.chunk) == nil {
			s.split()
			for row := range s.rows() {
				want, _ := peer.Read()
				wantLine, _ := peer.FieldPos(0)
				got := s.strings(row)
				for i := range got {
					got[i] = strings.ReplaceAll(got[i], "\r\n", "\n")
				}
				if !slices.Equal(got, want) || s.line(row) != wantLine {
					t.Fatalf("got %q at line %d, want %q at %d", got, s.line(row), want, wantLine)
				}
			}
		}
		if left, err := peer.Read(); !errors.Is(err, io.EOF) {
			t.Fatalf("the row %q was not read", left)
		}
	})
}

func TestScanIsTheSameAtAnyThreadCount(t *testing.T) {
	const rows = 100_000
	var text strings.Builder
	text.WriteString("n,note\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,\"a\"\"\nb\"\n", i)
	}
	table, err := Open(fromText(text.String()), Options{})
	if err != nil {
		t.Fatal(err)
	}
	var first []int
	for _, threads := range []int{1, 2, 7} {
		var sizes []int
		next := 0
		summary, err := table.Scan(t.Context(), Scan{Columns: []int{1, 0, 1}, Threads: threads, Merge: func(_ int, b *Block) error {
			sizes = append(sizes, b.Rows)
			for row := range b.Rows {
				got := fmt.Sprintf("%d %s %s %s", b.Line(row), b.Columns[0].At(row), b.Columns[1].At(row), b.Columns[2].At(row))
				if want := fmt.Sprintf("%d a\"\nb %d a\"\nb", 2+2*next, next); got != want {
					return fmt.Errorf("got %q, want %q", got, want)
				}
				next++
			}
			return nil
		}})
		if first == nil {
			first = sizes
		}
		if err != nil || summary.Rows != rows || len(sizes) < 3 || !slices.Equal(sizes, first) {
			t.Fatalf("%d threads: got %v, %d rows and the blocks %v; one thread gave %v", threads, err, summary.Rows, sizes, first)
		}
		_, err = table.Scan(t.Context(), Scan{Threads: threads, Parse: func(_ int, b *Block) error {
			if b.Line(0) > 2 {
				return fmt.Errorf("line %d", b.Line(0))
			}
			return nil
		}})
		wantError(t, err, fmt.Sprintf("line %d", 2+2*first[0]))
	}
}
