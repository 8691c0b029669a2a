package codes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func orderLine(number int, value string, complete int, text string) string {
	return fmt.Sprintf("%05d %-7s %d %-60s %s\r\n", number, value, complete, "Short", text)
}

func hcpcsLine(value string, sequence, kind int, text string) string {
	return fmt.Sprintf("%5s%05d%d%-80s%-28s\r\n", value, sequence, kind, text, "Short")
}

// The names say nothing, so each format is told by its content.
func TestPublishersFormats(t *testing.T) {
	for _, c := range []struct{ name, content, code, description string }{
		{"icd10cm", orderLine(1, "A00", 0, "Title") + orderLine(2, "A000", 1, "New wording"), "icd10cm:A000", "New wording"},
		{"icd10cm", "A000    New wording\nT782XXA Shock\n", "icd10cm:T782XXA", "Shock"},
		{"icd10pcs", orderLine(1, "001", 0, "Title") + orderLine(2, "0016070", 1, "Shunt"), "icd10pcs:001", "Title"},
		{"icd10pcs", "0016070 Shunt\n0016071 Other shunt\n", "icd10pcs:0016070", "Shunt"},
		{"icd9cm", "0010  First\n38600 M\xe9ni\xe8re\n", "icd9cm:38600", "Ménière"},
		{"icd9cm", "0001 First\n016  Second\n", "icd9pcs:016", "Second"},
		{
			"hcpcs", "*A notice\xa0\r\n\r\n" + hcpcsLine("A1", 100, 7, "A modifier") +
				hcpcsLine("A0426", 100, 3, "A ride, level") + hcpcsLine("A0426", 200, 4, "one"),
			"hcpcs:A0426", "A ride, level one",
		},
		{"ccs", ccsProcedures, "ccspr:50", "Bypass aid"},
		{"ccsr", ccsr, "ccsr:END003", "Complicated diabetes"},
		{
			"ccs-multi", "'ICD-9-CM CODE','CCS LVL 1','CCS LVL 1 LABEL','CCS LVL 2','CCS LVL 2 LABEL','CCS LVL 4','CCS LVL 4 LABEL'\n" +
				`'4019 ','7',"Circulation",'7.10',"Pressure [98.]",' '," "` + "\n",
			"ccs2:7.10", "Pressure [98.]",
		},
	} {
		zipped := zipOf(t, map[string]string{
			"a/table.txt": c.content, "guide.pdf": "%PDF", "readme.txt": "Read me, please\nand then, the table\n",
			"addenda.txt": "Add:         B8801   New\nAdd:         B8809   New\n", "__MACOSX/._table.txt": "\x00\x05",
		})
		for _, table := range []Table{tableOf(t, "file.txt", c.content), tableOf(t, "file.zip", zipped)} {
			if table.Name != c.name {
				t.Errorf("%s is read as %s", c.name, table.Name)
			}
			checkDescriptions(t, New(table), map[string]string{c.code: c.description})
		}
	}
}

func TestFolderOfTables(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"$dxref.csv": ccsDiagnoses, "drugs.csv": drugTable, "notes.txt": "Some words\n",
		"GEM_forward.txt": gemForward, "GEM_copy.xlsx": "never opened",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	v, err := Load(t.Context(), "", []string{folder})
	if err != nil {
		t.Fatal(err)
	}
	checkGroups(t, v, []groupCase{{LevelCCS, "icd9cm:4019", "ccs:98", Listed}, {"atc1", "ndc:12345067890", "atc:A", Listed}})
}

