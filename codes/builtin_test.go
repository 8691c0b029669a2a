package codes

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/klauspost/compress/zstd"
)

var builtinFrom = flag.String("builtin-from", "", "rewrite the built-in table from the tables in this folder")

// TestWriteBuiltin is the last step of builtin/generate.sh.
func TestWriteBuiltin(t *testing.T) {
	if *builtinFrom == "" {
		t.Skip("run by builtin/generate.sh")
	}
	builtinTables = func() []Table { return nil } // the old table may be in an old format
	table, err := ReadTable(t.Context(), *builtinFrom)
	if err != nil {
		t.Fatal(err)
	}
	table.Name, table.File = "built-in", "ICD-9-CM v32 (2015) and ICD-10-CM 2018"
	data, err := encodeTables([]Table{table}, zstd.SpeedBestCompression)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("builtin/diagnoses.vocab", data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// A stored model holds its selectors and added tables, but reads the descendants of a cut code from the
// built-in lists. So their codes are part of the model format, and a later edition must come as an added
// table. The sums were recorded from the lists of format version 1.
func TestBuiltinCodesNeverChange(t *testing.T) {
	for system, want := range map[System]string{ICD9CM: "8a34edc0c93ee81f", ICD10CM: "230a45b7114f468f"} {
		sum := sha256.New()
		for key := range builtinList(system).keys() {
			fmt.Fprintln(sum, key)
		}
		if got := fmt.Sprintf("%.8x", sum.Sum(nil)); got != want {
			t.Errorf("the built-in %s codes have the sum %s, not %s: stored models would match other codes", system, got, want)
		}
	}
}
