package codes

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var matchCases = []struct{ selector, inside, perhaps, outside string }{
	{"icd10cm:T78.2XXA", "icd10cm:T782XXA", "icd10cm:T782 icd10cm:T78", "icd10cm:T782XXD icd10pcs:T782XXA"},
	{"icd10cm:e10*, E11.*", "icd10cm:E10 icd10cm:E1165", "", "icd10cm:E13 icd9cm:E100"},
	{"icd9cm:38.9", "icd9cm:0389", "icd9cm:038", "icd9cm:389"},
	{"icd9cm:38.*", "icd9cm:03811", "", "icd9cm:3811"},
	{"icd9cm:345.1", "icd9cm:3451", "icd9cm:345", "icd9cm:34510"},
	{"icd9cm:390-459", "icd9cm:390 icd9cm:45989", "", "icd9cm:3899 icd9cm:460 icd9cm:V40"},
	{"icd9cm:250.1–250.3", "icd9cm:25010 icd9cm:25033", "icd9cm:250", "icd9cm:25003 icd9cm:25040"},
	{"icd9cm:249-250.3", "icd9cm:249 icd9cm:25033", "icd9cm:250", "icd9cm:25040"},
	{"icd9cm:428.00-428.99", "icd9cm:428 icd9cm:4280 icd9cm:4289", "", "icd9cm:4279"},
	{"icd9cm:401.90", "", "", "icd9cm:4019"},
	{"icd10cm:M54.50", "", "icd10cm:M545", "icd10cm:M546"}, // divided after the built-in year
	{"icd9cm:250*,icd10cm:E11*", "icd9cm:25000 icd10cm:E119", "", "icd9cm:E119"},
	{"icd9cm:250.*1", "icd9cm:25001", "icd9cm:2500", "icd9cm:25000 icd9cm:401"},
	{"icd10cm:T78*A", "icd10cm:T782XXA", "icd10cm:T782", "icd10cm:T782XXS"},
	{"icd9cm:401.0,401.1,401.9", "icd9cm:401", "", "icd9cm:402"}, // the cut code can be nothing else
	{"icd9pcs:00.29", "icd9pcs:0029", "", "icd9cm:0029"},
	{"icd9cm:none", "", "", "icd9cm:4019"},
	{"hcpcs:00100-01999", "hcpcs:00400", "", "hcpcs:0042T"},
	{"ndc:2-1200-*", "ndc:00002120030", "", "ndc:00002120130"},
	{"revenue:450-459", "revenue:0451", "", "revenue:0460"},
	{"ccs:050", "ccs:50 icd9cm:25010 icd9cm:2501", "icd9cm:250 icd9cm:25090", "icd9cm:25000 icd9cm:2500 icd9pcs:3961 ccspr:50"},
	{"ccs:49,50", "icd9cm:25000 icd9cm:25010", "", "icd9cm:4019"},
	{"ccs:9-100", "ccs:9 ccs:98 icd9cm:4019", "", "ccs:900 icd9cm:0029"},
	{"ccspr:50", "icd9pcs:3961", "", "icd9cm:25010 ccs:50"},
	{"ccsr:END005", "icd10cm:E119 icd10cm:E1121", "", "icd10cm:M545"},
	{"atc:A10*", "ndc:12345067890 atc:A10BA02", "atc:A", "ndc:00002120030"},
	{"atc:S01XA14", "", "ndc:00002120030", "ndc:12345067890"},
	{`drug:Metformin,"a,b:*",glip*,x-y`, "drug:METFORMIN drug:a,b:* drug:Glipizide drug:x-y", "", "drug:a,b:c drug:xx"},
	{"person:drug-covered", "person:drug-covered", "", "person:enrolled"},
}

func checkMatches(t *testing.T, v *Vocab) {
	t.Helper()
	for _, c := range matchCases {
		set := mustSet(t, c.selector)
		for want, texts := range map[Membership]string{Inside: c.inside, Perhaps: c.perhaps, Outside: c.outside} {
			for text := range strings.FieldsSeq(texts) {
				if got := v.Match(set, code(text)); got != want {
					t.Errorf("Match(%s, %s) = %d, want %d", c.selector, text, got, want)
				}
			}
		}
	}
}

func TestMatch(t *testing.T) { checkMatches(t, sampleVocab(t)) }

func TestSetNames(t *testing.T) {
	if got := mustSet(t, " icd9cm:38.9 ").Name(); got != "icd9cm:38.9" {
		t.Errorf("Name = %q, want the selector as typed", got)
	}
	data, err := json.Marshal(mustSet(t, "type 2 = icd9cm:250*,icd10cm:E11*"))
	var set Set
	if err != nil || json.Unmarshal(data, &set) != nil || set.Name() != "type 2" ||
		!slices.Equal(set.Systems(), []System{ICD9CM, ICD10CM}) || set.Items()[1].String() != "icd10cm:E11*" {
		t.Errorf("%s, %v reads back as %v", data, err, set)
	}
}

