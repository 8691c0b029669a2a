package codes

import (
	"os"
	"path/filepath"
	"testing"
)

func realCCS(b *testing.B) string {
	data := os.Getenv("CLAIMML_TEST_DATA")
	if data == "" {
		b.Skip("CLAIMML_TEST_DATA is not set")
	}
	return filepath.Join(data, "vocab", "Single_Level_CCS_2015.zip")
}

func BenchmarkReadCCS(b *testing.B) {
	path := realCCS(b)
	for b.Loop() {
		if _, err := ReadTable(b.Context(), path); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkGroupAndMatch does for every ICD-9-CM code what a study does for each code of its data.
func BenchmarkGroupAndMatch(b *testing.B) {
	v, err := Load(b.Context(), "", []string{realCCS(b)})
	if err != nil {
		b.Fatal(err)
	}
	set := mustSet(b, "ccs:50")
	for b.Loop() {
		for c := range Builtin().Codes(ICD9CM) {
			v.Match(set, c)
			for _, level := range v.Levels(c.System) {
				v.Groups(level, c)
			}
		}
	}
}
