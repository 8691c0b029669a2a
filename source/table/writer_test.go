package table

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func written(t testing.TB, name string, headings []Heading, rows [][]string) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, name, headings)
	for _, row := range rows {
		for _, cell := range row {
			w.String(cell)
		}
		must(t, w.EndRow())
	}
	must(t, w.Close())
	return file.Bytes()
}

func TestWritersReadBack(t *testing.T) {
	for _, name := range []string{"t.csv", "t.csv.gz", "t.csv.zst", "t.PARQUET"} {
		var file bytes.Buffer
		w := NewWriter(&file, name, []Heading{{"z", String}, {"n", Int64}, {"x", Float64}, {"p", Float32}, {"day", Day}, {"at", Timestamp}})
		w.Bytes([]byte("007"))
		w.Int(-9007199254740993)
		w.Float(0.1)
		w.Float(0.1)
		w.Day(17957)
		w.Time(-1)
		must(t, w.EndRow())
		w.String("a,\"b\"\nc")
		w.Null()
		w.Float(math.NaN())
		w.Float(1 << 24)
		w.Null()
		w.Null()
		must(t, w.EndRow(), w.Close())
		m := FromBytes(name, file.Bytes())
		wantRows(t, mustRead(t, m, Options{}), [][]string{
			{"z", "n", "x", "p", "day", "at"},
			{"007", "-9007199254740993", "0.1", "0.1", "2019-03-02", "1969-12-31 23:59:59"},
			{"a,\"b\"\nc", "", "", "1.6777216E+07", "", ""},
		})
		if got := mustOpen(t, m, Options{}).Format; (got == Parquet) != (name == "t.PARQUET") {
			t.Errorf("%s was written as %s", name, got)
		}
	}
}

func TestCSVCellsStayText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "@SUM(A1)": "'@SUM(A1)", "-1+1": "'-1+1", "-A1": "'-A1", " =1": "' =1", "\t=1": "\"'\t=1\"",
		"'=1": "''=1", "a;=1+1": `"a;=1+1"`, `="0389"`: `"'=""0389"""`, "-1e": "'-1e",
		"-10000010254618": "-10000010254618", "-0.5": "-0.5", "-1.5e-07": "-1.5e-07", "-3%": "-3%", "-": "-",
		"007": "007", "a=b": "a=b", "'t Hooft": "'t Hooft", "<b>": "<b>",
	} {
		var file strings.Builder
		if must(t, WriteCSV(&file, [][]string{{cell}})); file.String() != want+"\n" {
			t.Errorf("%q was written as %q, want %q", cell, file.String(), want)
		}
	}
}

func TestWrittenIDsReadBack(t *testing.T) {
	id := rapid.StringMatching(`[-=+@'"1a,;|é]([-=+@'"1a,;|é \n\t]{0,6}[-=+@'"1a,;|é])?`)
	rapid.Check(t, func(r *rapid.T) {
		var rows [][]string
		for _, id := range rapid.SliceOf(id).Draw(r, "ids") {
			rows = append(rows, []string{id, "0389"})
		}
		got := mustRead(t, FromBytes("t", written(t, "t.csv", []Heading{{Name: "patient"}, {Name: "code"}}, rows)), Options{Expect: []string{"patient", "code"}})[1:]
		for _, row := range got {
			row[0] = string(Unguard([]byte(row[0])))
		}
		wantRows(t, got, rows)
	})
}

var errFull = errors.New("the disk is full")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWritersReportFailure(t *testing.T) {
	for _, name := range []string{"t.csv", "t.csv.gz", "t.csv.zst", "t.parquet"} {
		w := NewWriter(fullDisk{}, name, []Heading{{Name: "a"}})
		w.String("x")
		if err := errors.Join(w.EndRow(), w.Close()); !errors.Is(err, errFull) {
			t.Errorf("%s: got %v, want %v", name, err, errFull)
		}
		w = NewWriter(new(bytes.Buffer), name, []Heading{{Name: "a"}, {Name: "b"}})
		w.String("x")
		wantError(t, w.EndRow(), "a row of 1 cells was written to a table of 2 columns")
		wantError(t, w.Close(), "a row of 1 cells")
	}
}

func TestTimesAreSpelledAsPackageTimeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		second := rapid.Int64Range(-1e11, 1e12).Draw(t, "second")
		if got, want := string(appendTime(nil, second)), time.Unix(second, 0).UTC().Format(time.DateTime); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
