package codes

import (
	"fmt"
	"testing"
)

func TestLevelsByForm(t *testing.T) {
	checkGroups(t, Builtin(), []groupCase{
		{LevelCode, "icd9cm:25000", "icd9cm:25000", Listed},
		{LevelSubcategory, "icd9cm:25000", "icd9cm:2500", Listed},
		{LevelSubcategory, "icd10cm:I10", "icd10cm:I10", Listed},
		{LevelCategory, "icd9cm:V5861", "icd9cm:V58", Listed},
		{LevelCategory, "icd9cm:E8889", "icd9cm:E888", Listed},
		{LevelCategory, "icd10cm:E8889", "icd10cm:E88", Listed},
		{LevelCategory, "icd9pcs:3961", "icd9pcs:39", Listed},
		{LevelCategory, "hcpcs:99283", "hcpcs:992", Listed},
		{LevelCategory, "icd9cm:JUNK", "", Ungrouped},
		{LevelChapter, "icd9cm:45989", "icd9cm:390-459", Listed},
		{LevelChapter, "icd10cm:D3A00", "icd10cm:C00-D49", Listed},
		{LevelChapter, "icd10cm:O9A111", "icd10cm:O00-O9A", Listed},
		{LevelChapter, "icd10cm:H6000", "icd10cm:H60-H95", Listed},
		{LevelChapter, "icd10pcs:0DTJ4ZZ", "icd10pcs:0D", Listed},
		{LevelChapter, "icd10pcs:B2111ZZ", "icd10pcs:B", Listed},
		{LevelChapter, "hcpcs:0042T", "hcpcs:0000T-9999T", Listed},
		{"atc2", "atc:A10BA02", "atc:A10", Listed},
		{"atc4", "atc:A10", "", Ungrouped},
		{LevelCCS, "ccs:50", "ccs:50", Listed},
		{LevelCCS, "icd9cm:25000", "", Ungrouped},
	})
}

func TestLevelsByTable(t *testing.T) {
	v := sampleVocab(t)
	checkGroups(t, v, []groupCase{
		{LevelCCS, "icd9cm:0029", "ccs:135", Listed},
		{LevelCCS, "icd9pcs:0029", "ccspr:50", Listed},
		{LevelCCS, "icd9cm:2501", "ccs:50", ByChildren},
		{LevelCCS, "icd9cm:250", "", Ungrouped},
		{LevelCCS, "icd9cm:25002", "ccs:49", ByParent},
		{LevelCCS, "icd9cm:25090", "", Ungrouped},
		{LevelCCS, "icd9cm:402", "", Ungrouped},
		{LevelCCSR, "icd10cm:E1121", "ccsr:END003 ccsr:END005", Listed},
		{LevelCCSR, "icd10cm:E11", "ccsr:END005", ByChildren},
		{LevelCCSR, "icd10cm:M5450", "ccsr:MUS038", ByParent},
		{"atc", "ndc:00002120030", "atc:B01AB01 atc:S01XA", Listed},
		{"atc1", "ndc:00002120030", "atc:B atc:S", Listed},
		{"atc1", "ndc:00002120031", "", Ungrouped}, // a class never comes from a prefix
	})
	for system, want := range map[System]string{
		ICD9CM: "[code subcategory category chapter ccs]", NDC: "[code atc atc4 atc3 atc2 atc1 rxnorm]", "own": "[code]",
	} {
		if got := fmt.Sprint(v.Levels(system)); got != want {
			t.Errorf("Levels(%s) = %s, want %s", system, got, want)
		}
	}
	if got := joined(v.GroupsHolding(mustSet(t, "icd9cm:250*"))); got != "ccs:49 ccs:50" {
		t.Errorf("GroupsHolding = %s", got)
	}
}

// A list of a few codes says nothing of the codes that it leaves out.
func TestCodeListGroupsOnlyItsCodes(t *testing.T) {
	v := New(tableOf(t, "list.csv", "condition,icd10cm\nHigh sugar,E11.65\nCOPD,J44*\nCOPD,J43\nAlone,K21.0\nAlone,K21.9\n"))
	checkGroups(t, v, []groupCase{
		{"condition", "icd10cm:E1165", "condition:High sugar", Listed},
		{"condition", "icd10cm:E119", "", Ungrouped},
		{"condition", "icd10cm:E11", "", Ungrouped},
		{"condition", "icd10cm:J449", "condition:COPD", ByParent},
		{"condition", "icd10cm:K21", "condition:Alone", ByChildren},
	})
	if got := v.Match(mustSet(t, "condition:high sugar"), code("icd10cm:E11")); got != Perhaps {
		t.Errorf("the cut code E11 is %d, want Perhaps", got)
	}
}

