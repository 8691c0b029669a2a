package codes

import (
	"flag"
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
