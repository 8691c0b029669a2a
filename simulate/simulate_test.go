package simulate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/claimml/claimml/claims"
	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/source"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func tablesOf(t testing.TB, data claims.Source) (tables []*claims.Table) {
	for table, err := range data.Tables(t.Context()) {
		tables = append(tables, must(table, err)(t))
	}
	return tables
}

// describe returns a line for each patient. With ids it holds all that a table does; without, only
// what a discharge abstract does.
func describe(t *testing.T, data claims.Source, ids bool) (lines []string) {
	for _, table := range tablesOf(t, data) {
		for p := range table.Patients.Len() {
			line := fmt.Appendln(nil, table.Patients.Sex[p], table.Races[table.Patients.Race[p]])
			if ids {
				line = append(line, table.Patients.ID.Bytes(p)...)
			}
			for e, end := table.EncountersOf(p); e < end; e++ {
				line = fmt.Appendln(line, "", table.Encounters.Setting[e], table.Encounters.Age[e])
				if len(table.Encounters.Date) > 0 {
					line = fmt.Appendln(line, table.Encounters.ID.At(e), table.Encounters.Date[e])
				}
				for i, end := table.EventsOf(e); i < end; i++ {
					if line = fmt.Appendln(line, table.Codes[table.Events.Code[i]]); len(table.Events.Date) > 0 {
						line = fmt.Appendln(line, table.Events.Date[i], table.Events.End[i])
					}
				}
			}
			lines = append(lines, string(line))
		}
	}
	return lines
}

func TestConditionsAreWellFormed(t *testing.T) {
	if len(chronicConditions) > 64 {
		t.Error("the chronic conditions do not fit in a mask")
	}
	var earlier []string
	for i, c := range conditions {
		for cause := range c.given {
			if !slices.Contains(earlier, cause) {
				t.Errorf("%s depends on %s, which does not come before it", c.name, cause)
			}
		}
		earlier = append(earlier, c.name)
		if (c.course == chronic) != (i < len(chronicConditions)) || len(icd9Catalog().entries[i].codes) == 0 || len(icd10Catalog().entries[i].codes) == 0 {
			t.Errorf("%s is in the wrong list, or has no code of its own", c.name)
		}
	}
	if got := strings.Join(expand("V[13-5]0[AB]"), " "); got != "V10A V10B V30A V30B V40A V40B V50A V50B" {
		t.Errorf("a pattern expands to %s", got)
	}
}

