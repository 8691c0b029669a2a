package table

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// zipped returns an archive of the given names and contents, in turn.
func zipped(t testing.TB, files ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for file := range slices.Chunk(files, 2) {
		w, err := archive.Create(file[0])
		must(t, err)
		_, err = io.WriteString(w, file[1])
		must(t, err)
	}
	must(t, archive.Close())
	return data.Bytes()
}

func tarred(t testing.TB, files ...string) []byte {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for file := range slices.Chunk(files, 2) {
		must(t, archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, err := io.WriteString(archive, file[1])
		must(t, err)
	}
	must(t, archive.Close())
	return data.Bytes()
}

func gzipped(t testing.TB, plain []byte) []byte {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, err := w.Write(plain)
	must(t, err, w.Close())
	return data.Bytes()
}

func zstded(plain []byte) []byte { return zstd.EncodeTo(nil, plain) }

const smallCSV = "id,dx\n1,0389\n"

func TestWalk(t *testing.T) {
	root, small := t.TempDir(), []byte(smallCSV)
	parquet := string(written(t, "t.parquet", []Heading{{Name: "id"}, {Name: "dx"}}, [][]string{{"1", "0389"}}))
	for name, data := range map[string][]byte{
		"a.csv":          small,
		"b/c.CSV.GZ":     gzipped(t, small),
		"b/unpacked.gz":  small,
		"d.csv.zst":      zstded(small),
		"e.zip":          zipped(t, `z\y.csv`, smallCSV, "__MACOSX/._y.csv", "x", "in.zip", string(zipped(t, "p.parquet", parquet)), "dir/", ""),
		"f.tar.gz":       gzipped(t, tarred(t, "./2.csv.gz", string(gzipped(t, small)), "._2.csv", "x", "1.parquet", parquet)),
		".git/config":    nil,
		"b/~$claims.csv": nil,
		"b/_SUCCESS":     nil,
	} {
		name = filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600))
	}
	_ = os.Symlink(root, filepath.Join(root, "b", "loop")) // Windows may refuse, and the result is the same.
	members, err := Walk(t.Context(), filepath.Join(root, "d.csv.zst"), root)
	must(t, err)
	var got []string
	for _, m := range members {
		got = append(got, fmt.Sprint(filepath.ToSlash(m.Path[len(root)+1:]), " ", m.Name, " ", m.Named))
		wantRows(t, mustRead(t, m, Options{}), [][]string{{"id", "dx"}, {"1", "0389"}})
	}
	want := []string{
		"d.csv.zst d.csv true", "a.csv a.csv false", "b/c.CSV.GZ c.CSV false", "b/unpacked.gz unpacked false",
		"e.zip/in.zip/p.parquet p.parquet false", "e.zip/z/y.csv y.csv false",
		"f.tar.gz/2.csv.gz 2.csv false", "f.tar.gz/1.parquet 1.parquet false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	_, err = Walk(t.Context(), filepath.Join(root, "missing.csv"))
	if wantError(t, err, "missing.csv: "); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v, want one of a missing file", err)
	}
}

func TestTarMembersOpenInLinearWork(t *testing.T) {
	var files []string
	for i := range 300 {
		files = append(files, fmt.Sprint(i, ".csv"), fmt.Sprintf("id,n\n1,%d\n", i))
	}
	data := tarred(t, files...)
	var read int
	members, err := listTar(t.Context(), newMember("t.tar", "", int64(len(data)), func() (io.ReadCloser, error) {
		return countingFile{bytes.NewReader(data), &read}, nil
	}))
	must(t, err)
	for i, m := range members {
		wantRows(t, mustRead(t, m, Options{})[1:], [][]string{{"1", fmt.Sprint(i)}})
	}
	if read > (1+idleCursors)*len(data) {
		t.Errorf("read %d bytes of an archive of %d", read, len(data))
	}
	wantRows(t, mustRead(t, members[7], Options{})[1:], [][]string{{"1", "7"}})
}

type countingFile struct {
	*bytes.Reader
	read *int
}

func (f countingFile) Close() error { return nil }

func (f countingFile) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	*f.read += n
	return n, err
}

func TestCutArchivesAreRefused(t *testing.T) {
	var text strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&text, "id%d,%d\n", i, i*i)
	}
	plain := []byte(text.String())
	archive := tarred(t, "a.csv", smallCSV, "b.csv", smallCSV)
	wantCutsRefused(t, "t.csv.gz", gzipped(t, plain), 101)
	wantCutsRefused(t, "t.csv.zst", zstded(plain), 101)
	wantCutsRefused(t, "t.zip", zipped(t, "a.csv", text.String()), 101)
	wantCutsRefused(t, "t.tar.gz", gzipped(t, archive), 1)
	wantCutsRefused(t, "t.tar", archive[:2049], 128)
}

func TestCutGzipNamesTheLine(t *testing.T) {
	data := gzipped(t, []byte("id,dx\n"+strings.Repeat("1,0389\n", 100_000)))
	_, err := readRows(t, FromBytes("t.csv.gz", data[:len(data)-4]), Options{})
	wantError(t, err, "t.csv.gz: line 100002: the file is cut off or damaged")
}

func TestExpansionIsLimited(t *testing.T) {
	big := strings.Repeat("1,2\n", 50_000)
	for name, data := range map[string][]byte{
		"t.csv.gz": gzipped(t, []byte(big)), "t.zip": zipped(t, "a.csv", big), "t.tgz": gzipped(t, tarred(t, "a.csv", big)),
	} {
		m := FromBytes(name, data)
		m.limit = 100_000
		w := walker{ctx: t.Context()}
		err := w.add(m, 0)
		if err == nil {
			_, err = readRows(t, w.members[0], Options{})
		}
		wantError(t, err, name, "expands to more than 500 times its size")
	}
	nested := zipped(t, "a.csv", smallCSV)
	for range maxNesting {
		nested = zipped(t, "in.zip", string(nested))
	}
	_, err := walkBytes(t, "t.zip", nested)
	wantError(t, err, "more than 3 deep")
}

// The sum is the first example of FIPS 180-2.
func TestChecksum(t *testing.T) {
	name := filepath.Join(t.TempDir(), "abc")
	must(t, os.WriteFile(name, []byte("abc"), 0o600))
	if got, err := Checksum(t.Context(), name); err != nil || got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestScanStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	table := mustOpen(t, fromText("id,dx\n"+strings.Repeat("1,0389\n", 500_000)), Options{})
	summary, err := table.Scan(ctx, Scan{Threads: 2, Merge: func(int, *Block) error { cancel(); return nil }})
	if !errors.Is(err, context.Canceled) || summary.Rows > 100_000 {
		t.Errorf("got %v after %d rows", err, summary.Rows)
	}
}
