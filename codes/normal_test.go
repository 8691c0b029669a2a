package codes

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNormalize(t *testing.T) {
	for _, c := range []struct {
		system System
		texts  string // parted by |
		value  string
		form   Form
	}{
		{ICD9CM, "042|042--|042.", "042", Clean},
		{ICD9CM, "0042", "0042", Clean},
		{ICD9CM, "38.11", "03811", Repaired},
		{ICD9CM, "8", "008", Repaired},
		{ICD9CM, "250.0", "2500", Clean},
		{ICD9CM, "345.1", "3451", Clean},
		{ICD9CM, "345.10", "34510", Clean},
		{ICD9CM, "v30.1|V301-", "V301", Clean},
		{ICD9CM, "V5.3", "V053", Repaired},
		{ICD9CM, "E888.9", "E8889", Clean},
		{ICD9CM, "E11.9", "E11.9", Malformed},
		{ICD9CM, "j301", "J301", Malformed},
		{ICD9CM, "25000.0", "25000.0", Malformed},
		{ICD9CM, "|  |NA|na|NULL|?|.|-9|-1|-9.99|-----|N/A|NaN|''|0|00000", "", NoCode},
		{ICD9PCS, "00.29|0029", "0029", Clean},
		{ICD9PCS, "3.09", "0309", Repaired},
		{ICD9PCS, "25000", "25000", Malformed},
		{ICD10CM, "J30.1|j301|'J301 '|J301-|\"J30.1\"|\u00a0J301", "J301", Clean},
		{ICD10CM, "T78.2XXA", "T782XXA", Clean},
		{ICD10CM, "QA0.0101", "QA00101", Clean},
		{ICD10CM, "E888.9", "E888.9", Malformed},
		{ICD10CM, "ZZZ0", "ZZZ0", Malformed},
		{ICD10PCS, "0dtj4zz", "0DTJ4ZZ", Clean},
		{ICD10PCS, "OTHER", "OTHER", Malformed},
		{HCPCS, "99213|99213.0", "99213", Clean},
		{HCPCS, "100", "00100", Repaired},
		{HCPCS, "j1100", "J1100", Clean},
		{NDC, "1234-5678-90|01234567890|*1234-5678-90", "01234567890", Clean},
		{NDC, "12345-678-90|12345-*678-90", "12345067890", Clean},
		{NDC, "12345-6789-0|012345678900", "12345678900", Clean},
		{NDC, "1234567890", "1234567890", Ambiguous},
		{NDC, "2120030|2120030.0", "00002120030", Repaired},
		{NDC, "0|00000000000|0.0|00000-0000-00", "", NoCode},
		{NDC, "12345-6789", "12345-6789", Malformed},
		{NDC, "1.2346E+10", "1.2346E+10", Malformed},
		{CCS, "098|98|98.0|'98   '", "98", Clean},
		{CCS, "0|.A|-999", "", NoCode},
		{DRG, "65", "065", Repaired},
		{DRG, "0065", "065", Clean},
		{Revenue, "450", "0450", Repaired},
		{ATC, "a10ba02", "A10BA02", Clean},
		{CCSR, "'end003'", "END003", Clean},
		{RxNorm, "860975.0", "860975", Clean},
		{Person, "Drug-Covered", "drug-covered", Clean},
		{"lab", " Na ", "Na", Clean},
		{"lab", "007.10", "007.10", Clean},
		{"lab", "NA|?|-1|", "", NoCode},
	} {
		for text := range strings.SplitSeq(c.texts, "|") {
			if value, form := Normalize(c.system, text); value != c.value || form != c.form {
				t.Errorf("Normalize(%s, %q) = %q, %d; want %q, %d", c.system, text, value, form, c.value, c.form)
			}
		}
	}
}

// A converted file must read back as itself, and a code as it is displayed.
func TestNormalFormsAreStable(t *testing.T) {
	systems := []System{ICD9CM, ICD9PCS, ICD10CM, ICD10PCS, HCPCS, NDC, RxNorm, ATC, DRG, Revenue, CCS, CCSR, "own"}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`['" ]?[EVja]?[0-9]{0,5}[.-]?[0-9X]{0,4}[-'" ]?[0-9]{0,2}`).Draw(t, "text")
		for _, system := range systems {
			value, form := Normalize(system, text)
			if form != Clean && form != Repaired {
				continue
			}
			for _, written := range []string{value, Code{system, value}.Dotted()} {
				if again, form := Normalize(system, written); again != value || form != Clean {
					t.Fatalf("%s %q is %q, but %q is %q, form %d", system, text, value, written, again, form)
				}
			}
		}
	})
}