func testData(t *testing.T, names ...string) (paths []string) {
	folder := os.Getenv("CLAIMML_TEST_DATA")
	if folder == "" {
		t.Skip("CLAIMML_TEST_DATA is not set")
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// The expected values are CMS's lists of codes and AHRQ's CCS.
func TestCodesAreRealAndCoverThePapersDiseases(t *testing.T) {
	vocab := must(codes.Load(t.Context(), t.TempDir(), testData(t, "vocab/ICD-9-CM-v32-master-descriptions.zip",
		"vocab/2026-code-descriptions-tabular-order.zip", "vocab/Single_Level_CCS_2015.zip")))(t)
	for _, code := range slices.Concat(icd9Catalog().codes, icd10Catalog().codes) {
		if code.System != codes.Person && vocab.Describe(codes.LevelCode, code) == "" {
			t.Errorf("%s is not in its code list", code)
		}
	}
	table := tablesOf(t, must(Discharges(Options{Patients: 20_000}))(t))[0]
	for _, category := range []string{"24", "49", "50", "98", "101", "114", "117", "206"} {
		share := mean(recordsWith(table, vocab, must(codes.ParseSet("ccs:"+category))(t)), nil)
		if t.Logf("ccs:%s is on %.3f of records", category, share); share < 0.01 || share > 0.4 {
			t.Error("that is no likely share")
		}
	}
}

// The expected values are AHRQ's.
func TestNISColumnsAreWhereHCUPPutsThem(t *testing.T) {
	got := []byte("name,start,end,sas_informat\n")
	for _, c := range nisColumns {
		got = fmt.Appendf(got, "%s,%d,%d,%s.\n", c.name, c.start+1, c.start+c.width, c.informat)
	}
	want := must(os.ReadFile(testData(t, "hcup-layouts/NIS_2005_Core.layout.csv")[0]))(t)
	if string(got) != strings.ReplaceAll(string(want), "\r", "") {
		t.Errorf("got\n%s", got)
	}
}

func recordsWith(table *claims.Table, vocab *codes.Vocab, set codes.Set) []bool {
	has := make([]bool, table.Encounters.Len())
	for e := range has {
		first, end := table.EventsOf(e)
		has[e] = slices.ContainsFunc(table.Events.Code[first:end], func(id claims.CodeID) bool {
			return vocab.Match(set, table.Codes[id]) == codes.Inside
		})
	}
	return has
}

// mean returns the share of the chosen records, or of all, that are true.
func mean(has []bool, chosen func(record int) bool) float64 {
	sum, n := 0.0, 0.0
	for i, yes := range has {
		if chosen == nil || chosen(i) {
			sum, n = sum+float64(indicator(yes)), n+1
		}
	}
	return sum / n
}

func TestDischargesLookLikeHospitalRecords(t *testing.T) {
	for _, system := range []codes.System{codes.ICD9CM, codes.ICD10CM} {
		table := tablesOf(t, must(Discharges(Options{Patients: 30_000, System: system}))(t))[0]
		for e := range table.Encounters.Len() {
			first, end := table.EventsOf(e)
			if n := end - first; n < 1 || n > slots || len(slices.Compact(slices.Clone(table.Events.Code[first:end]))) != n {
				t.Fatalf("record %d has the codes %v", e, table.Events.Code[first:end])
			}
		}
		if each := float64(table.Events.Len()) / 30_000; math.Abs(each-7) > 0.5 || len(table.Codes) < 3000 || !slices.IsSortedFunc(table.Codes, codes.Compare) {
			t.Errorf("%s: %.1f diagnoses a record, of %d codes", system, each, len(table.Codes))
		}
		with := func(selector string) []bool {
			return recordsWith(table, codes.Builtin(), must(codes.ParseSet(selector))(t))
		}
		coronary, lipids, breast := with("icd9cm:414*,icd10cm:I25*"), with("icd9cm:272*,icd10cm:E78*"), with("icd9cm:174*,icd10cm:C50*")
		aged := func(i int, from float32) bool {
			return from <= table.Encounters.Age[i] && table.Encounters.Age[i] < from+15
		}
		young, old := mean(coronary, func(i int) bool { return aged(i, 35) }), mean(coronary, func(i int) bool { return aged(i, 70) })
		oldWithLipids := mean(coronary, func(i int) bool { return aged(i, 70) && lipids[i] })
		men := mean(breast, func(i int) bool { return table.Patients.Sex[i] == claims.Male })
		if old < 3*young || oldWithLipids < 1.3*old || men != 0 || mean(breast, nil) == 0 {
			t.Errorf("%s: coronary disease in %.2f of the young, %.2f of the old and %.2f of those with lipids; breast cancer in %v of men",
				system, young, old, oldWithLipids, men)
		}
	}
}

// writers write each kind of file.
var writers = map[string]func(context.Context, io.Writer, Options) error{
	"core.asc":     WriteNIS,
	"wide.csv":     func(ctx context.Context, w io.Writer, o Options) error { return WriteWide(ctx, w, "wide.csv", o) },
	"wide.parquet": func(ctx context.Context, w io.Writer, o Options) error { return WriteWide(ctx, w, "wide.parquet", o) },
	"events.csv": func(ctx context.Context, w io.Writer, o Options) error {
		data, _ := Discharges(o)
		return source.Write(ctx, w, "events.csv", data)
	},
}

func written(t *testing.T, name string, o Options) []byte {
	var file bytes.Buffer
	if err := writers[name](t.Context(), &file, o); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestSeedAloneDecidesTheBytes(t *testing.T) {
	const patients = 2*dischargesPerTable + 5
	for _, name := range []string{"core.asc", "wide.csv"} {
		one := written(t, name, Options{Patients: patients, Threads: 1})
		if !bytes.Equal(one, written(t, name, Options{Patients: patients, Threads: 3})) {
			t.Errorf("%s differs between 1 and 3 threads", name)
		}
		if !bytes.HasPrefix(one, written(t, name, Options{Patients: 100})) || bytes.HasPrefix(one, written(t, name, Options{Patients: 100, Seed: 1})) {
			t.Errorf("%s: a smaller file must start the larger one, unless its seed differs", name)
		}
		if name == "core.asc" && len(one) != patients*(nisWidth+1) {
			t.Errorf("%d bytes for %d lines", len(one), patients)
		}
	}
}

func TestFilesReadBackAsTheSource(t *testing.T) {
	for name := range writers {
		for _, system := range []codes.System{codes.ICD9CM, codes.ICD10CM} {
			o, path := Options{Patients: 1500, System: system}, filepath.Join(t.TempDir(), name)
			var reading source.Options
			if name == "core.asc" {
				if system == codes.ICD10CM {
					continue
				}
				reading.Layout = path + ".sas"
				must(0, os.WriteFile(reading.Layout, []byte(NISLoadProgram("it's.asc")), 0o600))(t)
			}
			must(0, os.WriteFile(path, written(t, name, o), 0o600))(t)
			expectSame(t, name, must(source.Read(t.Context(), []string{path}, reading))(t), must(Discharges(o))(t), name == "events.csv")
		}
	}
}

func expectSame(t *testing.T, name string, read, simulated claims.Source, ids bool) {
	got, want := describe(t, read, ids), describe(t, simulated, ids)
	if len(got) != len(want) || !read.Origin().Synthetic || !simulated.Origin().Synthetic {
		t.Fatalf("%s: %d of %d patients, from %+v", name, len(got), len(want), read.Origin())
	}
	for p := range want {
		if got[p] != want[p] {
			t.Errorf("%s: read\n%s\nbut simulated\n%s", name, got[p], want[p])
			return
		}
	}
}

func TestCancellingEndsAHugeSimulation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := WriteNIS(ctx, io.Discard, Options{Patients: maxPatients, Progress: func(float64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkDischarges(b *testing.B) {
	data := must(Discharges(Options{Patients: dischargesPerTable, Threads: 1}))(b)
	for b.Loop() {
		tablesOf(b, data)
	}
}
