package cohort_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/claimml/claimml/codes"
	"github.com/claimml/claimml/cohort"
)

func episodesOf(t *testing.T, histories ...string) *cohort.Episodes {
	t.Helper()
	var patients []patient
	for _, text := range histories {
		patients = append(patients, history(text))
	}
	return must(cohort.JoinEpisodes(t.Context(), tableOf(patients...), 1))(t)
}

// The expected first days of the case episodes are worked out from the text of the rule: an inpatient
// or emergency encounter with A and no A in the 60 days before; an outpatient or office encounter with
// A and, the same day, I or II; an inpatient or emergency encounter with C and, the same day or stay,
// both I and II.
func TestWalshRule(t *testing.T) {
	lists := strings.NewReplacer("$A", "icd10cm:T782XXA", "$II", "hcpcs:J0171", "$I", "icd10cm:R061", "$C", "icd10cm:T7840XA")
	d := must(cohort.LoadCases(t.Context(), "Anaphylaxis"))(t)
	for text, want := range map[string]string{
		"emergency 100 $A":                                  "100",
		"inpatient 100-104 $A":                              "100",
		"office 40 $A; emergency 100 $A":                    "",
		"office 39 $A; emergency 100 $A":                    "100",
		"emergency 100 $A; emergency 160 $A":                "100",
		"emergency 100 $A; emergency 161 $A":                "100 161",
		"emergency 100 $A; office 130 $A; emergency 170 $A": "100",
		"office 40 $A; inpatient 100-110 $A":                "",
		"office 39 $A; inpatient 100-110 $A":                "100",
		"inpatient 30-40 $A; emergency 100 $A":              "30",
		"office 90 $C; emergency 100 $A":                    "100",
		"emergency 100 $A; inpatient 101-103 $A":            "100",
		"emergency 100 $A; emergency 100 $A":                "100",
		"emergency 100 icd10cm:T782XXD":                     "",
		"emergency 100 icd10cm:T7801XA":                     "100",
		"emergency 100 icd10cm:T7801XS":                     "",
		"emergency 100 icd9cm:99561":                        "100",

		"office 100 $A":                      "",
		"office 100 $A $I":                   "100",
		"outpatient 100 $A $II":              "100",
		"office 100 $A; office 100 $II":      "100",
		"office 100 $A; office 101 $II":      "",
		"office 99 $I; office 100 $A":        "",
		"office 70 $A; office 100 $A $II":    "100",
		"office 100 $I $II":                  "",
		"other 100 $A $I $II":                "",
		"office 100 $A hcpcs:J1200":          "100",
		"office 100 $A icd10pcs:5A12012":     "100",
		"office 100 icd9cm:9950 icd9cm:4589": "100",

		"emergency 100 $C $I $II":                                 "100",
		"emergency 100 $C $I":                                     "",
		"emergency 100 $C $II":                                    "",
		"office 100 $C $I $II":                                    "",
		"emergency 100 $C $I; office 100 $II":                     "100",
		"emergency 100 $C $I; office 101 $II":                     "",
		"inpatient 100-105 $C $I; other 100 $II":                  "100",
		"inpatient 100-105 $C; other 102 $I; other 105 $II":       "100",
		"inpatient 100-105 $C $I; other 106 $II":                  "",
		"other 99 $II; inpatient 100-105 $C $I":                   "",
		"office 70 $A; emergency 100 $C $I $II":                   "100",
		"emergency 100 icd10cm:T360X5A $I $II":                    "100",
		"emergency 100 icd10cm:T4145XA $I $II":                    "100",
		"emergency 100 icd10cm:T360X1A $I $II":                    "",
		"emergency 100 icd10cm:T360X5D $I $II":                    "",
		"emergency 100 icd10cm:L500 $I $II":                       "",
		"inpatient 100-101 icd9cm:E9300 icd9cm:7861 icd9pcs:9960": "100",
	} {
		episodes := episodesOf(t, lists.Replace(text))
		var starts []string
		for i, marks := range must(d.Mark(t.Context(), episodes, cohort.Options{}))(t) {
			if marks.Has(cohort.Ruled) {
				starts = append(starts, fmt.Sprint(int(episodes.List[i].Start)))
			}
		}
		if got := strings.Join(starts, " "); got != want {
			t.Errorf("%s: cases start on %q, want %q", text, got, want)
		}
	}
}

