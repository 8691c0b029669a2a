package source

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var layoutV1Files = files{
	"members.txt": "notice\nm1219502019010120191231W",
	"claims.csv": `
		who,clm,state,admit,seen,out,died,pos,doc,wt,d1,v1,d2,v2,junk,smoker,pulse,clock
		m1,c1,,,1/7/2019,2/7/2019,,11,7,2.5,E8889,9,ZZ9,9,j,Y,61,08:30
		m1,c2,V,,1/8/2019,,,11,7,2.5,I10,10,,,,,,
		m1,c3,95,,1/9/2019,,,11,7,2.5,I10,10,,,,,,`,
	"lines.csv": `
		clm,item,kind,day,why,supply,dose
		c1,cpt/99213,,1/7/2019,icd9cm:E888.9,,
		c1,aspirin;statin,drug,1/7/2019,,10,81
		c2,cpt/99213,,1/8/2019,,,`,
}

func TestLayoutOfVersion1(t *testing.T) {
	runExamples(t, []example{{
		files: layoutV1Files, options: Options{Layout: filepath.Join("testdata", "layout-v1.yaml")},
		want: `
			patient,encounter,date,setting,age,sex,race,system,code,value,time,end,weight,provider,link,synthetic
			m1,,2019-01-01,,68.50273,F,white,person,drug-covered,,,2019-12-31,,,,1
			m1,,2019-01-01,,68.50273,F,white,person,enrolled,,,2019-12-31,,,,1
			m1,c1,2019-07-01,office,69,F,white,drug,aspirin,81,,2019-07-10,2.5,npi-7,,1
			m1,c1,2019-07-01,office,69,F,white,drug,statin,81,,2019-07-10,2.5,npi-7,,1
			m1,c1,2019-07-01,office,69,F,white,hcpcs,99213,,,,2.5,npi-7,icd9cm:E8889,1
			m1,c1,2019-07-02,office,69,F,white,habit,smoker,,,,2.5,npi-7,,1
			m1,c1,2019-07-02,office,69,F,white,icd9cm,E8889,,,2019-07-02,2.5,npi-7,,1
			m1,c1,2019-07-02,office,69,F,white,vital,pulse,61,8.5,,2.5,npi-7,,1`,
		tallies: map[reason]int{
			dropped("voided claims"): 1, dropped("test rows"): 1, dropped("codes in the column junk"): 1, cancelledRows: 1, noCodeMark: 1,
		},
		reading: []string{"A note."},
	}})
}

func exampleLayout(name string) string { return filepath.Join("..", "docs", "examples", name+".yaml") }

func TestWorkedExamples(t *testing.T) {
	drugs := "metformin,repaglinide,nateglinide,chlorpropamide,glimepiride,acetohexamide,glipizide,glyburide,tolbutamide," +
		"pioglitazone,rosiglitazone,acarbose,miglitol,troglitazone,tolazamide,examide,citoglipton,insulin,glyburide-metformin," +
		"glipizide-metformin,glimepiride-pioglitazone,metformin-rosiglitazone,metformin-pioglitazone"
	others := strings.Repeat(",No", 22)
	runExamples(t, []example{{
		name: "uci-diabetes-130", options: Options{Layout: exampleLayout("uci-diabetes-130")},
		files: files{"a.csv": "encounter_id,patient_nbr,race,gender,age,diag_1,diag_2," + drugs +
			"\n100,7,Caucasian,Female,[70-80),250.83,?,Up" + others + "\n99,7,?,Female,[70-80),38,,No" + others},
		want: `
			patient,encounter,setting,age,sex,race,system,code
			7,99,inpatient,75,F,white,icd9cm,038
			7,100,inpatient,75,F,white,drug,metformin
			7,100,inpatient,75,F,white,icd9cm,25083`,
	}, {
		name: "mimic-iv-demo-events", options: Options{Layout: exampleLayout("mimic-iv-demo-events")},
		files: files{"a.csv": `
			subject_id,time,code,value
			1,,GENDER//M,
			1,2100-01-01 00:00:00,MEDS_BIRTH,
			1,2150-01-01 06:30:00,LAB//50912//mg/dL,1.2
			1,2150-01-01 07:00:00,ED_OUT,
			1,2150-01-01 09:00:00,DIAGNOSIS//ICD//9//E8889,`},
		want: `
			patient,date,age,sex,system,code,value,time
			1,2150-01-01,50,M,icd9cm,E8889,,
			1,2150-01-01,50,M,lab,50912,1.2,6.5`,
	}})
}