func TestUsersTables(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("NDC\tATC\r\n12345-678-90\ta10ba02\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for content, want := range map[string]groupCase{
		utf16: {"atc3", "ndc:12345067890", "atc:A10B", Listed},
		"\ufeffATC code;NDC code\nA10BA02;12345067890\n":              {"atc", "ndc:12345067890", "atc:A10BA02", Listed},
		"drug_name,atc\nMetformin,A10BA02|A10BD07\n":                  {"atc", "drug:METFORMIN", "atc:A10BA02 atc:A10BD07", Listed},
		"I10_DX,CCS,CCS_lvl1,CCS_lvl2\nE119,DX49,DX-3,DX-3.2\n":       {"ccs2", "icd10cm:E119", "ccs2:3.2", Listed},
		"I10_PR,CCS\n0DTJ4ZZ,PR80\n":                                  {LevelCCS, "icd10pcs:0DTJ4ZZ", "ccspr:80", Listed},
		"ICD-9,description,Charlson\n42,HIV,aids\n":                   {"charlson", "icd9cm:042", "charlson:aids", Listed},
		"icd10,category\nE11,sugar\n":                                 {"mine-category", "icd10cm:E119", "mine-category:sugar", ByParent},
		"lab,panel,panel name\nNa,bmp,Basic panel\nK,bmp,Basic panel": {"panel", "lab:Na", "panel:bmp", Listed},
	} {
		checkGroups(t, New(tableOf(t, "mine.csv", content)), []groupCase{want})
	}
}

func TestCodeListsOfBothVersions(t *testing.T) {
	for _, content := range []string{
		"Condition,System,Code,Description\nsugar,ICD-9-CM,250,Old\nsugar,ICD-10-CM,E11,New\n",
		"condition,icd9cm,icd10cm\nsugar,250,E11\n",
	} {
		checkGroups(t, New(tableOf(t, "list.csv", content)), []groupCase{
			{"condition", "icd9cm:25000", "condition:sugar", ByParent}, {"condition", "icd10cm:E11", "condition:sugar", Listed},
		})
	}
}

func TestLaterTableOverridesCodeByCode(t *testing.T) {
	v := New(tableOf(t, "ccs.zip", ccsZip(t)), tableOf(t, "mine.csv", "icd9cm,ccs\n401.9,99\n"))
	checkGroups(t, v, []groupCase{{LevelCCS, "icd9cm:4019", "ccs:99", Listed}, {LevelCCS, "icd9cm:4011", "ccs:98", Listed}})
}

func TestBadTables(t *testing.T) {
	archive := ccsZip(t)
	for _, c := range []struct{ name, content, want string }{
		{"empty.csv", "", "not a code table"},
		{"cut.zip", archive[:len(archive)/2], "cut.zip"},
		{"cut.csv", ccsDiagnoses[:len(ccsDiagnoses)-20], "line 13"},
		{"cut.txt", gemForward + "5000  J6", "line 6"},
		{"cut.txt", orderLine(1, "A00", 0, "Title") + orderLine(2, "A000", 1, "Text") + "00003 A0", "line 3"},
		{"notes.zip", zipOf(t, map[string]string{"a.txt": "some, words\nmore, words\n", "b.pdf": ""}), "holds no code table"},
		{"vague.csv", "code,group\nE119,a\n", `"code" does not say which system`},
		{"bare.csv", "E119,a\nI10,b\n", "not the name of a system"},
		{"header.csv", "ndc,atc\n", "no row"},
		{"wrong.csv", "icd9cm,group\nJ301,a\nJ449,b\n", "not a code of ICD-9-CM"},
		{"ten.csv", "ndc,atc\n1234567890,A10\n", "line 2: the NDC 1234567890 has ten digits"},
		{"zeros.csv", "icd9cm,group\n25000,a\n3843,b\n", "lost their leading zeros"},
		{"range.csv", "icd9cm,group\n250,a\n390-459,b\n", "line 3"},
		{"target.csv", "ndc,atc\n12345067890,insulin\n", `"insulin" is not a code of ATC`},
		{"claims.csv", "patient,system,code\np1,icd9cm,4019\n", "not a code table"},
	} {
		_, err := ReadTable(t.Context(), writeFile(t, c.name, c.content))
		wantError(t, err, c.name, c.want)
	}
}

func FuzzReadTable(f *testing.F) {
	for _, content := range []string{
		ccsDiagnoses, ccsLabels, ccsr, gemForward, drugTable, orderLine(1, "A00", 0, "A") + orderLine(2, "A01", 0, "B"),
		hcpcsLine("A0426", 100, 3, "A") + hcpcsLine("A0426", 200, 4, "B"), "0010  A\n0011  B\n",
		"group,system,code\na,icd9cm,250\n",
	} {
		f.Add(content)
	}
	path := filepath.Join(f.TempDir(), "table.csv")
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		table, err := ReadTable(t.Context(), path)
		if err != nil {
			return
		}
		for _, p := range table.parts {
			for key := range p.list().keys() {
				if p.list().at(key) == "" {
					t.Errorf("%q is in the list, and cannot be found", key)
				}
			}
		}
	})
}

