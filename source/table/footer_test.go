package table

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestFootersAreNoRecords(t *testing.T) {
	const header = "plan,member,dx,paid\nBasic,1,4019,10\n"
	for _, test := range []struct {
		row    string
		chosen []int
		footer bool
	}{
		{"Total,,,10", []int{1, 2}, true},
		{"Total,1,,10", []int{1, 2}, true},
		{"Total,1,4019,10", []int{0, 2}, true},
		{"Total,2,25000,20", []int{1, 2}, false}, // a member of the plan named Total
		{"Total,,25000,", []int{2}, false},
		{"Total,2,E119,", []int{0, 2}, false},
		{"Made by the warehouse on 2 March,,,", []int{0, 2}, true},
		{"The plan with the long name,2,,", []int{0, 2}, false},
	} {
		text := header + test.row + "\n"
		for _, m := range []*Member{fromText(text), asWorkbook(t, text)} {
			table, err := Open(m, Options{})
			if err != nil {
				t.Fatal(err)
			}
			summary, err := table.Scan(t.Context(), Scan{Columns: test.chosen})
			want := Summary{Rows: 2}
			if test.footer {
				want = Summary{Rows: 1, Footers: Skipped{1, 3}}
			}
			if err != nil || summary != want {
				t.Errorf("%s, %q: got %+v and %v, want %+v", m.Name, test.row, summary, err, want)
			}
		}
	}
}

func asWorkbook(t *testing.T, text string) *Member {
	t.Helper()
	book := excelize.NewFile()
	for i, line := range strings.Split(strings.TrimSpace(text), "\n") {
		start, _ := excelize.CoordinatesToCellName(1, i+1)
		if err := book.SetSheetRow("Sheet1", start, new(strings.Split(line, ","))); err != nil {
			t.Fatal(err)
		}
	}
	data, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return FromBytes("t.xlsx", data.Bytes())
}

func TestOutputOfSQLClients(t *testing.T) {
	rows := mustRead(t, fromText("member|dx\n------|--\n1|4019\n\n(1 row affected)\n"), Options{})
	wantRows(t, rows, [][]string{{"member", "dx"}, {"1", "4019"}})
}

func TestNamesServeOnlyWithoutAHeader(t *testing.T) {
	options := Options{Names: []string{"AGE", "DX1"}}
	wantRows(t, mustRead(t, fromText("71,4019\n8,V301\n"), options), [][]string{{"AGE", "DX1"}, {"71", "4019"}, {"8", "V301"}})
	wantRows(t, mustRead(t, fromText("dx,years\n4019,71\n"), options), [][]string{{"dx", "years"}, {"4019", "71"}})
}