func TestWrongLayouts(t *testing.T) {
	const start = "version: 1\ntables:\n  - patient: id\n"
	for text, want := range map[string]string{
		"version: 2\ntables: []": `line 1: .*version`,
		"name: x":                `line 1: .*version`,
		"version: 1":             `line 1: the layout has no tables`,
		start + "    patinet: x": `line 4: unknown key "patinet"; the keys here are .*patient`,
		start + "    sex: {column: s, mapp: {1: M}}":            `line 4: unknown key "mapp"`,
		start + "    sex: {column: s, value: F}":                `line 4: .*exactly one`,
		start + "    sex:":                                      `line 4: .*exactly one`,
		start + "    sex: {column: s, step: guess}":             `line 4: unknown step "guess"`,
		start + "    sex: {column: s, lookup: people}":          `line 4: no lookup is named "people"`,
		start + "    sex: {column: s, match: '('}":              `line 4: .*regexp`,
		start + "    codes:\n      - columns: dx":               `line 5: codes need a system`,
		start + "    codes:\n      - system: icd":               `line 5: codes need columns`,
		start + "    codes: {columns: dx, system: 'icd:9'}":     `line 4: .*not the name of a code system`,
		start + "    fixed: {id: 9-3}":                          `line 4: id: give the first and last position`,
		start + "    drop: {when: x}":                           `line 4: a drop needs`,
		start + "    date: [a, b":                               `line 4: `,
		start + "dates: ymd2":                                   `line 4: "ymd2" is no form of date`,
		"version: 1\ntables:\n  - {enrolled: {from: a, to: b}}": `line 3: the table needs a patient`,
	} {
		if _, err := parseLayout(text); !regexp.MustCompile("^" + want).MatchString(fmt.Sprint(err)) {
			t.Errorf("%q: error %v, want %s", text, err, want)
		}
	}
}

func TestLayoutsThatDoNotFit(t *testing.T) {
	runExamples(t, []example{{
		name: "a misspelled column",
		files: files{
			"l.yaml": "version: 1\ntables:\n  - {patient: id, date: seen_on, codes: {columns: dx, system: icd}}",
			"a.csv":  "id,seen,dx\np,2019-01-01,I10",
		},
		options: Options{Layout: "l.yaml"},
		err:     `a\.csv does not fit the table on line 3 of the layout l\.yaml: it has no column seen_on`,
	}, {
		name: "a claim with two patients",
		files: files{
			"a.csv": "claim_id,member_id,svc_date\nc1,p,2019-01-01\nc1,q,2019-01-01",
			"b.csv": "claim_id,dx\nc1,I10",
		},
		err: `a\.csv: line 3: .*must have one value`,
	}})
}

// FuzzLayout reads a few files through whatever layouts parse.
func FuzzLayout(f *testing.F) {
	fixture, err := os.ReadFile(filepath.Join("testdata", "layout-v1.yaml"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(fixture))
	for _, l := range builtins() {
		f.Add(l.text)
	}
	folder := f.TempDir()
	for name, text := range layoutV1Files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(lines(text)), 0o600); err != nil {
			f.Fatal(err)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseLayout(text); err != nil {
			return
		}
		path := writeFile(t, filepath.Join(t.TempDir(), "l.yaml"), []byte(text))
		if data, err := Read(t.Context(), []string{folder}, Options{Layout: path}); err == nil {
			written(t, data, "events.csv")
		}
	})
}
