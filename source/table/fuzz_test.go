package table

import (
	"bytes"
	"errors"
	"reflect"
	"runtime/metrics"
	"testing"
)

// maxFuzzAllocation is far above what any seed needs, and far below what a believed length would take.
const maxFuzzAllocation = 512 << 20

// survive reads a member to its end or its error, and checks the contract of every block.
func survive(t *testing.T, m *Member, options Options) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	before := allocated[0].Value.Uint64()
	m.limit = 16 << 20
	table, err := Open(m, options)
	if err == nil {
		_, err = table.Scan(t.Context(), Scan{Columns: table.allColumns(), Threads: 2, Parse: func(_ int, b *Block) error {
			for _, c := range b.Columns {
				for v := range c.Start {
					if c.Start[v] > c.End[v] || int(c.End[v])+Slack > len(c.Data) {
						return errors.New("a value lies outside its data")
					}
				}
				c.Text(0, " ")
				c.Text(b.Rows-1, " ")
			}
			return nil
		}})
	}
	if located, ok := errors.AsType[*Error](err); err != nil && (!ok || located.Path == "") {
		t.Fatalf("the error names no file: %v", err)
	}
	if metrics.Read(allocated); allocated[0].Value.Uint64()-before > maxFuzzAllocation {
		t.Fatalf("allocated %d bytes", allocated[0].Value.Uint64()-before)
	}
}

func fuzzFixtures(f *testing.F, names ...string) {
	for _, name := range names {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) { survive(t, FromBytes("t", data), Options{}) })
}

func FuzzSAS7BDAT(f *testing.F)     { fuzzFixtures(f, sasFixtures[:6]...) }
func FuzzSASTransport(f *testing.F) { fuzzFixtures(f, "v5.xpt", "v8.xpt", "two-datasets.xpt") }

func FuzzSASCompression(f *testing.F) {
	f.Add([]byte("\x82abc\xC1x\x60\x01"), uint8(25))
	f.Add([]byte("\x18\x00abc\x30\x00\x01x"), uint8(10))
	f.Fuzz(func(t *testing.T, packed []byte, length uint8) {
		for _, expand := range []func(row, packed []byte) bool{expandRLE, expandRDC} {
			a, b := make([]byte, length), bytes.Repeat([]byte{1}, int(length))
			if expand(a, packed) && expand(b, packed) && !bytes.Equal(a, b) {
				t.Fatal("bytes of the row before were left in this one")
			}
		}
	})
}

func FuzzDelimited(f *testing.F) {
	f.Add("Title\r\n\r\nid;dx\r\n\"a\"\"\nb\"; =\"1\"\r\n5\" x;é")
	f.Add("\xFF\xFEs\x00e\x00p\x00=\x00|\x00\n\x00a\x00|\x00b\x00\r\x00")
	f.Add("id,dx\n1,2\nid,dx\n,\n\x1A")
	f.Fuzz(func(t *testing.T, text string) { survive(t, fromText(text), Options{Expect: []string{"id", "dx"}}) })
}

// FuzzChunks checks that rows do not depend on where the text is cut, nor cells on tidy's short cuts.
func FuzzChunks(f *testing.F) {
	f.Add([]byte("a,\"b\r\n\"\"\", \"c,\"\r5\" x,y\n"), uint8(3))
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		split := func(size int) (rows []sampleRow) {
			cutter := newCutter(bytes.NewReader(text), ',', size)
			for s := new(splitter); cutter.next(&s.chunk) == nil; {
				s.split()
				first := len(rows)
				for row := range s.rows() {
					rows = append(rows, sampleRow{s.line(row), s.strings(row)})
				}
				for row := range s.rows() {
					start, end := []uint32{s.bounds[s.firsts[row]] + 1}, []uint32{s.bounds[s.firsts[row]+1]}
					if tidy(s.text, start, end, s.tangled); string(s.text[start[0]:end[0]]) != rows[first+row].cells[0] {
						t.Fatalf("got %q, want %q", s.text[start[0]:end[0]], rows[first+row].cells[0])
					}
				}
			}
			return rows
		}
		if got, want := split(int(size)+1), split(len(text)+1); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	})
}

func FuzzFixedWidth(f *testing.F) {
	f.Add(" 71José      0389 \r\n\n  9Ann       V301 ", 4, 10, 0)
	f.Fuzz(func(t *testing.T, text string, start, width, skip int) {
		survive(t, fromText(text), Options{Fields: []Field{{"a", 1, 3}, {"b", start, width}}, Skip: skip})
	})
}

func FuzzWorksheet(f *testing.F) {
	f.Add(sheetHeader+`<row r="3"><c r="B3" s="1"><f>1</f><v>1.5</v></c><c t="b"><v>1</v></c><c t="d"><v>2019-03-02</v></c></row>`, sheetShared)
	f.Fuzz(func(t *testing.T, rows, shared string) {
		survive(t, FromBytes("t", sheetFile(t, rows, shared)), Options{})
	})
}

func FuzzArchives(f *testing.F) {
	f.Add(zipped(f, "a.csv", smallCSV), "t.zip")
	f.Add(tarred(f, "a.csv", smallCSV), "t.tar")
	f.Add(gzipped(f, []byte(smallCSV)), "t.gz")
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		members, _ := walkBytes(t, "x"+name, data)
		for _, m := range members {
			survive(t, m, Options{})
		}
	})
}

func FuzzParquet(f *testing.F) { fuzzFixtures(f, parquetFixtures...) }
