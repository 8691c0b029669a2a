package codes

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"
)

var writeFixture = flag.String("write-fixture", "", "write the sample tables' stored form to this file")

func stored(t testing.TB, v *Vocab) []byte {
	t.Helper()
	data, err := v.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Each format version has a fixture, which is never rewritten.
func TestStoredVersion1Opens(t *testing.T) {
	if *writeFixture != "" {
		if err := os.WriteFile(*writeFixture, stored(t, sampleVocab(t)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	v, err := Load(t.Context(), filepath.Join("testdata", "v1"), nil)
	if err != nil {
		t.Fatal(err)
	}
	checkMatches(t, v)
	checkDescriptions(t, v, map[string]string{"ccs:50": "Diabetes, complicated"})
	wantError(t, v.CheckVersions(mustSet(t, "icd10cm:I10"), []System{ICD9CM}), "icd9cm:401*")
}

func TestSubsetKeepsWhatIsNeeded(t *testing.T) {
	v, err := UnmarshalVocab(stored(t, sampleVocab(t).Subset([]Level{"atc2"}, []Set{mustSet(t, "ccs:50")})))
	if err != nil {
		t.Fatal(err)
	}
	checkGroups(t, v, []groupCase{
		{"atc2", "ndc:12345067890", "atc:A10", Listed},
		{LevelCCS, "icd9cm:25002", "ccs:49", ByParent},
		{LevelCCSR, "icd10cm:E119", "", Ungrouped},
		{"rxnorm", "ndc:12345067890", "", Ungrouped},
	})
	checkDescriptions(t, v, map[string]string{"ccs:49": "Plain diabetes"})
}

func TestDamageIsFound(t *testing.T) {
	data := stored(t, sampleVocab(t))
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{flipped, data[:i]} {
			if _, err := UnmarshalVocab(damaged); err == nil {
				t.Fatalf("damage at byte %d of %d passes", i, len(data))
			}
		}
	}
	unsorted := Table{parts: []*part{newPart(groupPart, ICD9CM, CCS, true, "4019\t98\n25000\t49\n")}}
	_, err := UnmarshalVocab(stored(t, New(unsorted)))
	wantError(t, err, "damaged")
	_, err = UnmarshalVocab(bytes.Replace(data, []byte(`"version":1`), []byte(`"version":2`), 1))
	wantError(t, err, "upgrade claimml")
}

func TestStoreLosesNothing(t *testing.T) {
	store := Store(filepath.Join(t.TempDir(), "new"))
	for _, c := range []struct {
		content, name string
		replaces      bool
	}{
		{ccsDiagnoses, "ccs", false},
		{ccsProcedures, "ccs-2", false},
		{ccsDiagnoses, "ccs", true},
		{"icd9cm,ccs\n401.9,99\n", "a-table", false},
	} {
		kept, replaced, err := store.Add(tableOf(t, "A Table.csv", c.content))
		if err != nil || kept.Name != c.name || (replaced != nil) != c.replaces {
			t.Fatalf("Add = %s, %v, %v; want %s", kept.Name, replaced, err, c.name)
		}
	}
	v, err := Load(t.Context(), string(store), nil)
	if err != nil {
		t.Fatal(err)
	}
	checkGroups(t, v, []groupCase{
		{LevelCCS, "icd9cm:4011", "ccs:98", Listed}, {LevelCCS, "icd9cm:4019", "ccs:99", Listed}, {LevelCCS, "icd9pcs:3961", "ccspr:50", Listed},
	})
	if err := os.WriteFile(store.path("ccs"), []byte("cut"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = store.Tables()
	wantError(t, err, "damaged", "vocab remove ccs")
	if err := store.Remove("ccs"); err != nil {
		t.Fatal(err)
	}
	if tables, err := store.Tables(); len(tables) != 2 || err != nil {
		t.Errorf("%d tables are left, %v; want 2", len(tables), err)
	}
}
