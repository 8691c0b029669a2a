package codes

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Small tables in the publishers' formats, with their oddities. The wording is made up.
const (
	ccsDiagnoses = `NOTE: a line above the header.
'ICD-9-CM CODE','CCS CATEGORY','CCS CATEGORY DESCRIPTION','ICD-9-CM CODE DESCRIPTION','OPTIONAL CCS CATEGORY','OPTIONAL CCS CATEGORY DESCRIPTION'
'     ','0    ','No DX',"DUMMY ROW",' ',' '
'0029 ','135  ','Gut infctn',"PARATYPHOID",' ',' '
'25000','49   ','Diab no c',"SUGAR, PLAIN",' ',' '
'25001','49   ','Diab no c',"SUGAR ""ONE""",' ',' '
'25010','50   ','Diab w/c',"SUGAR, ACID",' ',' '
'25011','50   ','Diab w/c',"SUGAR, ACID ONE",' ',' '
'3320 ','79   ','Parkinson''s',"SHAKING",' ',' '
'401  ','98   ','HTN',"A RETIRED PARENT",' ',' '
'4011 ','98   ','HTN',"MILD PRESSURE",' ',' '
'4019 ','98   ','HTN',"PRESSURE",' ',' '
'V7799','258  ','Other's, screen',"A RETIRED CODE",' ',' '
`
	ccsProcedures = `NOTE: a line above the header.
'ICD-9-CM CODE','CCS CATEGORY','CCS CATEGORY DESCRIPTION','ICD-9-CM CODE DESCRIPTION'
'     ','0  ','No PROC   ',"DUMMY ROW"
'0029 ','50 ','Bypass aid',"VESSEL IMAGING"
'3961 ','50 ','Bypass aid',"PUMP"
`
	ccsLabels = `CCS DIAGNOSIS CATEGORIES,CCS DIAGNOSIS CATEGORIES LABELS
.Z  ,Overall
.   ,No diagnosis
49,Plain diabetes
50,"Diabetes, complicated"
`
	ccsr = `'ICD-10-CM CODE','ICD-10-CM CODE DESCRIPTION','Default CCSR CATEGORY IP','Default CCSR CATEGORY DESCRIPTION IP','CCSR CATEGORY 1','CCSR CATEGORY 1 DESCRIPTION','CCSR CATEGORY 2','CCSR CATEGORY 2 DESCRIPTION'
'E1121',"Sugar, kidney",'XXX000',Not allowed,'END003',Complicated diabetes,'END005',"Diabetes, type 2"
'E119',Sugar,'END002',Plain diabetes,'END002',Plain diabetes,'END005',"Diabetes, type 2"
'M545',Back ache,'MUS038',Back,'MUS038',Back,' ',
`
	gemForward  = "25000 E119    10000\n4010  I10     10000\n4011  I10     10000\n4019  I10     10000\n36570 NoDx    11000\n"
	gemBackward = "E119    25000 10000\nE139    25000 10000\nI10     4019  10000\n"
	drugTable   = `"ndc","rxcui","atc4","atc4_name","in_name","atc5"
"0002-1200-30",11,"B01AB","Heparins","heparin","B01AB01"
"0002-1200-30",11,"S01XA","Eye drugs","heparin",NA
"12345-678-90",12,"A10BA","Biguanides","metformin","A10BA02"
"54321-876-10",13,NA,NA,"water",NA
"54321-8761-0",14,"N02BE","Anilides","paracetamol","N02BE01"
`
)

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func zipOf(t testing.TB, members map[string]string) string {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, err := archive.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := member.Write([]byte(members[name])); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func ccsZip(t testing.TB) string {
	return zipOf(t, map[string]string{"$dxref.csv": ccsDiagnoses, "$prref.csv": ccsProcedures, "dxlabel.csv": ccsLabels})
}

func tableOf(t testing.TB, name, content string) Table {
	t.Helper()
	table, err := ReadTable(t.Context(), writeFile(t, name, content))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// sampleVocab has each of the small tables.
func sampleVocab(t testing.TB) *Vocab {
	return New(tableOf(t, "ccs.zip", ccsZip(t)), tableOf(t, "ccsr.csv", ccsr), tableOf(t, "drugs.csv", drugTable),
		tableOf(t, "gems.zip", zipOf(t, map[string]string{"a.txt": gemForward, "b.txt": gemBackward})))
}

func mustSet(t testing.TB, text string) Set {
	t.Helper()
	set, err := ParseSet(text)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// code reads "system:value" without normalising it.
func code(text string) Code {
	system, value, _ := strings.Cut(text, ":")
	return Code{System(system), value}
}

func joined(codes []Code) string {
	texts := make([]string, len(codes))
	for i, c := range codes {
		texts[i] = c.String()
	}
	return strings.Join(texts, " ")
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

type groupCase struct {
	level      Level
	code, want string
	placement  Placement
}

func checkGroups(t *testing.T, v *Vocab, cases []groupCase) {
	t.Helper()
	for _, c := range cases {
		if groups, placement := v.Place(c.level, code(c.code)); joined(groups) != c.want || placement != c.placement {
			t.Errorf("Place(%s, %s) = %q, %d; want %q, %d", c.level, c.code, joined(groups), placement, c.want, c.placement)
		}
	}
}

func checkDescriptions(t *testing.T, v *Vocab, want map[string]string) {
	t.Helper()
	for c, text := range want {
		if got := v.Describe(LevelCode, code(c)); got != text {
			t.Errorf("Describe(%s) = %q, want %q", c, got, text)
		}
	}
}
