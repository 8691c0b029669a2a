package table

import (
	"bytes"
	"encoding/csv"
	"errors"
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
	rows := [][]string{namesOf(table.Columns, table.allColumns())}
	err = table.Rows(t.Context(), func(_ int, cells []string) error {
		rows = append(rows, append([]string(nil), cells...))
		return nil
	})
	return rows, err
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

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// expectedRows reads a CSV that bench/fixtures/table_fixtures.py wrote beside its fixtures.
func expectedRows(t testing.TB, name string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(fixture(t, name))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func mustOpen(t testing.TB, m *Member, options Options) *Table {
	t.Helper()
	table, err := Open(m, options)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func wantKinds(t testing.TB, table *Table, want map[string]Kind) {
	t.Helper()
	for name, kind := range want {
		if i := table.Find(name); i < 0 || table.Columns[i].Kind != kind {
			t.Errorf("want a column %q of kind %v among %v", name, kind, table.Columns)
		}
	}
}

// wantCutsRefused checks that no shorter start of a file reads without an error.
func wantCutsRefused(t *testing.T, name string, data []byte, step int) {
	t.Helper()
	for size := len(data) - 1; size >= 64; size -= step {
		members, err := walkBytes(t, name, data[:size])
		for i := 0; err == nil && i < len(members); i++ {
			_, err = readRows(t, members[i], Options{})
		}
		if located, ok := errors.AsType[*Error](err); !ok || !strings.Contains(located.Path, name) {
			t.Fatalf("%s cut to %d of %d bytes: got %v, want an error that names it", name, size, len(data), err)
		}
	}
}

func walkBytes(t testing.TB, name string, data []byte) ([]*Member, error) {
	w := walker{ctx: t.Context()}
	err := w.add(FromBytes(name, data), 0)
	return w.members, err
}
