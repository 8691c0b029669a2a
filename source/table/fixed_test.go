package table

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var testFields = []Field{{"age", 1, 3}, {"name", 4, 10}, {"dx", 14, 5}}

func TestFixedWidthAsUsersSaveIt(t *testing.T) {
	const clean = " 71José      0389 \n  9\"x        V301 \n"
	want := [][]string{{"age", "name", "dx"}, {"71", "José", "0389"}, {"9", `"x`, "V301"}}
	for name, c := range map[string]struct {
		text    string
		options Options
	}{
		"laid out in characters": {text: clean},
		"laid out in bytes":      {text: strings.Replace(clean, "é ", "é", 1)},
		"Latin-1":                {strings.Replace(clean, "é", "\xE9", 1), Options{Encoding: "latin1"}},
		"BOM, CR LF, blank rows": {text: "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n\r\n")},
		"CR, no last line end":   {text: strings.Replace(strings.TrimSuffix(clean, "\n"), "\n", "\r", 1)},
		"notice lines":           {"Notice\nof use\n" + clean, Options{Skip: 2}},
		"longer lines":           {text: strings.ReplaceAll(clean, "\n", "more\n")},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Fields = testFields
			wantRows(t, mustRead(t, fromText(c.text), c.options), want)
		})
	}
}

func TestFixedWidthFaults(t *testing.T) {
	const line = " 71Ann       0389 \r\n"
	_, err := readRows(t, fromText(line+line[:17]+"\r\n"+line), Options{Fields: testFields})
	wantError(t, err, "t.csv: line 2: the line has 17 characters, but the layout needs 18")
	_, err = readRows(t, fromText(line+strings.Replace(line, "A", "\xC5", 1)), Options{Fields: testFields})
	wantError(t, err, `line 2: column "name": the text is not UTF-8`)
	_, err = readRows(t, fromText(""), Options{Fields: testFields})
	wantError(t, err, "it is empty")
	_, err = readRows(t, fromText(line), Options{Fields: []Field{{"age", 0, 3}}})
	wantError(t, err, `the layout gives "age" the start 0`)
}

func TestFixedWidthAgreesWithSlicing(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`x[ !~a]{15}`), 1, 20).Draw(r, "lines")
		start := rapid.IntRange(1, 16).Draw(r, "start")
		field := Field{"f", start, rapid.IntRange(1, 17-start).Draw(r, "width")}
		for i, row := range mustRead(t, fromText(strings.Join(lines, "\n")), Options{Fields: []Field{field}})[1:] {
			if want := strings.TrimSpace(lines[i][start-1:][:field.Width]); row[0] != want {
				r.Fatalf("got %q, want %q", row[0], want)
			}
		}
	})
}