func TestSelectorErrors(t *testing.T) {
	for selector, want := range map[string]string{
		"":                  "start with the code system",
		"E11*":              "start with the code system",
		"=ccs:50":           "put a name",
		"ccs:50,":           "a code is missing",
		"ccs:fifty":         "not a code of CCS",
		"icd9cm:459-390":    "backwards",
		"icd9cm:250.00-93":  "backwards",
		"icd9cm:250.xx":     "write *",
		"icd9cm:250%":       "write *",
		"icd9cm:J45*":       "did you mean icd10cm:J45*",
		"icd9cm:E11.9":      "did you mean icd10cm:E11.9",
		"icd10cm:E11*,250*": "did you mean icd9cm:250*",
		"icd10cm:E10* E11*": "put commas",
		"ndc:1234567890":    "three ways",
		`drug:"open`:        "double quotes",
		"icd10cm:NA":        "no code",
		"ccs:" + strings.Repeat("1,", maxSelector): "longer than",
	} {
		_, err := ParseSet(selector)
		wantError(t, err, want)
	}
}

func TestCheck(t *testing.T) {
	wantError(t, Builtin().Check(mustSet(t, "ccs:50"), ICD9CM), "claimml vocab fetch ccs", "Single_Level_CCS_2015.zip", "--vocab")
	wantError(t, Builtin().Check(mustSet(t, "ccs:50"), ICD10CM), "ccsr")
	wantError(t, Builtin().Check(mustSet(t, "atc:A10*"), NDC), "ndc and atc")
	wantError(t, Builtin().Check(mustSet(t, "icd10cm:E11.x")), "write E11*")
	wantError(t, Builtin().Check(mustSet(t, "icd9cm:250*,E11*")), "did you mean icd10cm:E11*")
	wantError(t, Builtin().Check(mustSet(t, "icd10cm:Z79.01,V58.61")), "did you mean icd9cm:V5861")
	wantError(t, Builtin().CheckLevel("ccs2", []System{ICD9CM}), "ccs-multi")
	wantError(t, Builtin().CheckLevel("categroy", []System{ICD9CM}), "code, subcategory, category, chapter")
	for _, err := range []error{
		Builtin().Check(mustSet(t, "ccs:50"), CCS), Builtin().Check(mustSet(t, "icd10cm:W19X,E88.43,U07.1,icd9cm:V77.99")),
		sampleVocab(t).Check(mustSet(t, "ccs:50")), Builtin().CheckLevel(LevelCCS, []System{CCS}),
	} {
		if err != nil {
			t.Error(err)
		}
	}
}

func TestCheckVersions(t *testing.T) {
	both := []System{ICD9CM, ICD10CM, ICD10PCS, NDC}
	v := sampleVocab(t)
	wantError(t, Builtin().CheckVersions(mustSet(t, "icd10cm:I10"), both), "ICD-9-CM codes", "vocab fetch gem", "icd9cm:none")
	wantError(t, v.CheckVersions(mustSet(t, "htn=icd10cm:I10"), both), "htn=icd10cm:I10,icd9cm:401*")
	wantError(t, v.CheckVersions(mustSet(t, "ccs:49"), both), "ccs:49,icd10cm:E119,E139") // E139 maps only backwards
	wantError(t, v.CheckVersions(mustSet(t, "icd10cm:U071"), both), "icd10cm:U071,icd9cm:none")
	for _, selector := range []string{"icd9cm:250*,icd10cm:E11*", "icd10cm:U071,icd9cm:none", "ccs:49,ccsr:END002", "atc:A*"} {
		if err := v.CheckVersions(mustSet(t, selector), both); err != nil {
			t.Error(err)
		}
	}
}

func TestNearest(t *testing.T) {
	among := []Code{code("icd9cm:0029"), code("icd9cm:25000"), code("icd9cm:25010"), code("icd9cm:4019"), code("ndc:1")}
	for selector, want := range map[string]string{"icd9cm:250": "icd9cm:25000 icd9cm:25010", "ccs:51": "ccs:50 ccs:49"} {
		if got := joined(sampleVocab(t).Nearest(mustSet(t, selector), among, 2)); got != want {
			t.Errorf("Nearest(%s) = %s, want %s", selector, got, want)
		}
	}
}

func TestGlobAgreesWithPathMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab*]{0,3}\*[ab*]{0,3}`).Draw(t, "pattern")
		text := rapid.StringMatching(`[ab]{0,6}`).Draw(t, "text")
		if want, _ := path.Match(pattern, text); glob(pattern, text) != want {
			t.Fatalf("glob(%q, %q) = %t", pattern, text, !want)
		}
	})
}

// FuzzParseSet checks that a selector that parses can be used, and that both it and its items read back
// as the same set.
func FuzzParseSet(f *testing.F) {
	for _, c := range matchCases {
		f.Add(c.selector, "250")
	}
	v := sampleVocab(f)
	f.Fuzz(func(t *testing.T, text, value string) {
		set, err := ParseSet(text)
		if err != nil {
			return
		}
		for _, written := range []Set{set, setOfItems("", set.items)} {
			if again := mustSet(t, written.String()); !slices.Equal(again.items, set.items) || again.Name() != written.Name() {
				t.Errorf("%q is written %q, which reads as %v, not %v", text, written, again.items, set.items)
			}
		}
		_ = v.Check(set)
		for _, system := range append(set.Systems(), ICD9CM, NDC) {
			c := Code{system, value}
			v.Match(set, c)
			v.Validity(c)
			for _, level := range v.Levels(system) {
				for _, group := range v.Groups(level, c) {
					v.Describe(level, group)
				}
			}
		}
	})
}