// The counts are those of distinct codes in each file, and the groups were looked up in it.
func TestRealTables(t *testing.T) {
	data := os.Getenv("CLAIMML_TEST_DATA")
	if data == "" {
		t.Skip("CLAIMML_TEST_DATA is not set")
	}
	var tables []Table
	for _, c := range [][2]string{
		{"Single_Level_CCS_2015.zip", "icd9cm to ccs (15072); icd9pcs to ccspr (3948)"},
		{"ccs_multi_dx_tool_2015.csv.gz", "icd9cm to ccs1 (15072); ccs1 descriptions (18)"},
		{"DXCCSR-Reference-File-v2026-1.xlsx", "icd10cm to ccsr ("},
		{"ICD-9-CM-v32-master-descriptions.zip", "icd9cm descriptions (14567); icd9pcs descriptions (3882)"},
		{"2026-code-descriptions-tabular-order.zip", "icd10cm descriptions (98186)"},
		{"2026-icd-10-pcs-order-file-long-and-abbreviated-titles.zip", "icd10pcs descriptions (80029)"},
		{"2019-Alpha-Numeric-HCPCS-File.zip", "hcpcs descriptions (6440)"},
		{"Dxgem_2018.zip", "icd10cm to icd9cm (71704); icd9cm to icd10cm (14567)"},
		{"CCS_dx10_map.csv.gz", "icd10cm to ccs (72446)"},
		{"ndc-atc-2020.zip", "ndc to atc (144000)"},
	} {
		table, err := ReadTable(t.Context(), filepath.Join(data, "vocab", c[0]))
		if err != nil || !strings.Contains(table.Contents(), c[1]) {
			t.Errorf("%s holds %s, %v; want %s", c[0], table.Contents(), err, c[1])
		}
		tables = append(tables, table)
	}
	v := New(tables...)
	checkGroups(t, v, []groupCase{
		{LevelCCS, "icd9cm:25010", "ccs:50", Listed},
		{LevelCCS, "icd9cm:E9500", "ccs:662", Listed},
		{LevelCCS, "icd9pcs:3961", "ccspr:50", Listed},
		{LevelCCS, "icd10cm:E119", "ccs:49", Listed},
		{LevelCCS, "icd10cm:M5450", "ccs:205", ByParent},
		{"ccs3", "icd9cm:01000", "ccs3:1.1.1", Listed},
		{LevelCCSR, "icd10cm:A000", "ccsr:DIG001 ccsr:INF003", Listed},
		{"atc", "ndc:00002512130", "atc:B01AC22", Listed},
	})
	checkDescriptions(t, v, map[string]string{
		"ccs:50": "Diabetes mellitus with complications", "icd10cm:E11": "Type 2 diabetes mellitus", "ccsr:BLD001": "Nutritional anemia",
		"hcpcs:A0426": "Ambulance service, advanced life support, non-emergency transport, level 1 (als 1)",
	})
	for c := range v.Codes(ICD10CM) {
		if len(v.Groups(LevelChapter, c)) != 1 {
			t.Errorf("%s has no chapter", c)
		}
	}
	if both, _ := v.Translate(mustSet(t, "icd9cm:493*"), ICD10CM); v.Match(both, code("icd10cm:J45909")) != Inside {
		t.Errorf("asthma translates as %s", both)
	}
}

func TestColumnsInAnyOrder(t *testing.T) {
	for text, want := range map[string]string{
		"atc_name,atc,ndc\nInsulin,A10AB01,0002-8215-01\n":                    "ndc to atc (1); atc descriptions (1)",
		"description,icd10cm,condition\nEmphysema,J43,COPD\nOther,J44,COPD\n": "icd10cm to condition (2)",
		"name,icd10cm\nCOPD,J43\nCOPD,J44\n":                                  "icd10cm to name (2)",
	} {
		table, err := ReadTable(t.Context(), writeFile(t, "t.csv", text))
		if err != nil || table.Contents() != want {
			t.Errorf("%q holds %s, %v; want %s", text, table.Contents(), err, want)
		}
	}
}