func TestBlankGroupIsNotInherited(t *testing.T) {
	v := New(tableOf(t, "list.csv", "icd10cm,flag\nE11,sugar\nE119,\n"),
		tableOf(t, "multi.csv", "'ICD-9-CM CODE','CCS LVL 1','CCS LVL 2'\n'25000','3',' '\n'25001','3','3.2'\n"))
	checkGroups(t, v, []groupCase{
		{"flag", "icd10cm:E1165", "flag:sugar", ByParent},
		{"flag", "icd10cm:E119", "", Ungrouped},
		{"ccs2", "icd9cm:25000", "ccs2:3", Listed},
	})
}

func TestTablesChain(t *testing.T) {
	v := New(tableOf(t, "a.csv", "local,icd9cm\nx1,401.9\nx2,401.9\n"), tableOf(t, "ccs.zip", ccsZip(t)))
	checkGroups(t, v, []groupCase{{LevelCCS, "local:X1", "ccs:98", Listed}, {LevelCategory, "local:x2", "icd9cm:401", Listed}})
}

func TestEveryGroupSelectsItsCodes(t *testing.T) {
	v := sampleVocab(t)
	all := []Code{code("icd9pcs:3961"), code("icd10pcs:0DTJ4ZZ"), code("hcpcs:0042T"), code("hcpcs:99283"), code("ndc:00002120030")}
	for _, system := range []System{ICD9CM, ICD10CM} {
		n := 0
		for c := range Builtin().Codes(system) {
			if len(v.Groups(LevelChapter, c)) != 1 {
				t.Errorf("%s has no chapter", c)
			}
			if n++; n%97 == 0 {
				all = append(all, c)
			}
		}
		if want := map[System]int{ICD9CM: 14567, ICD10CM: 71704}[system]; n != want { // CMS's counts
			t.Errorf("%d built-in %s codes, want %d", n, system, want)
		}
	}
	for _, c := range all {
		for _, level := range v.Levels(c.System) {
			for _, group := range v.Groups(level, c) {
				if set := mustSet(t, GroupSet(level, group).String()); v.Match(set, c) != Inside {
					t.Errorf("%s is not in %s, its %s", c, set, level)
				}
			}
		}
	}
}

func TestDescribe(t *testing.T) {
	checkDescriptions(t, sampleVocab(t), map[string]string{
		"icd9cm:4019":    "Unspecified essential hypertension", // not the grouper's abbreviation
		"icd9cm:38600":   "Ménière's disease, unspecified",
		"icd9cm:401":     "Essential hypertension",
		"icd9cm:410":     "Acute myocardial infarction",
		"icd9cm:427":     "Cardiac dysrhythmia, and related codes",
		"icd9cm:780":     "Includes: Coma; Hallucinations",
		"icd9cm:390-459": "Diseases of the circulatory system",
		"icd10cm:E11":    "Type 2 diabetes mellitus",
		"icd10cm:U071":   "",
		"icd9pcs:3961":   "PUMP",
		"ccs:50":         "Diabetes, complicated",
		"ccs:79":         "Parkinson's",
		"ccs:258":        "Other's, screen",
		"ccspr:50":       "Bypass aid",
		"ccsr:END005":    "Diabetes, type 2",
		"atc:A10BA":      "Biguanides",
		"atc:N":          "Nervous system",
	})
}

func TestSearch(t *testing.T) {
	v := sampleVocab(t)
	for query, want := range map[string]string{
		"MENIERE":               "[icd9cm:3860*,icd10cm:H810*]",
		"401.9":                 "[icd9cm:4019]",
		"ccspr:50":              "[icd9pcs:00*,39* ccspr:50]",
		"biguan":                "[atc:A10BA*]",
		"icd9cm:401.0-401.9":    "[icd9cm:401*]",
		"anaphylactic shock un": "[icd10cm:T782*]",
	} {
		findings, err := v.Search(query)
		var sets []Set
		for _, f := range findings {
			sets = append(sets, mustSet(t, f.Set.String()))
		}
		if err != nil || fmt.Sprint(sets) != want {
			t.Errorf("Search(%q) = %v, %v; want %s", query, sets, err, want)
		}
	}
	_, err := v.Search("zzzz")
	wantError(t, err, "no code matches")
}
