package cohort_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
)

func TestErrorsNameLineAndCause(t *testing.T) {
	const head = "version: 1\nname: x\n"
	var manySets []string
	for i := range 65 {
		manySets = append(manySets, fmt.Sprintf("test:%d", i))
	}
	for text, want := range map[string]string{
		"":                                 "line 1: a definition is one YAML document",
		"name: x\nrule: test:A":            "line 1: a definition starts with version: 1",
		"newer: key\nversion: 2":           "line 2: this claimml reads definitions of version 1",
		"version: 1\nrule: test:A":         "line 1: a definition needs a name",
		head:                               "line 1: a definition needs a rule",
		head + "codes: {a: 'test:A'}":      "line 1: a definition needs a rule",
		head + "rules: test:A":             `line 3: unknown key "rules"`,
		head + "rule: [a\n":                "line 3: ",
		head + "rule: a:A\nrule: a:B":      "line 4: ",
		head + "rule:":                     "line 3: no code set is named",
		head + "rule: [a:A, a:B]":          "line 3: a list of rules needs any: or all:",
		head + "rule: {none: 'a:A'}":       "line 3: none has no date",
		head + "rule: {any: []}":           "line 3: this needs at least one rule",
		head + "rule: {count: 2}":          "line 3: a rule needs codes",
		head + "rule: {codes: []}":         "line 3: the list of code sets is empty",
		head + "rule: {codes: a:A*,B}":     `line 3: "B" has no value`,
		head + "age: 65":                   `line 3: "65" is no range of ages`,
		head + "age: 64-18":                `line 3: "64-18" is no range of ages`,
		head + "sex: 2":                    `line 3: "2" is not one of`,
		head + "codes:\n  a: E11\nrule: a": "line 4: selector",

		head + "codes:\n  a:\n    - icd10cm:E11*\n    - icd9cm:hello\nrule: a":             "line 6: selector",
		head + "codes: {dm: 'test:A'}\nrule:\n  any:\n    - dm\n    - md":                  `line 7: no code set is named "md"`,
		head + "rule:\n  codes: a:A\n  setting: clinic":                                    `line 5: "clinic" is not one of`,
		head + "rule:\n  codes: a:A\n  setting: office, outpatient":                        "line 5: write a list in brackets",
		head + "rule:\n  codes: a:A\n  apart: 30d":                                         "line 5: within and apart need a count",
		head + "rule:\n  codes: a:A\n  count: 2\n  apart: 30":                              `line 6: "30" is no period`,
		head + "rule:\n  codes: a:A\n  count: 2\n  apart: 1y":                              `line 6: "1y" is no period`,
		head + "rule:\n  codes: a:A\n  count: 0":                                           "line 5: a count is a whole number",
		head + "rule:\n  codes: a:A\n  count: 3\n  apart: 30d\n  within: 59d":              "line 7: no matches can be so far apart",
		head + "rule:\n  codes: a:A\n  same: day":                                          "line 5: same and ordered relate",
		head + "rule:\n  any: [a:A]\n  setting: office":                                    "line 5: codes, setting, age and sex cannot",
		head + "rule:\n  any: [a:A]\n  all: [a:B]":                                         "line 5: a rule has only one of",
		head + "rule:\n  all: [a:A, a:B]\n  count: 2":                                      "line 5: count cannot stand beside",
		head + "rule:\n  all: [a:A, a:B]\n  same: episode":                                 "line 5: same: episode needs over",
		head + "rule:\n  all: [a:A, a:B]\n  same: day\n  within: 3d":                       "line 5: same cannot stand beside",
		head + "rule:\n  setting: office\n  washout: 9d":                                   "line 5: this rule has no codes to wash out",
		head + "rule: {codes: [" + strings.Join(manySets, ", ") + "]}":                     "line 3: a definition may use at most 64",
		head + "rule: " + strings.Repeat("[", 100_000):                                     "line 3: the definition is nested",
		head + "rule:\n" + strings.Repeat("- ", 100_000):                                   "line 4: the definition is nested",
		head + "rule: {any: [" + strings.Repeat("a:A, ", 1000) + "]}":                      "line 3: a definition may have at most 1000 rules",
		head + "description: " + strings.Repeat("x", 1<<20):                                "line 1: a definition may have at most",
		strings.ReplaceAll(head+"# note\n\nrule:\n  codes: a:A\n  sex: x\n", "\n", "\r\n"): `line 7: "x" is not one of`,
	} {
		if _, err := cohort.Parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.120q\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func names(sets []codes.Set) (names []string) {
	for _, set := range sets {
		names = append(names, set.String())
	}
	return names
}

func TestFixtureOfVersion1(t *testing.T) {
	d := must(cohort.Load(t.Context(), "testdata/everything.v1.yaml"))(t)
	evidence := []string{"a=test:A", "b=test:B1,B2", "c=test:C"}
	if !slices.Equal(names(d.Evidence()), evidence) || !slices.Equal(names(d.Sets()), append(evidence, "test:X")) {
		t.Errorf("evidence %v among the sets %v", d.Evidence(), d.Sets())
	}
	table := tableOf(history("emergency 0 A age=30; office 100 B2; office 110 C; office 200 X; emergency 300 A age=31"))
	if got := days(must(d.Evaluate(t.Context(), table, cohort.Options{}))(t).Matches(0)); got != "1 111" || d.Name() != "everything" {
		t.Errorf("%s is met on %s", d.Name(), got)
	}
}

func TestLoadAndStore(t *testing.T) {
	text := string(must(os.ReadFile("testdata/diabetes.v1.yaml"))(t))
	saved := filepath.Join(t.TempDir(), "as Notepad saves it.txt")
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	if err := os.WriteFile(saved, must(utf16.Bytes([]byte(strings.ReplaceAll(text, "\n", "\r\n"))))(t), 0o600); err != nil {
		t.Fatal(err)
	}
	table := tableOf(history("inpatient 1-2 icd9cm:25000 person:death"))
	for argument, name := range map[string]string{
		"testdata/diabetes.v1.yaml": "diabetes", saved: "diabetes",
		"icd9cm:250*": "icd9cm:250*", "dm=icd9cm:250*": "dm", "death": "death",
	} {
		d := must(cohort.Load(t.Context(), argument))(t)
		var back *cohort.Definition
		if err := json.Unmarshal(must(json.Marshal(d))(t), &back); err != nil {
			t.Fatal(err)
		}
		met := must(back.Evaluate(t.Context(), table, cohort.Options{}))(t).MetBy(0, 2)
		if back.Name() != name || back.String() != d.String() || back.IsSelector() != (name != "diabetes") || !met {
			t.Errorf("%s came back as %s: %v", argument, back.Name(), back)
		}
	}
	for argument, want := range map[string]string{
		"missing.yaml": "missing.yaml", "diabetes": "nor is there a definition file", "doc.go": "doc.go: line ",
	} {
		if _, err := cohort.Load(t.Context(), argument); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", argument, err)
		}
	}
}

func TestExamplesInTheDocsParse(t *testing.T) {
	page := string(must(os.ReadFile("../docs/definitions.md"))(t))
	examples := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(page, -1)
	for _, example := range examples {
		if _, err := cohort.Parse(example[1]); err != nil {
			t.Errorf("%v\n%s", err, example[1])
		}
	}
	if len(examples) == 0 {
		t.Error("the page has no example")
	}
}

// FuzzParse checks that any text is either refused with its line, or runs.
func FuzzParse(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*.yaml"))(f) {
		f.Add(string(must(os.ReadFile(path))(f)))
	}
	f.Add("version: 1\nname: walsh\n" + walsh)
	f.Add("version: 1\nname: &n a:A\nrule: {all: [*n, none: *n]}")
	table := tableOf(history("office ? A; emergency 0 A C age=40; inpatient 0-4 I II B1; pharmacy 9-39 A"))
	f.Fuzz(func(t *testing.T, text string) {
		d, err := cohort.Parse(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatalf("no line in %q", err)
			}
			return
		}
		must(d.Evaluate(t.Context(), table, cohort.Options{}))(t).AsOf(0, 5)
	})
}
