package table

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// readRows returns the header and then the rows of a member.
func readRows(t testing.TB, m *Member, options Options) ([][]string, error) {
	t.Helper()
	table, err := Open(m, options)
	if err != nil {
		return nil, err
	}
	rows := [][]string{namesOf(table.Columns, allColumns(table))}
	err = table.Rows(t.Context(), func(_ int, cells []string) error {
		rows = append(rows, append([]string(nil), cells...))
		return nil
	})
	return rows, err
}

func allColumns(table *Table) []int {
	columns := make([]int, len(table.Columns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

func mustRead(t testing.TB, m *Member, options Options) [][]string {
	t.Helper()
	rows, err := readRows(t, m, options)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func wantRows(t testing.TB, got, want [][]string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("row %d: got %q, want %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func fromText(text string) *Member { return FromBytes("t.csv", []byte(text)) }

// fromFile returns the one member at a path.
func fromFile(t testing.TB, path string) *Member {
	t.Helper()
	members, err := Walk(t.Context(), path)
	if err != nil || len(members) != 1 {
		t.Fatalf("got %d members and %v, want one", len(members), err)
	}
	return members[0]
}

// publicData returns the path of a public data file, or skips the test.
func publicData(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("CLAIMML_TEST_DATA")
	if root == "" {
		t.Skip("CLAIMML_TEST_DATA is not set")
	}
	return filepath.Join(root, name)
}
