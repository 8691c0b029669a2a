package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const savedTable = "patient,date,system,code\n007,2019-03-02,lab,créatinine\n007,2019-03-25,icd9cm,0389\n"

// pack returns what the writers leave in a buffer, once they are closed from the innermost out.
func pack(t *testing.T, open func(io.Writer) (io.Writer, []io.Closer, error)) string {
	t.Helper()
	var out bytes.Buffer
	w, closers, err := open(&out)
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.WriteString(w, savedTable)
	for _, c := range closers {
		err = errors.Join(err, c.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func savedAsWorkbook(t *testing.T) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	for i, line := range strings.Fields(savedTable) {
		cell, _ := excelize.CoordinatesToCellName(1, i+1)
		if err := book.SetSheetRow("Sheet1", cell, new(strings.Split(line, ","))); err != nil {
			t.Fatal(err)
		}
	}
	out, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOneTableSavedManyWays(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(savedTable)
	windows, _ := charmap.Windows1252.NewEncoder().String(savedTable)
	packed := map[string]string{
		"a.csv.gz": pack(t, func(to io.Writer) (io.Writer, []io.Closer, error) {
			w := gzip.NewWriter(to)
			return w, []io.Closer{w}, nil
		}),
		"a.csv.zst": pack(t, func(to io.Writer) (io.Writer, []io.Closer, error) {
			w, err := zstd.NewWriter(to)
			return w, []io.Closer{w}, err
		}),
		"a.zip": pack(t, func(to io.Writer) (io.Writer, []io.Closer, error) {
			archive := zip.NewWriter(to)
			w, err := archive.Create("folder/a.csv")
			return w, []io.Closer{archive}, err
		}),
		"a.tar.gz": pack(t, func(to io.Writer) (io.Writer, []io.Closer, error) {
			compressed := gzip.NewWriter(to)
			w := tar.NewWriter(compressed)
			return w, []io.Closer{w, compressed}, w.WriteHeader(&tar.Header{Name: "a.csv", Size: int64(len(savedTable))})
		}),
		"a.xlsx": savedAsWorkbook(t),
	}
	check := func(name, content string, options Options) {
		data := mustRead(t, options, writeFile(t, filepath.Join(t.TempDir(), name), []byte(content)))
		if got := string(written(t, data, "a.csv")); got != savedTable {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
	check("utf16.txt", utf16, Options{})
	check("windows.csv", windows, Options{Encoding: "windows-1252"})
	check("bars.txt", strings.ReplaceAll(savedTable, ",", "|"), Options{})
	for name, content := range packed {
		check(name, content, Options{})
		cut := writeFile(t, filepath.Join(t.TempDir(), name), []byte(content[:len(content)-5]))
		if _, err := Read(t.Context(), []string{cut}, Options{}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s, cut off: error %v, want one that names it", name, err)
		}
	}
	undeclared := writeFile(t, filepath.Join(t.TempDir(), "a.csv"), []byte(windows))
	if _, err := Read(t.Context(), []string{undeclared}, Options{}); err == nil || !strings.Contains(err.Error(), "--encoding") {
		t.Errorf("Windows text read as UTF-8: error %v, want one that offers --encoding", err)
	}
}