func TestJoinEpisodes(t *testing.T) {
	episodes := episodesOf(t,
		"office ? A; office ? B; emergency 10 A; pharmacy 11 P; inpatient 11-15 B; office 16 C; office 18 A; other 30 person:enrolled",
		"other 1 person:enrolled",
		"office 18 A")
	var got []string
	members := episodes.Members()
	for i, e := range episodes.List {
		got = append(got, fmt.Sprint(e.Patient, e.Setting, max(int(e.Start), -1), max(int(e.End), -1), members(i)))
	}
	want := []string{"0 office -1 -1 [0]", "0 office -1 -1 [1]", "0 inpatient 10 16 [2 4 5]", "0 office 18 18 [6]", "2 office 18 18 [9]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// A definition over episodes that any care meets must count the same episodes, across blocks of patients.
func TestJoinEpisodesAgreesWithRules(t *testing.T) {
	var patients []patient
	for p := range 2500 {
		patients = append(patients, history(fmt.Sprintf("office 1 A; emergency %d-%d B; office 6 A", 1+p%4, 4+p%3)))
	}
	table := tableOf(patients...)
	d := must(cohort.Parse("version: 1\nname: any\nover: episodes\nrule: test:A,B"))(t)
	result, episodes := must(d.Evaluate(t.Context(), table, cohort.Options{}))(t), must(cohort.JoinEpisodes(t.Context(), table, 3))(t)
	matched := 0
	for p := range patients {
		for _, match := range result.Matches(p) {
			if e := episodes.List[episodes.Of[match.Encounter]]; int(e.Patient) != p || e.Start != match.Start || e.End+1 != match.Day {
				t.Fatalf("patient %d: episode %+v, match %+v", p, e, match)
			}
			matched++
		}
	}
	if matched != len(episodes.List) {
		t.Errorf("%d episodes, %d matches", len(episodes.List), matched)
	}
}

func TestStoredCaseDefinitionStillOpens(t *testing.T) {
	var d cohort.CaseDefinition
	read := must(cohort.LoadCases(t.Context(), filepath.Join("testdata", "reaction.cases.v1.yaml")))(t)
	if err := json.Unmarshal(must(json.Marshal(read))(t), &d); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(d.Name, names(d.Sets()), d.Stems, d.Rules[0].Name(), " ", d.Rules[1].Name())
	if want := "reaction[case=test:A treatment=test:T mimic=test:M,test:N filter=test:F] [allerg anaph]treated acute"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	episodes := episodesOf(t, "office 1 A; office 2 T; office 62 A; office 123 A; office 200 N F")
	want := []cohort.Marks{cohort.Coded | cohort.Treated | cohort.Ruled, cohort.Coded | cohort.Repeated, cohort.Coded, cohort.Mimicked}
	if marks := must(d.Mark(t.Context(), episodes, cohort.Options{}))(t); !slices.Equal(marks, want) {
		t.Errorf("marks %b, want %b", marks, want)
	}
}

func TestSelectorsAreAWholeDefinition(t *testing.T) {
	set := must(codes.ParseSet(`odd name=own:"a,b",c#d*,icd10cm:J45*`))(t)
	d := must(cohort.NewCases(set, codes.Set{}, must(codes.ParseSet("icd10cm:J44*"))(t), "Asthm"))(t)
	if d.Name != "odd name" || d.Case.Selector() != set.Selector() || !d.Treatment.Empty() || d.Mimic.Empty() || d.Stems[0] != "asthm" {
		t.Errorf("got %+v", d)
	}
}

func TestCaseDefinitionErrorsHaveLines(t *testing.T) {
	for body, want := range map[string]string{
		"rule: test:A":                                   "line 1: a case definition needs its case codes",
		"case: nothing":                                  `line 3: no code set is named "nothing"`,
		"case: test:A\nmimics: test:B":                   "line 4: ",
		"case: test:A\nstems: [allerg, a]":               `line 4: "a" is no stem`,
		"case: test:A\nstems: allerg, anaph":             `line 4: "allerg, anaph" is no stem`,
		"case: test:A\nrule: test:A\nrules: {a: test:A}": "line 4: give rule or rules",
		"case: test:A\nrules:\n  a: {none: test:A}":      "line 5: none has no date",
		"case: []": "line 3: the list of code sets is empty",
	} {
		if _, err := cohort.ParseCases("version: 1\nname: test\n" + body); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", body, err, want)
		}
	}
}