func TestParseSystem(t *testing.T) {
	for text, want := range map[string]System{"ICD-10-CM": ICD10CM, "icd9": ICD9CM, "CPT/HCPCS": HCPCS, "ＩＣＤ１０": ICD10CM, "ICD-10 Diagnosis": ICD10CM, "Multum": "multum"} {
		if got, err := ParseSystem(text); got != want || err != nil {
			t.Errorf("ParseSystem(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", "9", "a:b", "a,b"} {
		_, err := ParseSystem(text)
		wantError(t, err, "not the name of a code system")
	}
}

func TestVersions(t *testing.T) {
	for want, texts := range map[[2]bool]string{
		{true, false}:  "25000 42 E888.9 V5861 E8490 V45.81",
		{false, true}:  "J301 E11.9 E119 E88.89 E1165 V435XXA",
		{true, true}:   "E8889 V301 E8843",
		{false, false}: "NA OTHER",
	} {
		for text := range strings.FieldsSeq(texts) {
			if icd9, icd10 := Builtin().DiagnosisVersions(text); [2]bool{icd9, icd10} != want {
				t.Errorf("DiagnosisVersions(%s) = %t, %t; want %v", text, icd9, icd10, want)
			}
		}
	}
	for text, want := range map[string][2]bool{"0029": {true, false}, "0016070": {false, true}, "99213": {}} {
		if icd9, icd10 := ProcedureVersions(text); [2]bool{icd9, icd10} != want {
			t.Errorf("ProcedureVersions(%s) = %t, %t; want %v", text, icd9, icd10, want)
		}
	}
}

func TestCheckZeros(t *testing.T) {
	for column, want := range map[string]string{
		"25000 4019 389 845":     "",                             // 389 and 845 are categories
		"25000 4019 401 3849":    "",                             // 3849 is a code as it stands
		"25000 4019 0389 3843":   "",                             // one zero shows that none was lost
		"38 8 401 250.83 V45":    "",                             // categories, whose zeros can be put back
		"38.43 401.9 250":        "",                             // dotted
		"25000 4019 389 3843":    "3843 is no code but 03843 is", // septicaemia
		"25000 4019 V5861 42":    "42 is no code but 042 is",
		"25000.0 4019.0 389.0 V": "saved as numbers",
	} {
		err := Builtin().CheckZeros(ICD9CM, strings.Fields(column))
		if want != "" {
			wantError(t, err, want, "leading zeros")
		} else if err != nil {
			t.Errorf("%s: %v", column, err)
		}
	}
}

func TestSettleNDC(t *testing.T) {
	v := sampleVocab(t)
	for digits, want := range map[string]string{
		"0002120030": "00002120030", "1234567890": "12345067890",
		"5432187610": "", // listed both as 5-3-2 and as 5-4-1
		"9999999999": "",
	} {
		if got, ok := v.SettleNDC(digits); got != want || ok != (want != "") {
			t.Errorf("SettleNDC(%s) = %q, %t; want %q", digits, got, ok, want)
		}
	}
}

func TestValidity(t *testing.T) {
	v := sampleVocab(t)
	for c, want := range map[string]Validity{
		"icd9cm:4019": Valid, "icd9cm:401": Parent, "icd9cm:4012": Unlisted, "icd9cm:J301": Invalid,
		"icd9cm:V7799": Valid, "icd10cm:T782": Parent, "icd10cm:U071": Unlisted, "icd9pcs:0029": Valid,
		"ndc:1234567890": Invalid, "ndc:99999999999": Unchecked, "own:x": Unchecked,
	} {
		if got := v.Validity(code(c)); got != want {
			t.Errorf("Validity(%s) = %d, want %d", c, got, want)
		}
	}
}

func TestFullWidthCodes(t *testing.T) {
	if value, form := Normalize(ICD10CM, "Ｅ１１．９"); value != "E119" || form != Clean {
		t.Errorf("got %q, %v", value, form)
	}
}

func TestDecimalComma(t *testing.T) {
	for text, want := range map[string]string{"250,00": "25000", "38,9": "0389", "250,401": "250,401"} {
		if got, _ := Normalize(ICD9CM, text); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestHCPCSModifiers(t *testing.T) {
	for text, want := range map[string]string{"99285-25": "99285", "j1100 JW 59": "J1100", "99281-99285": "99281-99285"} {
		if got, _ := Normalize(HCPCS, text); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}
